"""The `serve` command."""

import os
import secrets
import socket
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from ...agents.workspace import Workspace
from .options import Arch, BaseUrl, CustomerName, MaxTokens, ModelName, StoreFolder, Tools
from .output import WrongCallError, aside
from .turns import open_conversation

MISSING = "Serving needs an extra that is not installed: in Kestrel's folder, run `pip install '.[serve]'`."


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8765,
    token: Annotated[
        str | None, typer.Option("--token", metavar="TOKEN", help="Or KESTREL_SERVE_TOKEN; else one is made.")
    ] = None,
    seconds: Annotated[
        float, typer.Option("--timeout", min=0.01, metavar="TIME_LIMIT_SECONDS", help="The longest turn.")
    ] = 300,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    customer: CustomerName = None,
) -> None:
    """Answer POST /chat on this computer, for other tools to drive."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise WrongCallError(MISSING)
    import uvicorn

    from ...agents.http_server import Service

    given = (token or os.environ.get("KESTREL_SERVE_TOKEN", "")).strip()
    if not (given.isascii() and given.isprintable()):
        raise WrongCallError("The token can hold only printable ASCII, since it is sent in a header.")
    workspace = Workspace(model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, folder=store)
    first = open_conversation(workspace, None, arch, customer)
    service = Service(
        workspace, given or secrets.token_urlsafe(24), seconds, first.architecture if arch else None, customer
    )
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise OSError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from None
    aside(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}/chat. ctrl+c stops.")
    if not given:
        aside(f"Authorization: Bearer {service.token}")
    config = uvicorn.Config(service.app(), log_level="critical", timeout_graceful_shutdown=1)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
