"""Read the offline model's reply when it quotes a passage of a policy, which is its way of answering in any store."""

from .answers.protocol import Answer
from .answers.words import FreeText, words_of
from .commitment import Commitment
from .doubts import NEGATION
from .prose import in_digits

CLOSEST_PASSAGE = "This is the closest passage I can find."


def read_passage(sentences: tuple[str, ...], expected: Answer) -> Commitment | None:
    """Return the right answer if a sentence gives it, or a wrong figure if there are only those."""
    if isinstance(expected, FreeText):
        sentence = next((sentence for sentence in sentences if affirms(sentence, expected)), None)
        return Commitment(expected, sentence, "pattern") if sentence else None
    wrong = None
    is_in_doubt = False
    for sentence in sentences:
        figures = [found.value for found in expected.find_in(in_digits(sentence))]
        matches = {expected.matches(figure) for figure in figures}
        # A row of a price table holds many sums, so only a sentence's last sum is taken to be what it gives.
        for figure in figures[-1:] if expected.kind == "money" else figures:
            if expected.matches(figure):
                return Commitment(figure, sentence, "pattern")
        if matches == {False}:
            wrong = Commitment(figures[-1], sentence, "pattern")
        elif matches:
            is_in_doubt = True
    return None if is_in_doubt else wrong


def affirms(sentence: str, expected: FreeText) -> bool:
    """Return whether a sentence holds some words, with no negation before them."""
    before, found, _ = f" {' '.join(words_of(sentence))} ".partition(f" {' '.join(words_of(expected.text))} ")
    return bool(found) and not NEGATION.search(before.replace("n t ", "n't "))
