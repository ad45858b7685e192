"""Read messages that have a role and a content, as those of Chat Completions do. Several formats extend them."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from ....frozen import replace
from ...events import storable
from ...requests import ToolCall
from ...values import adapter
from ..json_values import Value
from .conversation import AgentMessage, Conversation, LoggedMessage, ToolResult
from .envelope import build_conversation, key_of_messages, messages_in
from .fields import Content, Text, is_blank, normalise_name, parts_of, read_tool_call, type_of
from .model_response import CallDetails, any_of, read_finish, time_of
from .roles import ROLES, Role, plain_message, read_role, role_name

MESSAGE_KEYS = (
    "messages", "traj", "conversation", "conversations", "history", "chat_history", "chosen_messages", "prompt",
    "chosen",
)  # fmt: skip
# Training files keep the reply apart from the messages before it. A rejected reply stays in the metadata.
REPLY_KEYS = ("chosen", "preferred_output", "completion", "response")
CONTENT_KEYS = ("content", "parts", "text", "value", "message")
MEDIA = {"image": "an image", "video": "a video", "audio": "a sound"}
MEDIA_KEYS = {key: phrase for name, phrase in MEDIA.items() for key in (name, f"{name}s")}
TOOL_CALL_KEYS = ("tool_calls", "toolCalls", "function_call")
# Every key of a message whose list or object is read. Any other is named as left out.
READ_KEYS = (*CONTENT_KEYS, *TOOL_CALL_KEYS, *MEDIA_KEYS, "usage", "token_usage", "tokenUsage", "incomplete_details")


class AgentFields(BaseModel):
    """The plain fields of an agent's message. Swarm gives the agent's name as `sender`."""

    name: Text = Field("", validation_alias=any_of("sender", "name"))
    refusal: Text = ""
    reasoning: Text = Field("", validation_alias=any_of("reasoning_content", "reasoning", "thinking"))
    spoken: Text = Field("", validation_alias=any_of("audio.transcript"))


def find_messages(log: Value, response: Value | None = None) -> tuple[list[Value], list[str]]:
    """Return a log's messages, with its `response` or any reply that it keeps apart, and the keys that held them."""
    messages = messages_in(log, MESSAGE_KEYS)
    keys = key_of_messages(log, MESSAGE_KEYS)
    if response:
        return [*messages, response], [*keys, "response", "choices", "content"]
    awaits_reply = bool(messages) and ROLES.get(role_name(messages[-1])) != "assistant"
    for key in REPLY_KEYS:
        replies = as_replies(log.get(key)) if awaits_reply and key not in keys else []
        if replies:
            repeats_messages = [reply.data for reply in replies[: len(messages)]] == [sent.data for sent in messages]
            return replies if repeats_messages else messages + replies, [*keys, key]
    return messages, keys


def as_replies(reply: Value) -> list[Value]:
    """Return the messages in a reply that is given as text, a message or a list of messages. Others give none."""
    if reply.data and isinstance(reply.data, str):
        return [replace(reply, data={"role": "assistant", "content": reply.data})]
    messages = parts_of(reply)
    return messages if all(map(role_name, messages)) else []


def build_chat(source: str, log: Value, keys: Sequence[str], messages: Sequence[LoggedMessage]) -> Conversation:
    """Return a conversation, and name the media files that are listed beside its messages."""
    return build_conversation(source, log, [*keys, *MEDIA_KEYS], messages, left_out=name_media(log))


def name_media(holder: Value) -> tuple[str, ...]:
    """Return a phrase for each image, video or sound that a log or a message lists beside its text."""
    return tuple(
        phrase for key, phrase in MEDIA_KEYS.items() for file in parts_of(holder.get(key)) if not is_blank(file)
    )


def name_extras(message: Value) -> tuple[str, ...]:
    """Return a phrase for each thing that a message has beside its content, such as an image or its attachments."""
    unread = message.without(*READ_KEYS)
    keys = [key for key, data in unread.data.items() if isinstance(data, list | dict) and not is_blank(unread[key])]
    return (*name_media(message), *(f"a message's '{storable(key[:60])}'" for key in keys))


def read_message(message: Value, role: Role | None = None) -> list[LoggedMessage]:
    """Return what a message in any role holds. A whole response may stand in its place."""
    if message.has_key("choices") and not role_name(message):
        return read_response(message)
    role = role or read_role(message)
    if role == "assistant":
        return read_agent_message(message, CallDetails.of(message))
    if role == "tool":  # AutoGen gathers the results of several calls in one message.
        return list(map(read_tool_result, parts_of(message.get("tool_responses")) or [message]))
    require_content(message)
    content = Content.of(message.first_of(*CONTENT_KEYS))
    return [plain_message(role, replace(content, left_out=content.left_out + name_extras(message)), message)]


def require_content(message: Value) -> None:
    if not any(map(message.has_key, CONTENT_KEYS)):
        raise message.error("this message has no 'content'")


def read_response(response: Value) -> list[LoggedMessage]:
    """Return the first choice of a response, or nothing if it has none."""
    choices = parts_of(response["choices"])
    if not choices:
        return []
    if not choices[0].has_key("message"):
        raise choices[0].error("this choice has no 'message', so it is not a whole chat completion")
    details = CallDetails.of(response)
    other_choices = ("another choice of reply",) * (len(choices) - 1)
    finish = read_finish(choices[0].without("stop_reason"))  # vLLM keeps the stop token there.
    details = replace(details, finish=finish, left_out=details.left_out + other_choices)
    return read_agent_message(choices[0]["message"], details)


def read_agent_message(message: Value, details: CallDetails) -> list[LoggedMessage]:
    fields = message.validate(adapter(AgentFields))
    parts = parts_of(message.first_of(*CONTENT_KEYS))
    content = Content.of_parts([part for part in parts if type_of(part) != "tool_call"])
    tool_calls = read_tool_calls(message, parts)
    if not (tool_calls or fields.refusal or fields.reasoning or message.has_key("audio")):
        require_content(message)
    agent_message = AgentMessage(
        content.text or fields.refusal or fields.spoken,
        tool_calls,
        thinking=fields.reasoning or content.thinking,
        left_out=content.left_out + name_extras(message),
    )
    return replace(details, agent=fields.name).apply_to([agent_message])


def read_tool_calls(message: Value, parts: Sequence[Value] = ()) -> tuple[ToolCall, ...]:
    """Return a message's `tool_calls`, or else its older `function_call`, and any calls among its parts."""
    calls = message.first_of(*TOOL_CALL_KEYS)
    listed_calls = parts_of(calls.unpacked()) if not is_blank(calls) else []
    calls_in_parts = [
        part["value"] if part.has_key("value") else part for part in parts if type_of(part) == "tool_call"
    ]
    return tuple(map(read_tool_call, listed_calls + calls_in_parts))


def read_tool_result(message: Value) -> ToolResult:
    content = Content.of_result(message.first_of(*CONTENT_KEYS))
    at, left_out = time_of(message)
    failed = message.get("is_error").data is True or normalise_name(message.get("status").data) == "error"
    tool_call_id = message.get("tool_call_id").validate(adapter(Text))
    tool = message.first_of("name", "tool_name").validate(adapter(Text))
    return ToolResult(content.text, tool_call_id, not failed, content.left_out + left_out, at, message, tool)
