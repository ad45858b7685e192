"""Compare variants on a message from the live chat, and carry on from the lane that is adopted."""

from typing import TYPE_CHECKING

from ....agents.architectures import ARCHITECTURES, DEFAULT_LANES
from ....agents.endpoint import Endpoint
from ....agents.engine.conversation import validate_message
from ....agents.variants import Axes
from ....agents.workspace import Workspace
from ....frozen import replace
from ....policies.cases import Case
from ....transcripts.display.text import HASTY_MODEL, OWN_WORLD
from ...chat.live import LiveChat
from ...errors import report_errors
from ...widgets.welcome import question_to_compare

# Dialogs and the other screens are imported when they are used, to keep the first frame quick.
if TYPE_CHECKING:
    from ....agents.comparison import Comparison

ILLUSTRATION = (Endpoint(HASTY_MODEL),)


class ChatComparisons:
    """Opens the comparison screen, and remembers the `axes` that the user chose for its lanes."""

    def __init__(self, workspace: Workspace, live: LiveChat) -> None:
        self.workspace = workspace
        self.live = live
        self.axes = Axes(tuple(ARCHITECTURES[name] for name in DEFAULT_LANES))

    def compare_latest(self) -> None:
        """Compare on the draft, or else the last message. An empty chat has a sample question to compare on."""
        if self.live.warn_if_busy():
            return
        conversation = self.live.conversation
        draft = self.live.composer.message
        if draft.strip():
            self.compare(self.live.question_for(draft))
        elif conversation.session.state.turn:
            self.compare(None)
        elif conversation.session.state.has_comparison:
            self.reopen()
        else:
            self.compare_sample()

    def compare_message(self, message: str) -> None:
        self.live.require_idle()
        self.compare(validate_message(message))

    def compare_sample(self) -> None:
        """Compare on a sample question.

        The offline model gives one answer in every architecture, so its hasty version shows how they can differ.
        """
        conversation = self.live.conversation
        question = question_to_compare(conversation.state, conversation.store)
        can_illustrate = conversation.model.rule_based and conversation.store.calculator and not self.axes.endpoints
        self.compare(question, is_illustration=bool(can_illustrate))

    def compare(self, question: str | Case | None, is_illustration: bool = False) -> None:
        """Have the variants answer a question or, with None, the last message."""
        from ....agents.comparison import Comparison

        with report_errors(self.live):
            comparison = Comparison(self.workspace, self.live.conversation, question)
            self.live.run_worker(self.show(comparison, is_illustration))

    def reopen(self) -> None:
        from ....agents.comparison import Comparison

        with report_errors(self.live):
            self.live.run_worker(self.show(Comparison.reopened(self.workspace, self.live.conversation)))

    async def show(self, comparison: "Comparison", is_illustration: bool = False) -> None:
        """Show the lanes, and carry on from the one that the user adopts, if any."""
        from ..compare import CompareScreen

        screen = CompareScreen(comparison, replace(self.axes, endpoints=ILLUSTRATION) if is_illustration else self.axes)
        await self.live.reader.stop()
        lane = await self.live.app.push_screen_wait(screen)
        self.axes = screen.axes
        if is_illustration and self.axes.endpoints == ILLUSTRATION:
            self.axes = replace(self.axes, endpoints=())  # It was for this comparison alone.
        if lane:
            with report_errors(self.live):
                await self.live.open(comparison.adopt(lane))
                self.live.notify(OWN_WORLD)
            if self.live.composer.message.strip() == comparison.message:
                self.live.composer.clear()
        self.live.read_replies()

    def choose_lanes(self) -> None:
        from ...dialogs.lanes import LanePicker

        def remember(axes: Axes | None) -> None:
            self.axes = axes or self.axes

        self.live.app.push_screen(LanePicker(self.workspace, self.live.conversation.variant, self.axes), remember)
