"""Import LangChain's messages, from `messages_to_dict`, `dumpd` or `model_dump`, or from a LangGraph state."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from ....frozen import Frozen, replace
from ...requests import ToolCall
from ...values import adapter
from ..json_values import Value
from . import anthropic, chat_messages, responses
from .conversation import AgentMessage, Conversation, LoggedMessage, ToolResult
from .envelope import build_conversation, key_of_messages, messages_in, stored_message, unwrap
from .fields import Content, Text, as_text, normalise_name, parts_of, read_tool_call, type_of
from .model_response import CallDetails, read_pieces, read_usage
from .roles import plain_message, read_role, role_name

MESSAGE_KEYS = ("messages", "chat_history", "history")
# Where a thread, a checkpoint and a serialised prompt keep their state.
STATE_KEYS = ("checkpoint", "channel_values", "values", "kwargs")
MESSAGE_TYPES = ("human", "ai", "system", "tool", "function", "chat")
# A message's `tool_calls` repeat these blocks of its content, and are whole even if it was streamed.
CALL_BLOCKS = ("tool_call", "tool_call_chunk", "invalid_tool_call", "tool_use", "function_call", "custom_tool_call")


class LangChainMessage(Frozen):
    """A message in any of the serialised forms. `type_name` is such as "ai", "AIMessage" or "AIMessageChunk"."""

    type_name: str
    fields: Value
    is_wrapped: bool

    @classmethod
    def of(cls, row: Value) -> "LangChainMessage":
        message = stored_message(row, "message")
        class_path = message.get("id").data
        if message.has_key("lc") and isinstance(class_path, list) and class_path:
            return cls(normalise_name(class_path[-1]), message.get("kwargs"), is_wrapped=True)
        is_wrapped = message.get("data").has_key("content")
        return cls(normalise_name(message.get("type").data), message["data"] if is_wrapped else message, is_wrapped)

    @property
    def type(self) -> str:
        return self.type_name.removesuffix("chunk").removesuffix("message")

    @property
    def name(self) -> str:
        return as_text(self.fields.get("name").data)

    @property
    def is_recognised(self) -> bool:
        """Whether it is surely LangChain's. Other logs also have types such as "system" and "tool"."""
        is_distinct = self.type in ("human", "ai") and not self.fields.has_key("role")
        is_own = self.is_wrapped or self.fields.has_key("additional_kwargs") or is_distinct
        return is_own and self.type in MESSAGE_TYPES and self.fields.has_key("content")


def recognise(log: Value) -> bool:
    """Return whether a value has messages with LangChain's types."""
    rows = messages_in(unwrap(log, STATE_KEYS), MESSAGE_KEYS)
    return any(LangChainMessage.of(row).is_recognised for row in rows)


def read(log: Value) -> Iterator[Conversation]:
    """Yield the conversation in a list of messages, or in a state that has one."""
    log = unwrap(log, STATE_KEYS)
    logged = [LangChainMessage.of(row) for row in messages_in(log, MESSAGE_KEYS)]
    for message, following in pairwise(logged):
        if message.type_name.endswith("chunk") and is_same_message(message, following):
            raise following.fields.error("these are the chunks of a stream, and not whole messages")
    kept = [message for message in logged if message.type != "remove"]
    left_out = ("an instruction to remove a message",) * (len(logged) - len(kept))
    keys = key_of_messages(log, MESSAGE_KEYS)
    messages = chain.from_iterable(map(read_message, with_workers_as_agents(kept)))
    yield build_conversation("langchain", log, keys, messages, left_out)


def with_workers_as_agents(messages: list[LangChainMessage]) -> list[LangChainMessage]:
    """Return some messages with each worker's report marked as an agent's.

    A LangGraph supervisor's workers report in human messages that have their name, where the customer's have none.
    """
    from_humans = [message for message in messages if message.type == "human"]
    if not from_humans or from_humans[0].name:
        return messages
    return [replace(each, type_name="ai") if each.type == "human" and each.name else each for each in messages]


def is_same_message(first: LangChainMessage, second: LangChainMessage) -> bool:
    return first.type_name == second.type_name and first.fields.get("id").data == second.fields.get("id").data


def read_message(message: LangChainMessage) -> list[LoggedMessage]:
    """Return what a message holds. A state may also have plain ones, with a `role`, that were never converted."""
    fields = message.fields
    role = read_role(fields, role_name(fields) or message.type)
    chat_messages.require_content(fields)
    if role == "assistant":
        return read_ai_message(fields)
    if role == "tool":
        result = chat_messages.read_tool_result(fields)
        artifact = ("a tool's artifact",) if fields.get("artifact").data else ()
        return [replace(result, left_out=result.left_out + artifact)]
    return [plain_message(role, Content.of(fields.get("content")), fields.get("additional_kwargs"))]


def read_ai_message(fields: Value) -> list[LoggedMessage]:
    tool_calls = read_tool_calls(fields)
    blocks = [unwrap_block(block) for block in parts_of(fields.get("content"))]
    blocks = [block for block in blocks if not (tool_calls and type_of(block) in CALL_BLOCKS)]
    pieces = list(read_pieces(blocks, partial(read_block, call_ids=ids_of(blocks))))
    extra = fields.get("additional_kwargs")
    beside_content = AgentMessage(
        extra.get("refusal").validate(adapter(Text)),
        tool_calls,
        thinking=extra.get("reasoning_content").validate(adapter(Text)),
        left_out=chat_messages.name_media(extra),
    )
    if beside_content.text or tool_calls or beside_content.thinking or beside_content.left_out:
        pieces.append(beside_content)
    return read_details(fields).apply_to(pieces)


def read_details(fields: Value) -> CallDetails:
    """Return what an AI message says about its call. LangChain's own token counts go before the provider's."""
    details = CallDetails.of(fields.get("response_metadata"))
    usage = read_usage(fields.get("usage_metadata")) or details.usage
    return replace(details, agent=fields.get("name").validate(adapter(Text)), usage=usage)


def read_tool_calls(fields: Value) -> tuple[ToolCall, ...]:
    """Return the calls that LangChain parsed or failed to parse, or else the provider's own."""
    calls = parts_of(fields.get("tool_calls")) + parts_of(fields.get("invalid_tool_calls"))
    return tuple(map(read_tool_call, calls)) or chat_messages.read_tool_calls(fields.get("additional_kwargs"))


def unwrap_block(block: Value) -> Value:
    """Return a block, or the provider's own if LangChain only wrapped that."""
    return block.get("value") if type_of(block) == "non_standard" else block


def ids_of(blocks: list[Value]) -> set[str]:
    return {as_text(block.get("id").data) for block in blocks if type_of(block) == "server_tool_call"}


def read_block(block: Value, call_ids: set[str]) -> list[LoggedMessage]:
    """Return what a block holds, in LangChain's own form, Anthropic's or OpenAI's. Plain parts give nothing."""
    block_type = type_of(block)
    if block_type in ("tool_call", "server_tool_call"):
        return [AgentMessage("", (read_tool_call(block),))]
    if block_type == "server_tool_result":
        content = Content.of_result(block.get("output"))
        # LangChain gives some results an id of their own, and those answer the call just before them.
        given_id = as_text(block.get("tool_call_id").data)
        tool_call_id = given_id if given_id in call_ids else ""
        succeeded = block.get("status").data != "error"
        return [ToolResult(content.text, tool_call_id, succeeded, content.left_out, place=block)]
    is_openai_item = block.has_key("summary") or responses.is_call(block) or responses.is_result(block)
    return responses.read_item(block) if is_openai_item else anthropic.read_tool_block(block)
