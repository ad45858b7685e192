"""Read and complete a slash command, such as `/arch handoffs`."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial

from ..frozen import Frozen
from ..transcripts.display.text import one_line
from .commands import Argument, Command, CommandError

# A first word with a second slash in it is a path, and a slash that stands alone before other words is punctuation.
COMMAND_LINE = re.compile(r"\s*/(?:(?P<name>[^\s/]+)(?:\s(?P<argument>.*))?|\s*)", re.DOTALL)
HOW_TO_SEND = "To send it as a message, start it with //."


class CommandLine(Frozen):
    """A command as it was typed. `argument` is None until a space follows the name."""

    name: str
    argument: str | None = None


class Completion(Frozen):
    """A way to finish a command line: the `text` for the box, and the `label` and `description` to list it by."""

    text: str
    label: str
    description: str


def parse_command_line(text: str) -> CommandLine | None:
    """Return the command in a text, or None if the text is a message."""
    match = COMMAND_LINE.fullmatch(text)
    if not match:
        return None
    argument = match["argument"]
    return CommandLine(match["name"] or "", argument.strip() if argument else argument)


def escape_message(message: str) -> str:
    """Double the slash of a message that would otherwise be read as a command."""
    return f"/{message.lstrip()}" if parse_command_line(message) else message


def unescape_message(text: str) -> str:
    """Remove the slash that `escape_message` adds."""
    is_escaped = text.startswith("//") and parse_command_line(text[1:])
    return text[1:] if is_escaped else text


def complete(line: CommandLine, commands: Sequence[Command]) -> list[Completion]:
    """Return the ways to finish a command's name or, once a space follows that, its argument."""
    enabled = {command.name: command for command in commands if command.enabled}
    names = starting_with(line.name, enabled)
    if line.argument is None:
        return [name_completion(enabled[name]) for name in names]
    names = meant_by(line.name, enabled)
    argument = enabled[names[0]].argument if len(names) == 1 else None
    if not argument:
        return []
    values = starting_with(line.argument, argument.choices)
    return [Completion(f"/{names[0]} {value}", value, argument.choices[value]) for value in values]


def name_completion(command: Command) -> Completion:
    """Return a command's name as a completion, with a space after it if it takes an argument."""
    space = " " if command.argument else ""
    return Completion(f"/{command.name}{space}", command.usage, command.description)


def find_command(name: str, commands: Sequence[Command]) -> Command:
    """Return the enabled command that a name, or the start of one, stands for. Raise CommandError if there is none."""
    enabled = {command.name: command for command in commands if command.enabled}
    names = meant_by(name, enabled)
    if len(names) == 1:
        return enabled[names[0]]
    if not name:
        raise CommandError("Type a command's name after the slash. /help lists them.")
    if names:
        raise CommandError(f"/{one_line(name)} could be {' or '.join(f'/{match}' for match in names)}.")
    disabled = meant_by(name, [command.name for command in commands])
    if disabled:
        raise CommandError(f"/{disabled[0]} is not available at the moment.")
    nearest = nearest_to(name, enabled)
    advice = f"Did you mean /{nearest}?" if nearest else "/help lists them."
    raise CommandError(f"There is no command /{one_line(name)}. {advice} {HOW_TO_SEND}")


def bind_argument(command: Command, typed: str) -> Callable[[], object]:
    """Return a function that runs a command with what was typed after it. Raise CommandError if that does not fit."""
    if not command.argument:
        raise CommandError(f"/{command.name} takes nothing after its name. {HOW_TO_SEND}")
    return partial(command.argument.run, find_value(typed, command.name, command.argument))


def find_value(typed: str, name: str, argument: Argument) -> str:
    """Return the choice that was typed or begun. An argument that allows other values takes any text as it is."""
    values = meant_by(typed, argument.choices)
    if argument.allows_other:
        return next((value for value in values if value.lower() == typed.lower()), typed)
    if len(values) == 1:
        return values[0]
    nearest = values[0] if values else nearest_to(typed, argument.choices)
    advice = f"Did you mean {one_line(nearest)}?" if nearest else f"Type /{name} alone to see the choices."
    raise CommandError(f"/{name} has no choice '{one_line(typed)}'. {advice}")


def starting_with(start: str, names: Collection[str]) -> list[str]:
    """Return the names that have a start, in any letter case. One that is no more than that start comes first."""
    matches = [name for name in names if name.lower().startswith(start.lower())]
    return sorted(matches, key=lambda name: len(name) != len(start))


def meant_by(typed: str, names: Collection[str]) -> list[str]:
    """Return the name that was typed in full or, failing that, all the names that start that way."""
    matches = starting_with(typed, names)
    return [name for name in matches if len(name) == len(typed)] or matches


def nearest_to(typed: str, names: Collection[str]) -> str | None:
    """Return the name that a mistyped one most resembles, if any. It may have been meant for just a name's start."""
    from difflib import get_close_matches  # Only a mistake needs it, so the first frame does not wait for it.

    by_start = {name.lower()[: len(typed)]: name for name in reversed(list(names))}
    by_spelling = by_start | {name.lower(): name for name in names}
    matches = get_close_matches(typed.lower(), by_spelling, n=1)
    return by_spelling[matches[0]] if matches else None
