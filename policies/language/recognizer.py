"""Find the intents in one message, and the goods and orders that it names."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ..calculation import FunctionName
from ..keywords import stem_of, words_of
from .classifier import Classifier, reweighted
from .clauses import clauses_of, is_question
from .intents import AgentQuestion, Intent, IntentFile, merge_intents

COMMON_INTENTS = Path(__file__).with_name("common.toml")
# The intent that has no reply of its own, and only goes on with the matter in hand.
FOLLOW_UP = "follow_up"
# The probability from which a whole message is taken to have an intent. One of its clauses needs more.
MESSAGE_THRESHOLD = 0.42
CLAUSE_THRESHOLD = 0.5
# From this, an intent changes the subject, even in a message that could go on with the old one.
SURE_THRESHOLD = 0.7
# How many times likelier a message is to be about the matter in hand, and to be only a follow-up to it.
IN_HAND_ODDS = 5
FOLLOW_UP_ODDS = 2.5
# How many times likelier an intent is when its facts are stated, as a defect is by "faulty".
HINTED_ODDS = 5
# A message is seldom only a follow-up when there is nothing to follow.
OPENING_FOLLOW_UP_ODDS = 0.1
NEAREST_COUNT = 2
MAX_GUESSES = 3


class Found(NamedTuple):
    """An intent, the words that it was found in, and how probable it is."""

    intent: Intent
    text: str
    probability: float

    @property
    def is_sure(self) -> bool:
        return self.probability >= SURE_THRESHOLD

    @property
    def is_question(self) -> bool:
        return is_question(self.text)

    @property
    def needs_answer(self) -> bool:
        return not self.intent.small_talk and self.intent.name != FOLLOW_UP


class Recognized(NamedTuple):
    """The intent of a whole message, if it has one, and those of its clauses, the likeliest first.

    `nearest` names the few intents that the whole message is most like, however unlike them it is.
    """

    message: str
    whole: Found | None
    parts: tuple[Found, ...]
    nearest: tuple[str, ...] = ()

    @property
    def clauses(self) -> tuple[Found, ...]:
        """The intents of the message's clauses, of which the whole may be the only one."""
        return self.parts if len(clauses_of(self.message)) > 1 else self.all

    @property
    def all(self) -> tuple[Found, ...]:
        return (self.whole, *self.parts) if self.whole else self.parts


