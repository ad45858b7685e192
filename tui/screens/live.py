"""One conversation, live: typing, sending, drawing and stopping."""

from collections.abc import Iterator
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ...agents.engine.conversation import Conversation
from ...agents.engine.trimming import trim_event
from ...agents.models.protocol import ModelError
from ...agents.workspace import Workspace
from ...policies.cases import Case
from ...transcripts.display.text import safe
from ...transcripts.state import State
from ...transcripts.storage.database import LogError
from ...transcripts.storage.session import Session
from ..background import Background
from ..compat.frames import each_frame
from ..dialogs.dialog import Confirm
from ..errors import report_errors
from ..widgets.composer import Composer
from ..widgets.keys import KeyFooter
from ..widgets.session_view import SessionView
from ..widgets.status import Status
from ..widgets.welcome import Welcome
from .staged import Typed

POLL_SECONDS = 0.5
MOST_WARNINGS = 3  # The rest are on standard error, where they can be read on leaving the app.


class Live(Typed[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "cancel", tooltip="Stop the turn, keeping what it has said"),
        Binding("ctrl+r", "retry", "retry", tooltip="Send the unanswered message again"),
        Binding("alt+up", "recall", "recall", show=False, tooltip="Put your last message back in the box"),
    ]

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__()
        self.workspace, self.conversation = workspace, conversation
        self.welcome, self.composer, self.status, self.foot = Welcome(), Composer(), Status(), KeyFooter()
        self.stage = SessionView(self.pages, above=[self.welcome], below=[self.status, self.composer])
        self.job, self.warming = Background(), Background()
        self.drafted: Case | None = None
        self.stale = self.log_failed = False
        self.offered: list[bool] = []

    @property
    def session(self) -> Session:
        return self.conversation.session

    def compose(self) -> ComposeResult:
        yield from (self.stage, self.foot)

    async def on_mount(self) -> None:
        await self.open(self.conversation)
        each_frame(self, self.tick)
        self.set_interval(POLL_SECONDS, self.follow_others)
        for warning in self.conversation.store.warnings[:MOST_WARNINGS]:
            self.notify(safe(warning), severity="warning", markup=False, timeout=15)

    async def open(self, conversation: Conversation) -> None:
        await self.job.stop()
        self.conversation, self.drafted = conversation, None
        conversation.recorder.on_change = lambda: setattr(self, "stale", True)
        self.stage.transcript.clear()
        self.draw()
        self.composer.focus()

    def tick(self) -> None:
        self.status.draw(self.conversation.model.progress)
        if self.stale or self.job.running:
            self.draw()

    def follow_others(self) -> None:
        """Another process may be writing to this session, or a turn of ours may be open because the log failed."""
        seen = (self.session.state, self.log_failed)
        if not self.job.running:
            try:
                self.session.refresh()
                self.log_failed = False
            except LogError:
                self.log_failed = True
        self.stale |= (self.session.state, self.log_failed) != seen

    def draw(self) -> None:
        self.stale = False
        state = self.conversation.state
        self.stage.show(state, self.remark())
        self.stage.transcript.display = bool(state.turns)
        self.welcome.show(state, self.conversation.store)
        self.composer.set_labels(*self.prompt(), " · ".join(self.timely_keys(state)))
        self.foot.set_descriptions(cancel="cancel" if self.job.running or self.warming.running else "back")
        if (offered := [self.check_action(action, ()) for action in ("retry", "cancel")]) != self.offered:
            self.offered = offered
            self.refresh_bindings()

    def timely_keys(self, state: State) -> Iterator[str]:
        store = self.conversation.store
        if state.pending_refunds:
            yield "^p then Approvals, for the refund"
        elif state.turns:
            yield from ("^s check answer", "f4 inspect")
        elif state.compared.total:
            yield "^g reopens the lanes"
        else:
            yield from ("f9 scenarios", "^l cases") if store.scenario_files else ("^l cases",)
        yield from ["f8 customer"] * bool(store.customers) + ["f5 model", "f2 panel"]

    def remark(self) -> str:
        if self.job.running:
            return (
                f"{self.conversation.architecture} takes over after this turn"
                if self.conversation.is_switch_pending
                else ""
            )
        if self.log_failed:
            return "stopped: nothing can be saved"
        return "running in another Kestrel" if self.session.state.mid_turn else ""

    def prompt(self) -> tuple[str, str]:
        """The box's title and its placeholder."""
        teams = [team.replace("_", " ") for team in self.conversation.store.teams[:4]]
        return "", f"Ask about {', '.join(teams)}…"

    @on(Composer.Sent)
    def send_draft(self, sent: Composer.Sent) -> None:
        self.take(sent.text)

    def take(self, draft: str) -> None:
        if self.busy():
            self.composer.restore(draft)
        else:
            self.send(self.question(draft))

    def question(self, text: str) -> str | Case:
        """A message brought back from a replay keeps its known answer, unless it has been reworded."""
        return self.drafted if self.drafted and self.drafted.messages == (text,) else text

    def busy(self) -> bool:
        if self.job.running:
            self.app.clear_notifications()
            self.notify("The team is still answering. Esc stops it.")
        return self.job.running

    def send(self, question: str | Case) -> None:
        async def run_turn() -> None:
            with report_errors(self):
                await self.conversation.ask(question)
                return
            if isinstance(question, str):
                self.composer.restore(question)

        self.job.start(run_turn())
        self.composer.focus()
        self.stage.transcript.anchor()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        last = self.session.state.turn
        if action == "retry":
            return not self.job.running and last is not None and last.stop not in (None, "answered")
        return action != "cancel" or self.job.running or self.warming.running or self.focused is not self.composer

    async def stop(self) -> None:
        await self.job.stop()
        await self.warming.stop()

    async def action_cancel(self) -> None:
        await self.stop()
        self.stale = True
        self.composer.focus()

    @work
    async def action_retry(self) -> None:
        last = self.session.state.latest
        if last.problem and last.problem.cause == "too_long" and (trimmed := trim_event(self.session)):
            skills = f" The {' and '.join(trimmed.unloaded)} policy would go with them." if trimmed.unloaded else ""
            offer = f"Leave the turns before turn {trimmed.first} out of what the agents see?{skills}"
            answer = await self.app.push_screen_wait(Confirm("Too long for the context", offer))
            if answer is None:
                return
            if answer:
                with report_errors(self):
                    self.conversation.trim()
        self.send(last.message)

    def warm_up(self) -> None:
        """Start a download, or learn the model's name and context, while the first message is being typed."""

        async def prepare() -> None:
            try:
                await self.conversation.model.prepare()
            except ModelError as error:
                self.notify(safe(str(error)), severity="error", markup=False, timeout=15)
            self.stale = True

        self.warming.start(prepare())
        self.draw()

    def action_recall(self) -> None:
        if (last := self.session.state.turn) and not self.composer.text:
            self.composer.restore(last.message)
