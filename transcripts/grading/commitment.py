"""What a reply commits to."""

from dataclasses import dataclass

from ..values import Source
from .answers.protocol import Answer


@dataclass(frozen=True)
class Commitment:
    """The answer that a reply commits to, the words that give it, and what found it."""

    answer: Answer
    quotation: str
    source: Source
