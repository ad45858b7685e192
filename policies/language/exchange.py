"""Read one message from a customer, together with the agent's reply that it answers."""

from collections.abc import Mapping
from functools import cached_property

from ...frozen import Frozen
from ..calculation import Phrasebook, StatedFacts
from .answers import agrees, find_address, yes_or_no
from .clauses import shortened
from .intents import Intent
from .recognizer import FOLLOW_UP, Found, Recognized, Recognizer
from .selection import select_intents, select_with_figure
from .topics import Offer

# Small talk must make up this share of a message to be all that it says.
MIN_SMALL_TALK_SHARE = 0.5
MAX_WORDS_IN_STATEMENT_OF_FACT = 12


class Exchange(Frozen):
    """An agent's `reply` and the customer's `message` after it.

    `orders` holds the item of each of the customer's orders, by id. `in_hand` is the intent that the dialogue has been
    about, if any. A store with no calculator has no `phrasebook`, and so its messages have no facts.
    """

    recognizer: Recognizer
    phrasebook: Phrasebook | None
    orders: Mapping[str, str]
    in_hand: Intent | None
    reply: str
    message: str

    # What the reply asked

    @cached_property
    def offer(self) -> Offer | None:
        """The question that the reply ends on, if it is one of the store's."""
        last_line = shortened(self.reply.rpartition("\n")[2])
        for question in self.recognizer.questions.values():
            match = question.pattern.match(last_line)
            if match:
                return Offer(question, last_line, match.groupdict())
        return None

    @cached_property
    def requested_facts(self) -> list[str]:
        return self.phrasebook.facts_requested(self.reply) if self.phrasebook else []

    # What the message says

    @cached_property
    def facts(self) -> StatedFacts:
        return self.phrasebook.read_facts(self.message, self.reply) if self.phrasebook else {}

    @cached_property
    def named_orders(self) -> list[str]:
        return self.orders_in(self.message)

    def orders_in(self, text: str) -> list[str]:
        return self.recognizer.orders_in(text, self.orders)

    @cached_property
    def address(self) -> tuple[str, str]:
        """The address in the message, and its street. A postcode that was asked for completes the street."""
        offer = self.offer
        street = offer.values.get("street", "") if offer else ""
        was_asked_for = bool(offer and offer.question.answer)
        return find_address(f"{street}, {self.message}" if street else self.message, was_asked_for)

    @property
    def word_count(self) -> int:
        return len(self.message.split())

    # What it asks for

    @cached_property
    def recognized(self) -> Recognized:
        intents = self.recognizer.intents.values()
        hinted = tuple(intent.name for intent in intents if intent.facts and intent.facts.items() <= self.facts.items())
        return self.recognizer.recognize(self.message, self.in_hand.name if self.in_hand else "", hinted)

    @cached_property
    def wanted(self) -> list[Found]:
        """The intents that need an answer. A message that spells out a figure always gets that figure."""
        function = self.phrasebook.figure_asked_for(self.message) if self.phrasebook else None
        if function:
            return select_with_figure(self.recognized, self.recognizer.intent_for(function), self.is_only_facts)
        return select_intents(self.recognized, self.orders_in)

    def is_only_facts(self, clause: str) -> bool:
        """Return whether a clause is short, and states a fact other than the kind of goods."""
        facts = self.phrasebook.read_facts(clause) if self.phrasebook else {}
        return bool(facts.keys() - {"category"}) and len(clause.split()) <= MAX_WORDS_IN_STATEMENT_OF_FACT

    @cached_property
    def asks_a_new_question(self) -> bool:
        """Whether the message, or one of its clauses, surely asks something."""
        return any(found.is_question and found.is_sure and found.needs_answer for found in self.recognized.clauses)

    @cached_property
    def implied_intent(self) -> Intent | None:
        """The intent that the message's facts alone imply, as a parcel's weight or an order's number does."""
        function = self.phrasebook.figure_implied_by(self.facts) if self.phrasebook else None
        if function:
            return self.recognizer.intent_for(function)
        return self.recognizer.order_status if "order" in self.facts else None

    @cached_property
    def anger(self) -> Intent | None:
        """The intent for the message's tone, if it is angry. Beside any other intent, a clause must surely be so."""
        whole = self.recognized.whole
        is_alone = not self.wanted and (whole is None or bool(whole.intent.preface))
        toned = (found.intent for found in self.recognized.all if found.is_sure or is_alone)
        return next((intent for intent in toned if intent.preface), None)

    @cached_property
    def small_talk(self) -> Intent | None:
        """The small talk that the message consists of. Anger counts however little of the message it is."""
        found = [found for found in self.recognized.all if found.intent.small_talk]
        is_most_of_it = sum(len(each.text) for each in found) >= MIN_SMALL_TALK_SHARE * len(self.message)
        return self.anger or (found[0].intent if found and is_most_of_it and not self.implied_intent else None)

    # How it answers the reply

    @cached_property
    def accepts_offer(self) -> bool:
        """Whether the message agrees to an action as it was offered, and changes nothing about it."""
        offer = self.offer
        if offer is None or not offer.question.tool:
            return False
        item = self.orders.get(offer.values.get("order_id", ""), "")
        if not agrees(self.message, offer.question.keyword, f"{offer.text} {offer.question.yes_words} {item}"):
            return False
        offered_facts = self.phrasebook.read_facts(offer.text) if self.phrasebook else {}
        return all(offered_facts.get(name, value) == value for name, value in self.facts.items())

    @cached_property
    def answer(self) -> str:
        """The name of the intent that a yes, a no or an address stands for, or "" if the message is no such answer."""
        if self.offer is None:
            return ""
        question = self.offer.question
        if question.answer and any(map(str.isdigit, self.message)):
            return question.answer
        if "address" in self.offer.values and all(self.address):
            return FOLLOW_UP  # The customer has corrected the address.
        is_yes = yes_or_no(self.message)
        if is_yes is False and question.keyword and question.keyword in self.message.lower():
            return question.no  # "No, don't cancel it" is not a request to cancel.
        if is_yes is None and question.order_means_yes and self.named_orders and not self.wanted:
            return question.yes
        is_correction = not is_yes and (self.facts or self.named_orders or self.anger)
        if is_yes is None or is_correction or any(found.is_sure for found in self.wanted):
            return ""
        return question.yes if is_yes else question.no
