"""Follow a dialogue to what the customer's last message asks for, in the light of what came before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...frozen import replace
from ..calculation import Phrasebook, Question, StatedFacts
from ..store import Store
from .answers import means_other_order, picked_choice, ruled_out
from .clauses import shortened, without_disclaimers
from .continuation import goes_on
from .exchange import Exchange
from .intents import Intent
from .recognizer import FOLLOW_UP, Recognizer, load_recognizer
from .topics import Topic, Understanding

# How many of the customer's latest messages are followed.
MAX_MESSAGES = 20


def follow(
    store: Store, exchanges: Sequence[tuple[str, str]], account: StatedFacts, orders: Mapping[str, str]
) -> Understanding:
    """Return what the last message asks for. Each exchange is an agent's reply, or "", and the message after it."""
    phrasebook = store.calculator.phrasebook if store.calculator else None
    listener = Listener(load_recognizer(store.intent_files), phrasebook, account, orders)
    understandings = [listener.hear(reply, message) for reply, message in exchanges[-MAX_MESSAGES:]]
    return understandings[-1]


@lru_cache(maxsize=256)  # The latest messages are all followed again for each call and each verdict.
def read_exchange(
    recognizer: Recognizer,
    phrasebook: Phrasebook | None,
    orders: tuple[tuple[str, str], ...],
    in_hand: str,
    reply: str,
    message: str,
) -> Exchange:
    """Return an exchange, which is cached and shared. `in_hand` names the intent under discussion, if any."""
    exchange = Exchange(recognizer, phrasebook, dict(orders), recognizer.intents.get(in_hand), reply, message)
    if exchange.offer and exchange.offer.question.tool:  # After an offer, "don't cancel it" is the answer.
        return exchange
    return replace(exchange, message=without_disclaimers(message))


