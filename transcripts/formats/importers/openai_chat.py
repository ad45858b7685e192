"""Import OpenAI's Chat Completions messages, which tau-bench, Swarm, AutoGen and most fine-tuning files also use."""

from collections.abc import Iterator
from itertools import chain

from ....frozen import replace
from ..json_values import Value
from . import autogen
from .chat_messages import MESSAGE_KEYS, build_chat, find_messages, read_message
from .conversation import Conversation, LoggedMessage, ToolResult
from .envelope import REQUEST_KEYS, messages_in, response_in, unwrap


def recognise(log: Value) -> bool:
    """Return whether a value has messages with roles, or is a trial of tau-bench's, which has none if it crashed."""
    return log.has_key("traj") or any(message.has_key("role") for message in messages_in(open_log(log), MESSAGE_KEYS))


def read(log: Value) -> Iterator[Conversation]:
    """Yield the conversation in a list of messages or in a request, with the response if that is logged beside it."""
    log = open_log(log)
    logged, keys = find_messages(log, response_in(log, "choices"))
    messages = list(chain.from_iterable(map(read_message, logged, autogen.find_roles(log, logged))))
    if log.has_key("traj"):
        yield build_chat("tau-bench", log, [*keys, "traj"], list(map(mark_tau_bench_failure, messages)))
    else:
        yield build_chat("openai", log, keys, messages)


def open_log(log: Value) -> Value:
    """Return a log with its request's fields at the top. OpenAI's preference files have them under "input"."""
    return unwrap(log, (*REQUEST_KEYS, "input") if log.get("input").has_key("messages") else REQUEST_KEYS)


def mark_tau_bench_failure(message: LoggedMessage) -> LoggedMessage:
    """Return a message, marked as a failure if it is one. tau-bench's tools report theirs as "Error: …"."""
    if isinstance(message, ToolResult) and message.text.startswith("Error:"):
        return replace(message, ok=False)
    return message
