"""Role-play with a simulated customer: the user takes the agent's seat, or watches an architecture take it."""

from typing import ClassVar

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Key, Paste

from ...agents.engine.architecture import Architecture
from ...agents.engine.conversation import validate_message
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Simulator
from ...agents.simulation.trainee import YOU, Person
from ...policies.scenarios import Scenario
from ...transcripts.state import State
from ...transcripts.values import Scorecard
from ..background import Background
from ..compat.closable import Closable
from ..compat.frames import each_frame
from ..dialogs.dialog import Confirm, Prompt
from ..dialogs.scenarios import Role, ScenarioPicker
from ..dialogs.trainee import PolicyLibrary, RefundForm, TransferPicker
from ..errors import report_errors
from ..widgets.composer import Composer
from ..widgets.keys import KeyFooter
from ..widgets.label import Label
from ..widgets.session_view import SessionView
from .scorecard import ScorecardScreen


async def play_scenarios(
    app: App[object],
    simulator: Simulator,
    first: tuple[Role, Scenario] | None,
    watched_architecture: Architecture,
    lane_architectures: list[Architecture],
) -> str | None:
    """Let the user pick a scenario, play it and read its scorecard, again and again until they close the list.

    `first` is played before the list is shown. If a session is chosen for replay on a scorecard, return its id.
    """
    choice = first or await app.push_screen_wait(ScenarioPicker(simulator))
    while choice:
        role, scenario = choice
        if role == "train":
            simulation, trainee = simulator.training(scenario)
            screen = ScenarioScreen(simulation, trainee)
        else:
            simulation = simulator.simulation(scenario, watched_architecture)
            screen = ScenarioScreen(simulation)
        scorecard = await app.push_screen_wait(screen)
        if scorecard:
            session_id = await app.push_screen_wait(ScorecardScreen(simulator, simulation, lane_architectures))
            if session_id:
                return session_id
        choice = await app.push_screen_wait(ScenarioPicker(simulator))
    return None


