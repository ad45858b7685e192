import asyncio
import re

import pytest
from textual.events import MouseDown, Paste

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.config import read_config
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.storage.playback import Playback
from kestrel.tui.compat.frames import Typing
from kestrel.tui.compat.patches import InputParser
from kestrel.tui.widgets.markdown import render_markdown
from kestrel.tui.widgets.panel import summary
from kestrel.tui.widgets.prose import Prose
from support import AWKWARD, QUESTION
from support.reading import dialogue, until
from support.server import calls, fails, says, transfer


async def test_a_sample_question_is_answered_and_the_panel_follows_the_team(using):
    async with using("handoffs") as user:
        await user.press("tab", "enter")
        await user.sees("The shipping fee is $28.40.", "3 calls", "2  shipping → membership")
        assert re.search(r"● membership +active", user.screen)
        assert re.search(r"shipping +quoted", user.screen)


async def test_tokens_tick_as_estimates_and_escape_keeps_the_partial_reply(using, server):
    server.script(calls(transfer("shipping")), server.stalls("The fee is"))
    async with using("handoffs") as user:
        await user.types(QUESTION)
        await user.sees("The fee is", "answering", "~10 out", "esc cancel")
        await user.press("escape")
        await user.sees("The fee is", "Cancelled.", "2 calls", "retry")


async def test_tokens_settle_on_the_servers_count(using, server):
    async with using("single") as user:
        await user.asks("hi")
        [(taken, given)] = server.counts
        assert re.search(rf"turn +{taken:,} in +{given} out", user.screen)


async def test_agents_that_work_at_once_all_show_as_working(using, server):
    server.script(server.stalls(to="the shipping specialist"), server.stalls(to="the membership specialist"))
    async with using("subagents") as user:
        await user.types(QUESTION)
        await user.sees("● shipping", "● membership", "waiting", "manager asked shipping, membership")
        await until(lambda: not server.steps)
    assert user.chat.conversation.state.turn.stop == "cancelled"


async def test_switching_by_the_picker_and_by_the_palette(using):
    async with using() as user:
        await user.asks(QUESTION)
        await user.press("ctrl+t")
        await user.press("down", "down", "down")
        await user.sees("A lead decides", "A manager briefs specialists", "Choose it for", "╰─○ shipping")
        await user.press("enter")
        await user.sees("Switched to subagents", "● manager")
        await user.commands("architecture router")
        await user.sees("● classifier")
        await user.asks("and for Gold?")
        await user.sees("Merger", "$25.70")


async def test_a_failed_turn_is_retried_without_retyping(using, server):
    server.script(fails(401))
    async with using() as user:
        await user.asks(QUESTION)
        await user.sees("refused the key", "^r retry")
        await user.press("ctrl+r")
        await user.sees("$28.40")
        assert dialogue(server.requests[1]) == [("user", QUESTION)]


async def test_an_empty_message_sends_nothing_and_a_huge_one_keeps_its_draft(using, server):
    async with using() as user:
        await user.press("enter", "space", "ctrl+j", "enter")
        user.composer.clear()
        huge = ("word " * 20 + "\n") * 1000
        await user.types(huge)
        await user.sees("over the limit")
        assert (user.composer.text, server.requests) == (huge, [])


async def test_awkward_text_arrives_whole_and_shows_as_text_everywhere(using, server):
    server.script(calls(("[/bold]\x1b[2J", AWKWARD), text=AWKWARD), says(AWKWARD), fails(500, AWKWARD))
    async with using() as user:
        user.app.post_message(Paste(AWKWARD.replace("\n", "\r")))
        await user.sees("[/bold] list[int] <b>&amp; ␛[31mred")
        await user.asks("")
        assert dialogue(server.requests[0]) == [("user", AWKWARD)]
        await user.press("shift+tab", "enter")
        assert user.screen.count("[/bold] list[int] <b>&amp; ␛[31mred") >= 3
        await user.press("a")
        await user.asks("gain")
        for keys in ([], ["ctrl+o"], ["f2"], ["escape", "ctrl+d"]):
            await user.press(*keys)
            await user.sees("[/bold] list[int]")
            assert not re.search("[\x1b\x07]", user.screen)


async def test_sessions_can_be_searched_renamed_opened_and_deleted(using, workspace):
    async with using("handoffs") as user:
        await user.asks(QUESTION)
        await user.press("ctrl+n")
        await user.sees("Try one")
        await user.asks("hello")
        await user.press("ctrl+o", *"remote")
        await user.sees("“", "A remote postcode adds")
        await user.press("escape", "ctrl+o", *"zip", "f2", *"Fees", "enter")
        await user.sees("Fees")
        await user.press("enter")
        await user.sees("$28.40", "● membership")
        await user.press("ctrl+o", "down", "ctrl+d", "y", "escape")
        await user.sees("Try one")
        assert [entry.title for entry in workspace.log.sessions.search()] == ["hello"]


