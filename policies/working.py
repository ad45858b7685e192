"""A calculation's answer, with the steps that lead to it and the rules they applied."""

from dataclasses import dataclass, field
from decimal import Decimal

from .supply.facts import Function


@dataclass(frozen=True)
class Step:
    section: str
    text: str


@dataclass
class Working:
    function: Function
    without: frozenset[str] = frozenset()
    answer: Decimal = Decimal(0)
    steps: list[Step] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    expression: str = "0"

    def note(self, section: str, text: str, operation: str = "") -> None:
        """An operation, such as `+ 14.00`, carries `expression` on. One that starts with `=` begins it afresh."""
        self.steps.append(Step(section, text))
        if operation.startswith("="):
            self.expression = operation.removeprefix("= ")
        elif operation:
            bracketed = operation.startswith("*") and "+" in self.expression
            self.expression = f"({self.expression}) {operation}" if bracketed else f"{self.expression} {operation}"

    def applies(self, rule: str) -> bool:
        """Record that a rule bears on this question, and say whether to follow it."""
        self.rules.append(rule)
        return rule not in self.without

    @property
    def sections(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.section for step in self.steps))

    @property
    def needs(self) -> tuple[str, ...]:
        """The policies consulted, in the order of their first use."""
        return tuple(dict.fromkeys(section.split("/")[0] for section in self.sections))

    @property
    def figure(self) -> str:
        return spell(self.function, self.answer)


def spell(function: Function, value: Decimal) -> str:
    return count(value, "business day") if function == "delivery_days" else dollars(value)


def count(number: int | Decimal, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def dollars(amount: Decimal) -> str:
    """Cents always, and parts of a cent where a step has not been rounded yet."""
    return f"${amount:,.2f}" if amount == round(amount, 2) else f"${amount.normalize():,f}"
