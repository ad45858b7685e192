"""Put messages together in an order that every server accepts, without writing any on the model's behalf."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...transcripts.requests import Message
from .. import prompts
from ..agent import Words


def as_note(words: Words) -> Message:
    return Message("user", prompts.note(words), "coordination")


def extend(messages: list[Message], more: Iterable[Message]) -> None:
    """Add messages to a list. Some servers refuse a user message straight after a tool result, so none is put there.

    A note joins the result before it. A customer's message comes there only when a turn gave no reply, and then that
    turn's last tool calls are retold as notes.
    """
    for message in more:
        follows_result = message.role == "user" and bool(messages) and messages[-1].role == "tool"
        if follows_result and message.purpose != "history":
            messages[-1] = replace(messages[-1], content=f"{messages[-1].content}\n\n{message.content}")
            continue
        if follows_result:
            start = len(messages)
            while messages[start - 1].role == "tool" or messages[start - 1].tool_calls:
                start -= 1
            messages[start:] = as_notes(messages[start:])
        messages.append(message)


def as_notes(exchanges: Sequence[Message]) -> Iterator[Message]:
    """Retell tool calls and their results as notes."""
    calls = {call.id: call for message in exchanges for call in message.tool_calls}
    for message in exchanges:
        if message.tool_call_id:
            text = prompts.call_and_result(calls[message.tool_call_id], message.content)
            yield replace(as_note(Words(prompts.UNFINISHED_TURN, text)), purpose=message.purpose)
        elif message.content:
            yield as_note(Words(prompts.UNFINISHED_TURN, message.content))
