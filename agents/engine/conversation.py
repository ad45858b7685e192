"""A session in use: send messages, switch architecture or model, and decide what waits for approval."""

import asyncio
from collections.abc import Iterable, Iterator

from ...frozen import replace
from ...policies.cases import Case
from ...policies.loading.files import FileError
from ...policies.store import Store
from ...transcripts import events as e
from ...transcripts.privacy.keys import mask_keys
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.turns import BOT_ARCHITECTURE, TurnRecord
from ...transcripts.values import Approval, Problem, Refund
from ..errors import USER_ERRORS, InputError
from ..models.protocol import Model
from .accounts import account_for
from .approvals import approve_and_run
from .architecture import Architecture, ArchitectureError
from .edited_policies import has_outdated_tool_results
from .expected import case_of, expected_answer
from .oversight import Oversight
from .recorder import Recorder
from .settings import ChatSettings, Resolver
from .setup_events import architecture_change, label_change, model_change, model_chosen, store_change
from .trimming import trim_event
from .turn_runner import TurnRunner
from .variant import Variant

MESSAGE_LIMIT = 100_000
BOT_IS_NO_ARCHITECTURE = "A bot is not an architecture. Name it with --bot, on compare, simulate, rerun or bench."


class MessageError(InputError):
    """A message cannot be sent, or the session is not in a state to do what was asked."""


