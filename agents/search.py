"""Search passages for a customer's words, allowing for other forms of them and for typos."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..policies.keywords import STOP_WORDS, stem_of, stems, words_of
from ..policies.language.spelling import Speller
from ..transcripts.storage.ranking import Ranker

MAX_TERMS = 60
MAX_HITS = 5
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
        terms = [(terms_of(stems(passage.title)), terms_of(stems(passage.text))) for passage in passages]
        self.term_sets = [{*title, *text} for title, text in terms]
        self.ranker = Ranker((" ".join(title), " ".join(text)) for title, text in terms)
        self.speller = Speller(word for passage in passages for word in words_of(" ".join(passage)))

    def search(self, query: str) -> list[Hit]:
        """Return the passages that best match a query, best first."""
        words = words_of(query)
        corrected = [self.speller.correct(word) for word in words if word not in STOP_WORDS][:MAX_TERMS]
        query_stems = [stem_of(word) for word in corrected]
        related = stems(" ".join(RELATED_WORDS.get(word, "") for word in words))
        places = self.ranker.rank(dict.fromkeys(terms_of(query_stems) + related), MAX_HITS)
        required = set(query_stems) or set(related)
        return [Hit(place, len(required & self.term_sets[place]) / len(required)) for place in places]


def terms_of(word_stems: list[str]) -> list[str]:
    """Return stems and each pair of neighbours, so that words that stand together count for more."""
    return [*word_stems, *(f"{first}·{second}" for first, second in pairwise(word_stems))]


@lru_cache(maxsize=16)
def index_of(passages: tuple[Passage, ...]) -> Index:
    return Index(passages)
