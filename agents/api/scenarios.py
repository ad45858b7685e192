"""Play a simulated customer against one variant or several."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from os import fspath
from typing import Self, Unpack

from ...frozen import Frozen
from ...transcripts.formats.results import TurnResult
from ...transcripts.requests import Json
from ...transcripts.storage.session import Session
from ...transcripts.values import Check, Habit, Mood, Outcome, Scorecard, Source
from ..architectures import DEFAULT_ARCHITECTURE
from ..simulation.simulator import Simulator
from .client import Client, Options, StrPath, Varied


class SimulationResult(Frozen):
    """How a scenario ended. `facts` says which facts were asked for, and `policies` which policies were opened."""

    session: str
    scenario: str
    persona: str
    player: str
    model: str
    variant: str
    outcome: Outcome
    expected: str
    got: str
    facts: dict[str, bool]
    policies: dict[str, bool]
    turns: int
    seconds: float
    debrief: list[str]
    passages: dict[str, str]
    unchecked: list[str]
    quotations: dict[str, str]
    verdict_by: Source | None
    habits: list[Habit]
    mood: Mood | None
    advice: str
    model_answer: str
    checks: list[Check]
    tokens: int | None
    customer_tokens: int
    reader_tokens: int
    rule_based: bool
    dialogue: list[TurnResult]

    @classmethod
    def of(cls, session: Session, card: Scorecard) -> Self:
        scores = asdict(card)
        scores["debrief"] = list(card.debrief)
        scores["unchecked"] = list(card.unchecked)
        scores["habits"] = list(card.habits)
        scores["checks"] = list(card.checks)
        del scores["trainee"]
        return cls(
            session=session.id,
            **scores,
            model=session.state.model,
            variant=session.state.variant,
            tokens=None if session.state.usage.unreported else session.state.usage.total,
            customer_tokens=session.state.customer_usage.total,
            reader_tokens=session.state.reader_usage.total,
            rule_based=session.state.rule_based,
            dialogue=[TurnResult.of(session.id, state) for state in session.log.turns(session.id)],
        )

    def as_json(self) -> Json:
        """Return the result as plain dicts and lists."""
        return asdict(self)


class ScenarioRun(Client):
    """One scenario, set up once for each variant."""

    def __init__(
        self,
        scenario: StrPath | None,
        archs: Iterable[StrPath],
        varied: Varied,
        *,
        persona: str | None = None,
        customer_model: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        with self.closing_on_error():
            simulator = Simulator(self.workspace, persona, customer_model)
            chosen = simulator.scenario(None if scenario is None else fspath(scenario))
            self.simulations = simulator.simulations(chosen, self.axes(archs, varied))

    @property
    def results(self) -> list[SimulationResult]:
        """The result of each simulation that has finished."""
        return [SimulationResult.of(run.chat.session, run.card) for run in self.simulations if run.card]

    async def play(self) -> None:
        """Run every simulation at once."""
        await asyncio.gather(*(simulation.run() for simulation in self.simulations))


async def simulate(
    scenario: StrPath | None = None,
    arch: StrPath = DEFAULT_ARCHITECTURE,
    *,
    persona: str | None = None,
    customer_model: str | None = None,
    **options: Unpack[Options],
) -> SimulationResult:
    """Play a scenario against an architecture, and return how it ended.

    `scenario` is a scenario's id, the path of its file, or a case's id. With none, a new one is generated.
    """
    async with ScenarioRun(scenario, [arch], {}, persona=persona, customer_model=customer_model, **options) as run:
        await run.play()
        return run.results[0]
