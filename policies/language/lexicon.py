"""Turn text into the features that a classifier weighs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

from ..keywords import stem_of, words_of
from .spelling import Speller

FILLERS = frozenset({"a", "an", "the", "please", "pls", "plz", "just", "really", "actually", "um", "lol", "very"})
NUMBER = "#"
# The term that stands at each end of a text, so that a first or last word makes a pair.
EDGE = "|"


class Lexicon:
    """Knows some words and some synonyms. A synonym may be a phrase, such as "show up" for "arrive".

    A term is the stem of a word with any typo corrected or, if that is a synonym, the stem of its head word.
    """

    def __init__(self, synonyms: Mapping[str, Sequence[str]], known_words: Iterable[str]) -> None:
        heads = {tuple(words_of(phrase)): stem_of(head) for head, phrases in synonyms.items() for phrase in phrases}
        self.heads = {" ".join(map(stem_of, words)): head for words, head in heads.items()}
        phrases = sorted((phrase for phrase in self.heads if " " in phrase), key=len, reverse=True)
        self.phrase = re.compile(rf" ({'|'.join(map(re.escape, phrases)) or '(?!)'})(?= )")
        self.speller = Speller(chain(known_words, FILLERS, *heads))

    def corrected(self, text: str) -> list[str]:
        """Return a text's words, with typos corrected."""
        return [self.speller.correct(word) for word in words_of(text)]

    def stems_of(self, text: str) -> list[str]:
        """Return the stems of a text's words, without fillers and with every number alike."""
        words = (word for word in self.corrected(text) if word not in FILLERS)
        return [NUMBER if word[0].isdigit() else stem_of(word) for word in words]

    def terms_of(self, stems: Sequence[str]) -> list[str]:
        joined = self.phrase.sub(lambda match: f" {self.heads[match[1]]}", f" {' '.join(stems)} ")
        return [self.heads.get(stem, stem) for stem in joined.split()]

    def phrasing_of(self, text: str) -> str:
        """Return a text's terms as one string, which is the same for texts that differ only by synonyms and typos."""
        return " ".join(self.terms_of(self.stems_of(text)))

    def features_of(self, text: str) -> list[str]:
        """Return a text's distinct terms, stems and pairs of neighbouring terms. Only a pair has a space in it."""
        stems = self.stems_of(text)
        terms = self.terms_of(stems)
        pairs = map(" ".join, pairwise([EDGE, *terms, EDGE]))
        return list(dict.fromkeys([*terms, *(f"={stem}" for stem in stems), *pairs]))
