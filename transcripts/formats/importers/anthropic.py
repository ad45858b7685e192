"""Import Anthropic's Messages: a request or its list of messages, with any responses beside it or among them."""

from collections.abc import Iterator
from itertools import chain

from ....frozen import replace
from ...values import adapter
from ..json_values import Value
from .chat_messages import CONTENT_KEYS, MESSAGE_KEYS, find_messages, require_content
from .conversation import AgentMessage, Conversation, LoggedMessage, ToolResult
from .envelope import build_conversation, messages_in, response_in, unwrap
from .fields import Content, Text, normalise_name, parts_of, read_tool_call, type_of
from .model_response import CallDetails, read_pieces
from .roles import has_chat_tool_calls, plain_message, read_role, role_name

# The keys that only Anthropic's blocks have. A plain text block looks the same in every format.
BLOCK_KEYS = ("tool_use_id", "signature", "source", "citations")


def recognise(log: Value) -> bool:
    """Return whether a value has messages with roles, and something that only Anthropic's API has."""
    log = unwrap(log)
    messages = messages_in(log, MESSAGE_KEYS)
    if log.has_key("traj") or response_in(log, "choices") or not any(message.has_key("role") for message in messages):
        return False
    if any(has_chat_tool_calls(message) or role_name(message) == "tool" for message in messages):
        return False
    return is_request(log) or any(map(is_anthropic_message, [*messages, *filter(None, [find_response(log)])]))


def is_request(log: Value) -> bool:
    has_system = isinstance(log.get("system").data, list) or (log.has_key("system") and log.has_key("max_tokens"))
    has_tools = any(tool.has_key("input_schema") for tool in parts_of(log.get("tools")))
    was_refused = log.get("response").get("type").data == "error"
    return has_system or has_tools or was_refused or log.has_key("anthropic_version")


def is_anthropic_message(message: Value) -> bool:
    return message.has_key("stop_reason") or any(
        type_of(block).endswith(("tool_use", "redacted_thinking")) or any(map(block.has_key, BLOCK_KEYS))
        for block in parts_of(message.get("content"))
    )


def find_response(log: Value) -> Value | None:
    """Return the response that is logged beside a request, if there is one."""
    response = response_in(log, "content")
    return response if response and (response.has_key("role") or response.has_key("stop_reason")) else None


def read(log: Value) -> Iterator[Conversation]:
    """Yield the conversation in a request or a list of messages."""
    log = unwrap(log)
    logged, keys = find_messages(log, find_response(log))
    messages = chain.from_iterable(map(read_message, logged))
    yield build_conversation("anthropic", log, keys, messages)


def read_message(message: Value) -> list[LoggedMessage]:
    """Return what a message holds. One that is a whole response also has a model and token counts."""
    is_bare_response = message.has_key("stop_reason") and not message.has_key("role")
    role = "assistant" if is_bare_response else read_role(message)
    require_content(message)
    blocks = parts_of(message.first_of(*CONTENT_KEYS))
    if role == "assistant":
        details = replace(CallDetails.of(message), agent=message.get("name").validate(adapter(Text)))
        return details.apply_to(read_pieces(blocks, read_tool_block))
    results = [read_tool_result(block) for block in blocks if is_tool_result(block)]
    content = Content.of_parts([block for block in blocks if not is_tool_result(block)])
    if results and not content.text.strip():  # The customer has not spoken, so the turn goes on.
        return [*results[:-1], replace(results[-1], left_out=results[-1].left_out + content.left_out)]
    return [*results, plain_message(role, content, message)]


def read_tool_block(block: Value) -> list[LoggedMessage]:
    """Return the tool call or the server's result in a block of a response, or nothing if it is neither."""
    if type_of(block).endswith("tool_use"):
        return [AgentMessage("", (read_tool_call(block),))]
    return [read_tool_result(block)] if is_tool_result(block) else []


def is_tool_result(block: Value) -> bool:
    return type_of(block).endswith("tool_result")


def read_tool_result(block: Value) -> ToolResult:
    body = block.get("content")
    failed = block.get("is_error").data is True
    if type_of(block) != "tool_result":  # The server ran the tool, so the result is in Anthropic's own types.
        failed = failed or normalise_name(body.get("type").data).endswith("_error")
    content = Content.of_result(body)
    if type_of(block) == "web_search_tool_result" and isinstance(body.data, list):
        pages = [page.without("encrypted_content").data for page in body.items()]
        content = Content.of_result(replace(body, data=pages))
        content = replace(content, left_out=("the encrypted text of a search's results",))
    tool_call_id = block.get("tool_use_id").validate(adapter(Text))
    return ToolResult(content.text, tool_call_id, not failed, content.left_out, place=block)
