"""Open the workspace and the conversation that the command line asks for."""

from pathlib import Path

from textual.app import App

from ...agents.architectures import parse_architecture
from ...agents.engine.conversation import Conversation
from ...agents.engine.settings import ChatSettings
from ...agents.errors import TrustDeclinedError
from ...agents.workspace import Workspace
from ..dialogs.trust import read_store
from .options import APP_PACE, ChatOptions


class ChatOpener:
    """Opens the workspace when it is made, and the store and the conversation when it is asked to."""

    def __init__(self, options: ChatOptions) -> None:
        self.options = options
        self.workspace = Workspace(
            model=options.model,
            base_url=options.base_url,
            tools=options.tools,
            reader=options.reader,
            max_tokens=options.max_tokens,
            folder=options.store,
            trust=options.trust,
            pace=APP_PACE,
        )
        self.session = self.latest_session() if options.continue_latest else options.session
        self.architecture = None if options.arch is None else parse_architecture(options.arch)

    def latest_session(self) -> str | None:
        latest = self.workspace.log.sessions.search(limit=1)
        return latest[0].id if latest else None

    def store_folder(self) -> Path | None:
        """Return the folder that the conversation's store will be read from, or None for the default store."""
        entry = None if self.session is None else self.workspace.log.sessions.find(self.session)
        return self.workspace.folder or (entry.store_folder if entry else None)

    def open_conversation(self) -> Conversation:
        return self.workspace.start_or_resume(self.session, self.architecture, ChatSettings(self.options.customer))

    async def open_asking_for_trust(self, app: App[None]) -> Conversation:
        """Read the store behind an app's screen, asking first if its code is not trusted. Run it in a worker."""
        folder = self.store_folder()
        if await read_store(app, self.workspace.stores, folder, cancel_label="leave") is None:
            assert folder is not None
            raise TrustDeclinedError(folder.expanduser().resolve())
        conversation = self.open_conversation()
        self.workspace.stores.code_policy = "ask"  # --trust does not cover a store that is opened later, in the app.
        if self.architecture:
            # A resumed session records its change of architecture at once, without waiting for the next message.
            conversation.switch(conversation.architecture)
        return conversation
