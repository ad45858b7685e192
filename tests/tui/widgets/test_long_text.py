from kestrel.tui.widgets.long_text import LongText
from support.server import says


async def test_a_message_with_no_room_inside_its_padding_does_not_crash(using, server):
    server.script(says("Hi."))
    async with using(size=(40, 60)) as user:
        await user.asks("hello")
        message = user.chat.query_one(".customer", LongText)
        await user.pilot.resize_terminal(40 - message.size.width, 60)
        await user.pilot.pause()
        assert message.size.width == 0
        await user.pilot.resize_terminal(40, 60)
        await user.sees("hello", "Hi.")
    assert not user.app.return_code
