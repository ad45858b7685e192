"""Let a widget's keys work while nothing has the focus.

Textual looks for key bindings on the focused widget and its ancestors. With no focus, as in a replay or after the
focused widget is removed, it looks only at the screen and the app, so a widget that fills the screen loses its keys.

Needed by tests/tui/compat/test_screen_wide_keys.py.
"""

from textual.binding import BindingsMap
from textual.containers import Vertical
from textual.dom import DOMNode
from textual.screen import Screen


class ScreenWideKeys(Vertical):
    """A container whose keys work wherever the focus is. It must hold every focusable widget of its screen."""


def bind_keys_without_focus() -> None:
    """Add each `ScreenWideKeys` to where a screen with no focus looks for bindings. Call this only once."""
    textual_chain = vars(Screen)["_binding_chain"].fget

    def binding_chain(screen: Screen[object]) -> list[tuple[DOMNode, BindingsMap]]:
        chain: list[tuple[DOMNode, BindingsMap]] = textual_chain(screen)
        if screen.focused is None:
            for widget in screen.query(ScreenWideKeys):
                chain.insert(0, (widget, widget._bindings))  # The innermost widget comes first, as it does with focus.
        return chain

    Screen._binding_chain = property(binding_chain)  # type: ignore[assignment, method-assign]
