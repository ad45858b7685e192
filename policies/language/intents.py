"""The format of a store's intents: what customers ask for, and what the offline model does about it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from string import Formatter
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from ..calculation import FunctionName, Value
from ..customers import OrderState
from ..tables import Table

# An order whose refund is waiting or has been paid is `refunded`, whatever its own state.
Standing = OrderState | Literal["refunded"]
Phrases = Annotated[tuple[str, ...], BeforeValidator(lambda text: text.split(", "))]
OneOrMore = Annotated[tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
# What an intent takes from the one that it extends, unless it has its own.
INHERITED = ("reply", "sections", "asks", "function", "facts")


class AgentQuestion(Table):
    """A question that the offline model asks, and what the customer's answer leads to.

    If they agree, or answer with the `keyword`, the `tool` is called with the `defaults` and the values of the text's
    placeholders. Their yes may also have any of the `yes_words`.

    `yes` and `no` name the intents that those answers stand for, and `answer` the one that an address is for. With
    `order_means_yes`, naming an order is a yes too. A question with an `if_street` pattern is asked only if the
    customer's street matches it.
    """

    text: str
    tool: str = ""
    defaults: dict[str, Value] = Field(default_factory=dict)
    keyword: str = ""
    yes_words: str = ""
    yes: str = ""
    no: str = "no"
    answer: str = ""
    order_means_yes: bool = False
    if_street: str = ""

    @cached_property
    def placeholders(self) -> set[str]:
        return {name for _, name, _, _ in Formatter().parse(self.text) if name}

    def fits(self, values: Mapping[str, str]) -> bool:
        """Return whether the question can be asked with these values for its placeholders."""
        fits_street = re.search(self.if_street, values.get("street", ""), re.IGNORECASE)
        return bool(fits_street) and self.placeholders <= values.keys()

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the question at the end of a reply, with a group for each placeholder."""
        return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.text)) + r"\Z")


class Response(Table):
    """What to say and do.

    - `reply`: the words, with placeholders. `account_reply` takes its place for a customer who is signed in.
    - `sections`: the ids of the policy sections that the words rest on. With `quotes`, they are the reply.
    - `tool`, `arguments`: a tool to call first. Its result is the placeholder `{result}`.
    - `function`: the figure to work out.
    - `asks`: questions to end on. The first that fits is asked.
    """

    reply: str = ""
    account_reply: str = ""
    sections: tuple[str, ...] = ()
    quotes: bool = False
    tool: str = ""
    arguments: dict[str, str] = Field(default_factory=dict)
    function: FunctionName | Literal[""] = ""
    asks: OneOrMore = ()


class OrderCase(Response):
    """The response for an order in one of some `states`.

    If `several` orders fit, the model can `ask` which is meant, answer for `any` one of them, or answer for `each`.
    `closing` is said once, after them all.
    """

    states: tuple[Standing, ...]
    several: Literal["ask", "any", "each"] = "ask"
    closing: str = ""


class Intent(Response):
    """Something that customers ask for. Its own response is for a guest, or is used if it has no `cases`.

    - `label`: a customer's words for it, to offer as a choice.
    - `group`: a name for intents that are answered much alike. Doubt between those is no reason to ask.
    - `min_probability`: how sure a match must be, for an intent whose reply would be absurd if it were a mistake.
    - `mentions_tier`: whether the reply first tells a signed-in customer their own membership.
    - `opening`: a sentence that goes before any response.
    - `small_talk`: whether it gives way to any other intent in the same message. Its `preface` is then still said.
    - `covers`: the intents that it makes needless in the same message.
    - `facts`: what it implies for the calculator.
    - `for_an_order`: the intent that takes its place if the message names one of the customer's orders.
    - `lists_orders`: whether the reply is the customer's orders.
    - `searches`: whether the reply is the policy section that best matches the message.
    - `repeats_offer`: whether the last reply's question still stands.
    """

    name: str = ""
    group: str = ""
    min_probability: float = 0
    mentions_tier: bool = False
    label: str = ""
    opening: str = ""
    small_talk: bool = False
    preface: str = ""
    covers: tuple[str, ...] = ()
    facts: dict[str, Value] = Field(default_factory=dict)
    extends: str = ""
    for_an_order: str = ""
    lists_orders: bool = False
    searches: bool = False
    repeats_offer: bool = False
    cases: tuple[OrderCase, ...] = ()

    @property
    def changes_subject(self) -> bool:
        return not (self.small_talk or self.repeats_offer)

    @property
    def figure(self) -> FunctionName | None:
        """The figure that any of its responses works out."""
        return next((response.function for response in (self, *self.cases) if response.function), None)

    def extending(self, parent: "Intent") -> Self:
        """Return the intent with what it inherits. Its parent's cases come after its own."""
        inherited = {name: getattr(parent, name) for name in INHERITED if name not in self.model_fields_set}
        return self.model_copy(update={**inherited, "cases": self.cases + parent.cases})


class IntentFile(Table):
    """One file of intents. Each entry of `goods` lists the names of one kind of goods."""

    goods: tuple[Phrases, ...] = ()
    synonyms: dict[str, Phrases] = Field(default_factory=dict)
    questions: dict[str, AgentQuestion] = Field(default_factory=dict)
    intents: dict[str, Intent] = Field(default_factory=dict)


def merge_intents(files: Sequence[IntentFile]) -> dict[str, Intent]:
    """Return the intents of several files, by name. Each must come after any that it extends."""
    intents: dict[str, Intent] = {}
    for file in files:
        for name, intent in file.intents.items():
            if intent.extends:
                intent = intent.extending(intents[intent.extends])
            intents[name] = intent.model_copy(update={"name": name})
    return intents
