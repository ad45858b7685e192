"""The offline model, in every architecture."""

from pathlib import Path

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.models.offline.replies import reply
from kestrel.agents.models.offline.view import RequestView
from kestrel.policies.supply.generator import generate
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.requests import Message, Part, Request
from support import QUESTION, find_case


@pytest.fixture
def chat(offline, arch):
    return offline.start(parse_architecture(arch))


async def test_it_reaches_the_calculators_figure_with_the_rules_in_view(offline, arch, share):
    for case in share(generate(77, 5)):
        chat = offline.start(parse_architecture(arch))
        for message in case.messages:
            turn = await chat.send(message)
        assert turn.reply.endswith(f"**{case.working.figure}**."), case
        began = turn.reply_call.began
        in_view = [id in began.sections or id.split("/")[0] in began.policies for id in case.working.sections]
        assert turn.form if arch == "rules" else all(in_view)
        assert turn.usage.estimated


def test_without_the_rules_in_its_request_it_gives_no_figure():
    request = Request((Part("instructions", "Help at Kestrel Supply."),), (), (Message("user", QUESTION),), 99)
    text, calls = reply(RequestView(request, kestrel_supply()))
    assert (text, calls) == ("I need the shipping policy and the membership policy to finish this.", ())


async def test_it_follows_a_conversation_through_figures_rules_and_small_talk(chat):
    for message, expected in [
        ("hi there", "Hello!"),
        (QUESTION, "**$28.40**"),
        ("and for Gold?", "**$25.70**"),
        ("how long will that take?", "**9 business days**"),
        ("overnight?", "overnight is not offered to this address"),
        ("What is the return window for furniture?", "7 days for furniture"),
        ("how much is gold membership a year", "Gold $99"),
        ("Good morning", "Hello!"),
        ("What are your shipping rates?", "## Base rates"),
        ("What is the restocking fee for electronics?", "12% for electronics"),
        ("my parcel is missing", "we open a trace"),
        ("I want to return my tent", "What did you pay for it in all? How many days ago was it delivered?"),
        ("180", "How many days ago"),
        ("12", "drop it off"),
        ("no, I'll post it", "Which zone"),
        ("zone 2, 6 kg", "**$172.85**"),
        ("thanks!", "You're welcome"),
        ("sing me a song", "I can't help with that"),
        ("배송비는 얼마인가요?", "I'm a rule-based stand-in"),
    ]:
        turn = await chat.send(message)
        assert expected in turn.reply, message


async def test_the_manual_gives_the_number_of_model_calls_that_each_architecture_makes(offline, arch):
    manual = (Path(__file__).parents[4] / "docs" / "architectures.md").read_text()
    turns = [await offline.start(parse_architecture(arch)).ask(find_case(id)) for id in ("band-limit", "silver-laptop")]
    row = next(line for line in manual.splitlines() if line.startswith(f"| `{arch}` |"))
    assert row.endswith(f"| {len(turns[0].calls)} | {len(turns[1].calls)} |")
