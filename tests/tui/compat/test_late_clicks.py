from textual.app import App
from textual.events import MouseDown
from textual.widgets import Label

from kestrel.tui.compat.patches import patch_textual


class TwoLines(App):
    def compose(self):
        yield Label("This line stays.")
        yield Label("This line goes.", id="goes")


async def test_a_press_on_text_that_was_removed_since_the_last_frame_selects_nothing():
    patch_textual()
    app = TwoLines()
    async with app.run_test() as pilot:
        await pilot.pause()
        with app.batch_update():  # No frame is drawn meanwhile.
            await app.query_one("#goes").remove()
            assert app.screen.get_widget_at(2, 1)[0].id == "goes"
            app.screen._forward_event(MouseDown(None, 2, 1, 0, 0, 1, False, False, False))
        await pilot.pause()
        assert not app.screen.get_selected_text()
        assert app.screen.get_widget_and_offset_at(2, 0)[0] is app.query_one(Label)
