"""Put the server's routes together, behind its token."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from ...transcripts.events import storable
from .chat import ChatRoute
from .completions import CompletionRoutes, error_json
from .service import Service


def make_app(service: Service) -> FastAPI:
    """Return the ASGI app, which closes the workspace when it shuts down."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await service.workspace.close()

    app = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        dependencies=[Depends(service.check_token)],
        exception_handlers={HTTPException: error_response},
    )
    completions = CompletionRoutes(service)
    app.post("/chat")(ChatRoute(service).chat)
    app.post("/v1/chat/completions")(completions.complete)
    app.get("/v1/models")(completions.list_models)
    app.get("/v1/models/{name:path}")(completions.get_model)
    return app


async def error_response(request: Request, error: HTTPException) -> Response:
    """Return any HTTP error as JSON with an `error` key, which under /v1 has OpenAI's shape."""
    message = storable(error.detail)
    if not request.url.path.startswith("/v1/"):
        return JSONResponse({"error": message}, error.status_code, error.headers)
    # OpenAI's clients would otherwise repeat a turn whose model calls Kestrel has already retried.
    headers = {**(error.headers or {}), "x-should-retry": "false"}
    return JSONResponse({"error": error_json(error, message)}, error.status_code, headers)
