"""The main screen: the live chat, and the ways from it to every other screen and dialog."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Key, Paste

from ...agents.architectures import ARCHITECTURES, DEFAULT_LANES
from ...agents.engine.conversation import Conversation, validate_message
from ...agents.engine.expected import case_of
from ...agents.workspace import Workspace
from ...policies.cases import Case
from ...transcripts.display.text import safe
from ...transcripts.storage.runs import Run
from ...transcripts.storage.session import Session
from ..chat.live import LiveChat
from ..chat.setup import GUEST, ChatSetup
from ..commands import Argument, Command
from ..compat.closable import Closable
from ..errors import report_errors
from ..widgets.keys import KeyFooter
from ..widgets.welcome import question_to_compare

# Dialogs and the other screens are imported when they are used, to keep the first frame quick.
if TYPE_CHECKING:
    from ...agents.comparison import Comparison
    from ...agents.simulation.simulator import Simulator
    from ...policies.scenarios import Scenario
    from ..dialogs.scenarios import Role
    from .replay import Fork

MAX_WARNINGS = 3  # The store's other warnings are on standard error, where they can be read on leaving the app.
FIRST_EXAMPLE = "missed-handoff"
EXAMPLES = {
    FIRST_EXAMPLE: "A scripted example: a missed handoff leads to a wrong answer",
    "skills": "A scripted example: the same question, answered by skills",
    "switch": "A scripted example: a switch of architecture in mid-session",
}


class ChatScreen(Closable[None]):
    """Holds the live chat. Each of its commands opens a dialog or a screen, and applies the result to that chat."""

    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "architecture", "architecture", tooltip="Switch architecture, keeping the dialogue"),
        Binding("ctrl+g", "compare", "compare", tooltip="Run your draft, or the last message, in lanes"),
        Binding("ctrl+o", "sessions", "sessions", tooltip="Open, replay, search, rename or delete a session"),
        Binding("ctrl+n", "new", "new", tooltip="Start a new session"),
        Binding("ctrl+l", "cases", "cases", show=False, tooltip="Ask a question whose answer is known"),
        # These two work only on the welcome, where their keys have nothing to check or to retry.
        Binding("ctrl+s", "first_scenario", "role-play", show=False),
        Binding("ctrl+r", "first_example", "replay", show=False),
        Binding("ctrl+s", "check", "check", show=False, tooltip="Give or correct the last question's facts"),
        Binding("f5", "model", "model", show=False, tooltip="Change the model, keeping the agent and skills"),
        Binding("f8", "customer", "customer", show=False, tooltip="Choose who to be, and see their orders"),
        Binding("f9", "scenarios", "scenarios", show=False, tooltip="Be the agent, or watch a simulated customer"),
    ]

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__()
        self.workspace = workspace
        self.footer = KeyFooter()
        self.live = LiveChat(conversation, self.footer)
        self.setup = ChatSetup(workspace, self.live)
        self.lane_architectures = [ARCHITECTURES[name] for name in DEFAULT_LANES]

    @property
    def conversation(self) -> Conversation:
        return self.live.conversation

    @property
    def session(self) -> Session:
        return self.live.session

    def compose(self) -> ComposeResult:
        yield self.live
        yield self.footer

    def on_mount(self) -> None:
        for warning in self.conversation.store.warnings[:MAX_WARNINGS]:
            self.notify(safe(warning), severity="warning", markup=False, timeout=15)

    @on(Key)
    @on(Paste)
    def type_in_composer(self, event: Key | Paste) -> None:
        self.live.composer.capture(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "first_example":
            return self.live.welcome.display and not self.live.turn_task.is_busy
        if action == "first_scenario":
            return self.check_action("first_example", ()) and self.check_action("scenarios", ())
        if action == "customer":
            return bool(self.conversation.store.customers)
        if action == "scenarios":
            return bool(self.conversation.store.scenario_files)
        return True

    def arguments(self) -> dict[str, Argument]:
        """Return the arguments that the screen's keys take as slash commands, by the name of the key's action."""
        return {**self.setup.arguments(), "compare": Argument("MESSAGE", self.compare_message, allows_other=True)}

    def commands(self) -> Iterator[Command]:
        """Yield the commands that have no key of their own."""
        overseer = self.live.overseer
        has_scenarios = self.check_action("scenarios", ())
        yield Command("Role-play", "Play an easy scenario as agent", self.action_first_scenario, enabled=has_scenarios)
        example = Argument("NAME", self.replay_example, EXAMPLES)
        yield Command("Replay", "Play back this session, or an example", self.replay_this_session, argument=example)
        yield Command("Overrule", "Replace a verdict with your own", self.overrule)
        yield Command("Export", "Save this session as HTML, Markdown, JSON Lines or JSON", self.export)
        yield Command("Last comparison", "Open its lanes again", self.reopen_comparison)
        yield Command("Lanes", "Choose the architectures to compare", self.choose_lanes)
        yield Command("Benchmarks", "Open a run, and replay any attempt", self.benchmarks)
        yield Command("Approvals", "Decide the refunds that are waiting", overseer.start_approvals)
        yield Command("Step through", "Pause before each call, or stop pausing", overseer.toggle_stepping)
        yield Command("Review replies", "See each reply first, or stop", overseer.toggle_reviewing)

    # The architecture, the model and the customer

    def action_architecture(self) -> None:
        self.setup.choose_architecture()

    def action_model(self) -> None:
        if not self.live.warn_if_busy():
            self.run_worker(self.setup.choose_model())

    def action_customer(self) -> None:
        self.run_worker(self.setup.choose_customer())

    # Sessions

    async def resume_session(self, session_id: str) -> None:
        await self.live.open(self.workspace.resume(session_id))

    async def action_new(self) -> None:
        with report_errors(self):
            await self.setup.start_session(self.setup.customer)

    @work
    async def action_sessions(self) -> None:
        from ..dialogs.sessions import SessionList

        catalogue = self.workspace.log.sessions
        choice = await self.app.push_screen_wait(SessionList(catalogue, self.session.id))
        with report_errors(self):
            if self.session.saved and not catalogue.exists(self.session.id):  # It was deleted from the list.
                await self.setup.start_session(self.setup.customer)
            match choice:
                case _, session_id if not catalogue.find(session_id).turns:  # It holds only a comparison.
                    await self.resume_session(session_id)
                    self.reopen_comparison()
                case "replay", session_id:
                    self.replay(Session.resume(self.workspace.log, session_id))
                case "open", session_id if session_id != self.session.id:
                    await self.resume_session(session_id)

    @work
    async def export(self) -> None:
        from ..dialogs.export import export_session

        await export_session(self, self.session)

    # Questions whose answer is known

    @work
    async def action_cases(self) -> None:
        """Ask a case in a new session, as a guest, because anything already known could change its answer."""
        from ..dialogs.cases import CasePicker

        cases = self.conversation.store.cases
        if not cases:
            self.notify("This store has no questions. Add a questions.csv to its folder, and name it with --store.")
            return
        choice = await self.app.push_screen_wait(CasePicker(cases))
        if not choice:
            return
        action, case = choice
        with report_errors(self):
            await self.setup.start_session(GUEST)
            if action == "compare":
                self.compare(case)
            else:
                self.live.send(case)

    @work
    async def action_check(self) -> None:
        from ..dialogs.facts import ask_for_answer

        if not self.session.state.turn:
            self.notify("Ask something first, or type /cases for a question whose answer is known.")
        elif not self.live.warn_if_busy():
            with report_errors(self):
                case = await ask_for_answer(self.app, self.conversation)
                if case:
                    await self.live.reader.stop()
                    self.conversation.grade(case)
                    self.live.read_replies()

    @work
    async def overrule(self) -> None:
        from ..dialogs.overrule import OverruleDialog

        if not self.session.state.turn:
            self.notify("There is no verdict to overrule yet.")
        elif not self.live.warn_if_busy():
            await self.app.push_screen_wait(OverruleDialog(self.session))
            self.live.request_redraw()

    # Comparisons

    def action_compare(self) -> None:
        """Compare on the draft, or else the last message. An empty chat has a sample question to compare on."""
        if self.live.warn_if_busy():
            return
        draft = self.live.composer.message
        if draft.strip():
            self.compare(self.live.question_for(draft))
        elif self.session.state.turn:
            self.compare(None)
        elif self.session.state.compared.total:
            self.reopen_comparison()
        else:
            self.compare(question_to_compare(self.conversation.state, self.conversation.store))

    def compare_message(self, message: str) -> None:
        self.live.require_idle()
        self.compare(validate_message(message))

    def compare(self, question: str | Case | None) -> None:
        """Have several architectures answer a question or, with None, the last message."""
        from ...agents.comparison import Comparison

        with report_errors(self):
            self.show_comparison(Comparison(self.workspace, self.conversation, question))

    def reopen_comparison(self) -> None:
        from ...agents.comparison import Comparison

        with report_errors(self):
            self.show_comparison(Comparison.reopened(self.workspace, self.conversation))

    @work
    async def show_comparison(self, comparison: "Comparison") -> None:
        """Show the lanes, and carry on from the one that the user adopts, if any."""
        from .compare import CompareScreen

        screen = CompareScreen(comparison, self.lane_architectures)
        await self.live.reader.stop()
        adopted_id = await self.app.push_screen_wait(screen)
        self.lane_architectures = screen.architectures
        if adopted_id:
            with report_errors(self):
                await self.resume_session(adopted_id)
            if self.live.composer.message.strip() == comparison.message:
                self.live.composer.clear()
        self.live.read_replies()

    @work
    async def choose_lanes(self) -> None:
        from ..dialogs.architectures import LanePicker

        picker = LanePicker(self.conversation.store, self.lane_architectures, self.workspace.user_architectures)
        architectures = await self.app.push_screen_wait(picker)
        if architectures:
            self.lane_architectures = architectures

    # Replays, benchmarks and role-play

    def action_first_example(self) -> None:
        self.replay_example(FIRST_EXAMPLE)

    def replay_example(self, name: str) -> None:
        from ...transcripts.formats.sources import open_source

        with report_errors(self):
            self.replay(open_source(self.workspace.log, name)[0])

    def replay_this_session(self) -> None:
        """Play this session back or, if it has no turn yet, an example."""
        if self.session.state.turns:
            self.replay(Session.resume(self.workspace.log, self.session.id))
        else:
            self.action_first_example()

    @work
    async def replay(self, session: Session) -> None:
        """Play a session back, and carry on from it if the user forks it."""
        from .replay import ReplayScreen

        with report_errors(self):
            fork = await self.app.push_screen_wait(ReplayScreen(session))
            if fork:
                await self.open_fork(fork)

    async def open_fork(self, fork: "Fork") -> None:
        await self.live.open(self.workspace.fork(fork.session, fork.point))
        if fork.turn_to_repeat:
            self.live.set_draft(fork.turn_to_repeat.message, case_of(fork.turn_to_repeat, self.conversation.store))

    @work
    async def benchmarks(self, run: Run | None = None) -> None:
        """Show the results of a benchmark run. With no run, let the user choose one."""
        from ..dialogs.runs import RunList
        from .run import RunScreen

        with report_errors(self):
            run = run or await self.app.push_screen_wait(RunList(self.workspace.log))
            if not run:
                return
            fork = await self.app.push_screen_wait(RunScreen(self.workspace.log, run))
            if fork:
                await self.open_fork(fork)

    def action_scenarios(self) -> None:
        from ...agents.simulation.simulator import Simulator

        self.role_play(Simulator(self.workspace, like=self.session))

    def action_first_scenario(self) -> None:
        """Take the agent's seat in the store's first scenario, which is one of its easiest."""
        from ...agents.simulation.simulator import Simulator

        simulator = Simulator(self.workspace, like=self.session)
        with report_errors(self):
            self.role_play(simulator, "train", next(iter(simulator.scenarios.values()), None))

    @work
    async def role_play(
        self, simulator: "Simulator", role: "Role" = "train", scenario: "Scenario | None" = None
    ) -> None:
        """Play scenarios, starting with the one given, until the user leaves or chooses a session to replay."""
        from .role_play import play_scenarios

        first = (role, scenario) if scenario else None
        architecture = self.conversation.architecture
        with report_errors(self):
            session_id = await play_scenarios(self.app, simulator, first, architecture, self.lane_architectures)
            if session_id:
                self.replay(Session.resume(self.workspace.log, session_id))
