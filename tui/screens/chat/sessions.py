"""Take the live chat to another session, from the list or by forking one, and play sessions back."""

from dataclasses import field
from typing import TYPE_CHECKING

from ....agents.engine.expected import case_of
from ....agents.workspace import Workspace
from ....frozen import Frozen
from ....transcripts.storage.runs import Run
from ....transcripts.storage.session import Session
from ...chat.live import LiveChat
from ...errors import report_errors
from ...session_search import Bookmark

# Dialogs and the other screens are imported when they are used, to keep the first frame quick.
if TYPE_CHECKING:
    from ..replay import Fork


class ChatSessions(Frozen):
    """Opens sessions in `live`. Each method may show a dialog, and so must be run in a worker."""

    workspace: Workspace
    live: LiveChat
    bookmark: Bookmark = field(default_factory=Bookmark)

    async def resume(self, session_id: str) -> bool:
        """Go on with a saved session. Return False if the user thinks better of it."""
        if not await self.open_store_of(session_id):
            return False
        await self.live.open(self.workspace.resume(session_id))
        return True

    async def open_store_of(self, session_id: str) -> bool:
        """Read the folder that a session's store is in, if there is one. Return False if the user cancels."""
        from ...dialogs.trust import read_store

        sessions = self.workspace.log.sessions
        folder = sessions.find(session_id).store_folder if sessions.exists(session_id) else None
        if self.workspace.folder or not folder:
            return True
        return await read_store(self.live.app, self.workspace.stores, folder) is not None

    async def replay(self, session: Session) -> None:
        """Play a session back, and carry on from it if the user forks it."""
        from ..replay import ReplayScreen

        with report_errors(self.live):
            fork = await self.live.app.push_screen_wait(ReplayScreen(session))
            if fork:
                await self.open_fork(fork)

    async def show_benchmark(self, run: Run | None) -> None:
        """Show the results of a benchmark run. With no run, let the user choose one."""
        from ...dialogs.runs import RunList
        from ..run import RunScreen

        with report_errors(self.live):
            run = run or await self.live.app.push_screen_wait(RunList(self.workspace.log))
            if not run:
                return
            fork = await self.live.app.push_screen_wait(RunScreen(self.workspace.log, run))
            if fork:
                await self.open_fork(fork)

    async def open_fork(self, fork: "Fork") -> None:
        if not await self.open_store_of(fork.session.id):
            return
        await self.live.open(self.workspace.fork(fork.session, fork.point))
        turn = fork.turn_to_repeat
        if turn:
            self.live.set_draft(turn.message, case_of(turn, self.live.conversation.store))