class Recognizer:
    """A store's intents, ready to be matched."""

    def __init__(self, paths: Sequence[Path], weights: Path) -> None:
        files = [IntentFile.model_validate(tomllib.loads(path.read_text("utf-8"))) for path in paths]
        self.intents = merge_intents(files)
        self.questions: dict[str, AgentQuestion] = {}
        for file in files:
            self.questions |= file.questions
        self.classifier = Classifier(weights)
        goods = [names for file in files for names in file.goods]
        self.kinds_by_name = {padded_stems(words_of(name)): names[0] for names in goods for name in names}
        self.intents_by_label = {intent.label.lower(): intent for intent in self.intents.values() if intent.label}
        # The offline model reads the whole dialogue again for each call.
        self.recognize = lru_cache(maxsize=1024)(self.find_intents)
        self.kinds_in = lru_cache(maxsize=1024)(self.find_kinds)
        self.stems_in = lru_cache(maxsize=1024)(self.corrected_stems)

    @property
    def order_status(self) -> Intent:
        """The intent that only asks about an order, which is the first that has cases."""
        return next(intent for intent in self.intents.values() if intent.cases)

    def intent_for(self, function: FunctionName) -> Intent:
        """Return the intent that simply asks for a figure."""
        return next(intent for intent in self.intents.values() if intent.function == function)

    def find_intents(self, message: str, in_hand: str, hinted: tuple[str, ...]) -> Recognized:
        """Return the intents in a message.

        `in_hand` names the one that the dialogue has been about, if any, and `hinted` those whose facts it states.
        """
        labelled = self.intents_by_label.get(message.lower())
        if labelled:
            return Recognized(message, Found(labelled, message, 1), ())
        bias = {in_hand: IN_HAND_ODDS, FOLLOW_UP: FOLLOW_UP_ODDS} if in_hand else {}
        whole_bias = (bias or {FOLLOW_UP: OPENING_FOLLOW_UP_ODDS}) | dict.fromkeys(hinted, HINTED_ODDS)
        whole = self.likeliest(message, whole_bias)
        clauses = clauses_of(message)
        parts = [self.likeliest(clause, bias) for clause in clauses] if len(clauses) > 1 else []
        parts.sort(key=lambda part: -part.probability)
        return Recognized(
            message,
            whole if whole.probability >= MESSAGE_THRESHOLD else None,
            tuple(part for part in parts if part.probability >= CLAUSE_THRESHOLD),
            tuple(match.label for match in self.classifier.rank(message)[:NEAREST_COUNT]),
        )

    def likeliest(self, text: str, bias: Mapping[str, float]) -> Found:
        """Return a text's likeliest intent, with the probability of its whole group. `bias` multiplies some odds."""
        odds = dict(reweighted(self.classifier.rank(text), bias))
        if not odds:
            return Found(self.intents[FOLLOW_UP], text, 0)
        groups: dict[str, list[str]] = {}
        for label in odds:
            groups.setdefault(self.intents[label].group or label, []).append(label)
        group = max(groups.values(), key=lambda labels: sum(odds[label] for label in labels))
        best = max(group, key=odds.__getitem__)
        probability = sum(odds[label] for label in group)
        intent = self.intents[best]
        return Found(intent, text, probability if probability >= intent.min_probability else 0)

    def guesses(self, message: str) -> list[Intent]:
        """Return the intents that a message is nearest to, of those that can be offered as a choice."""
        intents = (self.intents[match.label] for match in self.classifier.rank(message))
        return [intent for intent in intents if intent.label and not intent.tool][:MAX_GUESSES]

    def sections_for(self, text: str) -> tuple[str, ...]:
        """Return the ids of the policy sections that the intent of some words rests on."""
        whole = self.recognize(text, "", ()).whole
        return whole.intent.sections if whole else ()

    def corrected_stems(self, text: str) -> str:
        return padded_stems(self.classifier.lexicon.corrected(text))

    def find_kinds(self, text: str) -> frozenset[str]:
        """Return the kinds of goods that a text names, each by its first name."""
        stems = self.stems_in(text)
        return frozenset(kind for name, kind in self.kinds_by_name.items() if name in stems)

    def orders_in(self, text: str, orders: Mapping[str, str]) -> list[str]:
        """Return the ids of the orders that a text names: by number, by item, or as in "the wool one"."""
        numbers = set(re.findall(r"\d+", text))
        by_number = [order for order in orders if order.rpartition("-")[2] in numbers]
        if by_number:
            return by_number
        return [order for order, item in orders.items() if self.names_item(text, item)]

    def names_item(self, text: str, item: str) -> bool:
        *describing_words, noun = words_of(item)
        phrases = ([*describing_words, noun], *([word, "one"] for word in describing_words))
        is_quoted = any(padded_stems(phrase) in self.stems_in(text) for phrase in phrases)
        return is_quoted or bool(self.kinds_in(noun) & self.kinds_in(text))


@cache
def load_recognizer(paths: tuple[Path, ...]) -> Recognizer:
    """Return the recognizer for the common intents and those in a store's own files."""
    return Recognizer((COMMON_INTENTS, *paths), weights_file(paths))


def weights_file(paths: Sequence[Path]) -> Path:
    """Return the file of weights for the common intents together with those in a store's own files, if it has any."""
    return (paths[0] if paths else COMMON_INTENTS).with_name("weights.json")


def padded_stems(words: Sequence[str]) -> str:
    """Return some words' stems with a space on each side of each, so that only whole words are found in them."""
    return f" {' '.join(map(stem_of, words))} "
