"""List a flag in the help by its name alone. Typer would add `<bool>`, as if the flag took a value."""

from typing import Any


class PlainFlags:
    """A mixin for typer's commands and groups, which hides the type of each flag in `--help`."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for parameter in ctx.command.get_params(ctx):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        super().format_help(ctx, formatter)  # type: ignore[misc]
