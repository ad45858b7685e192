"""Wrap text to at least one cell, however little room it has.

In a narrow terminal, a widget's border and padding can take all of its width, as in a form's drop-down list. Textual
then wraps the text to a width of zero, and the error ends the app.

Needed by tests/tui/compat/test_narrow_text.py.
"""

from typing import Any

from textual.content import Content


def wrap_to_at_least_one_cell() -> None:
    """Wrap the method that breaks all text into lines, so that it always has room. Call this only once."""
    wrap_and_format = Content._wrap_and_format

    def wrap_with_room(content: Content, width: int, *arguments: Any, **options: Any) -> Any:
        padding = 2 * options.get("line_pad", 0)
        return wrap_and_format(content, max(width, padding + 1), *arguments, **options)

    Content._wrap_and_format = wrap_with_room  # type: ignore[assignment]
