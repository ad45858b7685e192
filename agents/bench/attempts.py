"""One attempt: a trial played in a session of its own, and graded from its events."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version

from ...policies import filler
from ...policies.cases import Case
from ...policies.scenario import Scenario
from ...policies.store import Store
from ...policies.supply import coding_task
from ...policies.supply.generator import GENERATED
from ...transcripts.grading.verdict import wants_a_number
from ...transcripts.requests import estimate_tokens
from ...transcripts.storage.catalogue import Entry, as_title
from ...transcripts.storage.runs import Result, Trial
from ...transcripts.storage.session import Session
from ..architectures import Architecture
from ..engine.expected import written_answer
from ..models.protocol import Model
from ..simulation.simulator import Casting
from ..workspace import Workspace
from .coding import Coding
from .grading import code, graded, judged, measured, scored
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
        return (
            filler.lengthened(store, level, estimate_tokens)
            if self.plan.vary == "size"
            else filler.crowded(store, level)
        )

    @cached_property
    def model(self) -> Model:
        return self.workspace.start(like=self.like).model

    def question(self, id: str) -> Case | Scenario:
        if id.startswith(SCENARIO):
            return self.casting.scenario(id.removeprefix(SCENARIO))
        if case := self.workspace.store.case(id):
            return case
        raise BenchError(f"There is no case '{id}'. `kestrel cases` lists them.")

    async def settled(self) -> Plan:
        """The plan with the model, the store and the version as they are now. It asks the server for its model."""
        chat, *_ = (self.workspace.start(one, like=self.like) for one in self.architectures.values())
        self.workspace.beside(chat.session, self.plan.customer_model)
        named = (id for id in self.plan.questions if id != coding_task.FILE and not GENERATED.fullmatch(id))
        asked = list(map(self.question, named))
        for model in self.workspace.models.values():
            await model.prepare()
        files = [one.file.read_bytes() for one in self.architectures.values() if one.file]
        dialect = chat.model.dialect
        ours = {"temperature", *dialect.optional, *(["seed"] if chat.model.takes_seed else [])}
        return replace(
            self.plan,
            endpoint=chat.session.entry.endpoint,
            store=chat.store.name,
            digest=hashlib.blake2b(repr((chat.store, asked, files)).encode(), digest_size=4).hexdigest(),
            model=chat.model.name,
            rule_based=chat.model.rule_based,
            seeded=chat.model.takes_seed,
            extra=json.dumps({key: one for key, one in dialect.extra.items() if key not in ours}),
            tools=dialect.tools,
            version=version("kestrel-sim"),
        )

    async def attempt(self, trial: Trial, record: Callable[[Result], object]) -> None:
        """It is recorded as it begins, and again however it ends."""
        question = None if self.plan.kind == "coding" else self.question(trial.question)
        architecture, job = self.architectures[trial.architecture], self.job(question, trial)
        simulation = self.casting.simulation(question, architecture) if isinstance(question, Scenario) else None
        chat = simulation.chat if simulation else self.workspace.start(architecture, like=self.like)
        title = as_title(f"{trial.question}, {trial.architecture}, repeat {trial.repeat}")
        chat.session.entry = replace(chat.session.entry, kind="attempt", title=title)
        chat.store, chat.job, chat.max_tokens = self.stores[trial.level], job, self.plan.max_tokens
        record(result := Result(trial, chat.session.id))
        try:
            if simulation:
                result = scored(result, await simulation.run())
            elif isinstance(question, Case):
                result = judged(result, question, await chat.ask(question))
            elif isinstance(job, Coding):
                result = await code(chat, job, result)
            result = graded(result, chat.state.latest)
        finally:
            record(measured(result, chat, job))

    def job(self, question: Case | Scenario | None, trial: Trial) -> Measured:
        numeric = isinstance(question, Case) and (
            question.function != "given" or wants_a_number(written_answer(question, ()))
        )
        kind = Coding if question is None else Quiz if numeric else Measured
        return kind(trial.repeat, self.plan.temperature, self.cache, self.plan.temperature_required)
