import pytest
from textual.widgets import OptionList


@pytest.mark.parametrize("key", ["pageup", "pagedown"])
async def test_a_page_key_in_a_list_that_has_no_room_does_not_crash(using, key):
    async with using(size=(4, 3)) as user:
        await user.press("ctrl+p", key)
        assert user.app.screen.query_one(OptionList).highlighted == 0
    assert not user.app.return_code
