"""How a scenario went, with a debrief, beside how chosen architectures do on it."""

import asyncio
from collections.abc import Iterator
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
from ..errors import report_errors
from ..paged import PagedScreen
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, lines, quiet
from ..widgets.prose import Prose
from ..widgets.session_view import heading

WIDTHS = (14, 19, 8, 10, 7, 9, 0)
TONES = {"right": "$text-success", "wrong": "$text-error"}


class ScorecardScreen(PagedScreen[str | None]):
    """It closes with the id of a session to replay, if one is chosen."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "compare", "compare", tooltip="Have the chosen architectures take it too"),
        Binding("l", "lanes", "pick", tooltip="Choose the architectures"),
        Binding("r", "replay", "replay", tooltip="Replay this run"),
        Binding("escape", "dismiss", "back"),
    ]

    def __init__(self, simulator: Simulator, first: Simulation, architectures: list[Architecture]) -> None:
        super().__init__()
        self.simulator, self.runs, self.architectures, self.job = simulator, [first], architectures, Background()
        self.table, self.debrief, self.passages = OptionList(id="players"), Label(), Prose()
        self.page = VerticalScroll(self.debrief, self.passages, id="debrief", can_focus=False)

    def compose(self) -> ComposeResult:
        first = self.runs[0]
        yield Label(heading(first.chat.state, "scorecard", first.scenario.title), id="heading")
        yield Label(quiet("".join(map(str.ljust, scorecard.COLUMNS, WIDTHS))), id="columns")
        yield from (self.table, self.page, KeyFooter())

    def on_mount(self) -> None:
        self.draw()

    async def on_unmount(self) -> None:
        await self.job.stop()

    def draw(self) -> None:
        place = self.table.highlighted or 0
        self.table.set_options(map(row, self.runs))
        self.table.highlighted = min(place, len(self.runs) - 1)
        self.explain()

    @on(OptionList.OptionHighlighted)
    def explain(self) -> None:
        card = self.runs[self.table.highlighted or 0].card
        self.debrief.show(lines(*(Content(line) for line in scorecard.debrief(card)), Content()) if card else "")
        self.passages.show("\n\n".join(card.passages.values()) if card else "")

    async def action_compare(self) -> None:
        async def play(run: Simulation) -> None:
            with report_errors(self):
                await run.run()
            self.draw()

        async def play_all() -> None:
            await asyncio.gather(*map(play, self.runs[1:]))

        await self.job.stop()
        with report_errors(self):
            self.runs[1:] = [self.simulator.simulation(self.runs[0].scenario, one) for one in self.architectures]
            self.job.start(play_all())
        self.draw()

    @work
    async def action_lanes(self) -> None:
        workspace = self.simulator.workspace
        if chosen := await self.app.push_screen_wait(
            LanePicker(workspace.store, self.architectures, workspace.user_architectures)
        ):
            self.architectures = chosen

    @on(OptionList.OptionSelected)
    def action_replay(self) -> None:
        if (run := self.runs[self.table.highlighted or 0]).card:
            self.dismiss(run.chat.session.id)


def row(run: Simulation) -> Content:
    if run.card is None:
        return Content.styled(text.one_line(str(run.chat.architecture)).ljust(WIDTHS[0]), "bold") + quiet("working…")
    styles = ("bold", TONES.get(run.card.outcome, "$text-warning"), *[""] * len(WIDTHS))
    cells: Iterator[str] = map(str.ljust, scorecard.cells(run.card, run.chat.state.usage), WIDTHS)
    return Content.assemble(*zip(cells, styles, strict=False))
