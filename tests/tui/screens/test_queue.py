import pytest

from support import QUESTION
from support.reading import until
from support.server import fails, says


async def queue_behind_a_paused_call(user, first, *queued):
    """Send a message, queue others while its first call is paused, and then let every call go ahead."""
    await user.types("/step-through")
    await user.types(first)
    await user.sees("Paused before")
    for message in queued:
        await user.types(message)
    await user.sees(*(f"queued  {message}" for message in queued))
    await user.types("/step-through")

    def has_ended():
        user.live.overseer.resume_next_call()
        return user.chat.session.state.turn.ended

    await until(has_ended)


def messages(user):
    return [turn.message for turn in user.chat.session.history.turns.values()]


async def test_queued_messages_are_shown_and_then_sent_in_order(using):
    async with using("single") as user:
        await queue_behind_a_paused_call(user, "hello", "[b]two", "three")
        await until(lambda: messages(user) == ["hello", "[b]two", "three"])
        await until(lambda: "queued" not in user.screen)


@pytest.mark.parametrize("key", ["escape", "ctrl+n", "alt+up"])
async def test_cancelling_changing_session_or_recalling_puts_the_queue_ahead_of_the_draft(using, server, key):
    server.script(server.stalls("The fee is"))
    async with using("single") as user:
        await user.types(QUESTION)
        await user.sees("The fee is")
        await user.types("two")
        await user.types("three")
        await user.press(*"fo", key)
        await until(lambda: user.composer.text == "two\nthree\nfo")
        assert len(server.requests) == 1


async def test_a_failure_puts_the_queue_back_in_the_box(using, server):
    server.script(fails(401))
    async with using("single") as user:
        await queue_behind_a_paused_call(user, "hello", "two")
        await until(lambda: user.composer.text == "two")
        assert messages(user) == ["hello"]


async def test_a_queued_message_is_never_taken_for_the_human_agents_reply(using):
    async with using() as user:
        await queue_behind_a_paused_call(user, "I want a human", "two")
        await until(lambda: user.composer.text == "two")
        assert not user.chat.session.state.turn.human_reply


async def test_the_queue_waits_for_a_refund_to_be_decided(using, start):
    chat = start("single", "avocet")
    await chat.send("I'd like to return the camera.")
    await chat.send("I opened it and I'll drop it off")
    async with using(chat=chat) as user:
        await queue_behind_a_paused_call(user, "yes", "thanks")
        await user.sees("The agent asks for")
        user.live.tick()
        assert user.live.turn_task.queue.messages == ["thanks"]
        assert not user.live.turn_task.running
        await user.press("down", "enter")
        await until(lambda: messages(user)[-1] == "thanks")
        assert not chat.state.pending_refunds


async def test_a_suggested_reply_is_sent_by_the_arrows_or_by_a_click(using, server):
    server.script(says("Shall I go on?"), says("Which one?\n1. The [b]tent'), x(\n2. The desk"), says("Done."))
    async with using("single") as user:
        await user.asks("hi")
        await user.sees("○ Yes", "○ No", "↑↓ choose")
        await user.press("enter", "down", "down")
        await user.sees("● No")
        await user.press("enter")
        await user.clicks("○ The [b]tent")
        await user.sees("Done.")
        assert messages(user) == ["hi", "No", "The [b]tent'), x("]
        assert "↑↓ choose" not in user.screen


async def test_typing_passes_the_suggested_replies_by(using, server):
    server.script(says("Which one?\n1. The tent\n2. The desk"), says("Done."))
    async with using("single") as user:
        await user.asks("hi")
        await user.press("down", *"2 kg", "enter")
        await user.sees("Done.")
        assert messages(user) == ["hi", "2 kg"]
