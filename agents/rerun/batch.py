"""Run many reruns at once. Each one's session is noted as it begins, so that the batch can be resumed."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from ...transcripts.display.text import model_label, why_stopped
from ...transcripts.state import State
from ...transcripts.storage.errors import BusyError
from ...transcripts.storage.session import Session
from ...transcripts.values import Usage
from ..concurrency import MAX_CONSECUTIVE_ERRORS, limit_calls, run_together
from ..engine.conversation import Conversation
from ..errors import USER_ERRORS, InputError
from ..models.protocol import Model, ModelError
from ..workspace import Workspace
from .changes import Change, find_changes
from .plan import Rerun, digest
from .sender import Sender, is_finished

# A rerun has `failed` if its server did, and is `refused` if it cannot be run at all, as in a store that lacks its
# customer. It is `unfinished` if the batch stopped first.
Status = Literal["done", "failed", "refused", "unfinished"]


@dataclass
class Outcome:
    """How far a rerun has come.

    - `session`: the id of its session, once it has one. `turns` is how many of that session's turns are the rerun's.
    - `problem`: why it failed or was refused, or else why one of its turns gave no answer.
    - `changes`: what differs from the original, once it is done.
    """

    rerun: Rerun
    status: Status = "unfinished"
    session: str | None = None
    turns: int = 0
    problem: str = ""
    changes: list[Change] = field(default_factory=list)


class Batch:
    """Runs reruns, and keeps their `outcomes`. The same reruns make the same batch, which resumes until it is finished.

    `on_turn` is called with the states after each original turn and after its rerun. `spent` is what this run of the
    batch has used, `kept_turns` counts the turns that it did not have to run again, and `running` holds the
    conversations that are in progress.
    """

    def __init__(
        self, workspace: Workspace, reruns: Sequence[Rerun], on_turn: Callable[[State, State], None] | None = None
    ) -> None:
        self.workspace = workspace
        self.on_turn = on_turn
        self.id = digest(sorted(rerun.digest for rerun in reruns))
        self.outcomes = [Outcome(rerun) for rerun in reruns]
        self.model_labels: dict[str, None] = {}  # The names of the models that have answered, in order.
        self.total = len(reruns)
        self.finished = 0
        self.kept_turns = 0
        self.spent = Usage()
        self.running: list[Conversation] = []
        self.earlier_sessions: dict[str, str] = {}
        self.failures_in_a_row: Counter[Model] = Counter()

    @property
    def can_resume(self) -> bool:
        """Whether running the batch again could get further."""
        return any(outcome.status in ("failed", "unfinished") for outcome in self.outcomes)

    @property
    def has_begun(self) -> bool:
        """Whether an earlier run of the batch left something to resume."""
        return bool(self.workspace.log.reruns.sessions_of(self.id))

    async def run(self, concurrency: int | None = None, fresh: bool = False) -> None:
        """Run what is left to do or, with `fresh`, everything. A batch that finishes is forgotten.

        Each server takes `concurrency` reruns at a time, or else as many as its profile allows.
        """
        saved = self.workspace.log.reruns
        with self.locked():
            if fresh:
                saved.forget(self.id)
            self.earlier_sessions = saved.sessions_of(self.id)
            await run_together(self.run_at_one_server(outcomes, concurrency) for outcomes in by_server(self.outcomes))
            if not self.can_resume:
                saved.forget(self.id)
        self.workspace.log.sessions.drop_lock(self.id)

    async def run_at_one_server(self, outcomes: list[Outcome], concurrency: int | None) -> None:
        models = list(dict.fromkeys(outcome.rerun.variant.model for outcome in outcomes))
        if concurrency:
            limit_calls(models, concurrency, self.workspace.models.values())
        served = {model: await identify(model) for model in models}
        waiting = iter(outcomes)

        async def work() -> None:
            for outcome in waiting:
                await self.attempt(outcome, digest(outcome.rerun.digest, served[outcome.rerun.variant.model]))

        await run_together(work() for _ in range(concurrency or models[0].parallel))

    @contextmanager
    def locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(self.workspace.log.sessions.locked(self.id))
            except BusyError:
                raise InputError("The same rerun is already running in another Kestrel process.") from None
            yield

    async def attempt(self, outcome: Outcome, key: str) -> None:
        """Run one rerun and fill in its outcome. No new one is begun on a model that keeps failing."""
        log = self.workspace.log
        model = outcome.rerun.variant.model
        earlier_id = self.earlier_sessions.get(key)
        if self.failures_in_a_row[model] >= MAX_CONSECUTIVE_ERRORS and not earlier_id:
            outcome.problem = f"{MAX_CONSECUTIVE_ERRORS} reruns in a row failed on one model, so the rest were left."
            return
        try:
            sender = Sender(self.workspace, outcome.rerun, Session.resume(log, earlier_id) if earlier_id else None)
            outcome.session = sender.conversation.session.id
            log.reruns.remember(self.id, key, outcome.session)
            await self.send_all(sender, outcome)
        except (*USER_ERRORS, BusyError) as error:
            outcome.status = "failed" if isinstance(error, BusyError) else "refused"
            outcome.problem = str(error)
        self.finished += 1
        if outcome.status == "failed":
            self.failures_in_a_row[model] += 1
        elif outcome.status == "done":
            self.failures_in_a_row[model] = 0
        await asyncio.sleep(0)  # A rerun that was done already never waits, which would hold up ctrl+c.

    async def send_all(self, sender: Sender, outcome: Outcome) -> None:
        session = sender.conversation.session
        self.kept_turns += len(sender.kept)
        self.running.append(sender.conversation)
        pairs = []
        try:
            async for before, after in sender.turns():
                pairs.append((before, after))
                self.note_turn(outcome, before, after, is_new=len(pairs) > len(sender.kept))
        finally:
            self.running.remove(sender.conversation)
        session.log.sessions.drop_lock(session.id)
        if is_finished(after.latest):
            outcome.status = "done"
            events = session.log.events(session.id, through=after.seq)
            outcome.changes = find_changes(outcome.rerun.original, pairs, events)
        else:
            outcome.status = "failed"

    def note_turn(self, outcome: Outcome, before: State, after: State, is_new: bool) -> None:
        turn = after.latest
        self.model_labels[model_label(after)] = None
        outcome.turns += 1
        outcome.problem = why_stopped(turn) or outcome.problem
        if is_new:
            self.spent += turn.usage + turn.reader_usage
        if self.on_turn:
            self.on_turn(before, after)


def by_server(outcomes: Iterable[Outcome]) -> Iterable[list[Outcome]]:
    """Group outcomes so that a slow server holds up no other. Models at one server share a limit on calls."""
    groups: dict[object, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.rerun.variant.model.concurrency_limit, []).append(outcome)
    return groups.values()


async def identify(model: Model) -> str:
    """Return a digest of the model that a server now has, and of how it is called.

    A server that cannot be reached is left to fail its own reruns, so that those of other models still run.
    """
    with suppress(ModelError):
        await model.prepare()
    return digest(model.name, model.origin, model.dialect, model.max_tokens)
