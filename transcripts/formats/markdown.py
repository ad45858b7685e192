"""Write a session as Markdown, to paste into a ticket or a wiki."""

import re
from collections.abc import Iterator

from ..display import text
from ..display.steps import describe_step, steps
from ..grading.diagnosis import diagnose
from ..grading.verdict import judge
from ..state import State
from ..turns import TurnRecord
from .transcript import Transcript


def write(transcript: Transcript) -> str:
    blocks = [f"# {literal(transcript.title)}"]
    for state, turn in transcript.ends:
        blocks += turn_blocks(state, turn)
    blocks += (f"*{literal(change)}*" for change in transcript.state.changes)
    return "\n\n".join(filter(None, blocks)) + "\n"


def turn_blocks(state: State, turn: TurnRecord) -> Iterator[str]:
    yield from (f"*{literal(change)}*" for change in turn.changes)
    yield f"## Turn {turn.number}: {literal(turn.architecture)} on {literal(text.model_label(state))}"
    if turn.message:
        yield from ("**Customer**", quoted("  \n".join(map(literal, text.safe(turn.message).split("\n")))))
    yield "\n".join(f"- {literal(describe_step(call, turn))}" for call in steps(turn).values())
    if turn.reply:
        # A reply keeps its formatting, but nothing in it may become a tag, a link or an image.
        reply = re.sub(r"(\\*)([<\[])", r"\1\1\\\2", text.safe(turn.reply))
        yield from (f"**{literal(text.agent_name(turn.speaker).capitalize())}**", quoted(reply))
    if turn.human_reply:
        yield from ("**Human agent**", quoted(literal(turn.human_reply)))
    yield literal(text.why_stopped(turn))
    if verdict := judge(turn):
        yield f"**{literal(str(verdict))}**"
    yield "\n".join(f"- {literal(str(finding))}" for finding in diagnose(turn))
    yield literal(text.describe_cost(turn))


def literal(words: str) -> str:
    line = text.safe(" ".join(words.split()))
    return re.sub(r"[\\`*_<>\[\]#|~&$]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", line)


def quoted(block: str) -> str:
    return "\n".join(f"> {line}" for line in block.split("\n"))
