"""Run one attempt of a benchmark in a session of its own, and grade it from that session's events.

A *trial* is one cell of a plan: a question, a variant, a store size and a repeat. An *attempt* is one run of it.
A trial that the server failed is attempted again when the benchmark is resumed.
"""

from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from itertools import product

from ...frozen import replace
from ...policies import filler
from ...policies.cases import GENERATED_ID, Case
from ...policies.scenarios import Scenario
from ...policies.store import Store
from ...transcripts.grading.answers.amounts import Amount
from ...transcripts.grading.answers.parsing import parse_answer
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.requests import estimate_tokens
from ...transcripts.state import unique
from ...transcripts.storage.delayed_session import DelayedSession
from ...transcripts.storage.runs import Result, Trial
from ...transcripts.storage.session import Session
from ..engine.accounts import account_for
from ..engine.conversation import Conversation, tests_policies_alone
from ..engine.expected import case_for_store
from ..engine.settings import ChatSettings
from ..engine.variant import Variant
from ..hashing import short_hash
from ..models.protocol import Model
from ..reading.grader import grade_turns
from ..simulation.simulator import Simulator
from ..workspace import Workspace
from .attempt_writer import AttemptWriter
from .cache import ResponseCache
from .coding import CodingJob
from .grading import (
    add_findings,
    add_measurements,
    excerpt_of,
    grade_case,
    grade_code,
    grade_scenario,
    is_server_failure,
)
from .jobs import BenchmarkJob, NumericAnswerJob
from .lineup import axes_of, describe_variants, make_variants
from .plan import MAX_ATTEMPTS, SCENARIO_PREFIX, BenchError, Plan