async def test_a_long_session_opens_at_its_end_and_pages_in_the_rest(using, start):
    chat = start()
    for number in range(1, 21):
        await chat.send(f"hello {number}!")
    async with using(chat=chat) as user:
        await user.sees("hello 20!")
        assert len(user.chat.query("TurnView")) < 10
        for _ in range(12):
            await user.press("pageup")
            await user.pilot.pause()
        await user.sees("hello 1!")
        await user.asks("hello 21!")
        await user.sees("hello 21!")


async def test_a_turn_in_another_process_is_followed_and_the_draft_is_kept(using, server, start):
    server.script(server.stalls("The fee is"))
    elsewhere = Workspace(model="test-model", base_url=server.url)
    running = elsewhere.start(parse_architecture("single"))
    sending = asyncio.create_task(running.send(QUESTION))
    await until(lambda: running.is_busy)
    async with using(chat=elsewhere.resume(running.session.id)) as user:
        await user.sees("running in another Kestrel", "The fee is")
        await user.types("me too")
        await until(lambda: user.composer.text == "me too")
        sending.cancel()
        await user.sees("Cancelled.")
    await elsewhere.close()


async def test_a_small_terminal_keeps_a_summary_and_opens_the_panel_by_a_key(using):
    async with using("handoffs", size=(80, 24)) as user:
        await user.asks(QUESTION)
        await user.sees("● membership ·", "2 handoffs", "$28.40")
        assert "Tokens" not in user.screen
        await user.press("f2")
        await user.sees("Tokens")


async def test_keys_on_offer_fit_the_width_can_be_clicked_and_are_not_offered_under_a_dialog(using):
    async def click(words, button=1):
        [(row, line)] = [(row, line) for row, line in enumerate(user.screen.split("\n")) if words in line]
        user.app.post_message(MouseDown(None, line.index(words), row, 0, 0, button, False, False, False))
        await user.pilot.pause()

    async with using(size=(50, 24)) as user:
        await user.sees("^t architecture", "/help", "/panel")
        await click("/cases")
        await user.sees("band-limit")
        assert "/help" not in user.screen
        await click("esc close", button=3)
        await user.sees("band-limit")
        await click("esc close")
        await user.sees("/help")


async def test_the_summary_names_an_agent_that_waits_for_its_tool(start):
    chat = start()
    await chat.send(QUESTION)
    assert all(summary(frame.state).plain.startswith("● agent") for frame in Playback(chat.session).frames)


async def test_copy_help_and_a_remembered_theme(using, server, workspace):
    server.script(says("**$4.00**"))
    async with using() as user:
        await user.asks(QUESTION)
        await user.press("f3", "f1")
        assert user.app.clipboard == "**$4.00**"
        await user.sees("Switch architecture")
        await user.press("end")
        await user.sees("--base-url")
        await user.press("escape")
        await user.commands("light or")
        await until(lambda: read_config().theme)
        workspace.config = read_config()
        assert type(user.app)(workspace, workspace.start()).theme == "kestrel-light"


@pytest.mark.parametrize(
    "text",
    ["18*0.8*2 = 28.8", "<think>a</think> &lt;", "[1]: /x", "one\ntwo", "[a](b) ![c](d)", "$5 or $6", "a_b_c"],
)
def test_markdown_swallows_nothing(text):
    assert "\n".join(line.plain for line in render_markdown(text, 60)) == text


def test_a_narrow_table_keeps_its_digits():
    drawn = "\n".join(line.plain for line in render_markdown("| a | b |\n| - | - |\n| 123456789 | 987654321 |", 14))
    assert sorted(re.findall(r"\d", drawn)) == sorted("123456789" * 2)


@pytest.mark.parametrize("size", [1, 5, 4096])
def test_a_paste_with_escape_codes_is_text_and_presses_no_key(size):
    parser, typed = InputParser(), f"a\x1b[200~{AWKWARD}\x1b\x1b[201~\x1b[A"
    events = [event for at in range(0, len(typed), size) for event in parser.feed(typed[at : at + size])]
    assert "".join(event.text for event in events if isinstance(event, Paste)) == AWKWARD + "\x1b"
    assert [event.key for event in events if not isinstance(event, Paste)] == ["a", "up"]
    assert list(parser.feed("")) == []


def test_markdown_drawn_as_it_streams_is_the_same_as_drawn_whole():
    source = (
        "# Fee\n\nFirst:\n\n1. one\n\n1. two\n\n   more\n\n```\na\n\nb\n```\n\nThen\n===\n\n"
        "| a | b |\n| - | - |\n| 1 | 2 |\n\n> quoted\n\nLast **word**.\n\n- x\n- y"
    )
    prose = Prose()
    for end in range(1, len(source) + 1):
        prose.show(source[:end], is_streaming=True)
        drawn = prose.lines(40)
    assert (drawn, prose.finished_length > 100) == (render_markdown(source, 40), True)


