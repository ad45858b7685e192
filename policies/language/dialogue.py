"""Follow a dialogue to what the customer's last message asks for, in the light of what came before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..calculation import Phrasebook, Question, StatedFacts
from ..store import Store
from .answers import agrees, find_address, means_other_order, picked_choice, yes_or_no
from .clauses import shortened, without_disclaimers
from .intents import Intent
from .recognizer import FOLLOW_UP, Found, Recognized, Recognizer, load_recognizer
from .selection import MIN_WORDS_IN_REQUEST, select_intents, select_with_figure
from .topics import Offer, Topic, Understanding

# How many of the customer's latest messages are followed.
MAX_MESSAGES = 20
# An unclear message goes on with the topic if that, or a follow-up, is among this many of its nearest intents.
NEAREST_COUNT = 2
# A question of up to this many words, such as "how much then?", depends on what came before it.
MAX_WORDS_IN_VAGUE_QUESTION = 5
# Small talk must make up this share of a message to be all that it says.
MIN_SMALL_TALK_SHARE = 0.5


@dataclass(frozen=True)
class Exchange:
    """A customer's message, with what can be read from it and from the agent's reply before it.

    `requested` names the facts that the reply asked for, and `wanted` holds the message's intents that need an answer.
    The customer `was_asked` if the reply has any question in it.
    """

    recognized: Recognized
    wanted: Sequence[Found]
    facts: StatedFacts
    offer: Offer | None
    requested: Sequence[str]
    was_asked: bool

    @property
    def message(self) -> str:
        return self.recognized.message

    @property
    def address(self) -> tuple[str, str]:
        """The address in the message, and its street. A postcode that was asked for completes the street."""
        offer = self.offer
        street = offer.values.get("street", "") if offer else ""
        was_asked_for = bool(offer and offer.question.answer)
        return find_address(f"{street}, {self.message}" if street else self.message, was_asked_for)

    @property
    def is_bare_yes_or_no(self) -> bool:
        return len(self.message.split()) == 1 and yes_or_no(self.message) is not None

    @property
    def preface(self) -> str:
        """The words that answer the message's tone, if it is angry."""
        # One clause that looks a little angry is not enough in a message that asks for something.
        toned = (found for found in self.recognized.all if found.is_sure or not self.wanted)
        return next((found.intent.preface for found in toned if found.intent.preface), "")


