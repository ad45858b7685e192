"""A session in use: send a message, switch architecture, and see every turn end with a named stop."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...policies.cases import Case
from ...policies.store import Store
from ...policies.supply.customers import CUSTOMERS
from ...transcripts import events as e
from ...transcripts.requests import estimate_tokens_cached
from ...transcripts.state import State
from ...transcripts.storage.database import LogError
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Account, Problem, Refund, Stop
from ..architectures import DEFAULT, Architecture, ArchitectureError
from ..architectures.design import place
from ..models.protocol import Model
from ..models.secrets import Redactor
from .calls import Caller
from .expected import answer_to, case_of
from .job import Job
from .limits import NOTICE, Clock, Limits, TurnStoppedError
from .loop import spoken
from .oversight import Oversight
from .recorder import Recorder
from .retries import patiently
from .setup_events import naming, opening, switching
from .trimming import trimming
from .turn import Turn

MESSAGE_LIMIT = 100_000


class MessageError(ValueError):
    """A message that cannot be sent."""


def validate_message(text: str) -> str:
    if len(text) > MESSAGE_LIMIT:
        raise MessageError(f"The message is over the limit of {MESSAGE_LIMIT:,} characters. Shorten it and send again.")
    if not text.strip():
        raise MessageError("The message is empty.")
    return e.storable(text).strip()


class Conversation:
    """`find_model` gives the one that an agent names, for an agent that does not use the session's.

    `seconds` caps a turn's whole time, where the limit that is sized to the team leaves out its model calls.
    """

    def __init__(self, session: Session, store: Store, model: Model, max_tokens: int | None = None) -> None:
        self.session, self.store, self.model, self.max_tokens = session, store, model, max_tokens
        self.find_model: Callable[[str], Model] = lambda name: self.model
        self.job = Job()
        self.seconds: float | None = None
        self.recorder = Recorder(session)
        self.wanted: Architecture | None = None
        self.last: Architecture | None = None
        self.account: Account | None = None
        self.oversight = Oversight()
        self.keys: tuple[str, ...] = ()
        self.busy = self.simulated = False

    @property
    def state(self) -> State:
        """What to show. Between turns it has the set-up that the next message will record."""
        return self.recorder.state if self.session.state.mid_turn else self.session.preview(*self.setup(glance=True))

    @property
    def architecture(self) -> Architecture:
        """The one that takes the next message. An imported session may name one that is not here."""
        if not self.wanted and self.last and str(self.last) == self.session.state.desk.architecture:
            return self.last
        try:
            return self.wanted or Architecture.recorded(
                self.session.state.desk.architecture, self.session.entry.architecture_specs
            )
        except ArchitectureError:
            return Architecture(DEFAULT)

    def switch(self, architecture: Architecture) -> None:
        """Change architecture now or, during a turn, when it ends."""
        self.cast(architecture)
        if self.session.saved and not self.busy:
            with self.session.writing():
                self.take_up(architecture)
        else:
            self.wanted = architecture
        self.recorder.on_change()

    def cast(self, architecture: Architecture) -> dict[str, Model]:
        """Each agent's model. It raises if the team cannot be formed, so it is tried before a turn depends on it."""
        agents = architecture.team(self.store).values()
        return {agent.name: self.find_model(agent.model) if agent.model else self.model for agent in agents}

    def take_up(self, architecture: Architecture, *first: e.Event) -> None:
        self.keep_spec(architecture)
        self.recorder.commit(*first, *switching(self.session.state, architecture, self.store))
        self.wanted, self.last = None, architecture

    def keep_spec(self, architecture: Architecture) -> None:
        self.session.entry = self.session.entry.with_spec(str(architecture), architecture.spec)

    def use(self, model: Model, endpoint: str) -> None:
        """Change the model between turns. The active agent and its skills stay."""
        with self.session.writing():
            self.model, self.session.entry = model, replace(self.session.entry, endpoint=endpoint)
            if self.session.saved:
                self.recorder.commit(e.ModelChosen(model.name, model.rule_based))
        self.recorder.on_change()

    def sign_in(self, name: str | None) -> None:
        """A session has one customer, from its start, so that nobody's orders show in another's dialogue."""
        current = self.session.state.account
        if name is None or name.strip().lower() == (current.customer if current else "guest"):
            return
        if self.session.saved:
            raise MessageError("A session keeps the customer that it began with. Start a new one to be someone else.")
        if not self.store.built_in:
            raise MessageError("Only Kestrel Supply has customers. In your own store you are a guest.")
        if not (one := CUSTOMERS.get(name.strip().lower())):
            raise MessageError(f"There is no customer '{name}'. `kestrel customers` lists them.")
        orders = {order.id: order.item for order in one.orders}
        self.account = Account(one.id, one.tier, one.zone, one.postcode, orders)

    def decide(self, refund: Refund, approved: bool) -> None:
        with self.session.writing():
            if refund not in self.session.state.pending:
                raise MessageError(f"The refund for {refund.order} has already been decided.")
            self.recorder.commit(e.RefundDecided(refund.order, approved))

    def reply_as_human(self, text: str) -> None:
        with self.session.writing():
            if self.session.state.escalated is None:
                raise MessageError("No human agent has been called for.")
            self.recorder.commit(e.HumanReplied(self.redact(validate_message(text))))

    def redact(self, text: str) -> str:
        for key in self.keys:
            text = Redactor(key).whole(text)
        return self.model.redact(text)

    def record(self, *events: e.Event) -> None:
        with self.session.writing():
            self.recorder.commit(*events)

    def trim(self) -> None:
        with self.session.writing():
            if trimmed := trimming(self.session):
                self.recorder.commit(trimmed)

    async def ask(self, question: str | Case) -> TurnRecord:
        """Send a message, or a case's messages up to the first that gets no answer."""
        if isinstance(question, str):
            return await self.send(question)
        *earlier, last = question.messages
        for message in earlier:
            if (turn := await self.send(message, tools=False)).stop != "answered":
                return turn
        return await self.send(last, question)

    def grade(self, case: Case) -> None:
        """Make the right answer to the last turn known, after the fact."""
        with self.session.writing():
            *earlier, last = self.session.memory.turns.values()
            if last.message != case.messages[-1]:
                raise MessageError("Those facts are for another message than the last one in this session.")
            self.recorder.commit(answer_to(case, earlier))

    async def send(self, text: str, case: Case | None = None, tools: bool = True) -> TurnRecord:
        """Run one turn. Cancelling this ends the turn as `cancelled`, keeping its partial reply and its cost."""
        said = e.CustomerSaid(self.redact(validate_message(text)), agent="simulator" if self.simulated else None)
        with self.session.writing():
            self.last = architecture = self.architecture
            last = self.session.state.turn
            if not case and last and last.stop != "answered" and last.message == said.text:
                case = case_of(last)  # A second try is at the same question.
            earlier = self.session.memory.turns.values()
            known = [replace(answer_to(case, earlier), strict=self.job.strict)] if case else []
            self.keep_spec(architecture)
            self.recorder.commit(*self.setup(), said, *known)
            self.wanted, self.busy = None, True
            try:
                await self.respond(architecture, tools and not case)  # A case is a test of the policies alone.
            except asyncio.CancelledError:
                self.close_turn("cancelled")
                raise
            finally:
                self.busy = False
                self.recorder.discard()
        return self.recorder.turn

    async def respond(self, architecture: Architecture, acting: bool) -> None:
        dialogue = sum(
            estimate_tokens_cached(turn.message) + estimate_tokens_cached(turn.reply)
            for turn in self.session.turns_in_context
        )
        reply_tokens, visits = self.max_tokens or self.model.max_tokens, architecture.visits * self.job.effort
        limits = Limits.sized(self.session.state, dialogue, reply_tokens, visits)
        cap = asyncio.timeout(self.seconds)
        clock = Clock(None if self.oversight.attended else limits.seconds)
        try:
            async with cap:
                turn = await self.ready(architecture, limits, clock, acting)
                async with clock.running():
                    reply = await turn.reviewed(spoken(await architecture.design.respond(turn)))
        except TurnStoppedError as stopped:
            self.close_turn(stopped.stop, stopped.problem)
        except LogError:
            raise
        except Exception as error:
            if cap.expired() or clock.timeout.expired():
                seconds = self.seconds if cap.expired() else limits.seconds
                self.close_turn("limit", Problem("time", f"The turn reached its limit of {seconds:g} seconds."))
            else:
                where = place(architecture.file, error) if architecture.file else "Kestrel"
                self.close_turn("error", Problem("bug", self.redact(f"The turn failed inside {where}: {error!r}.")))
        else:
            self.end_turn(e.TurnEnded("answered", reply.text, agent=reply.agent))

    async def ready(self, architecture: Architecture, limits: Limits, clock: Clock, acting: bool) -> Turn:
        models = self.cast(architecture)
        for model in dict.fromkeys(models.values()):
            await patiently(model.prepare, model.retries, self.recorder.commit)
        self.recorder.commit(*naming(self.session.state, self.model))
        tools = self.job.tools(self.store, self.session.state) if acting and self.model.takes_tools else {}
        caller = Caller(
            self.recorder, self.store, self.job, models, limits, clock, self.max_tokens, tools, self.oversight
        )
        return Turn(caller, architecture.team(self.store), architecture.settings)

    def close_turn(self, stop: Stop, problem: Problem | None = None) -> None:
        self.end_turn(*self.recorder.turn.closing_events(stop, problem, NOTICE if stop == "limit" else None))

    def end_turn(self, *events: e.Event) -> None:
        self.take_up(self.architecture, *events)

    def setup(self, glance: bool = False) -> Iterator[e.Event]:
        yield from opening(self.session, self.store, glance)
        if self.account and not self.session.state.account:
            yield e.SignedIn(self.account)
        yield from naming(self.session.state, self.model)
        yield from switching(self.session.state, self.architecture, self.store)
