"""The `kestrel` command. Textual, openai and the subcommands are imported only once they are needed."""

from functools import cached_property
from typing import Any

import typer
from typer.core import TyperGroup

from .launch import open_app
from .output import report_errors
from .repeats import refuse_repeats


class LazyCommandGroup(TyperGroup):
    """A command group that imports its subcommands on first use, so that opening the app does not wait for them."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        del self.commands  # The base class sets this attribute, which would hide the property below.

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    @cached_property
    def commands(self) -> Any:  # type: ignore[override]
        from .commands import subcommands

        return typer.main.get_group(subcommands).commands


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