@dataclass
class Listener:
    """Reads a customer's messages in order. It keeps the topic, the order and the figure that are under discussion.

    `account` holds the facts of the customer's account, and `orders` the item of each of their orders, by id.
    """

    recognizer: Recognizer
    phrasebook: Phrasebook | None
    account: StatedFacts = field(default_factory=dict)
    orders: Mapping[str, str] = field(default_factory=dict)
    topic: Topic | None = None
    order: str | None = None
    question: Question | None = None
    previous: Understanding | None = None

    def hear(self, reply: str, message: str) -> Understanding:
        """Take in the agent's reply and the customer's answer to it, and return what that asks for."""
        message = picked_choice(message, reply) or without_disclaimers(shortened(message))
        self.note_order([order for order in self.orders if order in reply])
        understanding = self.understand(self.read(reply, message))
        if not understanding.is_understood and self.previous and not self.previous.is_understood:
            # Two unclear messages may be clear together.
            together = self.understand(self.read(reply, shortened(f"{self.previous.message} {message}")))
            understanding = together if together.is_understood else understanding
        self.remember(understanding)
        return understanding

    def remember(self, understanding: Understanding) -> None:
        """Update what is under discussion. Small talk changes nothing, and a figure outlasts other questions."""
        self.previous = understanding
        if not understanding.topics or not understanding.topics[0].intent.cases:
            self.note_order(self.orders_in(understanding.message))
        topics = [
            topic for topic in understanding.topics if not (topic.intent.small_talk or topic.intent.repeats_offer)
        ]
        if topics:
            self.topic = max(topics, key=lambda topic: (bool(topic.question), bool(topic.intent.cases)))
            self.question = self.topic.question or self.question
            if self.topic.names_other_goods or self.topic.is_hypothetical:
                self.order = None
            self.note_order(self.topic.orders)

    def note_order(self, orders: Sequence[str]) -> None:
        """Make an order the one under discussion, if just one was named."""
        if len(orders) == 1:
            self.order = orders[0]

    def orders_in(self, text: str) -> list[str]:
        return self.recognizer.orders_in(text, self.orders)

    def read(self, reply: str, message: str) -> Exchange:
        phrasebook = self.phrasebook
        facts = phrasebook.read_facts(message, reply) if phrasebook else {}
        intents = self.recognizer.intents.values()
        hinted = tuple(intent.name for intent in intents if intent.facts and intent.facts.items() <= facts.items())
        recognized = self.recognizer.recognize(message, self.topic.intent.name if self.topic else "", hinted)
        function = phrasebook.figure_asked_for(message) if phrasebook else None
        if function:
            wanted = select_with_figure(recognized, self.recognizer.intent_for(function))
        else:
            wanted = select_intents(recognized, self.orders_in)
        requested = phrasebook.facts_requested(reply) if phrasebook else ()
        return Exchange(recognized, wanted, facts, self.offer_in(reply), requested, was_asked="?" in reply)

    def offer_in(self, reply: str) -> Offer | None:
        """Return the question that a reply ends on, if it is one of the store's."""
        last_line = shortened(reply.rpartition("\n")[2])
        for question in self.recognizer.questions.values():
            match = question.pattern.match(last_line)
            if match:
                return Offer(question, last_line, match.groupdict())
        return None

    def understand(self, exchange: Exchange) -> Understanding:
        understanding = Understanding(exchange.message, offer=exchange.offer, preface=exchange.preface)
        if self.accepts_offer(exchange):
            return replace(understanding, is_agreed=True)
        return replace(understanding, topics=tuple(self.topics_of(exchange)))

    def topics_of(self, exchange: Exchange) -> list[Topic]:
        """Read a message as an answer, as more on the topic, as new requests, or as small talk: the first that fits."""
        if self.topic and self.topic.intent.cases and self.order and means_other_order(exchange.message):
            return [self.topic_for_other_order(self.topic.intent, exchange)]
        answered = self.intent_of_answer(exchange)
        if answered:
            return [self.topic_for(answered, exchange)]
        if self.topic and self.goes_on(self.topic.intent, exchange):
            intent = self.topic.intent
            if self.topic.orders and set(self.orders_in(exchange.message)) - set(self.topic.orders):
                intent = self.without_facts(intent)
            return [replace(self.topic_for(intent, exchange), is_new=False)]
        if exchange.wanted:
            return [self.topic_for(found.intent, exchange, found.text) for found in exchange.wanted]
        last_resort = self.small_talk_in(exchange) or self.implied_intent(exchange.facts)
        return [self.topic_for(last_resort, exchange)] if last_resort else []

    def accepts_offer(self, exchange: Exchange) -> bool:
        """Return whether a message agrees to an action as it was offered, and changes nothing about it."""
        offer = exchange.offer
        if not (offer and offer.question.tool and agrees(exchange.message, offer.question.keyword)):
            return False
        other_orders = set(self.orders_in(exchange.message)) - {offer.values.get("order_id")}
        offered_facts = self.phrasebook.read_facts(offer.text) if self.phrasebook else {}
        changes_a_fact = any(offered_facts.get(name, value) != value for name, value in exchange.facts.items())
        offered_group = self.topic.intent.group if self.topic else ""
        wants_otherwise = any(
            found.is_sure and found.intent.group != offered_group and offer.question.keyword not in found.text.lower()
            for found in exchange.wanted
        )
        return not (other_orders or changes_a_fact or wants_otherwise)

    def intent_of_answer(self, exchange: Exchange) -> Intent | None:
        """Return the intent that a yes, a no or an address stands for, unless the message asks for something else."""
        if exchange.offer is None:
            return None
        question = exchange.offer.question
        if question.answer and any(map(str.isdigit, exchange.message)):
            return self.recognizer.intents[question.answer]
        is_yes = yes_or_no(exchange.message)
        if is_yes is False and question.keyword and question.keyword in exchange.message.lower():
            return self.recognizer.intents[question.no]  # "No, don't cancel it" is not a request to cancel.
        name = question.yes if is_yes else question.no
        is_correction = not is_yes and (exchange.facts or self.orders_in(exchange.message) or exchange.preface)
        if is_yes is None or not name or is_correction or any(found.is_sure for found in exchange.wanted):
            return None
        return self.topic.intent if name == FOLLOW_UP and self.topic else self.recognizer.intents[name]

    def goes_on(self, intent: Intent, exchange: Exchange) -> bool:
        """Return whether a message only adds to the intent in hand, as with a fact or the order that it is about."""
        wanted = exchange.wanted
        sure = [found.intent for found in wanted if found.is_sure]
        if intent.figure and exchange.facts.keys() & set(exchange.requested):
            return not any(other.figure and other.facts and other.facts != intent.facts for other in sure)
        if wanted:
            return len(wanted) == 1 and self.is_more_detail(intent, wanted[0], exchange)
        if exchange.preface:
            return False
        if (intent.figure and exchange.facts) or (intent.cases and "order" in exchange.facts):
            return True
        if intent.cases and self.orders_in(exchange.message):
            return True
        if intent.figure and exchange.was_asked and not exchange.offer and exchange.is_bare_yes_or_no:
            return True
        if self.small_talk_in(exchange) or self.implied_intent(exchange.facts):
            return False
        nearest = [match.label for match in self.recognizer.classifier.rank(exchange.message)[:NEAREST_COUNT]]
        return FOLLOW_UP in nearest or intent.name in nearest

    def is_more_detail(self, intent: Intent, found: Found, exchange: Exchange) -> bool:
        """Return whether a message that looks like a request only says more about the intent in hand."""
        named_orders = self.orders_in(exchange.message)
        is_about_other_goods = self.recognizer.kinds_in(exchange.message) and named_orders != [self.order]
        if is_about_other_goods or found.intent.tool:
            return False
        is_terse = len(exchange.message.split()) < MIN_WORDS_IN_REQUEST
        if intent.figure and len(exchange.message.split()) <= MAX_WORDS_IN_VAGUE_QUESTION and not found.is_sure:
            return True
        if found.intent is intent or (intent.figure and exchange.facts and (is_terse or not found.is_sure)):
            return True
        implied = self.implied_intent(exchange.facts)
        if implied and implied.cases and implied.figure == intent.figure and not found.intent.cases:
            return True  # "How much if I post it from zone 5?" is about the refund, and not about a new parcel.
        is_included = found.intent.name in intent.covers or (intent.facts and found.intent.facts == intent.facts)
        is_more_specific = intent.name in found.intent.covers
        return not found.is_question and bool(is_included or not (found.is_sure or is_more_specific))

    def small_talk_in(self, exchange: Exchange) -> Intent | None:
        """Return the small talk that a message consists of. Anger counts however little of the message it is."""
        small_talk = [found for found in exchange.recognized.all if found.intent.small_talk]
        if exchange.preface:
            return next(found.intent for found in small_talk if found.intent.preface)
        length = sum(len(found.text) for found in small_talk)
        is_all_it_says = length >= MIN_SMALL_TALK_SHARE * len(exchange.message) and not self.implied_intent(
            exchange.facts
        )
        return small_talk[0].intent if small_talk and is_all_it_says else None

    def implied_intent(self, facts: StatedFacts) -> Intent | None:
        """Return the intent of a message that only gives facts, such as a parcel's weight or an order's number."""
        function = self.phrasebook.figure_implied_by(facts) if self.phrasebook else None
        if function:
            return self.recognizer.intent_for(function)
        return self.recognizer.order_status if "order" in facts else None

    def topic_for(self, intent: Intent, exchange: Exchange, clause: str = "") -> Topic:
        """Return the topic for an intent, with the order, the figure and the address that it is about."""
        facts = exchange.facts
        text = clause if self.recognizer.kinds_in(clause) or self.orders_in(clause) else exchange.message
        orders = self.orders_in(text) or ([str(facts["order"])] if "order" in facts else [])
        if intent.for_an_order and orders:
            intent = self.recognizer.intents[intent.for_an_order]
        intent = self.agreeing_with(intent, facts)
        names_other_goods = bool(intent.cases) and not orders and bool(self.recognizer.kinds_in(text))
        if not orders and not names_other_goods and self.order:
            orders = [self.order]
        address, street = exchange.address
        topic = Topic(intent, tuple(orders if intent.cases else ()), names_other_goods, address=address, street=street)
        return self.with_question(topic, exchange)

    def topic_for_other_order(self, intent: Intent, exchange: Exchange) -> Topic:
        """Return the topic in hand for whichever order the customer means, given that it is not the last one."""
        others = [order for order in self.orders if order != self.order]
        named = [order for order in self.orders_in(exchange.message) if order in others]
        self.order = None
        return self.with_question(Topic(intent, tuple(named or others), not others, is_new=False), exchange)

    def with_question(self, topic: Topic, exchange: Exchange) -> Topic:
        """Return a topic with the figure that it asks for, going on from any earlier question."""
        function = topic.intent.figure
        if not (function and self.phrasebook):
            return topic
        facts = {**topic.intent.facts, **exchange.facts}
        previous = self.question or self.phrasebook.new_question(function, {}, self.account)
        question = previous.followed_by(function, facts, exchange.message)
        describes_item = all(question.stated.get(name) is not None for name in ("price", "days_since_delivery"))
        if describes_item and "order" not in question.stated:
            return replace(topic, orders=(), is_hypothetical=True, question=question)
        if len(topic.orders) == 1:
            question = previous.followed_by(function, facts | {"order": topic.orders[0]}, exchange.message)
        return replace(topic, question=question)

    def without_facts(self, intent: Intent) -> Intent:
        """Return an intent, or else its nearest ancestor, that implies no facts. One item's fault is not another's."""
        while intent.facts:
            intent = self.recognizer.intents[intent.extends]
        return intent

    def agreeing_with(self, intent: Intent, facts: StatedFacts) -> Intent:
        """Return an intent, or its parent if the facts contradict it, or a child of it whose facts were all stated."""
        intents = self.recognizer.intents
        is_contradicted = any(facts.get(name) not in (value, None) for name, value in intent.facts.items())
        if is_contradicted and "facts" in intent.model_fields_set:
            return self.without_facts(intent)
        if intent.facts:
            return intent
        children = (child for child in intents.values() if child.extends == intent.name and child.facts)
        return next((child for child in children if child.facts.items() <= facts.items()), intent)


def follow(
    store: Store, exchanges: Sequence[tuple[str, str]], account: StatedFacts, orders: Mapping[str, str]
) -> Understanding:
    """Return what the last message asks for. Each exchange is an agent's reply, or "", and the message after it."""
    phrasebook = store.calculator.phrasebook if store.calculator else None
    listener = Listener(load_recognizer(store.intent_files), phrasebook, account, orders)
    understandings = [listener.hear(reply, message) for reply, message in exchanges[-MAX_MESSAGES:]]
    return understandings[-1]
