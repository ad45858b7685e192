"""The scorecard and debrief of a scenario, beside those of any architectures that play it too."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList

from ...agents.engine.architecture import Architecture
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Simulator
from ...agents.variants import Axes
from ...frozen import Frozen
from ...transcripts.display import scorecard, text
from ..background import Background
from ..dialogs.lanes import LanePicker
from ..dialogs.overrule import OverruleDialog
from ..errors import report_errors
from ..paged import PagedScreen
from ..widgets.debrief import Debrief
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, quiet
from ..widgets.session_view import heading

COLUMN_WIDTHS = (13, 14, 8, 9, 8, 6, 8, 0)  # One for each of `scorecard.COLUMNS`.
OUTCOME_COLOURS = {"right": "$text-success", "wrong": "$text-error"}


class Replay(Frozen):
    """The user wants to replay a run."""

    session_id: str


class TryAgain:
    """The user wants to play the same scenario again."""


class ScorecardScreen(PagedScreen[Replay | TryAgain | None]):
    """A table with a row for each player of a scenario, above the debrief of the highlighted one.

    One key has `architecture` take the same customer, and another every variant of the `axes`.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "try_again", "try again", tooltip="Play this scenario again"),
        Binding("a", "show_architecture", "agent's run", tooltip="See how an architecture handles this customer"),
        Binding("ctrl+g", "compare", "compare", tooltip="Have the chosen variants take it too"),
        Binding("l", "lanes", "pick", show=False, tooltip="Choose what to compare"),
        Binding("r", "replay", "replay", tooltip="Replay this run"),
        Binding("o", "overrule", "overrule", tooltip="Replace this run's result with your own"),
        Binding("escape", "dismiss", "back"),
    ]

    def __init__(self, simulator: Simulator, played: Simulation, architecture: Architecture, axes: Axes) -> None:
        super().__init__()
        self.simulator = simulator
        self.played = played
        self.architecture = architecture
        self.axes = axes
        self.rivals: list[Simulation] = []  # The same scenario, played by other variants.
        self.rivals_task = Background()
        self.columns = Label(id="columns")
        self.table = OptionList(id="players")
        self.page = self.debrief = Debrief()

    @property
    def simulations(self) -> list[Simulation]:
        return [self.played, *self.rivals]

    @property
    def highlighted_simulation(self) -> Simulation:
        return self.simulations[self.table.highlighted or 0]

    def compose(self) -> ComposeResult:
        yield Label(heading(self.played.chat.state, "scorecard", self.played.scenario.title), id="heading")
        yield self.columns
        yield self.table
        yield self.page
        yield KeyFooter()

    def on_mount(self) -> None:
        self.draw()

    async def on_unmount(self) -> None:
        await self.rivals_task.stop()

    def draw(self) -> None:
        highlighted = self.table.highlighted or 0
        widths = column_widths(self.simulations)
        self.columns.show(quiet("".join(pad_cells(scorecard.COLUMNS, widths))))
        self.table.set_options(table_row(simulation, widths) for simulation in self.simulations)
        self.table.highlighted = min(highlighted, len(self.simulations) - 1)
        self.draw_debrief()

    @on(OptionList.OptionHighlighted)
    def draw_debrief(self) -> None:
        simulation = self.highlighted_simulation
        turns = simulation.chat.session.turns_in_context if simulation.card else ()
        self.debrief.show(simulation.card, turns, was_seen=simulation is self.played)

    def action_try_again(self) -> None:
        self.dismiss(TryAgain())

    async def action_show_architecture(self) -> None:
        if not self.rivals:
            await self.start_rivals(Axes((self.architecture,)))
        self.table.highlighted = len(self.simulations) - 1 if self.table.highlighted == 0 else 0

    async def action_compare(self) -> None:
        await self.start_rivals(self.axes)

    async def start_rivals(self, axes: Axes) -> None:
        await self.rivals_task.stop()
        with report_errors(self):
            self.rivals = self.simulator.simulations(self.played.scenario, axes)
            self.rivals_task.start(self.run_rivals())
        self.draw()

    async def run_rivals(self) -> None:
        """Run the rivals all at once, and redraw as each one ends."""

        async def run(simulation: Simulation) -> None:
            with report_errors(self):
                await simulation.run()
            self.draw()

        await asyncio.gather(*map(run, self.rivals))

    @work
    async def action_lanes(self) -> None:
        picker = LanePicker(self.simulator.workspace, self.simulator.base_variant(self.architecture), self.axes)
        axes = await self.app.push_screen_wait(picker)
        self.axes = axes or self.axes

    @work
    async def action_overrule(self) -> None:
        simulation = self.highlighted_simulation
        if simulation.card:
            await self.app.push_screen_wait(OverruleDialog(simulation.chat.session))
            self.draw()

    @on(OptionList.OptionSelected)
    def action_replay(self) -> None:
        simulation = self.highlighted_simulation
        if simulation.card:
            self.dismiss(Replay(simulation.chat.session.id))


def column_widths(simulations: Sequence[Simulation]) -> tuple[int, ...]:
    """Return the width of each column. The first grows to fit the variants' labels."""
    label_widths = (len(str(simulation.chat.variant)) + 1 for simulation in simulations)
    return (max(COLUMN_WIDTHS[0], *label_widths), *COLUMN_WIDTHS[1:])


def pad_cells(cells: Sequence[str], widths: Sequence[int]) -> list[str]:
    """Return a row's cells, each padded to the width of its column."""
    return [f"{cell} ".ljust(width) for cell, width in zip(cells, widths, strict=False)]


def table_row(simulation: Simulation, widths: Sequence[int]) -> Content:
    """Return a player's name and scores, or "working…" if there are none yet."""
    card = simulation.card
    if card is None:
        name = text.one_line(str(simulation.chat.variant))
        return Content.styled(name.ljust(widths[0]), "bold") + quiet("working…")
    player, outcome, *figures = pad_cells(scorecard.cells(card, simulation.chat.state), widths)
    return Content.assemble((player, "bold"), (outcome, OUTCOME_COLOURS.get(card.outcome, "$text-warning")), *figures)
