"""`POST /chat`, which takes one message and the id of its session, and responds with the turn."""

from fastapi import Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict

from ...frozen import Frozen
from ...transcripts.formats.results import TurnResult
from ..engine.conversation import Conversation, validate_message
from .service import Service, failure_of, read_body, run_while_connected


class ChatRequest(BaseModel):
    """The body of a request. Without a `session`, it starts a new one."""

    model_config = ConfigDict(extra="forbid")

    question: str
    session: str | None = None
    architecture: str | None = None


class ChatRoute(Frozen):
    service: Service

    async def chat(self, request: Request) -> Response:
        """Run one turn, and respond with its result."""
        body = await read_body(request, ChatRequest)
        conversation = await run_while_connected(request, self.answer(body))
        turn = conversation.state.latest
        result = TurnResult.of(conversation.session.id, conversation.state).as_json() | {"answer": turn.reply}
        failure = failure_of(turn)
        if failure:
            return JSONResponse(result | {"error": failure.detail}, failure.status_code)
        return JSONResponse(result)

    async def answer(self, body: ChatRequest) -> Conversation:
        """Send a request's question in the session that it names, or in a new one."""
        service = self.service
        validate_message(body.question)
        is_new = body.session is None
        architecture = service.architecture if is_new else None
        if body.architecture is not None:
            architecture = service.allowed_architecture(body.architecture)
        conversation = service.workspace.start_or_resume(body.session, architecture, service.settings(is_new))
        await conversation.send(body.question)
        return conversation