class Bench:
    """Makes attempts at a plan's trials. It holds the variants that the plan names, or else the `stand_ins` for them.

    The questions are those of the workspace's store, which is the first of the plan's.
    """

    def __init__(
        self, workspace: Workspace, plan: Plan, cache: ResponseCache | None = None, stand_ins: Sequence[Variant] = ()
    ) -> None:
        self.workspace = workspace
        self.plan = plan
        self.cache = cache
        self.simulator = Simulator(workspace, customer_model=plan.customer_model)
        self.axes = axes_of(workspace, plan)
        self.variants = {str(variant): variant for variant in stand_ins or make_variants(workspace, self.axes)}
        self.stores = list(dict.fromkeys(variant.store for variant in self.variants.values()))
        self.padded_stores = {(store, level): self.pad(store, level) for store in self.stores for level in plan.levels}

    def pad(self, store: Store, level: int) -> Store:
        """Return a store padded for a sweep: to `level` tokens a policy, or with `level` irrelevant policies."""
        if self.plan.vary == "size":
            return filler.with_longer_policies(store, level, estimate_tokens)
        return filler.with_more_policies(store, level)

    def variant_for(self, trial: Trial) -> Variant:
        """Return a trial's variant, with its store at the trial's level. Only the offline model varies by store."""
        variant = self.variants[trial.variant]
        store = self.padded_stores[variant.store, trial.level]
        return replace(variant, model=variant.model.for_store(store), store=store)

    def find_question(self, question_id: str) -> Case | Scenario:
        if question_id.startswith(SCENARIO_PREFIX):
            return self.simulator.scenario(question_id.removeprefix(SCENARIO_PREFIX))
        case = self.workspace.store.find_case(question_id)
        if case is None:
            raise BenchError(f"There is no case '{question_id}'. `kestrel cases` lists them.")
        return case

    def scenarios(self) -> list[Scenario]:
        ids = (id.removeprefix(SCENARIO_PREFIX) for id in self.plan.questions if id.startswith(SCENARIO_PREFIX))
        return [self.simulator.scenario(id) for id in ids]

    def question_digest(self, question_id: str) -> str:
        return digest_of(None if self.plan.kind == "coding" else self.find_question(question_id))

    async def completed_plan(self) -> Plan:
        """Return a copy of the plan with the current variants and version of Kestrel filled in.

        This contacts the servers, because a model's name may have to come from there.
        """
        self.check_size()
        variants = list(self.variants.values())
        models = self.models_in_use()
        digest = self.content_digest()  # An unknown question fails here, before any wait for a model to load.
        scenarios = self.scenarios()
        for customer, store in product(dict.fromkeys(scenario.customer for scenario in scenarios), self.stores):
            account_for(customer, Session.new(self.workspace.log), store)  # So does a customer that a store lacks.
        for model in models:
            await model.prepare()
        return replace(
            self.plan,
            endpoints=tuple(endpoint.to_json() for endpoint in self.axes.endpoints),
            variants=tuple(describe_variants(self.workspace, self.axes, variants)),
            digest=digest,
            base_url=self.workspace.base_url,
            reader=self.workspace.reader_name,
            reader_model=name_language_models(map(self.workspace.find_reader, variants)),
            customer_language_model=name_language_models(self.customer_models()) if scenarios else "",
            version=version("kestrel-sim"),
        )

    def models_in_use(self) -> list[Model]:
        """Return every model that the run calls: the agents', the bots, the reader and the customer's."""
        models: list[Model | None] = [*self.customer_models()]
        for variant in self.variants.values():
            conversation = self.workspace.open(Session.new(self.workspace.log), variant)
            models += [variant.model, *conversation.served_models(variant.architecture), conversation.reader]
        return list(dict.fromkeys(filter(None, models)))

    def customer_models(self) -> list[Model]:
        return [self.workspace.find_side_model(self.plan.customer_model, variant) for variant in self.variants.values()]

    def check_size(self) -> None:
        plan = self.plan
        attempts = len(self.variants) * len(plan.questions) * len(plan.levels) * plan.repeats
        if attempts > MAX_ATTEMPTS:
            raise BenchError(
                f"This run would have {attempts:,} attempts, and the limit is {MAX_ATTEMPTS:,}. "
                "Use fewer questions, repeats or variants."
            )

    def content_digest(self) -> str:
        """Return a hash of the stores, prompts, written questions, architectures' files and bots' settings."""
        question_ids = () if self.plan.kind == "coding" else self.plan.questions
        questions = [self.find_question(id) for id in question_ids if not GENERATED_ID.fullmatch(id)]
        files = [design.file.read_bytes() for design in self.axes.architectures or () if design.file]
        contents = []
        for store in self.stores:
            company = (store.instructions, store.currency, store.today, store.code, store.tool_settings)
            contents.append((store.name, store.policies, store.cases, questions, files, (*company, store.records_json)))
        bots = [variant.model.origin for variant in self.variants.values() if variant.model.is_bot]
        return short_hash("".join(map(repr, [*contents, *bots])))

    async def attempt(self, trial: Trial, record: Callable[[Result], object]) -> None:
        """Run one trial and grade it.

        `record` is called when the attempt ends, even if it was cancelled or raised an error. It may also be called
        earlier, with a result that is `stopped`.
        """
        variant = self.variant_for(trial)
        question = None if self.plan.kind == "coding" else self.find_question(trial.question)
        if isinstance(question, Case):
            question = case_for_store(question, variant.store)
        job = self.job_for(question, trial.repeat)
        settings = ChatSettings(job=job, max_tokens=self.plan.max_tokens)
        title = f"{trial.question}, {trial.variant}, repeat {trial.repeat}"
        session = DelayedSession.new(self.workspace.log, "attempt", title)

        if isinstance(question, Scenario):
            simulation = self.simulator.simulation_in(session, question, variant, settings)
            conversation = simulation.chat
        else:
            conversation = self.workspace.open(session, variant, settings)

        result = Result(trial, session.id, question_digest=digest_of(question))
        writer = AttemptWriter(session, record)
        if isinstance(question, Case) and not offers_store_tools(question, variant.store):
            writer.save_start_if_slow(result)
        else:
            writer.save_start(result)  # What a tool does must be on record at once.
        try:
            await job.let_others_run()
            if isinstance(question, Scenario):
                result = grade_scenario(result, await simulation.run())
            elif isinstance(question, Case):
                await conversation.ask(question)
                await job.let_others_run()
                await grade_turns(conversation)
                result = grade_case(result, question, session.state.latest)
            elif isinstance(job, CodingJob):
                result = await run_coding_task(conversation, job, result)
            findings = diagnose(session.state.latest)
            result = add_findings(result, session.state.latest, findings)
            result = replace(result, excerpt=excerpt_of(session, findings))
            await job.let_others_run()
        finally:
            writer.save_end(add_measurements(result, session, job))
        await job.let_others_run()

    def job_for(self, question: Case | Scenario | None, repeat: int) -> BenchmarkJob:
        """Return what the team is to do in one attempt, with its sampling settings. None means the coding task."""
        sampling = (repeat, self.plan.temperature, self.cache, self.plan.temperature_required)
        coding_task = self.workspace.store.coding_task
        if question is None and coding_task:
            return CodingJob(*sampling, task=coding_task)
        if isinstance(question, Case) and has_numeric_answer(question):
            return NumericAnswerJob(*sampling)
        return BenchmarkJob(*sampling)


def offers_store_tools(case: Case, store: Store) -> bool:
    """Return whether the agents may call a store's own tools while they answer a case."""
    return bool(store.tools or store.servers) and not tests_policies_alone(case)


def has_numeric_answer(case: Case) -> bool:
    """Return whether a case's answer is a number. A calculated answer always is."""
    return case.function != "given" or isinstance(parse_answer(case.answer), Amount)


def digest_of(question: Case | Scenario | None) -> str:
    """Return a hash of what a question asks. It leaves out the answer, which a new policy may rightly change."""
    return short_hash(repr(question.asked_words)) if question else ""


async def run_coding_task(conversation: Conversation, job: CodingJob, result: Result) -> Result:
    """Ask for the task's file, and grade it with the hidden tests unless the server failed.

    Whatever file exists when the turn ends is graded, even if the turn stopped early.
    """
    turn = await conversation.send(job.task.instructions)
    if is_server_failure(turn):
        return result
    tests = await job.run_hidden_tests()
    conversation.record(tests)
    return grade_code(result, tests)


def name_language_models(models: Iterable[Model | None]) -> str:
    """Return the names of those models that are not rule-based, each once."""
    return " and ".join(unique(model.name for model in models if model and not model.rule_based))
