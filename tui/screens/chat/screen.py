"""The main screen: the live chat, and the ways from it to every other screen and dialog."""

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING

from textual import on, work
from textual.app import ComposeResult

from ....agents.engine.conversation import Conversation
from ....agents.known_secrets import known_secrets
from ....agents.workspace import Workspace
from ....transcripts.storage.runs import Run
from ....transcripts.storage.session import Session
from ...chat.live import LiveChat
from ...chat.reloading import Reloader
from ...chat.setup import GUEST, ChatSetup
from ...commands import Argument, Command
from ...errors import report_errors
from ...widgets.composer import Composer
from ...widgets.keys import KeyFooter
from ..loading import ScreenWithComposer
from .comparisons import ChatComparisons
from .sessions import ChatSessions

# Dialogs and the other screens are imported when they are used, to keep the first frame quick.
if TYPE_CHECKING:
    from ....agents.simulation.simulator import Simulator
    from ....policies.scenarios import Scenario
    from ...dialogs.scenarios import Role

FIRST_EXAMPLE = "missed-handoff"
EXAMPLES = {
    FIRST_EXAMPLE: "A scripted example: a missed handoff leads to a wrong answer",
    "skills": "A scripted example: the same question, answered by skills",
    "switch": "A scripted example: a switch of architecture in mid-session",
    "real-handoffs": "A real 3B model invents the discount that it was never shown",
    "real-rules": "The same model and question, answered right by rules",
}


