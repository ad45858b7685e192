"""The scorecard and debrief of a scenario, beside those of any architectures that play it too."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList

from ...agents.engine.architecture import Architecture
from ...agents.simulation.simulation import Simulation
from ...agents.simulation.simulator import Simulator
from ...transcripts.display import scorecard, text
from ..background import Background
from ..dialogs.architectures import LanePicker
from ..dialogs.overrule import OverruleDialog
from ..errors import report_errors
from ..paged import PagedScreen
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, lines, quiet
from ..widgets.prose import Prose
from ..widgets.session_view import heading

COLUMN_WIDTHS = (14, 19, 8, 10, 7, 9, 0)  # One for each of `scorecard.COLUMNS`.
OUTCOME_COLOURS = {"right": "$text-success", "wrong": "$text-error"}


class ScorecardScreen(PagedScreen[str | None]):
    """A table with a row for each player of a scenario, above the debrief of the highlighted one.

    It closes with the id of a session to replay, if one is chosen.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "compare", "compare", tooltip="Have the chosen architectures take it too"),
        Binding("l", "lanes", "pick", tooltip="Choose the architectures"),
        Binding("r", "replay", "replay", tooltip="Replay this run"),
        Binding("o", "overrule", "overrule", tooltip="Replace this run's result with your own"),
        Binding("escape", "dismiss", "back"),
    ]

    def __init__(self, simulator: Simulator, played: Simulation, architectures: list[Architecture]) -> None:
        super().__init__()
        self.simulator = simulator
        self.played = played
        self.architectures = architectures
        self.rivals: list[Simulation] = []  # The same scenario, played by each of `architectures`.
        self.rivals_task = Background()
        self.table = OptionList(id="players")
        self.debrief = Label()
        self.passages = Prose()
        self.page = VerticalScroll(self.debrief, self.passages, id="debrief", can_focus=False)

    @property
    def simulations(self) -> list[Simulation]:
        return [self.played, *self.rivals]

    @property
    def highlighted_simulation(self) -> Simulation:
        return self.simulations[self.table.highlighted or 0]

    def compose(self) -> ComposeResult:
        yield Label(heading(self.played.chat.state, "scorecard", self.played.scenario.title), id="heading")
        yield Label(quiet("".join(pad_cells(scorecard.COLUMNS))), id="columns")
        yield self.table
        yield self.page
        yield KeyFooter()

    def on_mount(self) -> None:
        self.draw()

    async def on_unmount(self) -> None:
        await self.rivals_task.stop()

    def draw(self) -> None:
        highlighted = self.table.highlighted or 0
        self.table.set_options(map(table_row, self.simulations))
        self.table.highlighted = min(highlighted, len(self.simulations) - 1)
        self.draw_debrief()

    @on(OptionList.OptionHighlighted)
    def draw_debrief(self) -> None:
        card = self.highlighted_simulation.card
        if card:
            self.debrief.show(lines(*map(Content, scorecard.debrief(card)), Content()))
            self.passages.show("\n\n".join(card.passages.values()))
        else:
            self.debrief.show("")
            self.passages.show("")

    async def action_compare(self) -> None:
        await self.rivals_task.stop()
        scenario = self.played.scenario
        with report_errors(self):
            self.rivals = [self.simulator.simulation(scenario, architecture) for architecture in self.architectures]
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
        workspace = self.simulator.workspace
        picker = LanePicker(workspace.store, self.architectures, workspace.user_architectures)
        architectures = await self.app.push_screen_wait(picker)
        if architectures:
            self.architectures = architectures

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
            self.dismiss(simulation.chat.session.id)


def pad_cells(cells: Sequence[str]) -> list[str]:
    """Return a row's cells, each padded to the width of its column."""
    return [cell.ljust(width) for cell, width in zip(cells, COLUMN_WIDTHS, strict=False)]


def table_row(simulation: Simulation) -> Content:
    """Return a player's name and scores, or "working…" if there are none yet."""
    card = simulation.card
    if card is None:
        name = text.one_line(str(simulation.chat.architecture))
        return Content.styled(name.ljust(COLUMN_WIDTHS[0]), "bold") + quiet("working…")
    player, outcome, *figures = pad_cells(scorecard.cells(card, simulation.chat.state.usage))
    return Content.assemble((player, "bold"), (outcome, OUTCOME_COLOURS.get(card.outcome, "$text-warning")), *figures)
