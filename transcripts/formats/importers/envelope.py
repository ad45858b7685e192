"""Read what stands around a list of messages in a chat log: the model, a system prompt, tools and other metadata."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ....frozen import replace
from ...values import Problem, adapter
from ..errors import FormatError
from ..json_values import Merged, Value
from .conversation import AgentMessage, Conversation, LoggedMessage, SystemMessage
from .fields import Content, Text, read_tools
from .model_response import read_usage

SYSTEM_KEYS = ("system", "system_prompt", "instructions")
# Where loggers and batch files put a request.
REQUEST_KEYS = ("request", "body", "params")
# These say how a server was reached. They may hold its address or a key, and so are never kept as metadata.
CONNECTION_KEYS = ("url", "base_url", "api_base", "api_key", "headers", "extra_headers", "mcp_servers")


def messages_in(log: Value, keys: Sequence[str]) -> list[Value]:
    """Return the messages of a log, which is either a list of them or an object with one under one of `keys`.

    The list is empty if the log is neither, so that this also serves to recognise a format.
    """
    for candidate in (log, *(log[key] for key in keys if log.has_key(key))):
        if isinstance(candidate.data, list) or (isinstance(candidate.data, str) and "[" in candidate.data[:10]):
            with suppress(FormatError):
                return candidate.unpacked().items()
    return []


def key_of_messages(log: Value, keys: Sequence[str]) -> list[str]:
    """Return the one of `keys` that a log's messages are under, or nothing if it is a bare list."""
    return [key for key in keys if messages_in(log.get(key), ())][:1]


def stored_message(row: Value, column: str) -> Value:
    """Return the message that a database's row has in a column, as an object or JSON text, or else the row itself."""
    with suppress(FormatError):
        message = row.get(column).unpacked()
        if isinstance(message.data, dict):
            return message
    return row


def unwrap(log: Value, keys: Sequence[str] = REQUEST_KEYS) -> Value:
    """Return a log with the fields of any objects under `keys` moved up to its top level."""
    for key in keys:
        if isinstance(log.get(key).data, dict):
            outer_fields = log.entries()
            wrapped = outer_fields.pop(key)
            log = Merged.of(log, outer_fields | wrapped.entries())
    return log


def find_responses(log: Value) -> tuple[Value, ...]:
    """Return the places where a request's response may be logged: beside it, or among its own fields."""
    return log.get("response").get("body"), log.get("response"), log


def response_in(log: Value, key: str) -> Value | None:
    """Return the response that is logged with a request, which is known by having `key`, or None."""
    return next((response for response in find_responses(log) if response.get(key).data is not None), None)


def read_problem(log: Value) -> Problem | None:
    """Return the error that a server gave in place of a response, if it did."""
    errors = (response.get("error").get("message") for response in find_responses(log))
    message = next((error.validate(adapter(Text)) for error in errors if error.data), None)
    return Problem("server", f"The server returned an error: {message}") if message else None


def with_usage(messages: list[LoggedMessage], usage: Value) -> list[LoggedMessage]:
    """Return a log's messages with the token counts that stand beside them, if those can only be of one call."""
    calls = [message for message in messages if isinstance(message, AgentMessage)]
    if len(calls) != 1 or calls[0].usage:
        return messages
    return [replace(calls[0], usage=read_usage(usage)) if message is calls[0] else message for message in messages]


def build_conversation(
    source: str, log: Value, keys: Sequence[str], messages: Iterable[LoggedMessage], left_out: tuple[str, ...] = ()
) -> Conversation:
    """Return a conversation of `messages`, which were read from `keys` of a log, with what its other keys say."""
    prompts = [Content.of(log[key]) for key in SYSTEM_KEYS if log.has_key(key)]
    system_messages = [SystemMessage(prompt.text, prompt.left_out) for prompt in prompts if prompt != Content()]
    known_keys = (*keys, *SYSTEM_KEYS, *CONNECTION_KEYS, "model", "tools", "functions", "task_id", "metadata")
    own_metadata = log.get("metadata")
    metadata = own_metadata.without(*CONNECTION_KEYS).data | log.without(*known_keys).data
    try:
        tools = read_tools(log.get("tools")) + read_tools(log.get("functions"))
    except FormatError:
        tools = ()
        left_out += ("tools' definitions in an unknown form",)
    problem = read_problem(log)
    if isinstance(metadata.get("response"), dict):
        del metadata["response"]
        left_out += () if problem else ("a response in an unknown form",)
    if own_metadata.data and not isinstance(own_metadata.data, dict):
        metadata["metadata"] = own_metadata.data
    reward = metadata.pop("reward") if isinstance(metadata.get("reward"), int | float) else None
    return Conversation(
        source,
        [*system_messages, *with_usage(list(messages), log.get("usage"))],
        log,
        model=log.get("model").validate(adapter(Text)),
        tools=tools,
        task=log.get("task_id").validate(adapter(Text)) or None,
        reward=reward,
        problem=problem,
        metadata=metadata,
        left_out=left_out,
    )
