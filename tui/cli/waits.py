"""Say on standard error what a command's models are waiting for, such as a download or a retry."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ...agents.engine.conversation import Conversation
from ...agents.workspace import Workspace
from ...transcripts.display import text
from .output import print_note

if TYPE_CHECKING:
    from .progress import DownloadBar

POLL_SECONDS = 0.05


async def show_progress(workspace: Workspace, conversations: Callable[[], Iterable[Conversation]]) -> None:
    """Report the models' slow work and the conversations' retries, until this task is cancelled."""
    display = ProgressDisplay()
    try:
        while True:
            display.show_model_progress(workspace)
            for conversation in conversations():
                display.announce_retry(conversation)
            await asyncio.sleep(POLL_SECONDS)
    finally:
        display.hide_bar()


class ProgressDisplay:
    """Announces each wait once. At a terminal, it also draws a bar for work that can be counted."""

    def __init__(self) -> None:
        self.bar: DownloadBar | None = None
        self.announced: set[object] = set()

    def show_model_progress(self, workspace: Workspace) -> None:
        """Show the progress of the first model that is busy getting ready, such as by downloading its weights."""
        progress = next((model.progress for model in workspace.models.values() if model.progress), None)
        if progress and progress.text not in self.announced:
            self.announced.add(progress.text)
            self.hide_bar()
            print_note(progress.text)
        if progress and progress.total:
            from .progress import DownloadBar  # Rich's bars are slow to import, and most commands draw none.

            self.bar = self.bar or DownloadBar()
            self.bar.show(progress.done, progress.total)
        else:
            self.hide_bar()

    def announce_retry(self, conversation: Conversation) -> None:
        """Print a note if the conversation's turn has begun to wait before retrying a call."""
        turn = conversation.session.state.turn
        if not conversation.is_busy or turn is None:
            return
        wait = turn.waited
        if wait and wait.seconds and wait not in self.announced:
            self.announced.add(wait)
            print_note(text.describe_wait(turn, wait.at))

    def hide_bar(self) -> None:
        if self.bar:
            self.bar.hide()
            self.bar = None
