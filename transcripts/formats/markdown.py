"""Write a session as Markdown, to paste into a ticket or a wiki."""

import re
from collections.abc import Iterable, Iterator

from ..display import text
from ..display.steps import describe_step, steps
from ..grading.diagnosis import diagnose
from ..grading.verdict import grounds_of, judge
from ..state import State
from ..turns import TurnRecord
from .transcript import Transcript

# A character that Markdown may read as syntax: anywhere, at the start of a line, or as the end of a list number.
MARKDOWN_SYNTAX = re.compile(r"[\\`*_<>\[\]#|~&$]|^[-+=]|(?<=\d)[.)](?= )")
# The bracket that opens a tag, a link or an image, with any backslashes before it.
OPENING_BRACKET = re.compile(r"(\\*)([<\[])")


def write(transcript: Transcript) -> str:
    blocks = [f"# {escape_markdown(transcript.title)}"]
    for state, turn in transcript.turns:
        blocks += turn_blocks(state, turn)
    blocks += map(change_notice, transcript.state.changes)
    return "\n\n".join(filter(None, blocks)) + "\n"


def turn_blocks(state: State, turn: TurnRecord) -> Iterator[str]:
    """Yield the Markdown blocks of one turn. Some may be empty."""
    yield from map(change_notice, turn.changes)
    yield f"## Turn {turn.number}: {escape_markdown(turn.architecture)} on {escape_markdown(text.model_label(state))}"
    if turn.message:
        lines = text.safe(turn.message).split("\n")
        yield "**Customer**"
        yield blockquote("  \n".join(map(escape_markdown, lines)))  # Two spaces make a hard line break.
    yield bullet_list(describe_step(step, turn) for step in steps(turn).values())
    if turn.reply:
        yield f"**{escape_markdown(text.agent_name(turn.speaker).capitalize())}**"
        yield blockquote(escape_tags_and_links(turn.reply))
    if turn.human_reply:
        yield "**Human agent**"
        yield blockquote(escape_markdown(turn.human_reply))
    yield escape_markdown(text.why_stopped(turn))
    verdict = judge(turn)
    if verdict:
        yield f"**{escape_markdown(str(verdict))}**"
        yield from map(escape_markdown, grounds_of(verdict, turn))
    yield bullet_list(map(str, diagnose(turn)))
    yield escape_markdown(text.describe_cost(turn))


def escape_markdown(words: str) -> str:
    """Return text on one line, escaped so that Markdown shows it exactly as it is."""
    line = text.safe(" ".join(words.split()))
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", line)


def escape_tags_and_links(reply: str) -> str:
    """Return a reply with its formatting kept, but escaped so that nothing in it becomes a tag, a link or an image."""
    # Backslashes before a bracket are doubled, or one of them would cancel the backslash that is added.
    return OPENING_BRACKET.sub(r"\1\1\\\2", text.safe(reply))


def change_notice(change: str) -> str:
    return f"*{escape_markdown(change)}*"


def bullet_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape_markdown(item)}" for item in items)


def blockquote(block: str) -> str:
    return "\n".join(f"> {line}" for line in block.split("\n"))