class ChatScreen(ScreenWithComposer):
    """Holds the live chat. Each of its commands opens a dialog or a screen, and applies the result to that chat."""

    def __init__(self, workspace: Workspace, conversation: Conversation, composer: Composer) -> None:
        super().__init__(composer)
        self.workspace = workspace
        self.footer = KeyFooter()
        self.live = LiveChat(conversation, composer, self.footer)
        self.setup = ChatSetup(workspace, self.live)
        self.sessions = ChatSessions(workspace, self.live)
        self.comparisons = ChatComparisons(workspace, self.live)
        self.reloader = Reloader(workspace, self.live)

    @property
    def conversation(self) -> Conversation:
        return self.live.conversation

    @property
    def session(self) -> Session:
        return self.live.session

    def compose(self) -> ComposeResult:
        yield self.live
        yield self.footer

    @on(LiveChat.Opened)
    def follow_store(self) -> None:
        self.reloader.follow_store()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "first_example":
            return self.live.welcome.display and not self.live.turn_task.is_busy
        if action == "first_scenario":
            return self.check_action("first_example", ()) and self.check_action("scenarios", ())
        if action == "ask_again":  # Without an edit to try, a slip of the finger would fork the session.
            return self.live.offer.display
        if action == "customer":
            return bool(self.conversation.store.customers)
        if action == "scenarios":
            return bool(self.conversation.store.scenario_files)
        return True

    def arguments(self) -> dict[str, Argument]:
        """Return the arguments that the screen's keys take as slash commands, by the name of the key's action."""
        message = Argument("MESSAGE", self.comparisons.compare_message, allows_other=True)
        return {**self.setup.arguments(), "compare": message}

    def commands(self) -> Iterator[Command]:
        """Yield the commands that have no key of their own."""
        overseer = self.live.overseer
        has_scenarios = self.check_action("scenarios", ())
        yield Command("Role-play", "Play an easy scenario as agent", self.action_first_scenario, enabled=has_scenarios)
        example = Argument("NAME", self.replay_example, EXAMPLES)
        yield Command("Replay", "Play back this session, or an example", self.replay_this_session, argument=example)
        yield Command("Overrule", "Replace a verdict with your own", self.overrule)
        yield Command("Export", "Save this session to a file", self.export)
        yield Command("Save turn", "Keep a turn in your store, as a test", self.save_turn)
        yield Command("Last comparison", "Open its lanes again", self.comparisons.reopen)
        yield Command(
            "Lanes",
            "Choose the architectures and models to compare",
            self.comparisons.choose_lanes,
        )
        yield Command("Benchmarks", "Open a run, and replay any attempt", self.benchmarks)
        yield Command("Approvals", "Decide what is waiting for approval", overseer.start_approvals)
        yield Command("Step through", "Pause before each call, or stop pausing", overseer.toggle_stepping)
        yield Command("Review replies", "See each reply first, or stop", overseer.toggle_reviewing)
        yield from self.reloader.commands()

    # The store, the architecture, the model and the customer

    def action_ask_again(self) -> None:
        self.reloader.start_asking_again()

    def action_architecture(self) -> None:
        self.setup.choose_architecture()

    def action_model(self) -> None:
        if not self.live.warn_if_busy():
            self.run_worker(self.setup.choose_model())

    def action_customer(self) -> None:
        self.run_worker(self.setup.choose_customer())

    # Sessions

    async def action_new(self) -> None:
        with report_errors(self):
            await self.setup.start_session(self.setup.customer)

    @work
    async def action_sessions(self) -> None:
        from ...dialogs.sessions import SessionList

        catalogue = self.workspace.log.sessions
        choice = await self.app.push_screen_wait(SessionList(catalogue, self.session.id, self.sessions.bookmark))
        with report_errors(self):
            if self.session.saved and not catalogue.exists(self.session.id):  # It was deleted from the list.
                await self.setup.start_session(self.setup.customer)
            match choice:
                case _, session_id if not catalogue.find(session_id).turns:  # It holds only a comparison.
                    if await self.sessions.resume(session_id):
                        self.comparisons.reopen()
                case "replay", session_id:
                    self.replay(Session.resume(self.workspace.log, session_id))
                case "open", session_id if session_id != self.session.id:
                    await self.sessions.resume(session_id)

    @work
    async def export(self) -> None:
        from ...dialogs.export import export_session

        await export_session(self, self.session)

    # Questions whose answer is known

    @work
    async def action_cases(self) -> None:
        """Ask a case in a new session, as a guest, because anything already known could change its answer."""
        from ...dialogs.cases import CasePicker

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
                self.comparisons.compare(case)
            else:
                self.live.send(case)

    @work
    async def action_check(self) -> None:
        from ...dialogs.facts import ask_for_answer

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
        from ...dialogs.overrule import OverruleDialog

        if not self.session.state.turn:
            self.notify("There is no verdict to overrule yet.")
        elif not self.live.warn_if_busy():
            await self.app.push_screen_wait(OverruleDialog(self.session))
            self.live.request_redraw()

    @work
    async def save_turn(self) -> None:
        from .saving import save_turn

        with report_errors(self):
            await save_turn(self.reloader)

    # Comparisons, replays, benchmarks and role-play

    def action_compare(self) -> None:
        self.comparisons.compare_latest()

    def action_first_example(self) -> None:
        self.replay_example(FIRST_EXAMPLE)

    def replay_example(self, name: str) -> None:
        from ....transcripts.formats.sources import open_source

        with report_errors(self):
            self.replay(open_source(self.workspace.log, name, known_secrets())[0])

    def replay_this_session(self) -> None:
        """Play this session back or, if it has no turn yet, an example."""
        if self.session.state.turns:
            self.replay(Session.resume(self.workspace.log, self.session.id))
        else:
            self.action_first_example()

    def replay(self, session: Session) -> None:
        self.run_worker(self.sessions.replay(session))

    def benchmarks(self, run: Run | None = None) -> None:
        self.run_worker(self.sessions.show_benchmark(run))

    @work
    async def action_scenarios(self) -> None:
        simulator = await self.simulator()
        if simulator:
            self.role_play(simulator)

    @work
    async def action_first_scenario(self) -> None:
        """Take the agent's seat in the store's first scenario, which is one of its easiest."""
        simulator = await self.simulator()
        if simulator:
            with report_errors(self):
                self.role_play(simulator, "train", next(iter(simulator.scenarios.values()), None))

    async def simulator(self) -> "Simulator | None":
        """Return a simulator for the chat's store and model, or None if the store's code is still not trusted."""
        from ....agents.simulation.simulator import Simulator

        if self.conversation.store.awaits_trust and not await self.reloader.reload(needs_code=True):
            return None
        workspace = copy(self.workspace)
        workspace.folder = self.reloader.folder  # A session that has no message yet does not say where its store is.
        return Simulator(workspace, like=self.session)

    @work
    async def role_play(
        self, simulator: "Simulator", role: "Role" = "train", scenario: "Scenario | None" = None
    ) -> None:
        """Play scenarios, starting with the one given, until the user leaves or chooses a session to replay."""
        from ..role_play import play_scenarios

        first = (role, scenario) if scenario else None
        architecture = self.conversation.architecture
        with report_errors(self):
            session_id = await play_scenarios(self.app, simulator, first, architecture, self.comparisons.axes)
            if session_id:
                self.replay(Session.resume(self.workspace.log, session_id))
