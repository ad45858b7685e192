"""What every route of the server shares: the token, the limits on a request, and how a turn is run."""

import asyncio
import codecs
import secrets
from collections.abc import Coroutine
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ...frozen import Frozen
from ...transcripts.storage.errors import BusyError, LogError, UnknownSessionError
from ...transcripts.turns import TurnRecord
from ..architectures import find_architecture, split_spec
from ..engine.architecture import Architecture, ArchitectureError
from ..engine.settings import ChatSettings
from ..errors import USER_ERRORS
from ..workspace import Workspace

MAX_BODY_BYTES = 10**6
BODY_TIMEOUT_SECONDS = 30
# The most characters of a field's name that an error message repeats.
MAX_FIELD_NAME_LENGTH = 80

T = TypeVar("T")
Body = TypeVar("Body", bound=BaseModel)


class Service(Frozen):
    """The server's options. `seconds` caps each turn, and a new session starts with `architecture` and `customer`."""

    workspace: Workspace
    token: str
    seconds: float
    architecture: Architecture | None = None
    customer: str | None = None

    def settings(self, is_new: bool) -> ChatSettings:
        """Return the settings of a conversation. One that has begun keeps its own customer."""
        return ChatSettings(self.customer if is_new else None, secrets=(self.token,), turn_seconds=self.seconds)

    async def check_token(self, request: Request) -> None:
        """Refuse a request that does not bear the service's token."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode(), self.token.encode()):
            raise HTTPException(401, "Send the token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})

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


async def read_body(request: Request, schema: type[Body]) -> Body:
    """Read and validate a request's body, within the limits on its size and on how long it takes to arrive."""
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
        return schema.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive within {BODY_TIMEOUT_SECONDS} seconds.") from None
    except ValidationError as error:
        detail = error.errors()[0]
        field = ".".join(map(str, detail["loc"]))[:MAX_FIELD_NAME_LENGTH]
        raise HTTPException(400, f"{field or 'The body'}: {detail['msg']}.") from None


async def run_while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Return the result of some work, which is cancelled if the client disconnects. Its errors become HTTP errors."""
    task = asyncio.create_task(work)
    disconnect = asyncio.ensure_future(request.receive())  # With the body read, nothing else can arrive.
    try:
        await asyncio.wait([task, disconnect], return_when=asyncio.FIRST_COMPLETED)
    finally:
        disconnect.cancel()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    if task.cancelled():
        raise HTTPException(408, "The client left before the turn ended.")
    try:
        return task.result()
    except Exception as error:
        raise as_http_error(error) from None


def failure_of(turn: TurnRecord) -> HTTPException | None:
    """Return the error for a turn that timed out or failed, or None if it has a reply to give."""
    if turn.problem and turn.problem.cause == "time":
        return HTTPException(504, turn.problem.text)
    if turn.problem and turn.stop == "error":
        return HTTPException(502, turn.problem.text)
    return None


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
