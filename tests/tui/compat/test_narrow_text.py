import pytest
from textual.content import Content

from kestrel.agents.tools import tool
from kestrel.tui.compat.patches import patch_textual
from kestrel.tui.dialogs.tool_form import ToolForm


def cancel(booking_id: str, refund: bool):
    """Cancel a booking."""


async def test_a_drop_down_list_with_no_room_for_its_text_does_not_crash(using):
    async with using(size=(20, 5)) as user:
        await user.app.push_screen(ToolForm(tool(cancel)))
        await user.press("tab", "enter")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("yes")
    assert not user.app.return_code


@pytest.mark.parametrize(("rules", "width"), [({}, 0), ({"text_wrap": "nowrap"}, 0), ({"line_pad": 1}, 2)])
def test_text_with_no_room_is_measured_as_one_cell_wide(rules, width):
    patch_textual()
    assert Content("abc").get_height(rules, width) == 3
