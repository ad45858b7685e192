"""Pick the lanes of a comparison: its architectures and any other models, prompts, stores and bots."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList

from ...agents.endpoint import OFFLINE_MODELS, Endpoint
from ...agents.engine.architecture import Architecture
from ...agents.engine.variant import Variant
from ...agents.stores import DEFAULT_STORE_OPTION
from ...agents.variants import OWN_PROMPT, Axes, absolute, by_name, find_prompt
from ...agents.workspace import Workspace
from ...frozen import replace
from ...transcripts.display.text import count, one_line
from ..errors import report_errors
from ..widgets.keys import KEY_STYLE, key_hint
from ..widgets.label import quiet
from .architectures import ArchitectureList
from .dialog import Dialog, Prompt
from .trust import read_store

T = TypeVar("T")


class AxisPicker(Dialog[tuple[T, ...]], Generic[T]):
    """Ticks any of the `known` values of one axis, by name. Its last row asks for another, which `parse` reads."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick", priority=True),
        Binding("enter", "accept", "accept", priority=True),
    ]

    def __init__(self, noun: str, known: Mapping[str, T], ticked: Sequence[T], parse: Callable[[str], T]) -> None:
        super().__init__()
        self.noun = noun
        self.names = {value: name for name, value in known.items()}
        self.ticked = set(ticked)
        self.parse = parse
        self.choices = OptionList()

    def compose(self) -> ComposeResult:
        with self.frame(f"Each {self.noun} to compare", "space tick · enter accept · esc close"):
            yield self.choices

    def on_mount(self) -> None:
        self.draw(highlighted=0)

    def draw(self, highlighted: int) -> None:
        rows = [
            Content(f"{'●' if value in self.ticked else '○'} {one_line(name)}") for value, name in self.names.items()
        ]
        self.choices.set_options([*rows, quiet(f"+ Another {self.noun}…")])
        self.choices.highlighted = highlighted

    @property
    def is_on_last_row(self) -> bool:
        return self.choices.highlighted == len(self.names)

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        if self.is_on_last_row:
            self.add_another()
            return
        index = self.choices.highlighted or 0
        self.ticked ^= {list(self.names)[index]}
        self.draw(index)

    def action_accept(self) -> None:
        if self.is_on_last_row:
            self.add_another()
        else:
            self.dismiss(tuple(value for value in self.names if value in self.ticked))

    @work
    async def add_another(self) -> None:
        """Ask for a value until one can be read, and tick it. A mistyped one is offered again."""
        title = f"Another {self.noun}, as for --{self.noun}"
        name = await self.app.push_screen_wait(Prompt(title, ""))
        while name:
            with report_errors(self):
                value = self.parse(name)
                self.names.setdefault(value, name)
                self.ticked.add(value)
                self.draw(list(self.names).index(value))
                return
            name = await self.app.push_screen_wait(Prompt(title, name))


class LanePicker(ArchitectureList[Axes]):
    """Closes with the things to compare. `base` is the chat's own variant, which supplies whatever is not picked."""

    HEADING = "Lanes"
    KEY_HINTS = "space tick · a all or none · enter accept · esc close"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick", priority=True),
        Binding("a", "all", "all", priority=True),
        Binding("m", "models", "models", priority=True),
        Binding("p", "prompts", "prompts", priority=True),
        Binding("s", "stores", "stores", priority=True),
        Binding("b", "bots", "bots", priority=True),
        Binding("enter", "accept", "accept", priority=True),
    ]

    def __init__(self, workspace: Workspace, base: Variant, axes: Axes) -> None:
        super().__init__(base.store, axes.architectures or (), workspace.user_architectures)
        self.workspace = workspace
        self.base = base
        self.other_axes = axes

    @property
    def axes(self) -> Axes:
        marked_rows = (self.rows[index] for index in sorted(self.marked))
        architectures = tuple(row for row in marked_rows if isinstance(row, Architecture))
        return replace(self.other_axes, architectures=architectures)

    def on_mount(self) -> None:
        self.draw_axes()

    def draw_axes(self) -> None:
        axes = self.axes
        sizes = {"models": axes.endpoints, "prompts": axes.prompts, "stores": axes.stores, "bots": axes.bots}
        hints = [
            key_hint(name[0], name[0], f"{name}: {len(values)}" if values else name, KEY_STYLE)
            for name, values in sizes.items()
        ]
        total = Content.styled(count(axes.size, "lane"), "bold")
        self.footer.show(Content("   ").join([total, *hints]))

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        self.marked ^= {self.highlighted_index}
        self.draw_highlighted()
        self.draw_axes()

    def action_all(self) -> None:
        every_index = {index for index, row in enumerate(self.rows) if isinstance(row, Architecture)}
        self.marked = set() if self.marked == every_index else every_index
        for index in every_index:
            self.draw_row(index)
        self.draw_axes()

    def action_accept(self) -> None:
        if self.axes.size:
            self.dismiss(self.axes)

    @work
    async def action_models(self) -> None:
        own = Endpoint.from_json(self.base.endpoint) or Endpoint()
        ticked = self.other_axes.endpoints or (own,)
        named = (Endpoint(name) for name in (*self.workspace.config.profiles, *OFFLINE_MODELS))
        known = {endpoint.label or self.base.model.name: endpoint for endpoint in (own, *named, *ticked)}
        endpoints = await self.app.push_screen_wait(AxisPicker("model", known, ticked, self.find_endpoint))
        if endpoints is not None:
            self.change(replace(self.other_axes, endpoints=() if endpoints == (own,) else endpoints))

    @work
    async def action_prompts(self) -> None:
        ticked = self.other_axes.prompts or (OWN_PROMPT,)
        known = by_name([OWN_PROMPT, *ticked])
        picker = AxisPicker("prompt", known, ticked, lambda name: find_prompt(Path(name)))
        prompts = await self.app.push_screen_wait(picker)
        if prompts is not None:
            self.change(replace(self.other_axes, prompts=() if prompts == (OWN_PROMPT,) else prompts))

    @work
    async def action_stores(self) -> None:
        own = absolute(self.base.store.folder or self.workspace.folder or Path(DEFAULT_STORE_OPTION))
        ticked = self.other_axes.stores or (own,)
        picker = AxisPicker("store", by_name([own, *ticked]), ticked, lambda name: absolute(Path(name)))
        folders = await self.app.push_screen_wait(picker)
        if folders is None:
            return
        with report_errors(self):
            for folder in folders:
                if await read_store(self.app, self.workspace.stores, folder) is None:
                    return
            self.change(replace(self.other_axes, stores=() if folders == (own,) else folders))

    @work
    async def action_bots(self) -> None:
        ticked = self.other_axes.bots
        known = {bot.label: bot for bot in (*map(self.find_bot, self.workspace.config.bots), *ticked)}
        bots = await self.app.push_screen_wait(AxisPicker("bot", known, ticked, self.find_bot))
        if bots is not None:
            self.change(replace(self.other_axes, bots=bots))

    def change(self, axes: Axes) -> None:
        self.other_axes = axes
        self.draw_axes()

    def find_endpoint(self, name: str) -> Endpoint:
        return self.workspace.choose_endpoint(self.base.endpoint, name)

    def find_bot(self, name: str) -> Endpoint:
        return self.workspace.choose_bot(self.base.endpoint, name)
