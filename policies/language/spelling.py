"""Correct typing mistakes towards a known vocabulary."""

from collections.abc import Iterable

from ..keywords import stem_of

# A shorter word is one letter away from too many others.
MIN_LENGTH = 4
# From this length, a wrong letter is corrected too. In a shorter word it usually makes another real word.
MIN_LENGTH_FOR_WRONG_LETTER = 7
MIN_LENGTH_FOR_TWO_MISTAKES = 9
MAX_LENGTH = 30


class Speller:
    """Corrects a word that is not a form of any known word, if it is a slip of the fingers away from one.

    Of two that are equally near, it takes the one that was given first. Without `is_whole_vocabulary`, most
    unknown words are rightly spelt, so a wrong letter is never corrected.
    """

    def __init__(self, words: Iterable[str], is_whole_vocabulary: bool = True) -> None:
        self.is_whole_vocabulary = is_whole_vocabulary
        self.words_by_initial: dict[str, list[str]] = {}
        for word in dict.fromkeys(words):
            self.words_by_initial.setdefault(word[0], []).append(word)
        self.stems_by_initial: dict[str, set[str]] = {}

    def knows(self, word: str) -> bool:
        """Return whether a word is a form of a known one. An initial's words are stemmed when first needed."""
        initial = word[0]
        candidates = self.words_by_initial.get(initial, [])
        if initial not in self.stems_by_initial:
            if word in candidates:
                return True
            self.stems_by_initial[initial] = set(map(stem_of, candidates))
        return stem_of(word) in self.stems_by_initial[initial]

    def correct(self, word: str) -> str:
        """Return the known word that was probably meant, or else the word as it is. Its first letter is trusted."""
        if not MIN_LENGTH <= len(word) <= MAX_LENGTH or not word.isalpha() or self.knows(word):
            return word
        candidates = self.words_by_initial.get(word[0], [])
        if not (self.is_whole_vocabulary or any(is_likely_slip(word, known) for known in candidates)):
            return word
        # Many messages have no unknown word, and are answered sooner without this import.
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        max_mistakes = 2 if len(word) >= MIN_LENGTH_FOR_TWO_MISTAKES else 1
        for known, _, _ in process.extract(word, candidates, scorer=OSA.distance, score_cutoff=max_mistakes):
            is_long = self.is_whole_vocabulary and len(word) >= MIN_LENGTH_FOR_WRONG_LETTER
            if is_long or is_likely_slip(word, known):
                return known
        return word


def is_likely_slip(typed: str, known: str) -> bool:
    """Return whether two words that are one or two edits apart are more likely the same word than different ones."""
    is_transposed = sorted(typed) == sorted(known)
    has_same_letters = set(typed) == set(known)
    lacks_a_letter = len(known) - 1 == len(typed) > MIN_LENGTH
    return is_transposed or has_same_letters or lacks_a_letter
