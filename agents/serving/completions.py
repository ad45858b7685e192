"""`/v1/chat/completions` and `/v1/models`, which offer each architecture as a model of OpenAI's API."""

from collections.abc import Iterator

from fastapi import Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from ...frozen import Frozen
from ...transcripts.formats.results import TurnResult
from ...transcripts.requests import Json
from ...transcripts.values import Usage
from ..architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE
from ..engine.architecture import Architecture, ArchitectureError
from ..engine.conversation import Conversation
from ..models.protocol import END_MARKER
from .continuation import Continuation
from .dialogue import Dialogue
from .messages import ChatMessage
from .service import Service, failure_of, read_body, run_while_connected

ERROR_CODES = {401: "invalid_api_key", 404: "not_found", 413: "request_too_large", 504: "timeout"}


class UnknownModelError(HTTPException):
    """A request's `model` is not an architecture that may be served."""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    """The body of a request. Its other parameters, such as `temperature` and `tools`, are ignored."""

    messages: list[ChatMessage]
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None


class CompletionRoutes(Frozen):
    service: Service

    @property
    def default_architecture(self) -> Architecture:
        return self.service.architecture or ARCHITECTURES[DEFAULT_ARCHITECTURE]

    async def list_models(self) -> Response:
        """Respond with every architecture, the server's default first."""
        labels = dict.fromkeys([str(self.default_architecture), *ARCHITECTURES])
        return JSONResponse({"object": "list", "data": [model_json(label) for label in labels]})

    async def get_model(self, name: str) -> Response:
        return JSONResponse(model_json(str(self.architecture_named(name))))

    async def complete(self, request: Request) -> Response:
        """Run one turn, and respond with its reply.

        Even a stream begins only when the turn ends. Until then an agent's text may still be withdrawn, by a tool
        call, a reviewer or a retry, and a stream cannot take anything back.
        """
        body = await read_body(request, CompletionRequest)
        architecture = self.architecture_named(body.model)
        conversation = await run_while_connected(request, self.answer(body, architecture))
        failure = failure_of(conversation.state.latest)
        if failure:
            raise failure
        completion = completion_json(conversation)
        if not body.stream:
            return JSONResponse(completion)
        include_usage = bool(body.stream_options and body.stream_options.include_usage)
        events = [*(to_json(chunk).decode() for chunk in as_chunks(completion, include_usage)), END_MARKER]
        return Response("".join(f"data: {event}\n\n" for event in events), media_type="text/event-stream")

    async def answer(self, body: CompletionRequest, architecture: Architecture) -> Conversation:
        return await Continuation(self.service, architecture, Dialogue.from_messages(body.messages)).answer()

    def architecture_named(self, model: str | None) -> Architecture:
        try:
            return self.service.allowed_architecture(model) if model else self.default_architecture
        except ArchitectureError as error:
            raise UnknownModelError(404, f"The model must be one of the architectures. {error}") from None


def model_json(label: str) -> Json:
    return {"id": label, "object": "model", "created": 0, "owned_by": "kestrel"}


def completion_json(conversation: Conversation) -> Json:
    """Return the latest turn as a chat completion, with all that Kestrel knows of it under the key `kestrel`."""
    turn = conversation.state.latest
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": turn.reply},
        "finish_reason": "stop" if turn.stop == "answered" else "length",
    }
    return {
        "id": f"chatcmpl-{conversation.session.id}-{turn.number}",
        "object": "chat.completion",
        "created": int(turn.began.at),
        "model": turn.architecture,
        "choices": [choice],
        "usage": usage_json(turn.usage),
        "kestrel": TurnResult.of(conversation.session.id, conversation.state).as_json(),
    }


def usage_json(usage: Usage) -> Json:
    """Return the tokens of all of a turn's calls, under OpenAI's names."""
    counts: Json = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total,
    }
    if usage.cached_tokens is not None:
        counts["prompt_tokens_details"] = {"cached_tokens": usage.cached_tokens}
    if usage.reasoning_tokens is not None:
        counts["completion_tokens_details"] = {"reasoning_tokens": usage.reasoning_tokens}
    return counts


def as_chunks(completion: Json, include_usage: bool) -> Iterator[Json]:
    """Yield a completion as the chunks of a stream: its text, its finish reason, and perhaps its usage."""
    head = {key: completion[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    [choice] = completion["choices"]
    yield head | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    last_choice = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield head | {"choices": [last_choice], "kestrel": completion["kestrel"]}
    if include_usage:
        yield head | {"choices": [], "usage": completion["usage"]}


def error_json(error: HTTPException, message: str) -> Json:
    """Return an error in the shape that OpenAI's clients expect."""
    is_about_model = isinstance(error, UnknownModelError)
    return {
        "message": message,
        "type": "invalid_request_error" if error.status_code < 500 else "server_error",
        "param": "model" if is_about_model else None,
        "code": "model_not_found" if is_about_model else ERROR_CODES.get(error.status_code),
    }
