"""The main screen: the live conversation, and the ways from it to every other screen."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import on, work
from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from ...agents.architectures import ARCHITECTURES, STANDARD
from ...agents.comparison import Comparison
from ...agents.endpoint import Endpoint
from ...agents.engine.architecture import Architecture
from ...agents.engine.conversation import Conversation
from ...agents.engine.expected import case_of
from ...agents.engine.settings import ChatSettings
from ...agents.workspace import Workspace
from ...policies.cases import Case
from ...transcripts.formats.sources import open_source
from ...transcripts.storage.runs import Run
from ...transcripts.storage.session import Session
from ..dialogs.architectures import ArchitecturePicker, LanePicker
from ..dialogs.cases import CasePicker
from ..dialogs.customers import CustomerPicker
from ..dialogs.export import export
from ..dialogs.facts import ask_for_answer
from ..dialogs.models import pick_model
from ..dialogs.palette import Command
from ..dialogs.sessions import SessionList
from ..errors import report_errors
from ..widgets.welcome import EXAMPLES
from .compare import CompareScreen
from .overseen import Overseen
from .replay import Fork, ReplayScreen

if TYPE_CHECKING:  # Role-play and benchmarks are imported when they are opened, for the first frame's sake.
    from ...agents.simulation.simulator import Simulator
    from ...policies.scenarios import Scenario
    from ..dialogs.scenarios import Role


class ChatScreen(Overseen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "architecture", "architecture", tooltip="Switch architecture, keeping the dialogue"),
        Binding("ctrl+g", "compare", "compare", tooltip="Run your draft, or the last message, in lanes"),
        Binding("ctrl+o", "sessions", "sessions", tooltip="Open, replay, search, rename or delete a session"),
        Binding("ctrl+n", "new", "new", tooltip="Start a new session"),
        Binding("ctrl+l", "cases", "cases", show=False, tooltip="Ask a question whose answer is known"),
        Binding("ctrl+s", "check", "check", show=False, tooltip="Give the last question's facts, for a verdict"),
        Binding("f5", "model", "model", show=False, tooltip="Change the model, keeping the agent and skills"),
        Binding("f8", "customer", "customer", show=False, tooltip="Choose who to be, and see their orders"),
        Binding("f9", "scenarios", "scenarios", show=False, tooltip="Be the agent, or watch a simulated customer"),
    ]

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__(workspace, conversation)
        self.lanes = [ARCHITECTURES[name] for name in STANDARD]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        store = self.conversation.store
        offered = {"customer": bool(store.customers), "scenarios": bool(store.scenario_files)}
        return offered[action] if action in offered else super().check_action(action, parameters)

    def commands(self) -> Iterator[Command]:
        """Those that have no key."""
        yield Command("Replay", "Play this session back", self.replay_this)
        yield Command("Export", "Save this session as HTML, Markdown, JSON Lines or JSON", self.export)
        yield Command("Last comparison", "Open its lanes again", self.last_comparison)
        yield Command("Lanes", "Choose the architectures to compare", self.choose_lanes)
        yield Command("Benchmarks", "Open a run, and replay any attempt", self.benchmarks)
        yield Command("Approvals", "Decide the refunds that are waiting", self.approvals)
        yield Command("Step through", "Pause before each call, or stop pausing", self.toggle_stepping)
        yield Command("Review replies", "See each reply first, or stop", self.toggle_reviewing)
        for architecture in ARCHITECTURES.values():
            yield Command(f"Switch to {architecture}", architecture.summary, partial(self.switch, architecture))

    @on(OptionList.OptionSelected, "#samples")
    def try_sample(self, chosen: OptionList.OptionSelected) -> None:
        if (sample := chosen.option_id or "") in EXAMPLES:
            self.replay(open_source(self.workspace.log, sample)[0])
        else:
            self.send(sample)

    @work
    async def action_model(self) -> None:
        if self.busy():
            return
        with report_errors(self):
            if endpoint := await pick_model(
                self.app, self.workspace, Endpoint.from_json(self.session.entry.endpoint) or Endpoint()
            ):
                await self.warming.stop()
                await self.workspace.change_model(self.conversation, endpoint)
                self.warm_up()

    def action_architecture(self) -> None:
        picker = ArchitecturePicker(
            self.conversation.store, [self.conversation.architecture], self.workspace.user_architectures
        )
        self.app.push_screen(picker, self.switch)

    def switch(self, architecture: Architecture | None) -> None:
        if architecture:
            with report_errors(self):
                self.conversation.switch(architecture)

    @property
    def customer(self) -> str:
        return account.customer if (account := self.conversation.state.account) else "guest"

    def fresh(self, customer: str | None = None) -> Conversation:
        settings = ChatSettings(customer or self.customer)
        return self.workspace.open(Session.new(self.workspace.log), self.conversation.variant, settings)

    @work
    async def action_customer(self) -> None:
        if customer := await self.app.push_screen_wait(
            CustomerPicker(self.conversation.store.customers, self.customer)
        ):
            with report_errors(self):
                await self.open(self.fresh(customer))

    def action_scenarios(self) -> None:
        from ...agents.simulation.simulator import Simulator

        self.role_play(Simulator(self.workspace, like=self.session))

    @work
    async def role_play(
        self, simulator: "Simulator", role: "Role" = "train", scenario: "Scenario | None" = None
    ) -> None:
        from .role_play import role_play

        with report_errors(self):
            if id := await role_play(self.app, simulator, role, scenario, self.conversation.architecture, self.lanes):
                self.replay(Session.resume(self.workspace.log, id))

    async def action_new(self) -> None:
        with report_errors(self):
            await self.open(self.fresh())

    @work
    async def action_sessions(self) -> None:
        chosen = await self.app.push_screen_wait(SessionList(self.workspace.log.sessions, self.session.id))
        with report_errors(self):
            if self.session.saved and not self.workspace.log.sessions.exists(self.session.id):
                await self.open(self.fresh())
            match chosen:
                case _, id if not self.workspace.log.sessions.find(id).turns:
                    await self.open(self.workspace.resume(id))
                    self.last_comparison()
                case "replay", id:
                    self.replay(Session.resume(self.workspace.log, id))
                case "open", id if id != self.session.id:
                    await self.open(self.workspace.resume(id))

    @work
    async def action_cases(self) -> None:
        """A case gets a new session, as a guest, because anything already known could change its answer."""
        if not (cases := self.conversation.store.cases):
            self.notify("This store has no questions. Add a questions.csv to its folder, and name it with --store.")
        elif chosen := await self.app.push_screen_wait(CasePicker(cases)):
            with report_errors(self):
                await self.open(self.fresh("guest"))
                (self.compare if chosen[0] == "compare" else self.send)(chosen[1])

    @work
    async def action_check(self) -> None:
        if not self.session.state.turn:
            self.notify("Ask something first, or press ctrl+l for a question whose answer is known.")
        elif not self.busy():
            with report_errors(self):
                if case := await ask_for_answer(self.app, self.conversation):
                    self.conversation.grade(case)

    def action_compare(self) -> None:
        if not self.busy():
            self.compare(self.question(self.composer.draft) if self.composer.text.strip() else None)

    def compare(self, question: str | Case | None) -> None:
        if question is None and not self.session.state.turn:
            self.last_comparison()
            return
        with report_errors(self):
            self.show_lanes(Comparison(self.workspace, self.conversation, question))

    def last_comparison(self) -> None:
        with report_errors(self):
            self.show_lanes(Comparison.reopened(self.workspace, self.conversation))

    @work
    async def show_lanes(self, comparison: Comparison) -> None:
        screen = CompareScreen(comparison, self.lanes)
        adopted = await self.app.push_screen_wait(screen)
        self.lanes = screen.architectures
        if adopted:
            with report_errors(self):
                await self.open(self.workspace.resume(adopted))
            if self.composer.draft.strip() == comparison.message:
                self.composer.clear()

    @work
    async def choose_lanes(self) -> None:
        picker = LanePicker(self.conversation.store, self.lanes, self.workspace.user_architectures)
        if chosen := await self.app.push_screen_wait(picker):
            self.lanes = chosen

    def replay_this(self) -> None:
        if self.session.saved:
            self.replay(Session.resume(self.workspace.log, self.session.id))
        else:
            self.notify("There is nothing to replay yet.")

    @work
    async def replay(self, session: Session) -> None:
        with report_errors(self):
            if fork := await self.app.push_screen_wait(ReplayScreen(session)):
                await self.go_on_from(session, fork)

    async def go_on_from(self, session: Session, fork: Fork) -> None:
        await self.open(self.workspace.fork(session, fork.point))
        if fork.again:
            self.composer.restore(fork.again.message)
            self.drafted = case_of(fork.again, self.conversation.store)

    @work
    async def benchmarks(self, run: Run | None = None) -> None:
        from .runs import GridScreen, RunList

        with report_errors(self):
            run = run or await self.app.push_screen_wait(RunList(self.workspace.log))
            if run and (forked := await self.app.push_screen_wait(GridScreen(self.workspace.log, run))):
                await self.go_on_from(*forked)

    @work
    async def export(self) -> None:
        await export(self, self.session)
