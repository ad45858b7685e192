"""Ignore a page key in a list that has not been laid out, as in a dialog that has just opened or a tiny terminal.

Textual's OptionList looks up lines that it has not measured, and the error ends the app.

Needed by tests/tui/compat/test_list_paging.py.
"""

from contextlib import suppress
from typing import Literal

from textual.widgets import OptionList


def ignore_paging_before_layout() -> None:
    """Wrap OptionList's paging so that it does nothing where it would raise. Call this only once."""
    move_page = OptionList._move_page

    def move_page_if_laid_out(option_list: OptionList, direction: Literal[-1, 1]) -> None:
        with suppress(LookupError):
            move_page(option_list, direction)

    OptionList._move_page = move_page_if_laid_out  # type: ignore[assignment]
