"""Draw each dialog over the screen that is really under it.

Textual gives a translucent screen whichever screen is next on a list that is used up in drawing. A screen that has
cached its picture takes none, so with three dialogs open, the lowest can be given one of those above it. Each then
draws the other, until Python runs out of stack.

Needed by tests/tui/compat/test_stacked_dialogs.py.
"""

from typing import TypeVar

from rich.console import RenderableType
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen

T = TypeVar("T")


class Stackable(ModalScreen[T]):
    """A modal screen that finds the one under it by its own place in the app's stack."""

    def render(self) -> RenderableType:
        stack = self.app.screen_stack
        if self not in stack[1:]:
            return super().render()
        return BackgroundScreen(stack[stack.index(self) - 1], self.styles.background)
