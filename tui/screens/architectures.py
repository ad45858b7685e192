"""Pick an architecture, or several to compare, with a line on what each one does."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from ...agents.architectures import DESIGNS, Architecture
from ..widgets.label import Label
from .dialogs import Dialog

NOTE = "The dialogue carries over. Tool calls and loaded skills do not."


class ArchitecturePicker(Dialog[Architecture]):
    def __init__(self, current: Architecture) -> None:
        super().__init__()
        self.current = current.name

    def compose(self) -> ComposeResult:
        choices = OptionList(*(Option(self.describe(Architecture(name)), id=name) for name in DESIGNS))
        choices.highlighted = list(DESIGNS).index(self.current)
        with self.frame("Architecture", "enter switch · esc close"):
            yield choices
            yield Label(NOTE, classes="note")

    def describe(self, architecture: Architecture) -> Content:
        mark = "●" if architecture.name == self.current else " "
        return Content.assemble((f"{mark} {architecture.name:<11}", "bold"), architecture.summary)

    @on(OptionList.OptionSelected)
    def pick(self, chosen: OptionList.OptionSelected) -> None:
        """Picking the one in use changes nothing, its options included."""
        self.dismiss(None if chosen.option_id == self.current else Architecture(chosen.option_id or ""))


class LanePicker(Dialog[list[Architecture]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick"),
        Binding("enter", "accept", "accept", priority=True),
    ]

    def __init__(self, chosen: list[Architecture]) -> None:
        super().__init__()
        self.ticks = dict.fromkeys(map(Architecture, DESIGNS), False) | dict.fromkeys(chosen, True)
        self.choices = OptionList(*map(self.describe, self.ticks))

    def compose(self) -> ComposeResult:
        with self.frame("Lanes", "space tick · enter accept · esc close"):
            yield self.choices

    def describe(self, architecture: Architecture) -> Content:
        mark = "✓" if self.ticks[architecture] else "·"
        return Content.assemble((f"{mark} {architecture!s:<10} ", "bold"), architecture.summary)

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        place = self.choices.highlighted or 0
        architecture = list(self.ticks)[place]
        self.ticks[architecture] = not self.ticks[architecture]
        self.choices.replace_option_prompt_at_index(place, self.describe(architecture))

    def action_accept(self) -> None:
        if chosen := [architecture for architecture, ticked in self.ticks.items() if ticked]:
            self.dismiss(chosen)
