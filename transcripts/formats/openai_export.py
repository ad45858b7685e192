"""Write the customer-facing conversation as OpenAI chat messages. Work between agents is left out."""

import json
from collections.abc import Iterator

from ...frozen import replace
from .. import wire
from ..events import Briefed
from ..requests import Message, Request
from ..turns import Call, TurnRecord
from .transcript import Transcript


def write(transcript: Transcript) -> str:
    messages: list[Message] = []
    for _, turn in transcript.turns:
        messages += turn_messages(turn)
    brief = only_brief(transcript)
    system = brief.system if brief else ()
    tools = brief.tools if brief else ()
    request = Request(system, tools, tuple(messages), max_tokens=0)
    return json.dumps(wire.chat_fields(request), indent=2) + "\n"


def only_brief(transcript: Transcript) -> Briefed | None:
    """Return the system prompt and tools that all the customer-facing calls share, or None if they differ.

    The format has room for one system prompt, so a team's several are left out.
    """
    brief_seqs: set[int] = set()
    for _, turn in transcript.turns:
        brief_seqs.update(call.began.request.brief for call in turn.calls.values() if call.began.facing)
    if len(brief_seqs) != 1:
        return None
    return transcript.archive.briefs[brief_seqs.pop()]


def turn_messages(turn: TurnRecord) -> Iterator[Message]:
    """Yield the customer's message, the customer-facing tool calls with their results, and the reply."""
    if turn.message:
        yield Message("user", turn.message)
    for call in turn.calls.values():
        if call.began.facing and call.tool_calls and not call.pending_tool_calls:
            yield from tool_messages(call)
    reply = "\n\n".join(filter(None, [turn.reply, turn.human_reply]))
    if reply:
        yield Message("assistant", reply)


def tool_messages(call: Call) -> Iterator[Message]:
    """Yield a call's assistant message, without its server's own fields, and then the result of each tool call."""
    text = call.plan.message if call.plan else call.text
    tool_calls = tuple(replace(tool_call, echo={}) for tool_call in call.tool_calls)
    yield Message("assistant", text, tool_calls=tool_calls)
    for tool_call in tool_calls:
        yield Message("tool", call.results[tool_call.id].content, tool_call_id=tool_call.id)
