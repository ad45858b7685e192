"""Pick an architecture, beside a picture of each and advice on when to choose it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, TypeVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from ...agents.architectures import ARCHITECTURES, GROUPS
from ...agents.engine.architecture import MODEL_OPTION, Architecture
from ...policies.store import Store
from ...transcripts.display.text import one_line
from ...transcripts.state import State, fold
from ..widgets.keys import KEY_STYLE, key_hint
from ..widgets.label import Label, lines, quiet
from ..widgets.team import team
from .dialog import Dialog, Prompt

T = TypeVar("T")
USER_GROUP = "Yours"


class ArchitectureList(Dialog[T]):
    """Lists the architectures in groups, and describes the highlighted one. A digit key changes one of its options.

    Those in `current` start out marked. `rows` holds what is on each line of the list: a group's title, or an
    architecture with the options that have been set so far.
    """

    HEADING: ClassVar[str]
    KEY_HINTS: ClassVar[str]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(str(index + 1), f"change_option({index})", "option") for index in range(9)
    ]

    def __init__(
        self, store: Store, current: Sequence[Architecture], user_architectures: Iterable[Architecture] = ()
    ) -> None:
        super().__init__()
        self.store = store
        self.current = current
        self.rows = list(grouped_rows(current, user_architectures))
        self.marked = {index for index, row in enumerate(self.rows) if row in current}
        self.choices = OptionList(*map(self.list_item, range(len(self.rows))))
        self.choices.highlighted = min(self.marked, default=1)
        self.description = Label()
        self.footer = Label()

    def compose(self) -> ComposeResult:
        with self.frame(self.HEADING, self.KEY_HINTS):
            with Horizontal():
                yield self.choices
                yield VerticalScroll(self.description, can_focus=False)
            yield self.footer

    @property
    def highlighted_index(self) -> int:
        return self.choices.highlighted or 1  # The first row is a title.

    @property
    def highlighted_architecture(self) -> Architecture:
        row = self.rows[self.highlighted_index]
        assert isinstance(row, Architecture)
        return row

    def list_item(self, index: int) -> Option:
        """Return a row as it is drawn, with a dot if it is marked and a star if any of its options is changed."""
        row = self.rows[index]
        if isinstance(row, str):
            return Option(quiet(row), disabled=True)
        dot = "●" if index in self.marked else " "
        star = "*" if row.overrides else ""
        return Option(Content.styled(f"{dot} {one_line(row.name)}{star}", "bold"))

    def draw_row(self, index: int) -> None:
        self.choices.replace_option_prompt_at_index(index, self.list_item(index).prompt)

    @on(OptionList.OptionHighlighted)
    def draw_highlighted(self) -> None:
        self.draw_row(self.highlighted_index)
        self.description.show(lines(*describe_architecture(self.highlighted_architecture, self.store)))

    @work
    async def action_change_option(self, index: int) -> None:
        """Move an option on to its next value or, if it names a model, ask for the name."""
        architecture = self.highlighted_architecture
        settings = list(architecture.settings.items())
        if index >= len(settings):
            return
        option, value = settings[index]
        values = architecture.options[option]
        if values == MODEL_OPTION:
            model = await self.app.push_screen_wait(Prompt(f"The {option}'s model, or same", value))
            new_value = model or value
        else:
            new_value = values[(values.index(value) + 1) % len(values)]
        self.rows[self.highlighted_index] = architecture.with_settings({option: new_value})
        self.draw_highlighted()


class ArchitecturePicker(ArchitectureList[Architecture]):
    """Closes with the architecture to switch to, or with None if that is the current one."""

    HEADING = "Architecture"
    KEY_HINTS = "enter switch, keeping only the dialogue · esc close"

    @on(OptionList.OptionSelected)
    def pick(self) -> None:
        architecture = self.highlighted_architecture
        self.dismiss(None if architecture in self.current else architecture)


def grouped_rows(
    current: Sequence[Architecture], user_architectures: Iterable[Architecture]
) -> Iterator[Architecture | str]:
    """Yield each group's title and then its architectures. One that is in `current` keeps the options it has there."""
    groups = {title: [ARCHITECTURES[name] for name in names] for title, names in GROUPS.items()}
    from_files = {design.name: design for design in (*user_architectures, *current) if design.file}
    if from_files:
        groups[USER_GROUP] = list(from_files.values())
    for title, members in groups.items():
        yield title
        for member in members:
            variants = [variant for variant in current if variant.name == member.name]
            yield from variants or [member]


def describe_architecture(architecture: Architecture, store: Store) -> Iterator[Content]:
    """Yield an architecture's summary, when to choose it, its options and a picture of its team."""
    yield Content.styled(one_line(architecture.summary), "bold")
    yield quiet(architecture.when_to_choose)
    yield Content()
    for number, option in enumerate(architecture.settings, 1):
        key = str(number)
        yield key_hint(key, key, f"{option}: ", KEY_STYLE) + option_values(architecture, option)
    if architecture.options:
        yield quiet("An option's number changes it.")
        yield Content()
    # The picture is drawn from a state, so make the one that a switch to this architecture would give.
    empty_state = State(policies=dict.fromkeys(store.teams, 0))
    yield from team(fold(empty_state, architecture.switch_event(store)))


def option_values(architecture: Architecture, option: str) -> Content:
    """Return the values that an option can take, with the current one in brackets."""
    current = architecture.settings[option]
    bracketed = Content.styled(one_line(f"[{current}]"), "bold")
    values = architecture.options[option]
    if values == MODEL_OPTION:
        return bracketed
    return Content(" ").join(bracketed if value == current else quiet(value) for value in values)
