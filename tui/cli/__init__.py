"""The `kestrel` command. Textual, openai and the subcommands are imported only once they are needed."""

from functools import partial
from typing import Any, cast

import typer

from ..garbage_collection import exempt_from_gc
from ..start.options import ChatOptions
from .chat import make_options, run_chat
from .commands import COMMANDS, LazyGroup
from .output import report_errors
from .repeats import refuse_repeats
from .terminal import is_interactive


class MainCommand(LazyGroup):
    """The top-level command, which imports only the subcommand that is run."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(COMMANDS, **settings)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        if is_interactive() and self.opens_app(ctx, args):
            run_chat(partial(self.read_options, ctx, args))
        with exempt_from_gc():  # Typer imports pydantic here.
            return super().parse_args(ctx, args)

    def opens_app(self, ctx: Any, args: list[str]) -> bool:
        """Return whether the arguments name no command, and ask for neither the help nor the version."""
        options, command, _ = self.make_parser(ctx).parse_args(list(args))
        return not (command or options.get("help") or options.get("version"))

    def read_options(self, ctx: Any, args: list[str]) -> ChatOptions:
        """Check the options' values. Typer imports pydantic for this, so the app draws its first frame before it."""
        super().parse_args(ctx, args)
        return cast(ChatOptions, self.invoke(ctx))


app = typer.Typer(
    cls=MainCommand,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(make_options)


def run() -> None:
    """Run the command on the command line. An error is printed as one sentence, without a traceback."""
    with report_errors():
        app()
