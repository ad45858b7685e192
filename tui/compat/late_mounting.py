"""Let a screen close, or the app end, while the screen is still opening.

A widget that is being removed is given no children, but Textual still sends it Mount and the events after that. Their
handlers look for the children, as those of Textual's own Select do, and the error ends the app.

Needed by tests/tui/compat/test_late_mounting.py.
"""

from weakref import WeakSet

from textual.events import Callback, Event, Mount, Unmount
from textual.widget import Widget


def skip_mounting_of_removed_widgets() -> None:
    """Give a widget that is removed before it is mounted only its queued calls and Unmount. Call this only once."""
    on_event = Widget.on_event
    never_mounted: WeakSet[Widget] = WeakSet()

    async def on_event_if_mounted(widget: Widget, event: Event) -> None:
        if isinstance(event, Mount) and (widget._pruning or widget.app._exit):
            never_mounted.add(widget)
            widget.can_focus = False  # Its screen would still focus it, which a text box is not ready for.
        if widget not in never_mounted or isinstance(event, Callback | Unmount):
            await on_event(widget, event)

    Widget.on_event = on_event_if_mounted  # type: ignore[assignment]
