import re
import threading

from kestrel.agents.config import read_config
from kestrel.agents.engine import retries
from kestrel.agents.models import local
from kestrel.agents.workspace import Workspace
from support import QUESTION
from support.reading import until
from support.server import Step, chunk, fails, says, streams

KEY = "sk-planted-0123456789"


async def test_one_key_lists_a_servers_models_switches_in_mid_session_and_is_remembered(
    using, server, workspace, configure
):
    workspace.config = configure(f'[profiles.work]\nbase_url = "{server.url}"')
    workspace.model = workspace.base_url = None
    server.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "[/big]"}]}
    async with using("handoffs") as user:
        await user.sees("Type /model")
        await user.asks(QUESTION)
        await user.press("f5")
        await user.sees("2.7 GB", "openrouter")
        assert server.asked == []
        await user.press("down", "down", "enter")
        await user.sees("small", "[/big]")
        await user.press("s", "enter")
        await user.sees("The model is now work/small", "● membership")
        await user.asks("and for Gold?")
        assert [request["model"] for request in server.requests] == ["small"]
    assert (read_config().model, Workspace().start().model.name) == ("work/small", "work/small")


async def test_a_missing_extra_is_explained_and_the_app_goes_on(using, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    async with using() as user:
        await user.press("f5", "home", "down", "enter")
        await user.sees("needs an extra")
        await user.press("f5", "up", "enter")
        await user.sees("offline (rule-based)")
        await user.asks(QUESTION)
        await user.sees("$28.40")


async def test_a_retry_counts_down_and_escape_cancels_it(using, server, workspace, configure, monkeypatch):
    monkeypatch.setenv("KESTREL_API_KEY", KEY)
    monkeypatch.setattr(retries, "FIRST_WAIT", 50)
    workspace.config = configure("")
    server.script(fails(500, KEY))
    async with using() as user:
        await user.types("hi")
        await user.sees("failed ([key]). Trying again in 4")
        await user.press("escape")
        await user.sees("Cancelled.")
        assert KEY not in user.screen


async def test_the_panel_shows_cost_and_context_and_thinking_is_folded(using, server):
    server.pages["/v1/models"]["data"][0]["max_model_len"] = 2000
    usage = {"prompt_tokens": 490, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 64}}
    server.script(streams(chunk(reasoning="Pondering."), chunk("stop", content="Hello."), {"usage": usage}))
    async with using() as user:
        await user.asks("hi")
        for row in ("cost +unknown", "25% of 2,000", r"first token +\d\.\d\d s", "cached +64", "reasoning +unknown"):
            assert re.search(row, user.screen)
        assert "Pondering" not in user.screen
        await user.press("shift+tab", "enter")
        await user.sees("Pondering.")


async def test_a_slow_prompt_shows_its_progress_and_the_inspector_shows_a_repair(using, server):
    read = threading.Event()

    def slowly():
        yield {"prompt_progress": {"total": 4000, "cache": 0, "processed": 1000}}
        read.wait(30)
        yield chunk("stop", content='<tool_call>{"name": "load_skill", "arguments": {"name": "returns"}}</tool_call>')

    server.script(Step(chunks=slowly()), says("You have 30 days."))
    async with using() as user:
        await user.types("How long do I have?")
        await user.sees("reading 4,000 tokens of prompt", "25%")
        read.set()
        await user.sees("You have 30 days.", "1 repair")
        assert ("tool_call" in user.screen, "tokens of prompt" in user.screen) == (False, False)
        await user.press("f4", "home")
        await user.sees("a tool call came as text")


async def test_an_outgrown_context_offers_to_leave_out_the_oldest_turns(using, server):
    async with using() as user:
        await user.asks(QUESTION)
        server.script(fails(400, "exceeds the available context size"))
        await user.asks("thanks")
        await user.press("ctrl+r")
        await user.sees("Leave the turns before turn 2")
        await user.press("y")
        await user.sees("Turns before 2 are left out", "You're welcome")
        await until(lambda: not user.live.turn_task.running)


def test_the_commands_say_what_they_wait_for_and_what_to_fix(kestrel, server, configure, home):
    configure("")
    server.script(fails(429, "Slow down", headers={"Retry-After": "1"}))
    assert "(Slow down). Trying again in 1 s." in kestrel("ask", "hi", "--base-url", server.url).err
    server.script(fails(401))
    assert "✗ key" in kestrel("doctor", "--base-url", server.url, code=1).out
    (home / "config.toml").write_text("modle = 1")
    assert "config.toml: modle" in kestrel("ask", "hi", code=2).err
