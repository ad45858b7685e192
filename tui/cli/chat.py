"""`kestrel` with no command, which opens the chat. Every command imports this module, so its imports are light."""

from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from ..garbage_collection import exempt_from_gc
from ..start.options import ChatOptions
from ..start.type_ahead import unbuffered_terminal
from .options import (
    Arch,
    BaseUrl,
    CustomerName,
    MaxTokens,
    ModelName,
    ReaderName,
    SessionOption,
    StoreFolder,
    Tools,
    Trust,
)
from .output import UsageError, print_text
from .terminal import configure_textual, is_interactive, require_terminal, run_app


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


def make_options(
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
) -> ChatOptions:
    """A flight simulator for customer-support agents. With no command, it opens the app."""
    chat_options = ChatOptions(
        continue_latest=continue_latest,
        session=session,
        arch=arch,
        customer=customer,
        model=model,
        base_url=base_url,
        tools=tools,
        reader=reader,
        max_tokens=max_tokens,
        store=store,
        trust=trust,
    )
    # Typer calls this function before any subcommand too.
    if context.invoked_subcommand:
        if any(vars(chat_options).values()):
            raise UsageError(f"Options go after the command: kestrel {context.invoked_subcommand} --option …")
    elif continue_latest and session:
        raise UsageError("Give either -c or --session, not both.")
    elif not is_interactive():
        check_options(chat_options)
        require_terminal()
    return chat_options


def check_options(chat_options: ChatOptions) -> None:
    """Raise the error that would keep the app from opening the chat, if there is one."""
    from ..start.opener import ChatOpener

    ChatOpener(chat_options).open_conversation()


def run_chat(read_options: Callable[[], ChatOptions]) -> NoReturn:
    """Run the app, and exit when it closes. An error in opening the chat is raised once the terminal is restored."""
    configure_textual()
    with unbuffered_terminal() as typed_ahead:
        with exempt_from_gc():
            from ..start.app import StartingApp

            app = StartingApp(read_options, typed_ahead)
        run_app(app)
    if app.error:
        raise app.error
    raise typer.Exit(app.return_code or 0)
