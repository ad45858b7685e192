"""The live chat: one conversation, drawn as it streams, above a box to type in."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from ...agents.engine.conversation import Conversation
from ...agents.engine.trimming import trim_event
from ...agents.models.protocol import ModelError
from ...policies.cases import Case
from ...transcripts.display.text import safe
from ...transcripts.storage.errors import LogError
from ...transcripts.storage.session import Session
from ...transcripts.values import NO_REPLY_EXPECTED
from ..background import Background
from ..commands import CommandError
from ..compat.frames import each_frame
from ..compat.screen_wide_keys import ScreenWideKeys
from ..dialogs.dialog import Confirm
from ..errors import report_errors
from ..widgets.composer import Composer
from ..widgets.keys import KeyFooter
from ..widgets.label import Label
from ..widgets.session_view import SessionView
from ..widgets.status import Status
from ..widgets.suggestions import Suggestions, replies_to_suggest
from ..widgets.welcome import Welcome
from .labels import composer_labels, key_hints
from .overseer import Overseer
from .reading import BackgroundReader
from .sender import Sender

POLL_SECONDS = 0.5
BUSY_NOTICE = "The team is still answering. Esc stops it."


class LiveChat(ScreenWideKeys):
    """Sends, cancels and retries the turns of a conversation, and keeps a `SessionView` of it up to date."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "cancel", tooltip="Stop the turn, keeping what it has said"),
        Binding("ctrl+r", "retry", "retry", tooltip="Send the unanswered message again"),
        Binding("alt+up", "recall", "recall", show=False, tooltip="Put the queue, or your last message, in the box"),
    ]

    @dataclass
    class Opened(Message):
        """The chat has changed to another conversation."""

    def __init__(self, conversation: Conversation, composer: Composer, footer: KeyFooter) -> None:
        super().__init__()
        self.conversation = conversation
        self.footer = footer
        self.welcome = Welcome()
        self.status = Status()
        self.offer = Label(id="offer")
        self.composer = composer
        self.suggestions = Suggestions()
        self.reader = BackgroundReader(self, on_change=self.request_redraw)
        self.turn_task = Sender(conversation, self.composer, self.reader, on_start=self.request_redraw)
        self.warm_up_task = Background()
        below = [self.status, self.suggestions, self.turn_task.queue, self.offer, self.composer]
        self.view = SessionView(conversation.session, above=[self.welcome], below=below, heading_has_links=True)
        self.overseer = Overseer(self, conversation, self.turn_task, on_change=self.request_redraw)
        self.draft_case: Case | None = None  # The known answer to a message that a replay put back in the box.
        self.needs_redraw = False
        self.log_failed = False
        self.enabled_actions: set[str] = set()

    @property
    def session(self) -> Session:
        return self.conversation.session

    def compose(self) -> ComposeResult:
        yield self.view

    async def on_mount(self) -> None:
        await self.open(self.conversation)
        each_frame(self, self.tick)
        self.set_interval(POLL_SECONDS, self.poll_log)

    async def open(self, conversation: Conversation) -> None:
        """Stop any running turn, and change to another conversation."""
        await self.turn_task.stop()
        self.turn_task.return_queue()
        self.turn_task.conversation = conversation
        self.conversation = conversation
        self.draft_case = None
        conversation.recorder.on_change = self.request_redraw
        self.overseer.set_conversation(conversation)
        self.view.set_session(conversation.session)
        self.draw()
        self.composer.focus()
        self.post_message(self.Opened())

    def warm_up(self) -> None:
        """Start a download, or learn the model's name and context, while the first message is being typed."""

        async def prepare_model() -> None:
            try:
                await self.conversation.model.prepare()
            except ModelError as error:
                self.notify(safe(str(error)), severity="error", markup=False, timeout=15)
            self.request_redraw()

        self.warm_up_task.start(prepare_model())
        self.draw()

    # Drawing

    def request_redraw(self) -> None:
        self.needs_redraw = True

    def tick(self) -> None:
        """Draw a frame if anything may have changed. Between turns, bring up new approvals and then the queue."""
        self.status.draw(self.conversation.model.progress)
        if self.needs_redraw:
            self.draw()
        if self.screen.is_active and not (self.turn_task.running or self.turn_task.held_for):
            self.overseer.offer_new_requests()
        if not (self.overseer.has_new_requests or self.overseer.is_deciding):
            self.turn_task.advance_queue()

    def poll_log(self) -> None:
        """Pick up what another process has written to the session, and close a turn that a failed write left open."""
        if self.turn_task.running:
            return
        before = (self.session.state, self.log_failed)
        try:
            self.session.refresh()
            self.log_failed = False
        except LogError:
            self.log_failed = True
        if (self.session.state, self.log_failed) != before:
            self.request_redraw()

    def draw(self) -> None:
        self.needs_redraw = self.turn_task.is_busy  # Once the work is over, there is one more frame to draw.
        state = self.conversation.state
        store = self.conversation.store
        trust_remark = "no tools: not trusted" if store.awaits_trust else ""
        remark = self.turn_remark() or self.overseer.describe_modes() or trust_remark or self.view.fork_remark
        self.view.show(state, remark)
        self.view.transcript.display = bool(state.turns)
        self.welcome.show(state, store)
        is_busy = self.turn_task.is_busy
        self.suggestions.offer(() if is_busy else replies_to_suggest(state))
        title, placeholder = composer_labels(
            store, self.overseer.paused_agent, self.awaits_human_reply, is_busy, self.turn_task.held_for
        )
        self.composer.set_labels(title, placeholder, key_hints(state, store, bool(self.turn_task.queue.messages)))
        self.update_footer()

    def turn_remark(self) -> str:
        """Return a note for the heading if there is something unusual about the current turn."""
        if self.turn_task.running:
            if self.conversation.is_switch_pending:
                return f"{self.conversation.architecture} takes over after this turn"
            return ""
        if self.reader.running:
            return "reading the reply for a verdict…"
        if self.log_failed:
            return "stopped: nothing can be saved"
        return "running in another Kestrel" if self.session.state.mid_turn else ""

    def update_footer(self) -> None:
        self.footer.set_descriptions(cancel="cancel" if self.can_stop else "back")
        enabled_actions = {action for action in ("retry", "cancel") if self.check_action(action, ())}
        if enabled_actions != self.enabled_actions:
            self.enabled_actions = enabled_actions
            self.screen.refresh_bindings()

    # Sending

    @property
    def awaits_human_reply(self) -> bool:
        """Whether the team has escalated, so that what the user types next is the human agent's reply."""
        return self.session.state.escalated is not None and not self.turn_task.is_busy

    @on(Composer.Sent)
    @on(Suggestions.Clicked)
    def submit_message(self, message: Composer.Sent | Suggestions.Clicked) -> None:
        self.submit(message.text)

    @on(Welcome.QuestionChosen)
    def submit_sample(self, sample: Welcome.QuestionChosen) -> None:
        self.submit(sample.question)

    def submit(self, message: str) -> None:
        """Send a message or, during a turn, queue it. After an escalation, it is the human agent's reply."""
        if self.turn_task.is_busy:
            self.turn_task.queue.add(message)
        elif not self.awaits_human_reply:
            self.send(self.question_for(message))
        elif not self.overseer.reply_as_human(message):
            self.composer.restore(message)

    async def submit_all(self, messages: Iterable[str]) -> None:
        """Submit the customer's messages, and draw the first one's turn at once, so that no welcome flashes by."""
        for message in messages:
            if self.awaits_human_reply:  # It was not typed as that reply, so the queue will put it back in the box.
                self.turn_task.queue.add(message)
            else:
                self.submit(message)
        await asyncio.sleep(0)  # The turn's task records the message before it first waits.
        self.draw()

    @on(Composer.EmptyEnter)
    def send_suggestion_or_resume(self) -> None:
        if self.suggestions.chosen:
            self.submit(self.suggestions.chosen)
        else:
            self.overseer.resume_next_call()

    @on(Composer.EmptyArrow)
    def choose_suggestion(self, arrow: Composer.EmptyArrow) -> None:
        self.suggestions.move(arrow.step)

    @on(TextArea.Changed)
    def drop_suggestion(self) -> None:
        self.suggestions.choose_none()

    def set_draft(self, message: str, case: Case | None) -> None:
        """Put a message in the box. If it is sent as it stands, its reply is graded against `case`."""
        self.composer.restore(message)
        self.draft_case = case

    def question_for(self, message: str) -> str | Case:
        """Return the draft's case if the message has not been reworded, and otherwise the message."""
        if self.draft_case and self.draft_case.messages == (message,):
            return self.draft_case
        return message

    @property
    def busy_notice(self) -> str:
        return f"{self.turn_task.held_for}. Try again when that ends." if self.turn_task.held_for else BUSY_NOTICE

    def warn_if_busy(self) -> bool:
        """Return whether a turn is running or queued, and tell the user if one is."""
        if self.turn_task.is_busy:
            self.app.clear_notifications()
            self.notify(self.busy_notice, markup=False)
        return self.turn_task.is_busy

    def require_idle(self) -> None:
        """Raise CommandError if a turn is running or queued, so that a command that was typed stays in the box."""
        if self.turn_task.is_busy:
            raise CommandError(self.busy_notice)

    def send(self, question: str | Case) -> None:
        """Start a turn, and go to the end of the chat to follow it."""
        self.turn_task.send(question)
        self.suggestions.offer(())
        self.composer.focus()
        self.view.transcript.anchor()

    def read_replies(self) -> None:
        """Have the reader catch up, in the background."""
        self.reader.read(self.conversation)

    # Cancelling, retrying and recalling

    @property
    def can_stop(self) -> bool:
        has_turns = self.turn_task.running or bool(self.turn_task.queue.messages)
        return has_turns or self.warm_up_task.running or self.reader.running

    async def stop(self) -> None:
        """Cancel the turn, the reader and the model's warm-up, and wait for them to end."""
        await self.turn_task.stop()
        await self.reader.stop()
        await self.warm_up_task.stop()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "retry":
            last_turn = self.session.state.turn
            unanswered = last_turn is not None and last_turn.stop not in (None, "answered", *NO_REPLY_EXPECTED)
            return unanswered and not self.turn_task.is_busy
        if action == "cancel":  # With nothing to stop, the key takes the focus back to the box.
            return self.can_stop or self.screen.focused is not self.composer
        return True

    async def action_cancel(self) -> None:
        await self.stop()
        self.turn_task.return_queue()
        self.request_redraw()
        self.composer.focus()

    @work
    async def action_retry(self) -> None:
        """Send the last message again. If it outgrew the context, first offer to leave out the oldest turns."""
        last_turn = self.session.state.latest
        too_long = last_turn.problem and last_turn.problem.cause == "too_long"
        trim = trim_event(self.session) if too_long else None
        if trim:
            offer = f"Leave the turns before turn {trim.first} out of what the agents see?"
            if trim.unloaded:
                offer += f" The {' and '.join(trim.unloaded)} policy would go with them."
            agreed = await self.app.push_screen_wait(Confirm("Too long for the context", offer))
            if agreed is None:
                return
            if agreed:
                with report_errors(self):
                    self.conversation.trim()
        self.send(last_turn.message)

    def action_recall(self) -> None:
        last_turn = self.session.state.turn
        queued = self.turn_task.queue.take_all()
        if queued:
            self.composer.restore("\n".join(queued))
        elif last_turn and not self.composer.text:
            self.composer.restore(last_turn.message)
