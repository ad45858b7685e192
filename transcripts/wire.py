"""Turn a request into the JSON that is sent, for OpenAI's Chat Completions API or its Responses API."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from .requests import Json, Message, Request

PATHS = {"chat": "/chat/completions", "responses": "/responses"}


def body(request: Request) -> Json:
    """Return the JSON body of a streaming request, with everything but the model's name."""
    dialect = request.dialect
    extra = dict(dialect.extra)
    if dialect.tools == "schema":
        request = replace(request, tools=(), messages=join_user_messages(request.messages))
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
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    messages = system + [message.chat_json for message in request.messages]
    return {"messages": messages, "tools": tools} if tools else {"messages": messages}


def responses_fields(request: Request) -> Json:
    """Return a request's system prompt, messages and tools in the form of the Responses API."""
    return {
        "instructions": request.prompt,
        "input": [item for message in request.messages for item in responses_items(message)],
        "tools": [{"type": "function", **vars(tool), "strict": False} for tool in request.tools],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }


def responses_items(message: Message) -> Iterator[Json]:
    """Yield the input items that stand for one message in the Responses API."""
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}
        return
    yield from message.echo.get("reasoning_items", ())
    if message.content:
        phase = {"phase": message.echo["phase"]} if "phase" in message.echo else {}
        yield {"type": "message", "role": message.role, "content": message.content, **phase}
    for tool_call in message.tool_calls:
        yield {
            "type": "function_call",
            "call_id": tool_call.id,
            "name": tool_call.name,
            "arguments": tool_call.arguments,
        }
