"""Search passages for a customer's words, allowing for other forms of them and for typos."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..policies.keywords import STOP_WORDS, stem_of, stems, words_of
from ..policies.language.spelling import Speller
from ..transcripts.storage.ranking import Ranker

MAX_TERMS = 500
MAX_HITS = 5
# A character of Chinese, Japanese or Thai.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"  # It is slow to compile, and seldom needed.
# Ways of asking for what a policy gives in other words. Each adds terms that help to rank, and that need not be found.
RELATED_WORDS = {
    "much": "price cost fee",
    "cost": "price fee",
    "price": "cost fee",
    "long": "days",
    "max": "maximum limit",
    "maximum": "limit",
    "limit": "maximum",
}


class Passage(NamedTuple):
    """A section or, in the directory, a policy."""

    title: str
    text: str


class Hit(NamedTuple):
    """A passage's place in the list that was searched, and the share of the query's terms that it has."""

    place: int
    coverage: float


class Index:
    """Some passages, ready to be searched."""

    def __init__(self, passages: tuple[Passage, ...]) -> None:
        self.passages = passages
        stem_by_word = StemsByWord()
        self.ranker = Ranker((stem_by_word.terms(title), stem_by_word.terms(text)) for title, text in passages)
        self.speller = Speller(stem_by_word)

    def search(self, query: str, limit: int = MAX_HITS) -> list[Hit]:
        """Return the passages that best match a query, best first."""
        words = split_words(query)
        telling_words = [word for word in words if word not in STOP_WORDS][:MAX_TERMS]
        query_stems = [stem_of(self.speller.correct(word)) for word in telling_words]
        # Each pair of neighbours is a phrase too, so that words that stand together count for more.
        pairs = map(" ".join, pairwise(query_stems))
        related = stems(" ".join(RELATED_WORDS.get(word, "") for word in words))
        places = self.ranker.rank(dict.fromkeys([*query_stems, *pairs, *related]), limit)
        required = set(query_stems) or set(related)
        return [Hit(place, len(required & self.stems_at(place)) / len(required)) for place in places]

    def stems_at(self, place: int) -> set[str]:
        return set(map(stem_of, split_words(" ".join(self.passages[place]))))


class StemsByWord(dict[str, str]):
    """The stem of each word that has been seen, or "" for a stop word."""

    def __missing__(self, word: str) -> str:
        self[word] = "" if word in STOP_WORDS else stem_of(word)
        return self[word]

    def terms(self, text: str) -> str:
        """Return a text's stems, with spaces between."""
        return " ".join(map(self.__getitem__, split_words(text)))


def split_words(text: str) -> list[str]:
    """Return a text's words. In a script that is written without spaces, each character counts as one."""
    return words_of(text if text.isascii() else re.sub(UNSPACED, r" \g<0> ", text))


@lru_cache(maxsize=16)
def index_of(passages: tuple[Passage, ...]) -> Index:
    return Index(passages)
