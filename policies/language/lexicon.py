"""Turn text into terms: the stems of its words, with typos corrected and each synonym replaced by its head word."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from ..keywords import stem_of, words_of
from .spelling import Speller

FILLERS = frozenset({"a", "an", "the", "please", "pls", "plz", "just", "really", "actually", "um", "lol", "very"})
NUMBER = "#"


class Lexicon:
    """Knows some words and some synonyms. A synonym may be a phrase, such as "show up" for "arrive"."""

    def __init__(self, synonyms: Mapping[str, Sequence[str]], known_words: Iterable[str]) -> None:
        heads = {tuple(words_of(phrase)): stem_of(head) for head, phrases in synonyms.items() for phrase in phrases}
        self.heads = {" ".join(map(stem_of, words)): head for words, head in heads.items()}
        phrases = sorted((phrase for phrase in self.heads if " " in phrase), key=len, reverse=True)
        self.phrase = re.compile(rf" ({'|'.join(map(re.escape, phrases)) or '(?!)'})(?= )")
        self.speller = Speller(chain(known_words, FILLERS, *heads))

    def corrected(self, text: str) -> list[str]:
        """Return a text's words, with typos corrected."""
        return [self.speller.correct(word) for word in words_of(text)]

    def terms_of(self, stems: Sequence[str]) -> list[str]:
        """Return some stems with each synonym replaced by its head word."""
        joined = self.phrase.sub(lambda match: f" {self.heads[match[1]]}", f" {' '.join(stems)} ")
        return [self.heads.get(stem, stem) for stem in joined.split()]


def stems_of(words: Sequence[str]) -> list[str]:
    """Return the stems of some words, without fillers and with every number alike."""
    stems = {word: NUMBER if word[0].isdigit() else stem_of(word) for word in set(words) - FILLERS}
    return [stems[word] for word in words if word in stems]
