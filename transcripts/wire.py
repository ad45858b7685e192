"""Turn a request into the JSON that is sent, for OpenAI's Chat Completions API or its Responses API."""

from collections.abc import Iterable
from operator import attrgetter
from secrets import token_hex

from pydantic_core import to_json

from ..frozen import replace
from .requests import Json, Message, Request, Segment

PATHS = {"chat": "/chat/completions", "responses": "/responses"}
# Marks where the messages go in an encoded body. It is random, so that nothing else is mistaken for it.
PLACEHOLDER = Message("user", token_hex())


def body(request: Request) -> Json:
    """Return the JSON body of a streaming request, with everything but the model's name."""
    dialect = request.dialect
    extra = dict(dialect.extra)
    request = as_sent(request)
    if dialect.api == "responses":
        fields = responses_fields(request)
        fields["max_output_tokens"] = request.max_tokens
        fields["stream"] = True
        if "response_format" in dialect.optional:
            json_schema = extra.pop("response_format")["json_schema"]
            fields["text"] = {"format": {"type": "json_schema", **json_schema}}
    else:
        fields = chat_fields(request)
        fields[dialect.limit_field] = request.max_tokens
        fields["stream"] = True
        fields["stream_options"] = {"include_usage": True}
    fields.update(extra)
    return {key: value for key, value in fields.items() if value not in (None, [])}


def encoded_body(request: Request, model: str) -> bytes:
    """Return the request's body as JSON, reusing the bytes that each of its segments has cached."""
    encode = attrgetter("responses_bytes" if request.dialect.api == "responses" else "chat_bytes")
    segments = [encoded for encoded in map(encode, as_sent(request).segments) if encoded]
    # Encode the body with one placeholder message, and then put the real messages in its place.
    outline = replace(request, messages=(PLACEHOLDER,) if segments else ())
    encoded_outline = to_json({"model": model, **body(outline)})
    before, found, after = encoded_outline.partition(encode(Segment((PLACEHOLDER,))))
    if not found:  # There are no messages, or the dialect's `extra` replaces them.
        return before
    segments[0] = before + segments[0]
    segments[-1] += after
    return b",".join(segments)


def as_sent(request: Request) -> Request:
    """Return a request with the tools and the messages that its dialect sends."""
    if request.dialect.tools == "schema":
        return replace(request, tools=(), messages=join_user_messages(request.messages))
    return request


def join_user_messages(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Join each run of user messages into one. Chat templates that have no tools often refuse two in a row."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role == "user":
            joined[-1] = replace(joined[-1], content=f"{joined[-1].content}\n\n{message.content}")
        else:
            joined.append(message)
    return tuple(joined)


def chat_fields(request: Request) -> Json:
    """Return a request's messages and tools in the form of the Chat Completions API."""
    system = [{"role": "system", "content": request.prompt}] if request.system else []
    tools = [{"type": "function", "function": tool.as_json()} for tool in request.tools]
    messages = system + [message.chat_json for message in request.messages]
    return {"messages": messages, "tools": tools} if tools else {"messages": messages}


def responses_fields(request: Request) -> Json:
    """Return a request's system prompt, messages and tools in the form of the Responses API."""
    return {
        "instructions": request.prompt,
        "input": [item for message in request.messages for item in message.responses_items],
        "tools": [{"type": "function", **tool.as_json(), "strict": False} for tool in request.tools],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
