"""Pick a scenario, to take yourself or to watch an architecture take."""

from typing import ClassVar, Literal

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList

from ...agents.simulation.simulator import Simulator
from ...policies.scenarios import Scenario
from ...transcripts.display.text import one_line
from ..widgets.label import quiet
from .dialog import Dialog

Role = Literal["train", "watch"]


class ScenarioPicker(Dialog[tuple[Role, Scenario]]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("w", "pick('watch')", "watch")]

    def __init__(self, simulator: Simulator) -> None:
        super().__init__()
        self.simulator, self.scores = simulator, [card for _, _, card in simulator.scores()]
        self.list = OptionList(*map(self.describe, simulator.scenarios.values()), "A new one, generated")

    def compose(self) -> ComposeResult:
        with self.frame("Scenarios", "enter take the agent's seat · w watch · esc close"):
            yield self.list

    def describe(self, scenario: Scenario) -> Content:
        tries = [card.outcome == "right" for card in self.scores if card.scenario == scenario.id]
        about = f"level {scenario.level} · {one_line(scenario.persona):<10}"
        record = f"{sum(tries)} of {len(tries)} right" if tries else ""
        return Content.assemble((f"{one_line(scenario.title):<34}", "bold"), quiet(about), record)

    @on(OptionList.OptionSelected)
    def train(self) -> None:
        self.action_pick("train")

    def action_pick(self, role: Role) -> None:
        names = [*self.simulator.scenarios, None]
        self.dismiss((role, self.simulator.scenario(names[self.list.highlighted or 0])))
