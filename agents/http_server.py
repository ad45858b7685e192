"""`POST /chat`, for other tools to drive a conversation: on loopback, behind a token, within limits."""

import asyncio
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

BODY_LIMIT = 10**6
BODY_SECONDS = 30
STATUSES: tuple[tuple[type[Exception] | tuple[type[Exception], ...], int], ...] = (
    (UnknownSessionError, 404),
    (BusyError, 409),
    (USER_ERRORS, 400),
    (LogError, 500),
)


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    session: str | None = None
    architecture: str | None = None


@dataclass(frozen=True)
class Service:
    """`architecture` is the one that a new session starts with."""

    workspace: Workspace
    token: str
    seconds: float
    architecture: Architecture | None = None
    customer: str | None = None

    def app(self) -> FastAPI:
        @asynccontextmanager
        async def lifespan(app: FastAPI) -> AsyncIterator[None]:
            yield
            await self.workspace.close()

        app = FastAPI(lifespan=lifespan, openapi_url=None, exception_handlers={HTTPException: refusal})
        app.post("/chat")(self.chat)
        return app

    async def chat(self, request: Request) -> Response:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode(), self.token.encode()):
            raise HTTPException(401, "Send the token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
        asked = await read(request)
        try:
            chat = self.conversation(asked)
            await unless_gone(request, asyncio.create_task(chat.send(asked.question)))
        except Exception as error:
            status = next((status for kinds, status in STATUSES if isinstance(error, kinds)), None)
            raise HTTPException(status or 500, str(error) if status else "This is a fault in Kestrel.") from None
        turn = chat.state.latest
        body = TurnResult.of(chat.session.id, chat.state).as_json() | {"answer": turn.reply}
        if turn.problem and (turn.stop == "error" or turn.problem.cause == "time"):
            return JSONResponse(body | {"error": turn.problem.text}, 504 if turn.problem.cause == "time" else 502)
        return JSONResponse(body)

    def conversation(self, asked: Question) -> Conversation:
        validate_message(asked.question)
        named = None if asked.architecture is None else self.named(asked.architecture)
        settings = ChatSettings(secrets=(self.token,), turn_seconds=self.seconds)
        if asked.session is None:
            return self.workspace.start(named or self.architecture, settings=replace(settings, customer=self.customer))
        return self.workspace.resume(asked.session, named, settings)

    def named(self, label: str) -> Architecture:
        """Only the command line can name a file to run, or a model to call."""
        if self.architecture and label == str(self.architecture):
            return self.architecture
        name, settings = split_spec(label)
        if name.lower().endswith(".py"):
            raise ArchitectureError("Only the command line can name an architecture's file.")
        if (architecture := find_architecture(name).with_settings(settings)).spec:
            raise ArchitectureError("Only the command line can name a model.")
        return architecture


async def read(request: Request) -> Question:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > BODY_LIMIT:
                    raise HTTPException(413, f"The body is over the limit of {BODY_LIMIT:,} bytes.")
        return Question.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive within {BODY_SECONDS} seconds.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise HTTPException(400, f"{'.'.join(map(str, fault['loc']))[:80] or 'The body'}: {fault['msg']}.") from None


async def unless_gone(request: Request, turn: asyncio.Task[object]) -> None:
    """Wait for a turn, and cancel it if the client leaves. With the body read, that is all a client can do."""
    leaving = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([turn, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        turn.cancel()
        with suppress(asyncio.CancelledError):
            await turn


async def refusal(request: Request, error: HTTPException) -> Response:
    return JSONResponse({"error": storable(error.detail)}, error.status_code, error.headers)
