"""Install the workarounds that replace private parts of Textual. They are why it is held to one minor version."""

from contextlib import suppress
from functools import cache
from importlib import import_module

from .alt_arrows import AltArrowParser
from .late_clicks import select_only_attached_text
from .late_mounting import skip_mounting_of_removed_widgets
from .list_paging import ignore_paging_before_layout
from .narrow_text import wrap_to_at_least_one_cell
from .paste import PasteParser
from .screen_wide_keys import bind_keys_without_focus
from .style_cache import free_removed_widgets


class InputParser(PasteParser, AltArrowParser):
    """Textual's parser of terminal input, with both of its workarounds."""


@cache
def patch_textual() -> None:
    """Apply the patches. Calling this again does nothing."""
    free_removed_widgets()
    ignore_paging_before_layout()
    skip_mounting_of_removed_widgets()
    select_only_attached_text()
    wrap_to_at_least_one_cell()
    bind_keys_without_focus()
    with suppress(ImportError):  # Windows has a different driver.
        driver = import_module("textual.drivers.linux_driver")
        vars(driver)["XTermParser"] = InputParser
