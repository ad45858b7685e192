"""Pick an architecture, or several to compare, beside a picture of each and when to choose it."""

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
OWN = "Yours"


class Gallery(Dialog[T]):
    """`rows` has the architecture on each line of the list, with the options set so far, or else a heading."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(str(place + 1), f"option({place})", "option") for place in range(9)
    ]
    heading, keys = "", ""

    def __init__(self, store: Store, marked: Sequence[Architecture], own: Iterable[Architecture] = ()) -> None:
        super().__init__()
        self.store, self.given = store, marked
        groups = {title: [ARCHITECTURES[name] for name in names] for title, names in GROUPS.items()}
        groups[OWN] = list({one.name: one for one in (*own, *marked) if one.file}.values())
        self.rows: list[Architecture | str] = []
        for title, members in groups.items():
            variants = ([one for one in marked if one.name == member.name] or [member] for member in members)
            self.rows += [title, *(one for group in variants for one in group)] if members else []
        self.marked = {place for place, one in enumerate(self.rows) if one in marked}
        self.choices, self.about = OptionList(*map(self.option, range(len(self.rows)))), Label()
        self.choices.highlighted = min(self.marked, default=1)

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, self.keys), Horizontal():
            yield from (self.choices, VerticalScroll(self.about, can_focus=False))

    @property
    def place(self) -> int:
        return self.choices.highlighted or 1

    @property
    def chosen(self) -> Architecture:
        chosen = self.rows[self.place]
        assert isinstance(chosen, Architecture)
        return chosen

    def option(self, place: int) -> Option:
        if isinstance(one := self.rows[place], str):
            return Option(quiet(one), disabled=True)
        mark = "●" if place in self.marked else " "
        return Option(Content.styled(f"{mark} {one_line(one.name)}{'*' * bool(one.overrides)}", "bold"))

    @on(OptionList.OptionHighlighted)
    def redraw(self) -> None:
        self.choices.replace_option_prompt_at_index(self.place, self.option(self.place).prompt)
        self.about.show(lines(*described(self.chosen, self.store)))

    @work
    async def action_option(self, place: int) -> None:
        """Move an option on to its next value, or ask for the name of a model."""
        for option, value in [*self.chosen.settings.items()][place : place + 1]:
            values = self.chosen.options[option]
            if values == MODEL_OPTION:
                typed = await self.app.push_screen_wait(Prompt(f"The {option}'s model, or same", value))
                value = typed or value
            else:
                value = values[(values.index(value) + 1) % len(values)]
            self.rows[self.place] = self.chosen.with_settings({option: value})
            self.redraw()


def described(architecture: Architecture, store: Store) -> Iterator[Content]:
    yield from (Content.styled(one_line(architecture.summary), "bold"), quiet(architecture.when_to_choose), Content())
    for key, (option, value) in enumerate(architecture.settings.items(), 1):
        values = (value,) if architecture.options[option] == MODEL_OPTION else architecture.options[option]
        shown = (Content.styled(one_line(f"[{one}]"), "bold") if one == value else quiet(one) for one in values)
        yield Content.assemble(key_hint(str(key), str(key), f"{option}: ", KEY_STYLE), Content(" ").join(shown))
    yield from [quiet("An option's number changes it."), Content()] if architecture.options else []
    yield from team(fold(State(policies=dict.fromkeys(store.teams, 0)), architecture.switch_event(store)))


class ArchitecturePicker(Gallery[Architecture]):
    heading, keys = "Architecture", "enter switch, keeping only the dialogue · esc close"

    @on(OptionList.OptionSelected)
    def pick(self) -> None:
        self.dismiss(None if self.chosen in self.given else self.chosen)


class LanePicker(Gallery[list[Architecture]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick", priority=True),
        Binding("a", "all", "all", priority=True),
        Binding("enter", "accept", "accept", priority=True),
    ]
    heading, keys = "Lanes", "space tick · a all or none · enter accept · esc close"

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        self.marked ^= {self.place}
        self.redraw()

    def action_all(self) -> None:
        everyone = {place for place, one in enumerate(self.rows) if not isinstance(one, str)}
        self.marked = set() if self.marked == everyone else everyone
        for place in everyone:
            self.choices.replace_option_prompt_at_index(place, self.option(place).prompt)

    def action_accept(self) -> None:
        ticked = (self.rows[place] for place in sorted(self.marked))
        if self.marked:
            self.dismiss([one for one in ticked if not isinstance(one, str)])