class ScenarioScreen(Closable[Scorecard | None]):
    """Runs one simulation. With a `trainee`, the user's replies and keys stand in for the agent's model.

    It closes with the scorecard, if the chat was scored.
    """

    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+l", "policies", "policies", tooltip="Search and read the policies"),
        Binding("ctrl+o", "lookup", "orders", tooltip="Look up an order, or all of this customer's"),
        Binding("ctrl+r", "refund", "refund", tooltip="Request a refund"),
        Binding("ctrl+t", "transfer", "transfer", tooltip="Transfer to a specialist, or escalate"),
        Binding("ctrl+s", "finish", "finish", show=False, tooltip="End the chat here, and be scored"),
        Binding("enter", "score", "scorecard", priority=True, tooltip="See the scorecard"),
        Binding("escape", "leave", "leave", tooltip="Leave the scenario"),
    ]

    def __init__(self, simulation: Simulation, trainee: Person | None = None) -> None:
        super().__init__(classes="training" if trainee else "")
        self.simulation = simulation
        self.session = simulation.chat.session
        self.trainee = trainee
        self.simulation_task = Background()
        self.notice = Label(id="result")
        self.composer = Composer()
        self.composer.display = trainee is not None
        self.view = SessionView(self.session, below=[self.notice, self.composer])
        self.phase = (False, False)  # Whether it was the trainee's move, and whether it was over, at the last frame.

    @property
    def is_trainees_move(self) -> bool:
        state = self.session.state
        return self.simulation_task.running and state.mid_turn and state.desk.active_agent == YOU

    @property
    def is_over(self) -> bool:
        return self.simulation.card is not None

    def compose(self) -> ComposeResult:
        yield self.view
        yield KeyFooter()

    def on_mount(self) -> None:
        self.simulation_task.start(self.run_simulation())
        each_frame(self, self.draw)

    async def on_unmount(self) -> None:
        await self.simulation_task.stop()

    async def run_simulation(self) -> None:
        with report_errors(self):
            await self.simulation.run()

    def draw(self) -> None:
        state = self.simulation.chat.state
        if not self.simulation_task.running and state is self.view.state:
            return
        self.view.show(state, self.simulation.scenario.title)
        placeholder = "Reply to the customer" if self.is_trainees_move else "Wait for the customer…"
        self.composer.set_labels("", placeholder, "^s finish and be scored · f2 panel")
        self.composer.display = self.trainee is not None and not self.is_over
        if self.is_over:
            self.notice.show("The chat is over. Press enter for the scorecard.")
        elif self.simulation.is_scoring:
            self.notice.show("The chat is over, and is being read for the scorecard…")
        elif self.trainee:
            self.notice.show(last_tool_result(state))
        phase = (self.is_trainees_move, self.is_over)
        if phase != self.phase:
            self.phase = phase
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("lookup", "refund"):
            return self.is_trainees_move and self.session.state.account is not None
        if action in ("policies", "transfer", "finish"):
            return self.is_trainees_move
        if action == "score":
            return self.is_over
        return True

    @on(Key)
    @on(Paste)
    def type_in_composer(self, event: Key | Paste) -> None:
        self.composer.capture(event)

    @on(Composer.Sent)
    def reply(self, draft: Composer.Sent) -> None:
        """Send the trainee's reply, or put it back in the box if it cannot be sent."""
        with report_errors(self):
            if self.trainee and self.is_trainees_move:
                self.trainee.say(self.simulation.chat.redact(validate_message(draft.text)))
                self.view.transcript.anchor()
                return
        self.composer.restore(draft.text)

    def call_tool(self, tool: str, **arguments: object) -> None:
        if self.trainee:
            self.trainee.call_tool(tool, **arguments)

    @work
    async def action_policies(self) -> None:
        """Open the policies. Each one that the trainee reads is recorded as a loaded skill."""
        library = PolicyLibrary(self.simulation.chat.store)
        await self.app.push_screen_wait(library)
        for policy in library.policies_read - set(self.session.state.desk.skills):
            self.call_tool("load_skill", name=policy)

    @work
    async def action_lookup(self) -> None:
        order = await self.app.push_screen_wait(Prompt("Which order?", "all"))
        if order:
            self.call_tool("lookup_order", order_id="" if order.lower() == "all" else order)

    @work
    async def action_refund(self) -> None:
        state = self.session.state
        orders = state.account.orders if state.account else ()
        arguments = await self.app.push_screen_wait(RefundForm(state.order or "", orders))
        if arguments:
            self.call_tool("process_refund", **arguments)

    @work
    async def action_transfer(self) -> None:
        team = await self.app.push_screen_wait(TransferPicker(self.simulation.chat.store))
        if team == TransferPicker.HUMAN:
            self.call_tool("escalate_to_human", reason="The trainee escalated.")
        elif team:
            self.call_tool("transfer_to", agent=team)

    async def action_finish(self) -> None:
        await self.simulation_task.stop()
        self.simulation_task.start(self.score_and_close())

    async def score_and_close(self) -> None:
        with report_errors(self):
            self.dismiss(await self.simulation.finish())

    def action_score(self) -> None:
        self.dismiss(self.simulation.card)

    @work
    async def action_leave(self) -> None:
        would_lose_work = self.trainee and not self.is_over and self.session.state.turns > 1
        if would_lose_work:
            confirmed = await self.app.push_screen_wait(Confirm("Leave", "Leave this chat without a score?"))
            if not confirmed:
                return
        await self.simulation_task.stop()
        self.dismiss(self.simulation.card)


def last_tool_result(state: State) -> str:
    """Return the result of the trainee's last tool call in this turn. A policy, which they have read, is left out."""
    calls = state.turn.calls.values() if state.turn else ()
    result = ""
    for call in calls:
        for tool_call in call.tool_calls:
            if call.agent == YOU and tool_call.name != "load_skill" and tool_call.id in call.results:
                result = call.results[tool_call.id].content
    return result
