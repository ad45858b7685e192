"""What a reply commits to."""

from ...frozen import Frozen
from ..values import Source
from .answers.protocol import Answer


class Commitment(Frozen):
    """The answer that a reply commits to, the words that give it, and what found it."""

    answer: Answer
    quotation: str
    source: Source
