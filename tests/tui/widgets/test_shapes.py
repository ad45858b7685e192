"""Each architecture is drawn in its own shape, from the events alone."""

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.tui.widgets.team import team
from support import QUESTION
from support.server import calls, says


def drawn(state):
    return [" ".join(line.plain.split()) for line in team(state)]


@pytest.mark.parametrize(
    ("spec", "script", "agent", "lines"),
    [
        (
            "hierarchy",
            [],
            "top/policy_team/shipping",
            ["○ top waiting", "├─○ policy team waiting", "│ ╰─● shipping working"],
        ),
        ("crew", [], "returns", ["✓ research membership", "● research returns", "○ research shipping", "○ review"]),
        (
            "managed-crew",
            [calls(("choose", {"name": "writer"})), says("No."), calls(("choose", {"name": "send_back"}))],
            "returns",
            ["○ manager", "✓ research membersh… writer ↺1", "● research returns"],
        ),
        (
            "flow",
            [says("Take 17% off.", to="support writer")],
            "draft_check",
            ["✓ keyword match no model", "╭▸✓ research membership", "│ ○ research returns", "↺ retry 1"],
        ),
        ("groupchat", [], "membership", ["│ ● membership ○ returns │", "╰─────── round 2 of 10 ────────╯"]),
        ("swarm", [], "shipping", ["╭─○ triage", "╰─● shipping working", "customer = not set"]),
        ("pair", [], "assistant", ["● assistant working", "╰─◇ proxy no model"]),
    ],
)
async def test_the_team_when_an_agent_first_acts(server, start, spec, script, agent, lines):
    server.script(*script)
    chat, pictures = start(spec), []

    def watch():
        state = chat.session.state
        if state.turn and agent in [one.agent for one in (*state.running, *state.turn.code_steps)]:
            pictures.append(drawn(state))

    chat.recorder.on_change = watch
    await chat.send(QUESTION)
    assert [line for line in lines if line not in pictures[0]] == [], pictures[0]


async def test_another_teams_ticks_are_not_carried_over(offline):
    chat = offline.start(parse_architecture("crew"))
    await chat.send("hi")
    assert drawn(chat.state)[-1] == "✓ review"
    chat.switch(parse_architecture("managed-crew"))
    assert drawn(chat.state)[-1] == "○ review"


async def test_the_picker_sets_options_and_fits_a_small_terminal(using):
    async with using("groupchat", size=(80, 24)) as user:
        await user.press("ctrl+t", "1")
        await user.sees("One agent decides", "Code decides", "flow", "[round_robin]", "◇ manager")
        await user.press("up", "1")
        await user.press("ctrl+shift+a", "ctrl+u", *"Big", "enter")
        await user.sees("manager: [Big]")
        await user.press("enter")
        await user.sees("managed-crew:manager=Big")
