"""Label a text by its likeness to example phrasings, with naive Bayes.

It learns by counting, which takes about a tenth of a second, so the examples are the only thing that is stored.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from ..keywords import words_of
from .lexicon import Lexicon, stems_of

# A line that begins the examples of a label, and a comment.
LABEL_LINE = re.compile(r"(?m)^\[(\w+)\]$")
COMMENT_LINE = re.compile(r"(?m)^#.*")
# The word that stands at each end of a phrasing.
EDGE = "edgeofline"
# How many times in all the examples a feature is taken to occur by chance. It keeps one example from counting for much.
SMOOTHING = 2
# How much a pair of neighbouring terms, and a word that a synonym replaced, count beside a term.
PAIR_WEIGHT = 0.5
WORD_WEIGHT = 0.7
# How much a label gains by having more examples than another.
PRIOR_WEIGHT = 0.6

Feature = str | tuple[str, str]
# For each label, how often each feature occurs in its examples.
Counts = dict[str, Counter[Feature]]


class Match(NamedTuple):
    """A label, and the probability that it is a text's."""

    label: str
    probability: float


def reweighted(matches: Sequence[Match], bias: Mapping[str, float]) -> list[Match]:
    """Return some matches with the odds of certain labels multiplied, the likeliest first."""
    return ranked({label: probability * bias.get(label, 1) for label, probability in matches})


def ranked(odds: Mapping[str, float]) -> list[Match]:
    total = sum(odds.values())
    return sorted((Match(label, odds[label] / total) for label in odds), key=lambda match: -match.probability)


def read_examples(paths: Iterable[Path]) -> dict[str, str]:
    """Return the phrasings in some files, one to a line, by the `[label]` that they follow."""
    examples: dict[str, str] = {}
    for path in paths:
        _, *labels_and_texts = LABEL_LINE.split(COMMENT_LINE.sub("", path.read_text("utf-8")))
        for label, text in zip(labels_and_texts[::2], labels_and_texts[1::2], strict=True):
            examples[label] = f"{examples.get(label, '')}\n{text.strip()}".strip()
    return examples


class Classifier:
    """Counts the features of each label's examples: terms, pairs of neighbouring terms, and stems."""

    def __init__(self, examples: Mapping[str, str], synonyms: Mapping[str, Sequence[str]]) -> None:
        words = {label: words_of(f"\n{text}\n".replace("\n", f" {EDGE} ")) for label, text in examples.items()}
        vocabulary = Counter(chain.from_iterable(words.values()))
        self.example_count = vocabulary[EDGE]
        self.lexicon = Lexicon(synonyms, (word for word, _ in vocabulary.most_common()))
        self.term_counts: Counts = {}
        self.stem_counts: Counts = {}
        self.all_terms: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        for label, label_words in words.items():
            stems = stems_of(label_words)
            terms = self.lexicon.terms_of(stems)
            self.term_counts[label] = Counter(chain(terms, pairwise(terms)))
            self.stem_counts[label] = Counter(stems)
            self.all_terms[label] = " ".join(terms)
            self.sizes[label] = len(terms)
        self.total_size = sum(self.sizes.values())

    def rank(self, text: str) -> list[Match]:
        """Return the labels, the likeliest first. A text with no known word gets none.

        A text that has the very terms of an example of only one label gets that label for certain.
        """
        stems = stems_of([EDGE, *self.lexicon.corrected(text), EDGE])
        terms = self.lexicon.terms_of(stems)
        phrasing = " ".join(terms)
        quoted = [label for label, examples in self.all_terms.items() if phrasing in examples]
        if len(quoted) == 1 and len(terms) > 2:
            return [Match(quoted[0], 1)]
        return self.rank_by_features(stems, terms)

    def rank_by_features(self, stems: Sequence[str], terms: Sequence[str]) -> list[Match]:
        scores = dict.fromkeys(self.sizes, 0.0)
        weights = []
        for counts, feature, kind_weight in self.features_of(stems, terms):
            by_label = {label: counts[label][feature] for label in scores if feature in counts[label]}
            weight = kind_weight * self.rarity(sum(by_label.values()))
            if by_label or isinstance(feature, str):  # An unknown word weakens the rest. An unknown pair does not.
                weights.append(weight)
            for label, count in by_label.items():
                scores[label] += weight * math.log(1 + count / self.sizes[label] * self.total_size / SMOOTHING)
        if not any(scores.values()):
            return []
        # Features are not independent, so their plain sum would make every long text look certain.
        length = math.hypot(*weights)
        odds = {label: math.exp(score / length) * self.sizes[label] ** PRIOR_WEIGHT for label, score in scores.items()}
        return ranked(odds)

    def features_of(self, stems: Sequence[str], terms: Sequence[str]) -> Iterator[tuple[Counts, Feature, float]]:
        """Yield each distinct feature of a text, with the counts to look it up in and the weight of its kind."""
        for term in dict.fromkeys(terms[1:-1]):
            yield self.term_counts, term, 1
        for pair in dict.fromkeys(pairwise(terms)):
            yield self.term_counts, pair, PAIR_WEIGHT
        for stem in sorted(set(stems) - set(terms)):
            yield self.stem_counts, stem, WORD_WEIGHT

    def rarity(self, occurrences: int) -> float:
        """Return the weight of a feature that occurs so many times in the examples."""
        return math.sqrt(math.log(1 + self.example_count / (occurrences + 10)))

    def familiarity(self, text: str, label: str) -> float:
        """Return the share of a text's words that are in a label's examples."""
        stems = stems_of(self.lexicon.corrected(text))
        return sum(stem in self.stem_counts[label] for stem in stems) / max(len(stems), 1)
