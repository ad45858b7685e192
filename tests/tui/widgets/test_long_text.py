import pytest
from textual.app import App
from textual.content import Content

from kestrel.tui.widgets.long_text import LongText
from support.server import says
from support.user import User


class WatchedText(LongText):
    """Notes which rows are painted."""

    def __init__(self):
        super().__init__()
        self.painted = set()

    def render_line(self, y):
        self.painted.add(y)
        return super().render_line(y)


@pytest.mark.parametrize(
    ("markup", "rows", "painted"),
    [
        ("one\ntwo three four\nfive", ["one", "two three", "four", "five"], set()),
        ("one\ntwo three four\nnine", ["one", "two three", "four", "nine"], {3}),
        ("one\ntwo three [b]four[/b]\nfive", ["one", "two three", "four", "five"], {1, 2}),
        ("one\ntwo\nfive", ["one", "two", "five"], {0, 1, 2}),
        ("", [], set()),
    ],
)
async def test_only_changed_lines_are_painted_unless_the_rows_have_moved(markup, rows, painted):
    text = WatchedText()
    async with App().run_test(size=(10, 6)) as pilot:
        await pilot.app.mount(text)
        text.show(Content("one\ntwo three four\nfive"))
        await User(pilot).sees("five")
        await pilot.pause()
        text.painted.clear()
        text.show_lines(Content.from_markup(markup).split() if markup else [])
        await pilot.pause()
        assert [row.strip() for row in User(pilot).screen.strip().splitlines()] == rows
        assert text.painted == painted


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
