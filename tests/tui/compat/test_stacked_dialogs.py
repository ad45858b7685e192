"""Three dialogs, one over another."""

from textual._context import visible_screen_stack

from kestrel.tui.dialogs.dialog import Confirm


async def test_the_lowest_dialog_is_drawn_over_the_chat_whatever_the_others_have_cached(using):
    async with using() as user:
        for title in ("lowest", "middle", "top"):
            await user.app.push_screen(Confirm(title, "Sure?"))
            await user.pilot.pause()
        lowest = user.app.screen_stack[-3]
        visible_screen_stack.set(user.app._background_screens)  # As it is when the two above have taken nothing.
        assert lowest.render().screen is user.chat
