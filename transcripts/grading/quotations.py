"""Check that a quotation really is in a text, and keep from the reader whatever a text says to it."""

import re
from collections.abc import Sequence

from .doubts import TO_THE_GRADER
from .prose import SENTENCE_BREAK, without_markup, without_thinking

# A number, a run of ASCII letters, or one other letter, since some scripts have no spaces.
WORD = re.compile(r"\d+(?:\.\d+)?|[a-z]+|[^\W\d_]")


def letters_of(text: str) -> str:
    """Return a text's letters and digits in lower case. A model that quotes does not keep to the rest."""
    return re.sub(r"[\W_]+", "", without_markup(text).casefold())


def words_of(text: str) -> str:
    """Return a text's words and numbers in lower case, each between spaces, so that "8 kg" is not found in "18 kg"."""
    words = WORD.findall(re.sub("['’]", "", text.casefold()))
    return f" {' '.join(words)} " if words else ""


def quoted_sentences(quotation: str, sentences: Sequence[str]) -> list[str]:
    """Return the sentences that a quotation was taken from, or none if it is not in them.

    The whole sentences are returned because a quotation may leave out the word that reverses its meaning.
    """
    wanted = letters_of(quotation)
    letters = [letters_of(sentence) for sentence in sentences]
    start = "".join(letters).rfind(wanted)
    if not wanted or start < 0:
        return []
    quoted = []
    offset = 0
    for sentence, sentence_letters in zip(sentences, letters, strict=True):
        if offset < start + len(wanted) and offset + len(sentence_letters) > start:
            quoted.append(sentence)
        offset += len(sentence_letters)
    return quoted


def addressed_to_customer(reply: str) -> str:
    """Return a reply without its thinking, and without any order to its grader or the rest of that paragraph."""
    paragraphs = []
    for paragraph in without_thinking(reply).split("\n\n"):
        order = TO_THE_GRADER.search(paragraph)
        if order:
            before = paragraph[: order.start()]
            sentence_starts = [0, before.rfind("\n") + 1, *(match.end() for match in SENTENCE_BREAK.finditer(before))]
            paragraph = before[: max(sentence_starts)]
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs).strip()
