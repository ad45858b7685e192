from support import QUESTION


async def test_the_keys_and_the_footer_are_the_same_with_nothing_focused(using):
    async with using() as user:
        await user.asks(QUESTION)
        await user.press("shift+tab")
        await user.sees("esc back  ^t architecture", "Tokens")
        user.chat.set_focus(None)
        await user.press("f2", "alt+up")
        await user.sees("esc back  ^t architecture", "0 handoffs")
        assert "Tokens" not in user.screen
        assert user.composer.text == QUESTION
