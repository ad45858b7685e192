"""A scenario, live: an architecture takes it while you watch, or you take it from the agent's seat."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ...agents.engine.conversation import validate_message
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.trainee import YOU, Person
from ...transcripts.storage.session import Session
from ...transcripts.values import Scorecard
from ..background import Background
from ..compat.frames import each_frame
from ..dialogs.dialog import Confirm, Prompt
from ..dialogs.trainee import Library, RefundForm, Transfer
from ..errors import report_errors
from ..widgets.composer import Composer
from ..widgets.keys import KeyFooter
from ..widgets.label import Label
from ..widgets.session_view import SessionView
from .staged import Typed

ORDER_TOOLS, DESK = ("lookup", "refund"), ("policies", "transfer", "lookup", "refund", "finish")


class ScenarioScreen(Typed[Scorecard | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+l", "policies", "policies", tooltip="Search and read the policies"),
        Binding("ctrl+o", "lookup", "orders", tooltip="Look up an order, or all of this customer's"),
        Binding("ctrl+r", "refund", "refund", tooltip="Request a refund"),
        Binding("ctrl+t", "transfer", "transfer", tooltip="Transfer to a specialist, or escalate"),
        Binding("ctrl+s", "finish", "finish", show=False, tooltip="End the chat here, and be scored"),
        Binding("enter", "score", "scorecard", priority=True, tooltip="See the scorecard"),
        Binding("escape", "leave", "leave", tooltip="Leave the scenario"),
    ]

    def __init__(self, simulation: Simulation, seat: Person | None = None) -> None:
        super().__init__(classes="training" if seat else "")
        self.simulation, self.seat, self.job = simulation, seat, Background()
        self.composer, self.result = Composer(), Label(id="result")
        self.composer.display = seat is not None
        self.status = (False, False)
        self.stage = SessionView(self.pages, above=[], below=[self.result, self.composer])

    @property
    def session(self) -> Session:
        return self.simulation.chat.session

    @property
    def my_move(self) -> bool:
        state = self.session.state
        return self.job.running and state.mid_turn and state.desk.active_agent == YOU

    def compose(self) -> ComposeResult:
        yield self.stage
        yield KeyFooter()

    def on_mount(self) -> None:
        async def play() -> None:
            with report_errors(self):
                await self.simulation.run()

        self.job.start(play())
        each_frame(self, self.draw)

    async def on_unmount(self) -> None:
        await self.job.stop()

    def draw(self) -> None:
        state = self.simulation.chat.state
        if not self.job.running and state is self.stage.state:
            return
        self.stage.show(state, self.simulation.scenario.title)
        prompt = "Reply to the customer" if self.my_move else "Wait for the customer…"
        self.composer.set_labels("", prompt, "^s finish and be scored · f2 panel")
        calls = state.turn.calls.values() if state.turn and self.seat else ()
        results = [
            call.results[use.id].content
            for call in calls
            for use in call.tool_calls
            if call.agent == YOU and use.name != "load_skill" and use.id in call.results
        ]
        over = "The chat is over. Press enter for the scorecard." if self.simulation.card else ""
        self.result.show(over or (results[-1] if results else ""))
        self.composer.display = self.seat is not None and not over
        if (status := (self.my_move, bool(over))) != self.status:
            self.status = status
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in DESK:
            return self.my_move and (action not in ORDER_TOOLS or self.session.state.account is not None)
        return action != "score" or self.simulation.card is not None

    @on(Composer.Sent)
    def reply(self, sent: Composer.Sent) -> None:
        with report_errors(self):
            if self.seat and self.my_move:
                self.seat.say(self.simulation.chat.redact(validate_message(sent.text)))
                self.stage.transcript.anchor()
                return
        self.composer.restore(sent.text)

    def use(self, tool: str, **arguments: object) -> None:
        if self.seat:
            self.seat.use(tool, **arguments)

    @work
    async def action_policies(self) -> None:
        await self.app.push_screen_wait(library := Library(self.simulation.chat.store))
        for name in library.opened.keys() - set(self.session.state.desk.skills):
            self.use("load_skill", name=name)

    @work
    async def action_lookup(self) -> None:
        if order := await self.app.push_screen_wait(Prompt("Which order?", "all")):
            self.use("lookup_order", order_id="" if order.lower() == "all" else order)

    @work
    async def action_refund(self) -> None:
        state = self.session.state
        choices = " or ".join(state.account.orders if state.account else ())
        if form := await self.app.push_screen_wait(RefundForm(state.order or "", choices)):
            self.use("process_refund", **form)

    @work
    async def action_transfer(self) -> None:
        if team := await self.app.push_screen_wait(Transfer(self.simulation.chat.store)):
            self.use("transfer_to", agent=team)
        elif team is not None:
            self.use("escalate_to_human", reason="The trainee escalated.")

    async def action_finish(self) -> None:
        await self.job.stop()
        with report_errors(self):
            self.dismiss(self.simulation.finish())

    def action_score(self) -> None:
        self.dismiss(self.simulation.card)

    @work
    async def action_leave(self) -> None:
        unscored = self.seat and not self.simulation.card and self.session.state.turns > 1
        if unscored and not await self.app.push_screen_wait(Confirm("Leave", "Leave this chat without a score?")):
            return
        await self.job.stop()
        self.dismiss(self.simulation.card)
