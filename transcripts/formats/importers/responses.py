"""Import the items of OpenAI's Responses API, which are also what the Agents SDK keeps of a conversation."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ....frozen import replace
from ...requests import ToolCall
from ...values import adapter
from ..json_values import Merged, Value
from .chat_messages import read_message
from .conversation import AgentMessage, Conversation, LoggedMessage, ToolResult
from .envelope import build_conversation, key_of_messages, messages_in, response_in, stored_message, unwrap
from .fields import Content, Text, normalise_name, parts_of, read_tool_call, type_of
from .model_response import CallDetails, join_pieces, read_finish
from .roles import has_chat_tool_calls, role_name

ITEM_KEYS = ("messages", "history", "items", "input_items", "input")
RESULT_KEYS = ("output", "outputs", "results", "result", "tools", "error")
# The server runs these tools, and puts the result in the same item as the call.
HOSTED_CALLS = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call")
# A built-in tool's arguments are all the fields of its item but these and its result.
BOOKKEEPING_KEYS = ("type", "id", "call_id", "status", "caller", "created_by", "execution", "index")
TEXT_PARTS = {"input_text", "output_text"}
ROLE_ORDER = {"system": 0, "developer": 0, "user": 1}
SDK_FAILURE = "An error occurred while running the tool"  # How the Agents SDK reports an exception.


def recognise(log: Value) -> bool:
    """Return whether a value has items that only the Responses API has, or is a request with `input`."""
    log = unwrap(log)
    items = find_items(log)
    if any(has_chat_tool_calls(item) or role_name(item) == "tool" for item in items):
        return False
    if any(map(is_responses_item, items)) or find_response(log):
        return True
    if log.has_key("messages"):
        return False
    has_text_input = isinstance(log.get("input").data, str) and log.has_key("model") and log.has_key("instructions")
    return has_text_input or any(message.has_key("role") for message in messages_in(log.get("input"), ()))


def is_responses_item(item: Value) -> bool:
    if item.has_key("role"):
        part_types = map(type_of, parts_of(item.get("content")))
        return kind_of(item) == "message" and (item.has_key("type") or not TEXT_PARTS.isdisjoint(part_types))
    is_reasoning = kind_of(item) == "reasoning" and item.has_key("summary")
    return is_reasoning or kind_of(item) in HOSTED_CALLS or (item.has_key("type") and item.has_key("call_id"))


def find_items(log: Value) -> list[Value]:
    """Return a log's items. A row of one of the Agents SDK's session tables has its item as JSON text."""
    return [stored_message(item, "message_data") for item in messages_in(log, item_keys(log))]


def item_keys(log: Value) -> tuple[str, ...]:
    """Return the keys that a log's items may be under. Only the API's own pages have them under "data"."""
    return ("data",) if log.get("object").data == "list" else ITEM_KEYS


def find_response(log: Value) -> Value | None:
    """Return the response that a log is, or that is logged beside its request."""
    response = response_in(log, "output")
    if response is None or not isinstance(response["output"].data, list):
        return None
    is_response = response.get("object").data == "response" or any(map(is_responses_item, response["output"].items()))
    return response if is_response else None


def read(log: Value) -> Iterator[Conversation]:
    """Yield the conversation in a list of items or in a request, with the response if that is logged with it."""
    log = unwrap(log)
    items = find_items(log)
    keys = key_of_messages(log, item_keys(log))
    if not items and log.get("input").data and isinstance(log["input"].data, str):
        items = [replace(log["input"], data={"role": "user", "content": log["input"].data})]
        keys = ["input"]
    if keys == ["data"]:
        items = oldest_first(items, log)
    messages = join_pieces(chain.from_iterable(map(read_item, items)))
    left_out = name_unknown(items)
    response = find_response(log)
    if response:
        output = response["output"].items()
        messages += CallDetails.of(response).apply_to(chain.from_iterable(map(read_item, output)))
        left_out += name_unknown(output)
        log = with_settings_of(response, log)
        keys += ["response", "output"]
    if log.first_of("previous_response_id", "has_more").data:
        left_out += ("other messages, which only the server has",)
    yield build_conversation("responses", log, keys, messages, left_out)


def with_settings_of(response: Value, log: Value) -> Value:
    """Return a log with the instructions and tools that its response repeats, if it lacks its own."""
    echoed = {key: response[key] for key in ("instructions", "tools") if response.get(key).data}
    own = {key: entry for key, entry in log.entries().items() if entry.data is not None}
    return Merged.of(log, echoed | own)


def oldest_first(items: list[Value], page: Value) -> list[Value]:
    """Return the items of a page that the API listed, or raise FormatError if their order is in doubt.

    The API lists the newest first unless it is asked not to, and the page does not say which it did.
    """
    if len(items) < 2:
        return items
    # A call comes before its result. Failing that, instructions come first, and the customer before the agent.
    tool_steps = [is_result(item) for item in items if item.get("call_id").data]
    role_steps = [ROLE_ORDER.get(role_name(item), len(ROLE_ORDER)) for item in items]
    for steps in (tool_steps, role_steps):
        if steps and steps[0] != steps[-1]:
            return items if steps[0] < steps[-1] else items[::-1]
    raise page.error("these items may be newest first or oldest first, so save them as a plain list, oldest first")


def kind_of(item: Value) -> str:
    """Return an item's type, which a message may leave out."""
    return normalise_name(item.get("type").data) or "message"


