import gc
import weakref

from kestrel.tui.widgets.label import Label


async def test_the_painted_lines_of_a_removed_widget_are_freed(using):
    async with using() as user:
        await user.live.view.mount(Label("Here for a moment", id="brief"), before=0)
        await user.sees("Here for a moment")
        painted_lines = weakref.ref(user.chat.query_one("#brief")._styles_cache)
        await user.chat.query_one("#brief").remove()
    del user
    gc.collect()
    assert painted_lines() is None
