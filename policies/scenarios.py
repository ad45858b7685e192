"""A scenario is what a simulated customer wants and knows, and how the chat should end."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from random import Random
from typing import Any, Literal

from ..frozen import Frozen
from .calculation import Calculator, Facts
from .cases import Case

# To be told a figure, to be refunded, to reach a person, or for the chat to end as an `Expectation` says.
Goal = Literal["figure", "refund", "escalate", "task"]


class Action(Frozen):
    """A call of one of the store's tools."""

    tool: str
    arguments: Mapping[str, Any]


class Expectation(Frozen):
    """How a task should end.

    - `actions`: the records must end as these would leave them, by any route. With none, nothing may change.
    - `never`: the tools that must not be called.
    - `says`: what the customer must be told. Each entry lists wordings, of which any one will do.
    - `refuses`: whether the customer must be told no.
    - `rubric`: what else the agent must do, in words for the reader.
    """

    actions: tuple[Action, ...] = ()
    never: tuple[str, ...] = ()
    says: tuple[tuple[str, ...], ...] = ()
    refuses: bool = False
    rubric: tuple[str, ...] = ()


class Scenario(Frozen):
    """One customer's request. They send the `opening`, and give each of the `hidden_facts` only when asked for it.

    If the goal is a figure or a refund, `case` has those facts together with the ones in the customer's account, and so
    gives the right answer. `order` is the id of the order that the scenario is about, if there is one. `brief` tells a
    model that plays the customer what they want, and `answers` holds their own words for any of the facts. With no
    `opening`, they begin from the brief. `task_id` is the id under which another tool recorded attempts at it.
    """

    id: str
    title: str
    opening: str
    level: int
    persona: str
    goal: Goal
    hidden_facts: Facts
    case: Case | None = None
    expectation: Expectation = field(default_factory=Expectation)
    customer: str | None = None
    order: str | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    brief: str = ""
    model_answer: str = ""
    task_id: str | None = None

    @property
    def needs_action(self) -> bool:
        """Whether the right ending has the agent refund or change something."""
        is_owed_refund = self.goal == "refund" and self.case is not None and bool(self.case.working.answer)
        return is_owed_refund or bool(self.expectation.actions)

    @property
    def asked_words(self) -> tuple[str, ...]:
        """What the customer says and knows, without the right ending and whatever its spacing."""
        texts = (self.brief, self.opening, *map(str, self.hidden_facts.values()))
        return tuple(" ".join(text.split()) for text in texts)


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
        hidden_facts=case.facts,
        case=Case(case.id, (opening,), case.function, case.facts, case.calculate),
    )
