"""The `kestrel` command. Textual, openai and the subcommands are imported only once they are needed."""

from functools import cached_property
from typing import Any

import typer
from typer.core import TyperGroup

from .launch import open_app
from .output import reported


class Subcommands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        del self.commands

    @cached_property
    def commands(self) -> Any:  # type: ignore[override]
        from .commands import top

        return typer.main.get_group(top).commands


app = typer.Typer(
    cls=Subcommands,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(open_app)


def run() -> None:
    with reported():
        app()
