"""The `kestrel` command. Textual, openai and the subcommands are imported only once they are needed."""

from typing import Any

import typer
from typer.core import TyperGroup

from .chat import open_app
from .commands import COMMANDS, LazyCommands
from .output import report_errors
from .repeats import refuse_repeats


class LazyCommandGroup(TyperGroup):
    """The top-level command, which imports only the subcommand that is run."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = LazyCommands(COMMANDS)  # type: ignore[assignment]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=LazyCommandGroup,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(open_app)


def run() -> None:
    """Run the command on the command line. An error is printed as one sentence, without a traceback."""
    with report_errors():
        app()