def is_call(item: Value) -> bool:
    return kind_of(item).endswith("_call") or kind_of(item) == "program"


def is_result(item: Value) -> bool:
    return kind_of(item).endswith(("_output", "_call_result"))


def name_unknown(items: Sequence[Value]) -> tuple[str, ...]:
    """Return a phrase for each item that is not part of the dialogue, such as a list of an MCP server's tools."""
    kinds = [kind_of(item) for item in items if not (is_call(item) or is_result(item))]
    return tuple(f"an item of type '{kind[:60]}'" for kind in kinds if kind not in ("message", "reasoning"))


def read_item(item: Value) -> list[LoggedMessage]:
    """Return what an item holds, or nothing if it is of an unknown type."""
    if kind_of(item) == "message":
        return read_message(item)
    if kind_of(item) == "reasoning":
        return [read_reasoning(item)]
    if is_result(item):
        return [read_result(item)]
    if not is_call(item):
        return []
    call = AgentMessage("", (read_call(item),))
    return [call, read_result(item)] if kind_of(item) in HOSTED_CALLS else [call]


def read_reasoning(item: Value) -> AgentMessage:
    content = Content.of(item.first_of("content", "summary"))
    encrypted = ("encrypted reasoning",) if item.get("encrypted_content").data else ()
    return AgentMessage("", thinking=content.text, left_out=content.left_out + encrypted)


def read_call(item: Value) -> ToolCall:
    """Return a tool call. One to a built-in tool is named after the item's type."""
    if item.has_key("name") or kind_of(item) == "function_call":
        return replace(read_tool_call(item), id=call_id_of(item))
    fields = item.without(*BOOKKEEPING_KEYS, *RESULT_KEYS)
    arguments = fields["arguments"] if fields.has_key("arguments") else fields
    return ToolCall(call_id_of(item), kind_of(item).removesuffix("_call"), arguments.validate(adapter(Text)))


def read_result(item: Value) -> ToolResult:
    body = item.first_of(*RESULT_KEYS)
    if kind_of(item) == "image_generation_call" and item.get("result").data:
        content = Content(left_out=("an image",))
    elif kind_of(item) == "computer_call_output":
        content = Content.of(body)
    else:
        content = Content.of_result(body)
    failed = bool(item.get("error").data) or read_finish(item) != "complete" or content.text.startswith(SDK_FAILURE)
    return ToolResult(content.text, call_id_of(item), not failed, content.left_out, place=item)


def call_id_of(item: Value) -> str:
    """Return the id that ties a call to its result, which for a hosted tool is the item's own."""
    keys = ("id",) if kind_of(item) in HOSTED_CALLS else ("call_id", "callId")
    return item.first_of(*keys).validate(adapter(Text))
