"""Refuse a repeated --arch, --model or --store on a command that takes one, where the last would win in silence."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from .output import UsageError

COMPARABLE_OPTIONS = {"--arch", "--model", "--store"}


class RefusesRepeats(TyperCommand):
    """A command that checks for such options before it reads its arguments."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)


def refuse_repeats(command: Any, context: Any, args: list[str]) -> None:
    """Raise UsageError if the arguments repeat one of the options that the command takes once."""
    _, _, parameters = command.make_parser(context).parse_args(list(args))
    for parameter, count in Counter(parameters).items():
        name = parameter.opts[0]
        if count > 1 and name in COMPARABLE_OPTIONS and not parameter.multiple:
            raise UsageError(f"This command takes one {name}. To try several at once, use `kestrel compare`.")
