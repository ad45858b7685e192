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

# A running turn is laid out for every frame, so it shows only this many of its latest steps until it ends.
MAX_RUNNING_STEPS = 30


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
        self.earlier_steps = Label()
        self.step_list = VerticalGroup(self.earlier_steps, classes="steps")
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
        all_steps = list(steps(self.state.latest).items())
        hidden = 0 if self.state.latest.ended else max(len(all_steps) - MAX_RUNNING_STEPS, 0)
        self.earlier_steps.show(quiet(f"↑ {text.count(hidden, 'earlier step')}") if hidden else "")
        current_steps = dict(all_steps[hidden:])
        for seq in self.step_views.keys() - current_steps.keys():
            self.step_views.pop(seq).remove()
        self.mount_steps([seq for seq in current_steps if seq not in self.step_views])
        for seq, step in current_steps.items():
            self.step_views[seq].draw(step, self.state)
        self.step_list.display = bool(current_steps)

    def mount_steps(self, new_seqs: list[int]) -> None:
        """Mount a view for each new step: at the top if it is older than every step shown, and otherwise at the end."""
        first_shown = min(self.step_views, default=0)
        views = {seq: Step() for seq in new_seqs}
        earlier = [view for seq, view in views.items() if seq < first_shown]
        if earlier:
            self.step_list.mount(*earlier, after=self.earlier_steps)
        self.step_list.mount(*(view for seq, view in views.items() if seq > first_shown))
        self.step_views |= views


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
