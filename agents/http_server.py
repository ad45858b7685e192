"""Serve `POST /chat`, so that other programs can drive a conversation: on loopback, with a token and limits."""

import asyncio
import codecs
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..transcripts.events import storable
from ..transcripts.formats.results import TurnResult
from ..transcripts.storage.catalogue import BusyError, UnknownSessionError
from ..transcripts.storage.database import LogError
from .architectures import find_architecture, split_spec
from .engine.architecture import Architecture, ArchitectureError
from .engine.conversation import Conversation, validate_message
from .engine.settings import ChatSettings
from .errors import USER_ERRORS
from .workspace import Workspace

MAX_BODY_BYTES = 10**6
BODY_TIMEOUT_SECONDS = 30
# The most characters of a field's name that an error message repeats.
MAX_FIELD_NAME_LENGTH = 80


class ChatRequest(BaseModel):
    """The body of a request. Without a `session`, it starts a new one."""

    model_config = ConfigDict(extra="forbid")

    question: str
    session: str | None = None
    architecture: str | None = None


@dataclass(frozen=True)
class Service:
    """The HTTP service. `seconds` caps each turn, and a new session starts with `architecture` and `customer`."""

    workspace: Workspace
    token: str
    seconds: float
    architecture: Architecture | None = None
    customer: str | None = None

    def app(self) -> FastAPI:
        """Return the ASGI app, which closes the workspace when it shuts down."""

        @asynccontextmanager
        async def lifespan(app: FastAPI) -> AsyncIterator[None]:
            yield
            await self.workspace.close()

        app = FastAPI(lifespan=lifespan, openapi_url=None, exception_handlers={HTTPException: error_response})
        app.post("/chat")(self.chat)
        return app

    async def chat(self, request: Request) -> Response:
        """Run one turn, and respond with its result."""
        self.check_token(request)
        body = await read_body(request)
        try:
            conversation = self.open_conversation(body)
            await cancel_on_disconnect(request, asyncio.create_task(conversation.send(body.question)))
        except Exception as error:
            raise as_http_error(error) from None
        return turn_response(conversation)

    def check_token(self, request: Request) -> None:
        """Refuse a request that does not bear the service's token."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode(), self.token.encode()):
            raise HTTPException(401, "Send the token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})

    def open_conversation(self, body: ChatRequest) -> Conversation:
        """Resume the session that a request names, or start a new one."""
        validate_message(body.question)
        architecture = None if body.architecture is None else self.allowed_architecture(body.architecture)
        settings = ChatSettings(secrets=(self.token,), turn_seconds=self.seconds)
        if body.session is not None:
            return self.workspace.resume(body.session, architecture, settings)
        settings = replace(settings, customer=self.customer)
        return self.workspace.start(architecture or self.architecture, settings=settings)

    def allowed_architecture(self, label: str) -> Architecture:
        """Return the architecture that a request names. Only the command line can name a file to run, or a model."""
        if self.architecture and label == str(self.architecture):
            return self.architecture
        name, settings = split_spec(label)
        if name.lower().endswith(".py"):
            raise ArchitectureError("Only the command line can name an architecture's file.")
        architecture = find_architecture(name).with_settings(settings)
        if architecture.spec:
            raise ArchitectureError("Only the command line can name a model.")
        return architecture


async def read_body(request: Request) -> ChatRequest:
    """Read and validate a request's body, within the limits on its size and on how long it takes to arrive."""
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
        return ChatRequest.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive within {BODY_TIMEOUT_SECONDS} seconds.") from None
    except ValidationError as error:
        detail = error.errors()[0]
        field = ".".join(map(str, detail["loc"]))[:MAX_FIELD_NAME_LENGTH]
        raise HTTPException(400, f"{field or 'The body'}: {detail['msg']}.") from None


async def cancel_on_disconnect(request: Request, turn: asyncio.Task[object]) -> None:
    """Wait for a turn, and cancel it if the client disconnects."""
    disconnect = asyncio.ensure_future(request.receive())  # With the body read, nothing else can arrive.
    try:
        await asyncio.wait([turn, disconnect], return_when=asyncio.FIRST_COMPLETED)
    finally:
        disconnect.cancel()
        turn.cancel()
        with suppress(asyncio.CancelledError):
            await turn


def turn_response(conversation: Conversation) -> Response:
    """Return the latest turn as JSON. A turn that timed out has the status 504, and one that failed has 502."""
    state = conversation.state
    turn = state.latest
    body = TurnResult.of(conversation.session.id, state).as_json() | {"answer": turn.reply}
    if turn.problem and turn.problem.cause == "time":
        return JSONResponse(body | {"error": turn.problem.text}, 504)
    if turn.problem and turn.stop == "error":
        return JSONResponse(body | {"error": turn.problem.text}, 502)
    return JSONResponse(body)


def as_http_error(error: Exception) -> HTTPException:
    """Return the status and the message for an error. The text of an unexpected one is not shown."""
    if isinstance(error, UnknownSessionError):
        return HTTPException(404, str(error))
    if isinstance(error, BusyError):
        return HTTPException(409, str(error))
    if isinstance(error, USER_ERRORS):
        return HTTPException(400, str(error))
    if isinstance(error, LogError):
        return HTTPException(500, str(error))
    return HTTPException(500, "This is a fault in Kestrel.")


async def error_response(request: Request, error: HTTPException) -> Response:
    """Return any HTTP error as JSON with an `error` key."""
    return JSONResponse({"error": storable(error.detail)}, error.status_code, error.headers)
