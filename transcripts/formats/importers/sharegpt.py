"""Import ShareGPT's conversations, and the training files that extend them, such as LLaMA-Factory's and Hermes's."""

from collections.abc import Iterator
from itertools import chain, groupby

from ....frozen import replace
from ...events import storable
from ..json_values import Value
from . import chat_messages
from .conversation import AgentMessage, Conversation, LoggedMessage, ToolResult
from .envelope import messages_in, response_in
from .fields import as_text, parts_of, read_tool_call
from .hermes_markup import extract_markup, parse_literal, split_results
from .roles import ROLES, has_chat_tool_calls, role_name

CALL_ROLES = ("function_call", "tool_call")
SHARED_RESULT = "the division of one observation among several calls, so the first call has all of it"


def recognise(log: Value) -> bool:
    """Return whether a value has messages that say who they are "from", or that call tools in their text."""
    messages = messages_in(log, chat_messages.MESSAGE_KEYS)
    has_results = any(ROLES.get(role_name(message)) == "tool" for message in messages)
    if has_results and not any(map(has_chat_tool_calls, messages)) and any(map(has_call_markup, messages)):
        return True
    return any(is_sharegpt_message(message) or role_name(message) in CALL_ROLES for message in messages)


def is_sharegpt_message(message: Value) -> bool:
    if message.has_key("role") or not message.has_key("from"):
        return False
    return message.has_key("value") or role_name(message) in ROLES


def has_call_markup(message: Value) -> bool:
    content = message.get("content").data
    return role_name(message) == "assistant" and isinstance(content, str) and "<tool_call>" in content


def read(log: Value) -> Iterator[Conversation]:
    """Yield the conversation in a record. That of a preference pair ends with the chosen reply."""
    logged, keys = chat_messages.find_messages(log, response_in(log, "choices"))
    messages: list[LoggedMessage] = []
    for name, group in groupby(logged, role_name):
        run = list(chain.from_iterable(map(read_message, group)))
        # LLaMA-Factory answers all the calls in a message with one observation.
        is_joint_result = name == "observation" and len(run) == 1 and messages
        messages += share_result(run[0], messages[-1]) if is_joint_result else run
    yield chat_messages.build_chat("sharegpt", log, keys, messages)


def read_message(message: Value) -> list[LoggedMessage]:
    if role_name(message) in CALL_ROLES:
        return [read_function_calls(message)]
    messages: list[LoggedMessage] = []
    for plain in chat_messages.read_message(message):
        match plain:
            case AgentMessage():
                messages.append(extract_markup(plain, message))
            case ToolResult():
                messages += split_results(plain)
            case _:
                messages.append(plain)
    return messages


def read_function_calls(message: Value) -> AgentMessage:
    """Return a message whose whole text is a tool call or a list of them, perhaps after some reasoning."""
    body = message.first_of(*chat_messages.CONTENT_KEYS)
    calls = extract_markup(AgentMessage(as_text(body.data)), body)
    if calls.tool_calls:
        return calls
    listed = parts_of(replace(body, data=parse_literal(calls.text)))
    if not listed:
        raise body.error("expected a tool call in JSON, or a list of them")
    return replace(calls, text="", tool_calls=tuple(map(read_tool_call, listed)))


def share_result(result: LoggedMessage, caller: LoggedMessage) -> list[LoggedMessage]:
    """Return a result for each of a message's calls: an item of the observation, if it lists one for each."""
    if not (isinstance(result, ToolResult) and isinstance(caller, AgentMessage) and len(caller.tool_calls) > 1):
        return [result]
    items = parse_literal(result.text)
    if isinstance(items, list) and len(items) == len(caller.tool_calls):
        return [replace(result, text=storable(as_text(item))) for item in items]
    return [result, *(ToolResult("", left_out=(SHARED_RESULT,)) for _ in caller.tool_calls[1:])]
