"""The interface of a store's calculator, which works out the figure that an agent should reach."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, Protocol

from ..frozen import Frozen
from .numbers import count, dollars, read_form_number

# The figures that the grader can read out of a reply, and so the functions that a calculator may have.
FunctionName = Literal["shipping_fee", "delivery_days", "refund"]
Value = bool | int | float | str
Facts = Mapping[str, Value]
# The facts that a customer has mentioned. A value is None where their words leave it in doubt.
StatedFacts = dict[str, Value | None]


class Step(Frozen):
    """One line of a calculation, with the id of the policy section that it applies."""

    section: str
    text: str


@dataclass
class Working:
    """A calculation's answer, with the steps that lead to it.

    `rules` names each rule that bore on the question, and `without` names those that were to be ignored. `oversights`
    holds the facts as an agent would take them if it overlooked a whole group of rules, by that group's name.
    `expression` is the arithmetic as one line of Python.
    """

    function: FunctionName
    without: frozenset[str] = frozenset()
    answer: Decimal = Decimal(0)
    steps: list[Step] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    oversights: dict[str, Facts] = field(default_factory=dict)
    expression: str = "0"

    def add_step(self, section: str, text: str, operation: str = "") -> None:
        """Record a step. An operation such as `+ 14.00` extends `expression`, and `= 18.00` starts it again."""
        self.steps.append(Step(section, text))
        if operation.startswith("="):
            self.expression = operation.removeprefix("= ")
        elif operation.startswith("*") and "+" in self.expression:
            self.expression = f"({self.expression}) {operation}"
        elif operation:
            self.expression = f"{self.expression} {operation}"

    def applies(self, rule: str) -> bool:
        """Record that a rule bears on this question, and return whether to follow it."""
        self.rules.append(rule)
        return rule not in self.without

    @property
    def sections(self) -> tuple[str, ...]:
        """The ids of the sections used, in the order of their first use."""
        return tuple(dict.fromkeys(step.section for step in self.steps))

    @property
    def needs(self) -> tuple[str, ...]:
        """The names of the policies used, in the order of their first use."""
        return tuple(dict.fromkeys(section.split("/")[0] for section in self.sections))

    @property
    def figure(self) -> str:
        """The answer with its unit, such as "$28.40" or "3 business days"."""
        return count(self.answer, "business day") if self.function == "delivery_days" else dollars(self.answer)


class Calculate(Protocol):
    """Work out a figure, ignoring the rules named in `without`. Raise ValueError if the facts do not give one."""

    def __call__(self, function: FunctionName, facts: Facts, without: Iterable[str] = ()) -> Working: ...


class Function(Frozen):
    """A figure that a calculator can work out.

    `result` opens the sentence that gives the figure, as in "Your refund is". `accepts` names the facts that it takes.
    """

    title: str
    result: str
    accepts: tuple[str, ...]


class Fact(Frozen):
    """An input to a calculator. If it has only a few values, `choices` holds them by their labels.

    `meaning` explains it to the model that reads it from a customer's messages. It `is_inferred` if customers
    leave it to be understood from other words, as a category is from the name of an item.
    """

    label: str
    meaning: str
    kind: Literal["number", "hour", "text"] = "number"
    choices: Mapping[str, Value] = field(default_factory=dict)
    is_inferred: bool = False

    def parse(self, text: str) -> Value | None:
        """Read the fact from a form. What is not a number stays text, so that the calculator can name the error."""
        text = text.strip().removeprefix("$")
        if self.kind == "hour":
            text = re.sub(r":\d\d$", "", text)  # Drop the minutes of a time such as 14:30.
        number = None if self.kind == "text" else read_form_number(text)
        if number is not None:
            return number
        return text or None


class Question(Protocol):
    """A figure that a customer is asking for, as far as their messages have got. As text, it restates the question."""

    @property
    def function(self) -> FunctionName: ...

    @property
    def stated(self) -> StatedFacts:
        """Every fact that the customer has mentioned."""

    @property
    def facts(self) -> dict[str, Value]:
        """The facts to calculate with: those that were stated clearly, and those from the account."""

    @property
    def policy(self) -> str:
        """The name of the policy that the question chiefly belongs to."""

    @property
    def details(self) -> str:
        """The facts in words, such as "zone 5, 8 kg"."""

    @property
    def is_for_one_of_several(self) -> bool:
        """Whether the customer has several parcels, so that they may mean a total that the figure is not."""

    @property
    def condition(self) -> str:
        """The state of a returned item and how it comes back, in words."""

    def with_facts(self, facts: StatedFacts) -> "Question":
        """Return the same question with some facts added or replaced."""

    def followed_by(self, function: FunctionName, facts: StatedFacts, message: str) -> "Question":
        """Return the question after a message that gives more facts, keeping the earlier ones that still hold."""

    def settled_steps(self) -> list[Step]:
        """Return the steps of the working that the missing facts cannot change."""

    def alternative(self) -> "Question | None":
        """Return the nearest question to answer if the calculator refuses this one."""

    def missing_facts(self) -> list[str]:
        """Return the names of the facts that have to be asked for before the figure can be worked out."""

    def request_for_facts(self) -> str:
        """Return a reply that asks for the missing facts, or an empty string if none is missing."""


class FactWording(Protocol):
    """The words in which an agent asks a customer for facts, and the customer gives them."""

    def read_facts(self, message: str, reply: str = "") -> StatedFacts:
        """Return the facts that a message mentions. A yes, a no or a lone number counts if `reply` requested it."""

    def facts_asked_about(self, request: str, plainly: bool = False) -> list[str]:
        """Return the facts that an agent's request, in lower case, seems to ask about, or `plainly` asks about."""

    def questions(self) -> Mapping[str, str]:
        """Return a question for each fact that an agent can ask a customer for, by the fact's name."""

    def label_of(self, name: str) -> str:
        """Return a fact's name in words. It need not be one of the calculator's."""

    def meaning_of(self, name: str) -> str:
        """Return an explanation of a fact, for a model."""

    def state_fact(self, name: str, value: Value) -> str:
        """Return a sentence in which a customer gives a fact."""

    def state_default(self, name: str) -> str:
        """Return what a customer says when asked for a fact that does not apply to them."""


class Phrasebook(FactWording, Hashable, Protocol):
    """Turns a calculator's facts into a customer's words and back, by rules and with no model."""

    def facts_requested(self, reply: str) -> list[str]:
        """Return the facts that a reply asks for in the very words of `Question.request_for_facts`."""

    def figure_asked_for(self, message: str) -> FunctionName | None:
        """Return the function whose figure a message asks for, if it says so and has the chief facts for it too."""

    def figure_implied_by(self, facts: StatedFacts) -> FunctionName | None:
        """Return the function that some facts are presumably for, when nothing says what is wanted."""

    def new_question(self, function: FunctionName, stated: StatedFacts, account: StatedFacts) -> Question:
        """Return a question whose function and facts are already known."""

    def opening(self, function: FunctionName, facts: Facts) -> str:
        """Return a first message that asks for a figure and only hints at the facts."""


class Calculator(Frozen):
    """A store's rules as code. `limits` are the ids of the sections that say why `calculate` may refuse some facts."""

    calculate: Calculate
    functions: Mapping[FunctionName, Function]
    facts: Mapping[str, Fact]
    phrasebook: Phrasebook
    limits: tuple[str, ...] = ()
