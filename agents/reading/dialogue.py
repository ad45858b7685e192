"""The part of a conversation that a typed question's facts come from, and what the store's rules make of it."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...policies.calculation import Calculator, FunctionName, Question, StatedFacts
from ...policies.customers import Customer, Order
from ...policies.store import Store
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord

# How many turns back a question's facts are looked for.
MAX_TURNS = 8
# How much of an agent's reply the reader is shown. It needs only the question that the customer goes on to answer.
MAX_REPLY_CHARACTERS = 300
# A yes, a no or a number, which means nothing without the question that it answers.
SHORT_ANSWER = re.compile(r"^(?:(?:yes|yeah|yep|no|nope)\b\W*|(?:it'?s |about )?\$?[\d.,]+$)", re.IGNORECASE)


@dataclass(frozen=True)
class Dialogue:
    """The customer's latest `messages`, the agent's `replies` to all but the last, and what the store knows of them."""

    calculator: Calculator
    messages: tuple[str, ...]
    replies: tuple[str, ...]
    account: StatedFacts
    order: Order | None

    @classmethod
    def up_to(cls, number: int, session: Session, store: Store) -> "Dialogue":
        """Return the dialogue as it stood when a turn ended."""
        assert store.calculator is not None
        history = session.history.turns
        turns = [history[earlier] for earlier in range(max(1, number - MAX_TURNS + 1), number + 1)]
        account = session.state.account
        customer = store.customers.get(account.customer) if account else None
        order_id = history[number + 1].order if number + 1 in history else session.state.order
        return cls(
            store.calculator,
            messages=tuple(turn.message for turn in turns),
            replies=tuple(turn.combined_reply for turn in turns[:-1]),
            account=dict(customer.facts) if customer else {},
            order=order_under_discussion(customer, turns, order_id) if customer else None,
        )

    def __str__(self) -> str:
        lines = [f"Customer: {self.messages[0]}"]
        for reply, message in zip(self.replies, self.messages[1:], strict=True):
            lines += [f"Agent: {reply[-MAX_REPLY_CHARACTERS:]}", f"Customer: {message}"]
        return "\n".join(lines)

    def question(self, function: FunctionName, stated: StatedFacts) -> Question:
        """Return a question with some stated facts. The store's record of an order outranks what the customer says."""
        return self.calculator.phrasebook.new_question(
            function, stated | self.order_facts(function, stated), self.account
        )

    def order_facts(self, function: FunctionName, stated: StatedFacts) -> StatedFacts:
        """Return the facts of the order under discussion, unless the customer is asking about something else."""
        if self.order is None or function != "refund":
            return {}
        facts: StatedFacts = {**self.order.facts, "order": self.order.id}
        if any(stated.get(name) not in (None, facts.get(name)) for name in ("order", "category")):
            return {}
        if not self.order.is_delivered:
            facts["days_since_delivery"] = None
        return facts

    @cached_property
    def question_by_rules(self) -> Question | None:
        """The figure that the last message asks for, as the store's rules read it, or None if it asks for none."""
        messages: list[str] = []
        for reply, message in zip(("", *self.replies), self.messages, strict=True):
            if SHORT_ANSWER.match(message) and not self.asks_as_the_rules_do(reply, messages):
                message = SHORT_ANSWER.sub("", message)
            if message:
                messages.append(message)
        return self.read_by_rules(messages)

    def asks_as_the_rules_do(self, reply: str, messages: list[str]) -> bool:
        """Return whether a reply asks the rules' own next question. Only then can they read a short answer to it."""
        question = self.read_by_rules(messages)
        request = question.request_for_facts() if question else ""
        return bool(request) and request in reply

    def read_by_rules(self, messages: list[str]) -> Question | None:
        phrasebook = self.calculator.phrasebook
        order_facts: StatedFacts = {}
        if self.order:  # Which fact a short answer gives depends on which ones the order supplies.
            long_messages = [message for message in messages if not SHORT_ANSWER.fullmatch(message)]
            question = phrasebook.read_question(long_messages, self.account)
            if not isinstance(question, str):
                order_facts = self.order_facts(question.function, question.stated)
        question = phrasebook.read_question(messages, self.account | order_facts)
        return None if isinstance(question, str) else self.question(question.function, question.stated)


def order_under_discussion(customer: Customer, turns: list[TurnRecord], opened_id: str | None) -> Order | None:
    """Return the order that the agent last named, unless it named several. Failing that, return the one it opened."""
    for turn in reversed(turns):
        named = [order for order in customer.orders if order.id in turn.reply]
        if len(named) == 1:
            return named[0]
        if named:
            break
    return customer.find_order(opened_id) if opened_id else None
