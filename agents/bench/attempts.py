"""One attempt: a trial played in a session of its own, and graded from its events."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

from ...policies import filler
from ...policies.cases import GENERATED_ID, Case
from ...policies.scenarios import Scenario
from ...policies.store import Store
from ...transcripts.grading.verdict import wants_a_number
from ...transcripts.requests import estimate_tokens
from ...transcripts.storage.runs import Result, Trial
from ...transcripts.storage.session import Session
from ..architectures import parse_architecture
from ..engine.architecture import Architecture
from ..engine.expected import written_answer
from ..engine.settings import ChatSettings
from ..engine.variant import Variant
from ..simulation.simulator import Simulator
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
        self.simulator = Simulator(workspace, customer_model=plan.customer_model)
        self.endpoint = workspace.choose_endpoint(plan.endpoint)
        self.model = workspace.connect(self.endpoint)
        self.architectures = dict(zip(plan.architectures, map(parse_architecture, plan.specs), strict=True))
        self.stores = {level: self.store_at(level) for level in plan.levels}

    def variant(self, architecture: Architecture, store: Store) -> Variant:
        return Variant(architecture, self.model.for_store(store), store, endpoint=self.endpoint.json())

    def store_at(self, level: int) -> Store:
        store = self.workspace.store
        return (
            filler.lengthened(store, level, estimate_tokens)
            if self.plan.vary == "size"
            else filler.crowded(store, level)
        )

    def question(self, id: str) -> Case | Scenario:
        if id.startswith(SCENARIO):
            return self.simulator.scenario(id.removeprefix(SCENARIO))
        if case := self.workspace.store.find_case(id):
            return case
        raise BenchError(f"There is no case '{id}'. `kestrel cases` lists them.")

    async def settled(self) -> Plan:
        """The plan with the model, the store and the version as they are now. It asks the server for its model."""
        store = self.workspace.store
        for architecture in self.architectures.values():
            variant = self.variant(architecture, store)
            self.workspace.open(Session.new(self.workspace.log), variant)  # This connects every agent's model.
        self.workspace.find_model(self.plan.customer_model, variant)
        asked = [
            self.question(id)
            for id in self.plan.questions
            if self.plan.kind != "coding" and not GENERATED_ID.fullmatch(id)
        ]
        for model in self.workspace.models.values():
            await model.prepare()
        files = [one.file.read_bytes() for one in self.architectures.values() if one.file]
        dialect = self.model.dialect
        ours = {"temperature", *dialect.optional, *(["seed"] if self.model.takes_seed else [])}
        return replace(
            self.plan,
            endpoint=self.endpoint.json(),
            store=store.name,
            digest=hashlib.blake2b(
                repr((store.name, store.policies, store.cases, asked, files)).encode(), digest_size=4
            ).hexdigest(),
            model=self.model.name,
            rule_based=self.model.rule_based,
            seeded=self.model.takes_seed,
            extra=json.dumps({key: one for key, one in dialect.extra.items() if key not in ours}),
            tools=dialect.tools,
            version=version("kestrel-sim"),
        )

    async def attempt(self, trial: Trial, record: Callable[[Result], object]) -> None:
        """It is recorded as it begins, and again however it ends."""
        question = None if self.plan.kind == "coding" else self.question(trial.question)
        job = self.job(question, trial)
        variant = self.variant(self.architectures[trial.architecture], self.stores[trial.level])
        settings = ChatSettings(job=job, max_tokens=self.plan.max_tokens)
        title = f"{trial.question}, {trial.architecture}, repeat {trial.repeat}"
        session = Session.new(self.workspace.log, "attempt", title)
        simulation = None
        if isinstance(question, Scenario):
            simulation = self.simulator.simulation_in(session, question, variant, settings)
        chat = simulation.chat if simulation else self.workspace.open(session, variant, settings)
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
            question.function != "given" or wants_a_number(written_answer(question))
        )
        settings = (trial.repeat, self.plan.temperature, self.cache, self.plan.temperature_required)
        task = self.workspace.store.coding_task
        if question is None and task:
            return Coding(*settings, task=task)
        return Quiz(*settings) if numeric else Measured(*settings)
