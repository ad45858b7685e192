"""One turn of the chat."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.display.steps import steps
from ...transcripts.state import State
from ...transcripts.storage.session import now
from ..theme import agent_colour
from .assessment import Assessment
from .label import Label, lines, quiet
from .long_text import LongText
from .prose import Prose
from .step import Step


class TurnView(VerticalGroup):
    """The latest turn of a state: the customer's message, the team's steps, the reply, its assessment and its cost.

    `notices` go above the message, before those that the turn recorded.
    """

    def __init__(self, state: State, notices: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.notices = notices
        self.state = state
        self.changes = Label(classes="change")
        self.message = LongText(classes="customer")
        self.step_list = VerticalGroup(classes="steps")
        self.speaker = Label(classes="speaker")
        self.reply = Prose()
        self.problem = Label(classes="problem")
        self.left_out = Label(classes="problem mild")
        self.assessment = Assessment()
        self.cost = Label(classes="cost")
        self.human_reply = Label(classes="speaker")
        self.step_views: dict[int, Step] = {}  # By the sequence number of the step's event.

    def compose(self) -> ComposeResult:
        yield self.changes
        yield self.message
        yield self.step_list
        yield self.speaker
        yield self.reply
        yield self.problem
        yield self.left_out
        yield self.assessment
        yield self.cost
        yield self.human_reply

    def on_mount(self) -> None:
        self.draw()

    def show(self, state: State) -> None:
        """Redraw if the turn has changed, or if it may be counting down to a retry."""
        changed = state.turn is not self.state.turn
        waiting = state.mid_turn and state.latest.waited is not None
        self.state = state
        if (changed or waiting) and self.step_list.is_mounted:
            self.draw()

    def draw(self) -> None:
        if not self.step_list.is_attached:
            return  # The turn was removed before it was first drawn, or the app is closing.
        turn = self.state.latest
        self.changes.show(change_notices((*self.notices, *turn.changes)))
        self.message.show(message_from(turn.customer_label, "bold", turn.message))
        self.draw_steps()
        self.speaker.show(speaker_name(self.state))
        self.reply.show(turn.reply, is_streaming=not turn.ended)
        self.problem.show(text.why_stopped(turn) or text.describe_wait(turn, now()))
        self.problem.set_class(turn.problem is None, "mild")
        self.left_out.show(text.describe_left_out(turn))
        self.assessment.show(self.state)
        self.human_reply.show(message_from("Human agent", "bold $text-warning", turn.human_reply))
        self.cost.show(text.describe_cost(turn) if turn.ended else "…")

    def draw_steps(self) -> None:
        """Draw a line for each step, and remove the lines of calls that are no longer steps."""
        current_steps = steps(self.state.latest)
        for seq in self.step_views.keys() - current_steps.keys():
            self.step_views.pop(seq).remove()
        for seq, step in current_steps.items():
            if seq not in self.step_views:
                self.step_views[seq] = Step()
                self.step_list.mount(self.step_views[seq])
            self.step_views[seq].draw(step, self.state)
        self.step_list.display = bool(current_steps)


def speaker_name(state: State) -> Content:
    """Return the name to put above the reply, or nothing if no reply has come or is on its way."""
    turn = state.latest
    reply_is_coming = turn.reply_call and not turn.ended
    if not (turn.reply or reply_is_coming):
        return Content()
    name = text.speaker_name(turn.speaker)
    return Content.styled(name, f"bold {agent_colour(turn.speaker, state.policies)}")


def message_from(name: str, name_style: str, message: str) -> Content:
    """Return a message under its sender's name, or nothing if the message is empty."""
    if not message:
        return Content()
    return lines(Content.styled(name, name_style), Content(text.safe(message)))


def change_notices(changes: tuple[str, ...]) -> Content:
    """Return a divider line for each change to the session, such as a switch of architecture."""
    return lines(*(quiet(f"── {text.one_line(change)} ──") for change in changes))
