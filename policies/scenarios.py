"""A scenario is what a simulated customer wants and knows, and how the chat should end."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Literal

from .calculation import Calculator
from .cases import Case

Goal = Literal["figure", "refund", "escalate"]


@dataclass(frozen=True)
class Scenario:
    """One customer's request. They send the `opening`, and give each of the `hidden_facts` only when asked for it.

    `case` has those facts together with the ones in the customer's account, and so gives the right answer. `order` is
    the id of the delivered order that the scenario is about, if there is one.
    """

    id: str
    title: str
    opening: str
    level: int
    persona: str
    goal: Goal
    case: Case
    hidden_facts: tuple[str, ...]
    customer: str | None = None
    order: str | None = None


def scenario_from_case(case: Case, calculator: Calculator, personas: Iterable[str]) -> Scenario:
    """Return a scenario in which a guest asks for a case's figure, and has to be asked for every fact."""
    assert case.function != "given"
    opening = calculator.phrasebook.opening(case.function, case.facts)
    return Scenario(
        id=str(case.id),
        title=f"Case {case.id}",
        opening=opening,
        level=len(case.needs),
        persona=Random(case.id).choice(sorted(personas)),
        goal="figure",
        case=Case(case.id, (opening,), case.function, case.facts, case.calculate),
        hidden_facts=tuple(case.facts),
    )
