"""List a flag in the help by its name alone. Typer would add `<bool>`, as if the flag took a value."""

from typing import Any


class PlainFlags:
    """Gives one of typer's commands or groups a help in which flags have no type."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for parameter in ctx.command.get_params(ctx):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        super().format_help(ctx, formatter)  # type: ignore[misc]
