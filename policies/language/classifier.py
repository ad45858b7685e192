"""Label a text by its likeness to example phrasings, with the weights that `make classifiers` has learnt from them."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from pydantic_core import from_json

from .lexicon import Lexicon

# The weights, learnt from examples of what agents type, by which a simulated customer understands them.
AGENT_LINES = Path(__file__).with_name("agent_lines.json")
# Numbers are stored in hundredths, as integers.
SCALE = 100
# The rarity of a word that no example has. It weakens the evidence of the other words.
UNKNOWN_RARITY = 5


class Weights(TypedDict):
    """What has been learnt from some examples, as it is stored.

    - `digest`: identifies the examples and the synonyms that it was learnt from.
    - `labels`, `biases`: the labels, and each one's score for an empty text.
    - `words`: the words of the examples, the commonest first.
    - `phrasings`: the place in `labels` of each short example's label, by the example's terms.
    - `features`: for each feature, its rarity and then pairs of a label's place and a weight, with spaces between.
    """

    digest: str
    labels: list[str]
    biases: list[int]
    synonyms: dict[str, list[str]]
    words: str
    phrasings: dict[str, int]
    features: dict[str, str]


class Match(NamedTuple):
    """A label, and the probability that it is a text's."""

    label: str
    probability: float


class Classifier:
    """A linear classifier over the features that a `Lexicon` finds, each weighted by its rarity."""

    def __init__(self, path: Path) -> None:
        self.weights: Weights = from_json(path.read_bytes(), cache_strings=False)
        self.labels = self.weights["labels"]
        self.lexicon = Lexicon(self.weights["synonyms"], self.weights["words"].split())
        # A message is read again with each one that follows it.
        self.rank = lru_cache(maxsize=1024)(self.rank_labels)
        self.weights_of = cache(self.parse_weights)

    def parse_weights(self, feature: str) -> tuple[int, list[tuple[int, int]]]:
        """Return a known feature's rarity, and the place of each label that it counts for, with its weight."""
        rarity, *places_and_weights = map(int, self.weights["features"][feature].split())
        return rarity, list(zip(places_and_weights[::2], places_and_weights[1::2], strict=True))

    def rank_labels(self, text: str) -> Sequence[Match]:
        """Return the labels, the likeliest first. A text whose words are mostly unknown gets none.

        A short text that has the very terms of an example gets that example's label for certain.
        """
        place = self.weights["phrasings"].get(self.lexicon.phrasing_of(text))
        if place is not None:
            return [Match(self.labels[place], 1)]

        stems = self.lexicon.stems_of(text)
        if sum(f"={stem}" in self.weights["features"] for stem in stems) < max(len(stems) / 2, 1):
            return []

        evidence = [0.0] * len(self.labels)
        rarities = []
        for feature in self.lexicon.features_of(text):
            if feature in self.weights["features"]:
                rarity, weights = self.weights_of(feature)
                rarities.append(rarity)
                for place, weight in weights:
                    evidence[place] += rarity * weight
            elif " " not in feature:
                rarities.append(UNKNOWN_RARITY * SCALE)
        length = math.hypot(*rarities)
        scores = (total / length + bias for total, bias in zip(evidence, self.weights["biases"], strict=True))
        return ranked({label: math.exp(score / SCALE) for label, score in zip(self.labels, scores, strict=True)})


def reweighted(matches: Sequence[Match], bias: Mapping[str, float]) -> list[Match]:
    """Return some matches with the odds of certain labels multiplied, the likeliest first."""
    return ranked({label: probability * bias.get(label, 1) for label, probability in matches})


def ranked(odds: Mapping[str, float]) -> list[Match]:
    total = sum(odds.values())
    return sorted((Match(label, odds[label] / total) for label in odds), key=lambda match: -match.probability)
