"""One attempt: a trial played in a session of its own, and graded from its events."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version

from ...policies import filler, specification
from ...policies.cases import Case
from ...policies.generator import GENERATED, find_case
from ...policies.scenario import Scenario
from ...policies.store import Store
from ...transcripts.catalogue import Entry, headline
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.grading.verdict import judge
from ...transcripts.requests import estimate
from ...transcripts.runs import Outcome, Result, Trial
from ...transcripts.session import Session
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Usage
from ..answers import answer_to
from ..architectures import Architecture
from ..conversation import Conversation
from ..customer.casting import Casting
from ..models.protocol import Model
from ..workspace import Workspace
from .coding import Coding
from .jobs import Cache, Measured, Quiz
from .plan import SCENARIO, BenchError, Plan


class Bench:
    """A plan with its architectures, stores and questions to hand."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self.workspace, self.plan = workspace, plan
        self.cache: Cache | None = None
        self.like = Session(workspace.log)
        self.like.entry = Entry(endpoint=plan.endpoint)
        self.casting = Casting(workspace, customer_model=plan.customer_model, like=self.like)
        self.architectures = dict(zip(plan.architectures, map(Architecture.parse, plan.specs), strict=True))
        self.stores = {level: self.store_at(level) for level in plan.levels}

    def store_at(self, level: int) -> Store:
        store = self.workspace.store
        return filler.lengthened(store, level, estimate) if self.plan.vary == "size" else filler.crowded(store, level)

    @cached_property
    def model(self) -> Model:
        return self.workspace.start(like=self.like).model

    @cached_property
    def cases(self) -> dict[str | None, Case]:
        return {case.id: case for case in self.workspace.store.cases}

    def question(self, id: str) -> Case | Scenario:
        if id.startswith(SCENARIO):
            return self.casting.scenario(id.removeprefix(SCENARIO))
        if case := self.cases.get(id) or (find_case(id) if self.workspace.store.built_in else None):
            return case
        raise BenchError(f"There is no case '{id}'. `kestrel cases` lists them.")

    async def settled(self) -> Plan:
        """The plan with the model, the store and the version as they are now. It asks the server for its model."""
        chat, *_ = (self.workspace.start(one, like=self.like) for one in self.architectures.values())
        self.workspace.beside(chat.session, self.plan.customer_model)
        named = (id for id in self.plan.questions if id != specification.FILE and not GENERATED.fullmatch(id))
        asked = list(map(self.question, named))
        for model in self.workspace.models.values():
            await model.prepare()
        files = [one.file.read_bytes() for one in self.architectures.values() if one.file]
        return replace(
            self.plan,
            endpoint=chat.session.entry.endpoint,
            store=chat.store.name,
            digest=hashlib.blake2b(repr((chat.store, asked, files)).encode(), digest_size=4).hexdigest(),
            model=chat.model.name,
            rule_based=chat.model.rule_based,
            seeded=chat.model.takes_seed,
            extra=json.dumps({key: one for key, one in chat.model.dialect.extra.items() if key != "temperature"}),
            version=version("kestrel-sim"),
        )

    async def attempt(self, trial: Trial, record: Callable[[Result], object]) -> None:
        """It is recorded as it begins, and again however it ends."""
        question = None if self.plan.kind == "coding" else self.question(trial.question)
        architecture, job = self.architectures[trial.architecture], self.job(question, trial)
        simulation = self.casting.simulation(question, architecture) if isinstance(question, Scenario) else None
        chat = simulation.chat if simulation else self.workspace.start(architecture, like=self.like)
        title = headline(f"{trial.question}, {trial.architecture}, repeat {trial.repeat}")
        chat.session.entry = replace(chat.session.entry, kind="attempt", title=title)
        chat.store, chat.job, chat.max_tokens = self.stores[trial.level], job, self.plan.max_tokens
        record(result := Result(trial, chat.session.id))
        try:
            if simulation:
                card = await simulation.run()
                outcome: Outcome = "error" if card.outcome == "simulator_fault" else card.outcome
                remark = " ".join(card.debrief) if outcome == "error" else ""
                result = replace(result, outcome=outcome, remark=remark, group="scenario")
            elif isinstance(question, Case):
                verdict = judge(turn := await chat.ask(question))
                outcome = "wrong" if turn.stop != "answered" else (verdict and verdict.mark) or "unclear"
                group = "follow-up" if question.messages[1:] else str(len(question.needs) or "")
                result = replace(result, outcome=outcome, group=group)
            elif isinstance(job, Coding):
                result = await code(chat, job, result)
            result = graded(result, chat.state.latest)
        finally:
            record(measured(result, chat, job))

    def job(self, question: Case | Scenario | None, trial: Trial) -> Measured:
        numeric = isinstance(question, Case) and (
            question.function != "given" or answer_to(question, ()).function != "words"
        )
        kind = Coding if question is None else Quiz if numeric else Measured
        return kind(trial.repeat, self.plan.temperature, self.cache)


async def code(chat: Conversation, job: Coding, result: Result) -> Result:
    """Whatever file there is when the turn ends is graded, even if the turn stopped short."""
    if servers_fault(await chat.send(specification.TASK)):
        return result
    chat.record(tested := await job.grade())
    outcome: Outcome = "right" if tested.passed == tested.total else "wrong"
    return replace(result, outcome=outcome, points=tested.passed, out_of=tested.total, remark=tested.agent or "nobody")


def servers_fault(turn: TurnRecord) -> bool:
    """A model that says nothing has failed the question. A server that is slow, or breaks, has not."""
    cause = turn.problem.cause if turn.problem else None
    return cause == "time" or (turn.stop == "error" and cause != "empty")


def graded(result: Result, turn: TurnRecord) -> Result:
    if turn.problem and servers_fault(turn):
        return replace(result, outcome="error", remark=turn.problem.text)
    if turn.problem and turn.problem.cause == "empty" and result.outcome == "error":
        result = replace(result, outcome="wrong", remark="")
    findings = tuple(dict.fromkeys(finding.kind for finding in diagnose(turn)))
    points = result.points or int(result.outcome == "right")
    return replace(result, points=points, findings=findings, cut_off=turn.stop == "cut_off")


def measured(result: Result, chat: Conversation, job: Measured) -> Result:
    turns, state = chat.session.memory.turns.values(), chat.session.state
    whole, saved = state.usage + state.customer_usage, sum(job.hits, Usage())
    spent = Usage(
        max(whole.input_tokens - saved.input_tokens, 0),
        max(whole.output_tokens - saved.output_tokens, 0),
        dollars=None if whole.dollars is None else max(whole.dollars - (saved.dollars or 0), 0),
    )
    calls, seconds = sum(len(turn.calls) for turn in turns), round(sum(turn.seconds for turn in turns), 3)
    return replace(result, usage=state.usage, spent=spent, calls=calls, cached_calls=len(job.hits), seconds=seconds)
