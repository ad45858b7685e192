"""The `serve` command."""

import os
import secrets
import socket
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from ...agents.configured_keys import SERVE_TOKEN_VARIABLE
from ...agents.extras import install_advice
from ...agents.workspace import Workspace
from .options import Arch, BaseUrl, CustomerName, MaxTokens, ModelName, StoreFolder, Tools, Trust
from .output import UsageError, print_note
from .turns import open_conversation

HOST = "127.0.0.1"
MISSING_EXTRA = "Serving needs an extra that is not installed: {}."

Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port to listen on, or 0 for any free one.")]
Token = Annotated[
    str | None,
    typer.Option(
        "--token",
        metavar="TOKEN",
        help="The bearer token that clients must send. The default is KESTREL_SERVE_TOKEN, or a new random one.",
    ),
]
Timeout = Annotated[
    float, typer.Option("--timeout", min=0.01, metavar="SECONDS", help="The longest that one turn may take.")
]


def serve(
    port: Port = 8765,
    token: Token = None,
    timeout: Timeout = 300,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    trust: Trust = False,
    customer: CustomerName = None,
) -> None:
    """Run a local HTTP server, so that other programs can talk to the agents: at /chat, or as OpenAI's models."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise UsageError(MISSING_EXTRA.format(install_advice("serve")))
    import uvicorn

    from ...agents.serving.app import make_app
    from ...agents.serving.service import Service

    user_token = read_token(token)
    workspace = Workspace(model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, folder=store, trust=trust)
    # Opening a conversation checks the options, so that a mistake is reported before the first request.
    conversation = open_conversation(workspace, None, arch, customer)
    architecture = conversation.architecture if arch else None
    service = Service(workspace, user_token or secrets.token_urlsafe(24), timeout, architecture, customer)

    listener = listen_on(port)
    actual_port = listener.getsockname()[1]
    address = f"http://{HOST}:{actual_port}"
    print_note(f"Listening on {address}/chat, and for OpenAI's clients on {address}/v1. ctrl+c stops.")
    if not user_token:
        print_note(f"Authorization: Bearer {service.token}")
    config = uvicorn.Config(make_app(service), log_level="critical", timeout_graceful_shutdown=1)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def read_token(option: str | None) -> str:
    """Return the bearer token from --token or from the environment, or "" if the user gave none."""
    token = (option or os.environ.get(SERVE_TOKEN_VARIABLE, "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError("The token can hold only printable ASCII, since it is sent in a header.")
    return token


def listen_on(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise OSError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from None
