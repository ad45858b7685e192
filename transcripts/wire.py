"""A request as the JSON that is sent, in either of OpenAI's two APIs."""

from collections.abc import Iterator

from .requests import Json, Message, Request

PATHS = {"chat": "/chat/completions", "responses": "/responses"}


def body(request: Request) -> Json:
    """All but the model's name."""
    dialect = request.dialect
    if dialect.api == "responses":
        own = responses(request) | {"max_output_tokens": request.max_tokens, "stream": True}
    else:
        streaming = {"stream": True, "stream_options": {"include_usage": True}}
        own = chat(request) | {dialect.limit_field: request.max_tokens} | streaming
    return {key: value for key, value in (own | dialect.extra).items() if value not in (None, [])}


def chat(request: Request) -> Json:
    system = [{"role": "system", "content": request.prompt}] if request.system else []
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    messages = system + [message.as_chat for message in request.messages]
    return {"messages": messages, "tools": tools} if tools else {"messages": messages}


def responses(request: Request) -> Json:
    return {
        "instructions": request.prompt,
        "input": [item for message in request.messages for item in items(message)],
        "tools": [{"type": "function", **vars(tool), "strict": False} for tool in request.tools],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }


def items(message: Message) -> Iterator[Json]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}
        return
    yield from message.echo.get("reasoning_items", ())
    if message.content:
        yield {"type": "message", "role": message.role, "content": message.content}
    for call in message.tool_calls:
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