class Conversation:
    """Runs turns in one session, and records each of them with the reason that it stopped.

    Nothing is written until the first message, which also records the variant's store, model and architecture.
    `follows_session` means that nobody chose the variant's architecture: it is only what the session last recorded.
    """

    def __init__(
        self, session: Session, variant: Variant, resolver: Resolver, settings: ChatSettings, follows_session: bool
    ) -> None:
        self.session = session
        self.resolver = resolver
        self.settings = settings
        self.recorder = Recorder(session)
        self.is_busy = False
        # The numbers of the turns that were answered here, and that the reader has yet to look at.
        self.unread_turns: list[int] = []
        self._variant = variant
        # Whether the variant's architecture has been chosen and not yet recorded. If so, it outranks the session's.
        self.is_switch_pending = not follows_session
        check_same_records(session, variant.store)
        self.account = account_for(settings.customer, session, variant.store)
        self.models_for(variant.architecture)  # A team that cannot be formed fails here, before any turn needs it.
        resolver.find_reader(variant)  # So does a reader that cannot be found.
        if not session.saved:
            session.entry = replace(session.entry, endpoint=variant.endpoint)

    @property
    def variant(self) -> Variant:
        """The variant that takes the next message. It follows a switch that another process makes in the session."""
        is_current = str(self._variant.architecture) == self.session.state.desk.architecture
        if self.is_switch_pending or is_current:
            return self._variant
        try:
            return replace(self._variant, architecture=self.resolver.find_architecture(self.session))
        except USER_ERRORS:
            return self._variant  # The other process used a file that does not load here.

    @property
    def architecture(self) -> Architecture:
        return self.variant.architecture

    @property
    def model(self) -> Model:
        return self._variant.model

    @property
    def reader(self) -> Model | None:
        """The model that reads replies for the grader, if there is one."""
        return self.resolver.find_reader(self._variant)

    @property
    def store(self) -> Store:
        return self._variant.store

    @property
    def state(self) -> State:
        """The state to show. Between turns, it includes the set-up that the next message will record."""
        if self.session.state.mid_turn:
            return self.recorder.state
        return self.session.preview(*self.setup_events(for_display=True))

    async def ask(self, question: str | Case) -> TurnRecord:
        """Send a message or a case's messages, stopping at one that gets no answer. Return the last turn."""
        if isinstance(question, str):
            return await self.send(question)
        *opening_messages, last_message = question.messages
        for message in opening_messages:
            turn = await self.send(message, leads_to=question)
            if turn.stop != "answered":
                return turn
        return await self.send(last_message, question)

    async def send(self, text: str, case: Case | None = None, leads_to: Case | None = None) -> TurnRecord:
        """Run one turn. A turn that is cancelled once begun ends as `cancelled`, with its partial reply and cost.

        A `case` gives the right answer. An earlier message of a case names the one that it `leads_to`.
        """
        text = self.mask_secrets(validate_message(text))
        with self.session.writing():
            case = case or self.case_being_retried(text)
            variant = self.variant
            opening = self.opening_events(text, case)
            self.record_setup(*opening)
            self.is_busy = True
            try:
                await self.settings.job.let_others_run()
                ending = await self.run_turn(variant, use_store_tools=not tests_policies_alone(case or leads_to))
                self.commit_and_switch(ending, self.architecture)
            except asyncio.CancelledError:
                self.commit_and_switch(self.recorder.turn.closing_events("cancelled"), self.architecture)
                raise
            finally:
                self.is_busy = False
                self.recorder.discard()
        if self.recorder.turn.stop == "answered" and not leads_to:
            self.unread_turns.append(self.recorder.turn.number)
        return self.recorder.turn

    async def run_turn(self, variant: Variant, use_store_tools: bool) -> Iterable[e.Event]:
        """Return the events that end the turn. If an MCP server cannot be used, it ends before any model is called."""
        if use_store_tools and self.settings.job.uses_store_tools and not variant.model.is_bot:
            try:
                variant = replace(variant, store=await self.store_with_server_tools())
            except FileError as error:
                problem = Problem("unreachable", self.mask_secrets(e.storable(str(error))))
                return self.recorder.turn.closing_events("error", problem)
        runner = TurnRunner(
            self.recorder, variant, self.settings, self.mask_secrets, self.models_for, self.served_models
        )
        return await runner.run(use_store_tools)

    async def store_with_server_tools(self) -> Store:
        """Return the store that tools are run from. `store` itself never has a server's tools, so no grader does."""
        is_chat = self.session.entry.kind == "chat" and not self.settings.is_rerun
        return await self.resolver.with_server_tools(self.store, is_chat)

    def case_being_retried(self, text: str) -> Case | None:
        """Return the last turn's case if this message is a second try at it."""
        last_turn = self.session.state.turn
        if last_turn and last_turn.stop != "answered" and last_turn.message == text:
            return case_of(last_turn, self.store)
        return None

    def opening_events(self, text: str, case: Case | None) -> list[e.Event]:
        """Return the events that begin a turn: the customer's message, and the right answer if it is known."""
        events: list[e.Event] = [e.CustomerSaid(text, agent="simulator" if self.settings.simulated else None)]
        if case:
            expected = expected_answer(case, self.store, self.session.history.turns.values())
            asks_for_answer_line = self.settings.job.needs_answer_line and not self.model.is_bot
            events.append(replace(expected, strict=asks_for_answer_line))
        return events

    def record_dialogue(self, exchanges: Iterable[tuple[str, str]]) -> None:
        """Record messages, each with the reply that it was given elsewhere, as turns that made no call."""
        events: list[e.Event] = []
        for message, reply in exchanges:
            events += [e.CustomerSaid(self.mask_secrets(message)), e.TurnEnded("answered", self.mask_secrets(reply))]
        with self.session.writing():
            self.record_setup(*events)

    def record_setup(self, *later_events: e.Event) -> None:
        """Commit any change of set-up, together with the events that follow it. The session's lock must be held."""
        self._variant = self.variant
        self.remember_spec(self._variant.architecture)
        self.session.entry = replace(self.session.entry, endpoint=self._variant.endpoint)
        if self.store.folder:
            self.session.entry = replace(self.session.entry, folder=str(self.store.folder))
        elif self.store.name != self.session.state.store:
            self.session.entry = replace(self.session.entry, folder=None)
        self.recorder.commit(*self.setup_events(), *later_events)
        self.is_switch_pending = False

    def setup_events(self, for_display: bool = False) -> Iterator[e.Event]:
        """Yield the events that bring the session's store, customer, model and architecture up to date."""
        store_events = list(store_change(self.session, self.store, by_name=for_display))
        yield from store_events
        if self.account and not self.session.state.account:
            yield e.SignedIn(self.account)
        yield from model_change(self.session.state, self.model, self.served_models(self.architecture))
        yield from label_change(self.session.state, self._variant.label)
        if not for_display and any(has_outdated_tool_results(self.session, event) for event in store_events):
            # A switch, even to the same architecture, leaves the earlier tool results out of later requests.
            yield self.architecture.switch_event(self.store)
        else:
            yield from architecture_change(self.session.state, self.architecture, self.store)

    def switch(self, architecture: Architecture) -> None:
        """Change the architecture now or, during a turn, when the turn ends."""
        self.models_for(architecture)
        if self.session.saved and not self.is_busy:
            with self.session.writing():
                self.commit_and_switch((), architecture)
        else:
            self._variant = replace(self._variant, architecture=architecture)
            self.is_switch_pending = True
        self.recorder.on_change()

    def commit_and_switch(self, events: Iterable[e.Event], architecture: Architecture) -> None:
        """Commit events, followed by a switch to an architecture unless the session already has it."""
        self.remember_spec(architecture)
        self.recorder.commit(*events, *architecture_change(self.session.state, architecture, self.store))
        self._variant = replace(self._variant, architecture=architecture)
        self.is_switch_pending = False

    def remember_spec(self, architecture: Architecture) -> None:
        """Keep any file or model that an architecture names with the session, so that a resume can find it."""
        self.session.entry = self.session.entry.with_spec(str(architecture), architecture.spec)

    def change_model(self, model: Model, endpoint: str) -> None:
        """Change the model between turns. The active agent and its skills stay."""
        with self.session.writing():
            self._variant = replace(self._variant, model=model, endpoint=endpoint, label="")
            self.session.entry = replace(self.session.entry, endpoint=endpoint)
            if self.session.saved:
                self.recorder.commit(model_chosen(model, self.served_models(self.architecture)))
        self.recorder.on_change()

    def change_store(self, store: Store) -> None:
        """Use a new version of the store from the next message on. Call it between turns."""
        check_same_records(self.session, store)
        self.architecture.team(store)
        self._variant = replace(self._variant, store=store, model=self.model.for_store(store))
        self.recorder.on_change()

    def oversee(self, oversight: Oversight) -> None:
        """Change how closely a person watches, from the next turn on."""
        self.settings = replace(self.settings, oversight=oversight)

    def models_for(self, architecture: Architecture) -> dict[str, Model]:
        """Return each agent's model, by the agent's name. It raises if the team cannot be formed."""
        if self.model.is_bot and architecture.name != BOT_ARCHITECTURE:
            raise ArchitectureError(f"A bot cannot run {architecture}, which needs a model. Choose one with /model.")
        if architecture.name == BOT_ARCHITECTURE and not self.model.is_bot:
            raise ArchitectureError(BOT_IS_NO_ARCHITECTURE)
        return {name: self.find_model(agent.model) for name, agent in architecture.team(self.store).items()}

    def served_models(self, architecture: Architecture) -> list[Model]:
        """Return the models that a team's agents name, without any person who is in an agent's seat."""
        names = {agent.model: None for agent in architecture.team(self.store).values() if agent.model}
        return [self.find_model(name) for name in names if name not in self.settings.extra_models]

    def find_model(self, name: str | None) -> Model:
        """Return the model that an agent names, or the session's if it names none."""
        if not name:
            return self.model
        return self.settings.extra_models.get(name) or self.resolver.find_model(name, self._variant)

    def decide_refund(self, refund: Refund, approved: bool) -> None:
        """Approve or decline a refund that is waiting for a decision."""
        with self.session.writing():
            if refund not in self.session.state.pending_refunds:
                raise MessageError(f"The refund for {refund.order} has already been decided.")
            self.recorder.commit(e.RefundDecided(refund.order, approved))

    async def decide_call(self, approval: Approval, approved: bool) -> Approval:
        """Decline a tool call that is waiting, or approve and run it. Return it as it then stands."""
        needs_server = approved and self.store.find_tool(approval.tool) is None
        store = await self.store_with_server_tools() if needs_server else self.store
        with self.session.writing():
            if approval not in self.session.state.pending_approvals:
                raise MessageError(f"The call of {approval.tool} has already been decided.")
            if approved:
                await approve_and_run(approval, self.recorder, store, self.mask_secrets)
            else:
                self.recorder.commit(e.ApprovalDecided(approval.number, approved=False))
        return self.session.state.approvals[approval.number - 1]

    def reply_as_human(self, text: str) -> None:
        """Record the reply of the human agent whom the last turn escalated to."""
        with self.session.writing():
            if self.session.state.escalated is None:
                raise MessageError("No human agent has been called for.")
            self.recorder.commit(e.HumanReplied(self.mask_secrets(validate_message(text))))

    def grade(self, case: Case) -> None:
        """Record the right answer to the last turn, which gives that turn a verdict."""
        with self.session.writing():
            *earlier_turns, last_turn = self.session.history.turns.values()
            if last_turn.message != case.messages[-1]:
                raise MessageError("Those facts are for another message than the last one in this session.")
            self.recorder.commit(expected_answer(case, self.store, earlier_turns))
        self.unread_turns.append(last_turn.number)

    def record_grading(self, turn: int, *events: e.GradingEvent) -> None:
        """Commit events that grade a turn, which need not be the latest."""
        with self.session.writing():
            self.recorder.commit(*self.session.about_turn(turn, events))

    def trim(self) -> None:
        """Leave the older half of the turns out of later requests."""
        with self.session.writing():
            trimmed = trim_event(self.session)
            if trimmed:
                self.recorder.commit(trimmed)

    def record(self, *events: e.Event) -> None:
        """Commit events between turns."""
        with self.session.writing():
            self.recorder.commit(*events)

    def mask_secrets(self, text: str) -> str:
        """Mask every known key in a text."""
        text = mask_keys(text, self.settings.secrets)
        return self.model.mask_secrets(self.resolver.mask_secrets(text))


def tests_policies_alone(case: Case | None) -> bool:
    """Return whether a case is asked without the store's tools, as one from the calculator's own set is."""
    return bool(case and case.id and case.function != "given")


def check_same_records(session: Session, store: Store) -> None:
    """Refuse to give a store's tools the changed records, or the waiting calls, of another store."""
    state = session.state
    is_same_store = store.name == state.store or (store.folder and str(store.folder) == session.entry.folder)
    if (state.record_changes or state.pending_approvals) and (store.tools or store.servers) and not is_same_store:
        raise MessageError(
            f"This session has used the tools of {state.store}, so it cannot go on at {store.name}. Start a new one."
        )


def validate_message(text: str) -> str:
    """Return a message as it will be saved, or raise MessageError if it is empty or too long."""
    if len(text) > MESSAGE_LIMIT:
        raise MessageError(f"The message is over the limit of {MESSAGE_LIMIT:,} characters. Shorten it and send again.")
    if not text.strip():
        raise MessageError("The message is empty.")
    return e.storable(text).strip()
