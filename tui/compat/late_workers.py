"""Cancel the workers as soon as the app starts to end.

Textual cancels them a few steps of the event loop later. Meanwhile it mounts nothing, so a worker that has pushed a
screen would go on to use widgets that are not there.

Needed by `test_leaving_while_the_chat_screen_opens_is_no_error_and_loses_nothing`.
"""

from rich.console import RenderableType
from textual.app import App


class CancelsWorkersFirst(App[None]):
    """An app whose workers take no further step once it has been told to exit, or is being shut down."""

    def exit(self, result: None = None, return_code: int = 0, message: RenderableType | None = None) -> None:
        self.workers.cancel_all()
        super().exit(result, return_code, message)

    async def _shutdown(self) -> None:
        self.workers.cancel_all()
        await super()._shutdown()
