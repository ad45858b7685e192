"""Put messages together in an order that every server accepts, without writing any on the model's behalf."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ...frozen import replace
from ...transcripts.requests import Message
from .. import prompts
from ..agent import Words


@lru_cache(maxsize=1024)  # A note may go to every member of a crew, and one message is sized and compared only once.
def as_note(words: Words) -> Message:
    """Return a note: a user message that is labelled as internal, with who it is from."""
    return Message("user", prompts.note(words), "coordination")


def append_messages(messages: list[Message], new_messages: Iterable[Message]) -> None:
    """Add messages to a list, but never a user message straight after a tool result, which some servers refuse.

    A note is joined to the result before it. A customer's message follows a result only when a turn gave no reply, and
    then that turn's last tool calls are rewritten as notes.
    """
    for message in new_messages:
        follows_result = message.role == "user" and bool(messages) and messages[-1].role == "tool"
        if not follows_result:
            messages.append(message)
        elif message.purpose == "history":  # It is from the customer.
            start = start_of_last_tool_calls(messages)
            messages[start:] = tool_calls_as_notes(messages[start:])
            messages.append(message)
        else:
            messages[-1] = replace(messages[-1], content=f"{messages[-1].content}\n\n{message.content}")


def start_of_last_tool_calls(messages: Sequence[Message]) -> int:
    """Return the index at which the closing run of tool calls and results begins."""
    start = len(messages)
    while messages[start - 1].role == "tool" or messages[start - 1].tool_calls:
        start -= 1
    return start


def tool_calls_as_notes(messages: Sequence[Message]) -> Iterator[Message]:
    """Yield notes that describe the tool calls and results of a turn that gave no reply."""
    tool_calls = {tool_call.id: tool_call for message in messages for tool_call in message.tool_calls}
    for message in messages:
        if message.tool_call_id:
            text = prompts.call_and_result(tool_calls[message.tool_call_id], message.content)
            yield replace(as_note(Words(prompts.UNFINISHED_TURN, text)), purpose=message.purpose)
        elif message.content:
            yield as_note(Words(prompts.UNFINISHED_TURN, message.content))