@dataclass
class Listener:
    """Reads a customer's messages in order. It keeps the topic, the order and the figure that are under discussion.

    `account` holds the facts of the customer's account, and `orders` the item of each of their orders, by id.
    `unclear_message` is their last message, if it was not understood.
    """

    recognizer: Recognizer
    phrasebook: Phrasebook | None
    account: StatedFacts
    orders: Mapping[str, str]
    topic: Topic | None = None
    order: str | None = None
    question: Question | None = None
    unclear_message: str = ""

    def hear(self, reply: str, message: str) -> Understanding:
        """Take in the agent's reply and the customer's answer to it, and return what that asks for."""
        message = picked_choice(message, reply) or shortened(message)
        self.note_order([order for order in self.orders if order in reply])
        understanding = self.understand(reply, message)
        if not understanding.is_understood and self.unclear_message:
            # Two unclear messages may be clear together.
            together = self.understand(reply, shortened(f"{self.unclear_message} {message}"))
            understanding = together if together.is_understood else understanding
        self.remember(understanding)
        return understanding

    def remember(self, understanding: Understanding) -> None:
        """Update what is under discussion. Small talk changes nothing, and a figure outlasts other questions."""
        self.unclear_message = "" if understanding.is_understood else understanding.message
        if not any(topic.intent.cases for topic in understanding.topics):
            self.note_order(self.recognizer.orders_in(understanding.message, self.orders))
        topics = [topic for topic in understanding.topics if topic.intent.changes_subject]
        if not topics:
            return
        self.topic = max(topics, key=lambda topic: (bool(topic.question), bool(topic.intent.cases)))
        self.question = self.topic.question or self.question
        if self.topic.names_other_goods or self.topic.is_hypothetical or len(self.topic.orders) > 1:
            self.order = None
        self.note_order(self.topic.orders)

    def note_order(self, orders: Sequence[str]) -> None:
        """Make an order the one under discussion, if just one was named."""
        if len(orders) == 1:
            self.order = orders[0]

    def understand(self, reply: str, message: str) -> Understanding:
        in_hand = self.topic.intent.name if self.topic else ""
        exchange = read_exchange(self.recognizer, self.phrasebook, tuple(self.orders.items()), in_hand, reply, message)
        preface = exchange.anger.preface if exchange.anger else ""
        topics = () if exchange.accepts_offer else tuple(self.topics_of(exchange))
        return Understanding(message, topics, exchange.offer, exchange.accepts_offer, preface)

    def topics_of(self, exchange: Exchange) -> list[Topic]:
        """Read a message as an answer, as more on the topic, as new requests, or as small talk: the first that fits."""
        in_hand = exchange.in_hand
        reports_a_fault = any(found.is_sure and found.intent.facts for found in exchange.wanted) and exchange.facts
        not_meant = self.orders_not_meant(exchange)
        if in_hand and in_hand.cases and not_meant and not reports_a_fault:
            return [self.topic_for_other_order(in_hand, exchange, not_meant)]
        if exchange.answer:
            is_follow_up = exchange.answer == FOLLOW_UP
            return [self.topic_for(in_hand if in_hand and is_follow_up else self.intent(exchange.answer), exchange)]
        if self.topic and goes_on(self.topic.intent, self.order, exchange):
            return [self.continued(self.topic, exchange)]
        if exchange.wanted:
            return [self.topic_for(found.intent, exchange, found.text) for found in exchange.wanted]
        last_resort = exchange.small_talk or exchange.implied_intent
        order_status = self.recognizer.order_status if exchange.named_orders and not in_hand else None
        if order_status and (exchange.anger or order_status.name in exchange.recognized.nearest):
            last_resort = order_status
        return [self.topic_for(last_resort, exchange)] if last_resort else []

    def continued(self, topic: Topic, exchange: Exchange) -> Topic:
        """Return a topic with what a message adds. If it turns to another order, one item's fault is not another's."""
        turns_to_other_order = topic.orders and set(exchange.named_orders) - set(topic.orders)
        intent = self.without_facts(topic.intent) if turns_to_other_order else topic.intent
        return replace(self.topic_for(intent, exchange), is_new=False)

    def orders_not_meant(self, exchange: Exchange) -> list[str]:
        """Return the orders that a message turns away from: any that it rules out, or the one under discussion."""
        if not means_other_order(exchange.message):
            return []
        return exchange.orders_in(ruled_out(exchange.message)) or ([self.order] if self.order else [])

    def topic_for_other_order(self, intent: Intent, exchange: Exchange, not_meant: Sequence[str]) -> Topic:
        """Return the topic in hand for whichever order the customer means, given those that they do not."""
        others = [order for order in self.orders if order not in not_meant]
        named = [order for order in exchange.named_orders if order in others]
        topic = Topic(intent, tuple(named or others), names_other_goods=not others, is_new=False)
        return self.with_question(topic, exchange)

    def topic_for(self, intent: Intent, exchange: Exchange, clause: str = "") -> Topic:
        """Return the topic for an intent, with the order, the figure and the address that it is about."""
        facts = exchange.facts
        text = clause if self.recognizer.kinds_in(clause) or exchange.orders_in(clause) else exchange.message
        orders = exchange.orders_in(text) or ([str(facts["order"])] if "order" in facts else [])
        # Of two requests, each is about only the orders that its own clause names.
        if intent.for_an_order and (exchange.orders_in(clause) if len(exchange.wanted) > 1 else orders):
            intent = self.intent(intent.for_an_order)
        intent = self.agreeing_with(intent, facts)
        names_other_goods = bool(intent.cases) and not orders and bool(self.recognizer.kinds_in(text))
        if not orders and not names_other_goods and self.order:
            orders = [self.order]
        address, street = exchange.address
        topic = Topic(intent, tuple(orders if intent.cases else ()), names_other_goods, address=address, street=street)
        return self.with_question(topic, exchange)

    def with_question(self, topic: Topic, exchange: Exchange) -> Topic:
        """Return a topic with the figure that it asks for, going on from any earlier question."""
        function = topic.intent.figure
        if not (function and self.phrasebook):
            return topic
        facts = {**exchange.facts, **topic.intent.facts}
        previous = self.question or self.phrasebook.new_question(function, {}, self.account)
        question = previous.followed_by(function, facts, exchange.message)
        describes_item = all(question.stated.get(name) is not None for name in ("price", "days_since_delivery"))
        if describes_item and "order" not in question.stated:
            return replace(topic, orders=(), is_hypothetical=True, question=question)
        if len(topic.orders) == 1:
            question = previous.followed_by(function, facts | {"order": topic.orders[0]}, exchange.message)
        return replace(topic, question=question)

    def intent(self, name: str) -> Intent:
        return self.recognizer.intents[name]

    def without_facts(self, intent: Intent) -> Intent:
        """Return an intent, or else its nearest ancestor, that implies no facts."""
        while intent.facts:
            intent = self.intent(intent.extends)
        return intent

    def agreeing_with(self, intent: Intent, facts: StatedFacts) -> Intent:
        """Return an intent, or its parent if the facts contradict it, or a child of it whose facts were all stated.

        Inherited facts cannot be contradicted: a wrong item is no less wrong for being undamaged.
        """
        is_contradicted = any(facts.get(name) not in (value, None) for name, value in intent.facts.items())
        if is_contradicted and not self.intent(intent.extends).facts:
            return self.without_facts(intent)
        if intent.facts:
            return intent
        children = (each for each in self.recognizer.intents.values() if each.extends == intent.name and each.facts)
        return next((child for child in children if child.facts.items() <= facts.items()), intent)
