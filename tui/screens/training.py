"""The agent's seat: a chat with a simulated customer, with the account and the policy pinned beside it."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import Key, Paste

from ...agents.engine.conversation import validate_message
from ...agents.simulation.scripted_customer import NOT_UNDERSTOOD
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.trainee import YOU, Person
from ...transcripts.state import State
from ..dialogs.dialog import Confirm
from ..dialogs.trainee import QuestionPicker, TransferPicker
from ..errors import report_errors
from ..widgets.composer import Composer
from ..widgets.keys import KeyFooter
from ..widgets.session_view import SessionView
from ..widgets.workbench import AccountPane, PolicyPane
from .scenario import ScenarioScreen

# The keys of every agent's seat. Each subclass lists them among its own.
ASK = Binding("ctrl+n", "ask", "ask", tooltip="Pick a question to ask the customer")
POLICY = Binding("ctrl+l", "policy", "policy", tooltip="Search the policies, and pin a section")
WAYS_OUT = (
    Binding("ctrl+t", "transfer", "transfer", tooltip="Transfer to a specialist, or escalate"),
    Binding("ctrl+s", "finish", "finish", show=False, tooltip="End the chat here, and be scored"),
    Binding("enter", "score", "scorecard", priority=True, tooltip="See the scorecard"),
    Binding("escape", "leave", "leave", tooltip="Leave the scenario"),
)


class TrainingScreen(ScenarioScreen):
    """Lets the user's replies and keys stand in for the agent's model.

    A subclass binds the keys, adds the ways to use the store's tools, and draws `account_pane`.
    """

    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("alt+up", "page_policy(-1)", "scroll the policy up", show=False),
        Binding("alt+down", "page_policy(1)", "scroll the policy down", show=False),
    ]

    def __init__(self, simulation: Simulation, trainee: Person) -> None:
        self.composer = Composer()
        super().__init__(simulation, below=[self.composer])
        self.trainee = trainee
        self.store = simulation.chat.store
        self.account_pane = AccountPane()
        self.policy_pane = PolicyPane(self.store)
        self.policies_read: set[str] = set()

    @property
    def is_trainees_move(self) -> bool:
        state = self.session.state
        return self.simulation_task.running and state.mid_turn and state.desk.active_agent == YOU

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.view
            with Vertical(id="workbench"):
                yield self.account_pane
                yield self.policy_pane
        yield KeyFooter()

    def draw(self, state: State) -> None:
        super().draw(state)
        placeholder = "Reply to the customer" if self.is_trainees_move else "Wait for the customer…"
        self.composer.set_labels("", placeholder, "^s finish and be scored")
        self.composer.display = not self.is_over

    def notice_text(self, state: State) -> str:
        """Say that the chat is over, or what an action did, or how to be understood."""
        is_misunderstood = state.turn is not None and state.turn.message == NOT_UNDERSTOOD
        hint = "Press ctrl+n to pick a question from a list." if is_misunderstood else ""
        return super().notice_text(state) or self.describe_last_action(state) or hint

    def describe_last_action(self, state: State) -> str:
        """Return the result of the trainee's last action, unless the account's pane shows it."""
        return ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("ask", "transfer", "finish"):
            return self.is_trainees_move
        return not self.is_over if action == "policy" else super().check_action(action, parameters)

    # Talking

    @on(Key)
    @on(Paste)
    def type_in_composer(self, event: Key | Paste) -> None:
        self.composer.capture(event)

    @on(Composer.Sent)
    def reply(self, draft: Composer.Sent) -> None:
        """Send the trainee's reply, or put it back in the box if it cannot be sent."""
        with report_errors(self):
            if self.is_trainees_move:
                self.trainee.say(self.simulation.chat.mask_secrets(validate_message(draft.text)))
                self.view.transcript.anchor()
                return
        self.composer.restore(draft.text)

    @work
    async def action_ask(self) -> None:
        """Add a question from the list to the draft, so that it can follow a greeting or another question."""
        question = await self.app.push_screen_wait(QuestionPicker(self.simulation.script.phrasebook))
        if question:
            self.composer.move_cursor(self.composer.document.end)
            self.composer.insert(f" {question}" if self.composer.text.strip() else question)
            self.composer.focus()

    # Reading

    def action_policy(self) -> None:
        self.set_focus(self.policy_pane.search)

    def action_page_policy(self, direction: int) -> None:
        self.policy_pane.turn_page(direction)

    def action_back_to_chat(self) -> None:
        self.set_focus(self.composer)

    @on(PolicyPane.Pinned)
    def note_pinned(self, pinned: PolicyPane.Pinned) -> None:
        self.note_policy_read(pinned.policy)
        self.action_back_to_chat()

    @on(SessionView.SkillRead)
    def note_skill_read(self, skill: SessionView.SkillRead) -> None:
        self.note_policy_read(skill.name)

    def note_policy_read(self, policy: str) -> None:
        """Record a policy as a loaded skill, the first time that the trainee reads it."""
        if policy not in self.policies_read:
            self.policies_read.add(policy)
            self.trainee.call_tool("load_skill", name=policy)

    # Transferring

    @work
    async def action_transfer(self) -> None:
        team = await self.app.push_screen_wait(TransferPicker(self.store))
        if team == TransferPicker.HUMAN:
            self.trainee.call_tool("escalate_to_human", reason="The trainee escalated.")
        elif team:
            self.trainee.call_tool("transfer_to", agent=team)

    # Ending

    async def action_finish(self) -> None:
        await self.simulation_task.stop()
        self.simulation_task.start(self.score_and_close())

    async def score_and_close(self) -> None:
        with report_errors(self):
            self.dismiss(await self.simulation.finish())

    async def action_leave(self) -> None:
        """Leave, but ask first if that would lose a chat in progress."""
        if self.is_over or self.session.state.turns <= 1:
            await super().action_leave()
        else:
            self.leave_if_confirmed()

    @work
    async def leave_if_confirmed(self) -> None:
        if await self.app.push_screen_wait(Confirm("Leave", "Leave this chat without a score?")):
            await super().action_leave()
