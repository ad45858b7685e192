"""The question of trust as an app of its own, for the commands that need a store's code before the main app opens."""

from ..agents.config import Config
from ..policies.store import Code
from .dialogs.trust import TrustAnswer, TrustQuestion
from .themed_app import ThemedApp


class TrustApp(ThemedApp):
    """Asks whether to run a store's code, and exits. `answer` stays None if the user leaves."""

    def __init__(self, config: Config, code: Code) -> None:
        super().__init__(config.theme)
        self.question = TrustQuestion(code, "leave", is_needed=True)
        self.answer: TrustAnswer | None = None

    def on_mount(self) -> None:
        self.push_screen(self.question, self.finish)

    def finish(self, answer: TrustAnswer | None) -> None:
        self.answer = answer
        self.exit()
