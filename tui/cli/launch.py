"""Open the full-screen app. This has the commands that do nothing else: `kestrel` itself, and `replay`."""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn, TypeVar

import typer

from ...agents.engine.conversation import Conversation
from ...agents.trust import UntrustedError
from ...agents.workspace import Workspace
from .options import (
    Arch,
    AsJson,
    BaseUrl,
    CustomerName,
    MaxTokens,
    ModelName,
    ReaderName,
    SessionOption,
    SessionSource,
    StoreFolder,
    Tools,
    Trust,
)
from .output import EXIT_FAILURE, UsageError, print_note, print_text
from .turns import open_conversation

if TYPE_CHECKING:
    from ..screens.chat import ChatScreen

T = TypeVar("T")

# In the app, the offline model takes this many seconds for each word, so that a person can watch it work.
APP_PACE = 0.015


def print_version(requested: bool) -> None:
    """Print Kestrel's version and exit, if --version was given."""
    if requested:
        from importlib.metadata import version

        print_text(f"kestrel {version('kestrel-sim')}")
        raise typer.Exit


ContinueLatest = Annotated[bool, typer.Option("--continue", "-c", help="Continue the most recent session.")]
Version = Annotated[
    bool, typer.Option("--version", is_eager=True, callback=print_version, help="Print the version and exit.")
]


def open_app(
    context: typer.Context,
    continue_latest: ContinueLatest = False,
    session: SessionOption = None,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    trust: Trust = False,
    customer: CustomerName = None,
    version: Version = False,
) -> None:
    """A flight simulator for customer-support agents. With no command, it opens the app."""
    # Typer calls this function before any subcommand too.
    if context.invoked_subcommand:
        if any([continue_latest, session, arch, model, base_url, tools, reader, max_tokens, store, trust, customer]):
            raise UsageError(f"Options go after the command: kestrel {context.invoked_subcommand} --option …")
        return
    if continue_latest and session:
        raise UsageError("Give either -c or --session, not both.")

    workspace = Workspace(
        model=model,
        base_url=base_url,
        tools=tools,
        reader=reader,
        max_tokens=max_tokens,
        folder=store,
        trust=trust,
        pace=APP_PACE,
    )
    if continue_latest:
        latest = workspace.log.sessions.search(limit=1)
        session = latest[0].id if latest else None
    conversation = asking_for_trust(workspace, lambda: open_conversation(workspace, session, arch, customer))
    if arch and is_interactive():
        # A resumed session records its change of architecture at once, without waiting for the next message.
        conversation.switch(conversation.architecture)
    launch(workspace, conversation)


def replay(
    source: SessionSource,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    as_json: AsJson = False,
) -> None:
    """Play a session back in the app, without calling a model or changing the session.

    The model options apply only if you fork the session during the replay.
    """
    from .sessions import open_session, print_session  # It imports the file formats, which the app starts without.

    workspace = Workspace(model=model, base_url=base_url, tools=tools, reader=reader, pace=APP_PACE)
    session = open_session(workspace.log, source)
    if as_json or not is_interactive():
        print_session(session, as_json)
    else:
        launch(workspace, workspace.start(), lambda chat: chat.replay(session))


def is_interactive() -> bool:
    """Return whether both standard input and standard output are a terminal."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def asking_for_trust(workspace: Workspace, open_store: Callable[[], T], needs_code: bool = False) -> T:
    """Return the result of a function that opens a store. If the store's code is not trusted, ask the user first.

    With `needs_code`, a no leaves. Otherwise it goes on without the store's tools.
    """
    try:
        return open_store()
    except UntrustedError as error:
        if not is_interactive():
            raise
        code = error.code
    configure_textual()
    from ..dialogs.trust import answered
    from ..trust_app import TrustApp

    app = TrustApp(workspace.config, code, needs_code)
    app.run()
    if app.answer is None:
        print_note(f"Nothing in {code.folder} was run.")
        raise typer.Exit(EXIT_FAILURE)
    with answered(workspace.stores, code, app.answer):
        return asking_for_trust(workspace, open_store, needs_code)  # The code may have changed meanwhile.


def configure_textual() -> None:
    """Set what Textual reads when it is imported."""
    # Under the kitty keyboard protocol, words from an input method arrive as escape codes.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")


def launch(
    workspace: Workspace, conversation: Conversation, on_start: "Callable[[ChatScreen], object] | None" = None
) -> NoReturn:
    """Run the app on a conversation, and exit when it closes. `on_start` is called with the app's main screen."""
    if not is_interactive():
        raise UsageError("The app needs a terminal. In a script, use `kestrel ask` or `kestrel simulate`.")
    configure_textual()
    from ..app import KestrelApp

    workspace.stores.code_policy = "ask"  # --trust does not cover a store that is opened later, in the app.
    app = KestrelApp(workspace, conversation, on_start)
    # What has been imported lives until the process ends, and the garbage collector would delay key presses to scan it.
    gc.freeze()
    app.run()
    raise typer.Exit(app.return_code or 0)
