import gc
import weakref

from textual._styles_cache import StylesCache
from textual.color import Color

from kestrel.tui.compat.patches import patch_textual


def test_painting_does_not_keep_a_widgets_lines_alive():
    """No app runs here, because a screen holds on to a removed widget until its next layout, whenever that comes."""
    patch_textual()
    painted_lines = StylesCache()
    painted_lines.get_inner_outer(Color(0, 0, 0), Color(1, 2, 3))  # Textual calls this for each line that it paints.
    reference = weakref.ref(painted_lines)
    del painted_lines
    gc.collect()
    assert reference() is None
