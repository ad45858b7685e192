"""A command, which the palette, the help and the message box all take from the app's one table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from functools import partial
from typing import Protocol

from ..agents.errors import InputError
from ..frozen import Frozen


class CommandError(InputError):
    """A command cannot be run as it was typed, or not at the moment."""


class Argument(Frozen):
    """What may follow a command's name, as `handoffs` follows `/arch`.

    `label` stands for it in lists, as in "NAME". `run` takes the place of the command's own, and raises a user error if
    it cannot use the value. `choices` describes each value to offer, and `allows_other` lets any other through too.
    """

    label: str
    run: Callable[[str], object]
    choices: Mapping[str, str] = field(default_factory=dict)
    allows_other: bool = False


class Command(Frozen):
    """Something that the user can do. `key` is the label of the key that does the same, if there is one."""

    title: str
    description: str
    run: Callable[[], object]
    key: str = ""
    argument: Argument | None = None
    enabled: bool = True

    @property
    def name(self) -> str:
        """What to type after the slash."""
        return command_name(self.title)

    @property
    def usage(self) -> str:
        """How to type the command, such as "/model NAME"."""
        return f"/{self.name} {self.argument.label}" if self.argument else f"/{self.name}"

    def with_each_choice(self) -> Iterator["Command"]:
        """Yield a command for each choice of argument, such as "Model offline"."""
        if self.argument:
            for choice, description in self.argument.choices.items():
                yield Command(f"{self.title} {choice}", description, partial(self.argument.run, choice))


class CommandTable(Protocol):
    """The app, as the widgets that offer its commands see it."""

    def all_commands(self) -> Iterator[Command]:
        """Yield the current screen's commands, including those that are disabled at the moment."""


def command_name(title: str) -> str:
    """Return the name of the slash command with a title, such as "step-through" for "Step through"."""
    return "-".join(title.lower().split())
