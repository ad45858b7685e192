"""The commands that open the app: `kestrel` itself, and `replay`."""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from ...agents.engine.conversation import Conversation
from ...agents.workspace import Workspace
from .options import (
    Arch,
    AsJson,
    BaseUrl,
    CustomerName,
    MaxTokens,
    ModelName,
    SessionOption,
    Source,
    StoreFolder,
    Tools,
)
from .output import WrongCallError, say
from .sessions import first_of, say_session
from .turns import open_conversation

if TYPE_CHECKING:
    from ..screens.chat import ChatScreen

WATCHABLE = 0.015


def print_version(is_asked_for: bool) -> None:
    if is_asked_for:
        from importlib.metadata import version

        say(f"kestrel {version('kestrel-sim')}")
        raise typer.Exit


def open_app(
    context: typer.Context,
    resume: Annotated[bool, typer.Option("--continue", "-c", help="Go on with the last session.")] = False,
    session: SessionOption = None,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    customer: CustomerName = None,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """A flight simulator for customer-support agents. With no command, it opens the app."""
    if context.invoked_subcommand:
        if resume or session or arch or model or base_url or tools or max_tokens or store or customer:
            raise WrongCallError(f"Options go after the command: kestrel {context.invoked_subcommand} --option …")
        return
    if resume and session:
        raise WrongCallError("Give either -c or --session, not both.")
    workspace = Workspace(
        model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, folder=store, pace=WATCHABLE
    )
    if resume:
        session = next((entry.id for entry in workspace.log.sessions.search(limit=1)), None)
    conversation = open_conversation(workspace, session, arch, customer)
    if arch and at_a_terminal():
        conversation.switch(conversation.architecture)  # A resumed session records the switch now.
    launch(workspace, conversation)


def replay(
    source: Source, model: ModelName = None, base_url: BaseUrl = None, tools: Tools = None, as_json: AsJson = False
) -> None:
    """Play a session back. It calls no model and changes nothing; the model is for a fork that you make."""
    workspace = Workspace(model=model, base_url=base_url, tools=tools, pace=WATCHABLE)
    session = first_of(workspace.log, source)
    if as_json or not at_a_terminal():
        say_session(session, as_json)
    else:
        launch(workspace, workspace.start(), lambda chat: chat.replay(session))


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def launch(
    workspace: Workspace, conversation: Conversation, opening: "Callable[[ChatScreen], object] | None" = None
) -> NoReturn:
    if not at_a_terminal():
        raise WrongCallError("The app needs a terminal. In a script, use `kestrel ask` or `kestrel simulate`.")
    # Under the kitty protocol, words from an input method arrive as escape codes. Textual reads this on import.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    from ..app import KestrelApp

    app = KestrelApp(workspace, conversation, opening)
    gc.freeze()  # What has been imported lives to the end, and looking through it would hold up a key.
    app.run()
    raise typer.Exit(app.return_code or 0)
