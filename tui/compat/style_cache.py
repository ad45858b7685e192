"""Let the memory of removed widgets be freed.

Textual caches `StylesCache.get_inner_outer` by instance, which keeps the painted lines of the last thousand widgets
alive.

Needed by tests/tui/compat/test_style_cache.py.
"""

from textual._styles_cache import StylesCache


def free_removed_widgets() -> None:
    """Make the cached method a class method, so that its cache holds no instance. Call this only once."""
    cached_method = vars(StylesCache)["get_inner_outer"]
    StylesCache.get_inner_outer = classmethod(cached_method)  # type: ignore[assignment]
