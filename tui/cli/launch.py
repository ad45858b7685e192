"""Open the full-screen app on something that a command has prepared. `replay` does nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

import typer

from ...agents.engine.conversation import Conversation
from ...agents.errors import TrustDeclinedError
from ...agents.trust import UntrustedError, remember_trust
from ...agents.workspace import Workspace
from ..garbage_collection import exempt_from_gc, exempt_until_exit
from ..start.options import APP_PACE
from .options import (
    AsJson,
    BaseUrl,
    ModelName,
    ReaderName,
    SessionSource,
    Tools,
)
from .show import open_session, print_session
from .terminal import configure_textual, is_interactive, require_terminal, run_app

if TYPE_CHECKING:
    from ..screens.chat import ChatScreen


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
    workspace = Workspace(model=model, base_url=base_url, tools=tools, reader=reader, pace=APP_PACE)
    session = open_session(workspace.log, source)
    if as_json or not is_interactive():
        print_session(session, as_json)
    else:
        launch(workspace, workspace.start(), lambda chat: chat.replay(session))


def require_trust(workspace: Workspace) -> None:
    """Open the workspace's store. If its code is not trusted, ask the user first, and leave on a no."""
    try:
        workspace.stores.open(workspace.folder)
        return
    except UntrustedError as error:
        if not is_interactive():
            raise
        code = error.code
    configure_textual()
    from ..trust_app import TrustApp

    app = TrustApp(workspace.config, code)
    app.run()
    if app.answer is None:
        raise TrustDeclinedError(code.folder)
    remember_trust(code)
    require_trust(workspace)  # The code may have changed meanwhile.


def launch(workspace: Workspace, conversation: Conversation, on_start: "Callable[[ChatScreen], object]") -> NoReturn:
    """Run the app on a conversation, and exit when it closes. `on_start` is called with the app's main screen."""
    require_terminal()
    configure_textual()
    workspace.stores.code_policy = "ask"  # --trust does not cover a store that is opened later, in the app.
    with exempt_from_gc():
        from ..app import KestrelApp

        app = KestrelApp(workspace, conversation, on_start)
    exempt_until_exit()
    run_app(app)
    raise typer.Exit(app.return_code or 0)
