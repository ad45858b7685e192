"""The part of a conversation that a typed question's facts come from, and what the store's rules make of it."""

from collections.abc import Mapping
from functools import cached_property

from ...frozen import Frozen
from ...policies.calculation import Calculator, FunctionName, Question, StatedFacts
from ...policies.customers import Customer, Order
from ...policies.language.dialogue import follow
from ...policies.store import Store
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord

# How many turns back a question's facts are looked for.
MAX_TURNS = 8
# How much of an agent's reply the reader is shown. It needs only the question that the customer goes on to answer.
MAX_REPLY_CHARACTERS = 300


class Dialogue(Frozen):
    """The customer's latest `messages`, the agent's `replies` to all but the last, and what the store knows of them.

    A fact that only an intent implies, as "it keeps restarting" implies a defect, is in doubt unless the dialogue
    `trusts_intents`. That is so for the offline model, which answers from those same intents.
    """

    store: Store
    calculator: Calculator
    messages: tuple[str, ...]
    replies: tuple[str, ...]
    account: StatedFacts
    orders: Mapping[str, str]
    order: Order | None
    trusts_intents: bool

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
            store,
            store.calculator,
            messages=tuple(turn.message for turn in turns),
            replies=tuple(turn.combined_reply for turn in turns[:-1]),
            account=dict(customer.facts) if customer else {},
            order=order_under_discussion(customer, turns, order_id) if customer else None,
            orders=account.orders if account else {},
            trusts_intents=session.state.rule_based,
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
        if self.order is None or (function != "refund" and "order" not in stated):
            return {}
        facts: StatedFacts = {**self.order.facts, "order": self.order.id}
        identifying_facts = ("order",) if "order" in stated else ("category", "price")
        if any(stated.get(name) not in (None, facts[name]) for name in identifying_facts):
            return {}
        if not self.order.is_delivered:
            facts["days_since_delivery"] = None
        return facts

    @cached_property
    def question_by_rules(self) -> Question | None:
        """The figure that the last message asks for, as the store's rules read it, or None if it asks for none."""
        exchanges = list(zip(("", *self.replies), self.messages, strict=True))
        topics = follow(self.store, exchanges, self.account, self.orders).topics
        question = next((topic.question for topic in topics if topic.question), None)
        if question is None or question.is_for_one_of_several:
            return None
        stated = dict(question.stated)
        if not self.trusts_intents:
            in_words = [self.calculator.phrasebook.read_facts(message, reply) for reply, message in exchanges]
            for name in stated.keys() & self.calculator.facts.keys():
                if not any(name in facts for facts in in_words):
                    stated[name] = None
        return self.question(question.function, stated)


def order_under_discussion(customer: Customer, turns: list[TurnRecord], opened_id: str | None) -> Order | None:
    """Return the order that the agent last named, unless it named several. Failing that, return the one it opened."""
    for turn in reversed(turns):
        named = [order for order in customer.orders if order.id in turn.reply]
        if len(named) == 1:
            return named[0]
        if named:
            break
    return customer.find_order(opened_id) if opened_id else None
