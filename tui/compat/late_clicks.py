"""Let the mouse be pressed or dragged on text that has just been removed.

A removed widget stays in the screen's layout until the next frame. Textual starts a selection in it, looks for the
parent that it no longer has, and the error ends the app.

Needed by tests/tui/compat/test_late_clicks.py.
"""

from textual.geometry import Offset
from textual.screen import Screen
from textual.widget import Widget


def select_only_attached_text() -> None:
    """Make a screen find no text to select where a removed widget was. Call this only once."""
    get_widget_and_offset_at = Screen.get_widget_and_offset_at

    def find_attached_text(screen: Screen[object], x: int, y: int) -> tuple[Widget | None, Offset | None]:
        widget, offset = get_widget_and_offset_at(screen, x, y)
        return (widget, offset) if widget and widget.is_attached else (None, None)

    Screen.get_widget_and_offset_at = find_attached_text  # type: ignore[assignment]
