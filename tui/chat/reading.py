"""Run the reader between turns, so that it never holds up a reply."""

from collections.abc import Callable

from textual.widget import Widget

from ...agents.engine.conversation import Conversation
from ..background import Background
from ..errors import report_errors


class BackgroundReader(Background):
    """Reads the unread turns of the conversations that it is given. If it is stopped, they wait for its next start."""

    def __init__(self, owner: Widget, on_change: Callable[[], None]) -> None:
        super().__init__()
        self.owner = owner
        self.on_change = on_change
        self.waiting: list[Conversation] = []

    def read(self, conversation: Conversation) -> None:
        """Start on a conversation's unread turns, and then on any that the user left behind in another."""
        if conversation not in self.waiting:
            self.waiting.append(conversation)
        if not self.running:
            self.start(self.read_all())

    async def read_all(self) -> None:
        from ...agents.reading.grader import grade_turns  # The first frame has nothing to grade.

        while self.waiting:
            conversation = self.waiting[-1]
            with report_errors(self.owner):
                if conversation.session.log.sessions.exists(conversation.session.id):
                    await grade_turns(conversation)
            self.waiting.remove(conversation)
            self.on_change()