def test_a_long_list_shows_its_newest_text_as_it_streams_and_ends_as_if_drawn_whole():
    items = [f"- item **{number}** of a long list\n" for number in range(300)]
    prose = Prose()
    for count in range(20, len(items) + 1, 20):
        prose.show("".join(items[:count]), is_streaming=True)
        assert [re.findall(r"\d+", line.plain) for line in prose.lines(40)] == [[str(n)] for n in range(count)]
    assert prose.formatted_length < len(prose.source)
    prose.show("".join(items))
    assert prose.lines(40) == render_markdown("".join(items), 40)


async def test_a_wrapped_message_is_selected_without_the_breaks_of_its_rows(using, server):
    server.script(says("Yes."))
    message = " ".join(f"word{number}" for number in range(40))
    async with using("single") as user:
        await user.asks(message)
        await user.pilot.mouse_down(".customer", offset=(2, 1))
        await user.pilot.hover(".customer", offset=(20, 3))
        await user.pilot.mouse_up(".customer", offset=(20, 3))
        selected = user.chat.get_selected_text()
        assert message.startswith(selected)
        assert len(selected) > 100


async def test_a_running_turn_shows_its_latest_steps_and_then_all_in_order(using, server, monkeypatch):
    monkeypatch.setattr("kestrel.tui.widgets.turn.MAX_RUNNING_STEPS", 1)
    monkeypatch.setattr("kestrel.tui.widgets.panel.MAX_USAGE_BARS", 2)
    server.script(*[says("Noted.")] * 4, server.stalls("The fee is"))
    async with using("crew") as user:
        await user.types("hi")
        await user.sees("↑ 3 earlier steps", "(draft)", " 3 more")
        await user.press("escape")
        await user.sees("(research")
        steps = [step.shown.plain for step in user.chat.query("Step")]
        assert ["(research" in step for step in steps] == [True, True, True, False]


async def test_a_reply_can_be_selected_with_the_mouse(using, server):
    server.script(says("One **two** three.\n\nFour."))
    async with using("single") as user:
        await user.asks("hi")
        await user.pilot.mouse_down(Prose, offset=(6, 0))
        await user.pilot.hover(Prose, offset=(5, 2))
        await user.pilot.mouse_up(Prose, offset=(5, 2))
        assert user.chat.get_selected_text() == "two three.\n\nFour"


def test_a_list_keeps_its_dots_and_a_table_with_no_room_lists_its_rows():
    assert [line.plain for line in render_markdown("1. refund\n2. label", 20)] == [" 1. refund", " 2. label"]
    drawn = render_markdown("| Kind | Goods | Days |\n| - | - | - |\n| Furniture | desks | 7 |", 20)
    assert [line.plain for line in drawn] == ["Kind Furniture", "Goods desks", "Days 7"]


async def test_a_session_of_nothing_but_lanes_opens_on_them(using):
    async with using() as user:
        user.composer.insert("hello")
        await user.press("ctrl+g")
        await until(lambda: "5 lanes agree" in user.screen and not user.app.screen.lanes_task.running)
        await user.press("escape", "ctrl+n", "ctrl+o", "enter")
        await user.sees("compare", "You  hello", "answered")


async def test_alt_and_up_as_a_terminal_sends_it_recalls_the_last_message(using, monkeypatch):
    monkeypatch.setattr("textual.constants.DISABLE_KITTY_KEY", True)
    async with using() as user:
        await user.asks("hello")
        await user.press(*(event.key for event in InputParser().feed("\x1b[1;3A")))
        await until(lambda: user.composer.text == "hello")


async def test_escape_is_not_offered_once_the_model_is_ready(using):
    async with using() as user:
        await until(lambda: user.chat.conversation.model.info and not user.live.warm_up_task.running)
        await until(lambda: "esc" not in user.screen.split("\n")[-1])


async def test_a_reply_is_still_drawn_while_someone_types_without_a_pause(using, server, monkeypatch):
    monkeypatch.setattr(Typing, "in_progress", lambda: True)
    server.script(server.stalls("The fee is"))
    async with using("single") as user:
        await user.types(QUESTION)
        async with asyncio.timeout(30):
            while "The fee is" not in user.screen:
                await user.press("a")
        assert user.live.turn_task.running


async def test_the_help_and_the_palette_list_the_keys_of_the_screen_then_its_widgets_then_the_app(using):
    async with using() as user:
        await user.press("f1")
        await user.sees("Send the message")
        help_keys = [command.key for command in user.app.screen.commands]
        await user.press("escape")
        palette_keys = [command.key for command in user.app.commands()]
    assert help_keys.index("f9") < help_keys.index("^r") < help_keys.index("f2") < help_keys.index("^q")
    assert palette_keys.index("f9") < palette_keys.index("alt+↑") < palette_keys.index("f2") < palette_keys.index("^q")
    assert "^r" not in palette_keys, "there is nothing to retry"
