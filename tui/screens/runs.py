"""Benchmark runs in the app: a list of them, and a grid of architecture by question that opens any attempt."""

from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import DataTable, OptionList

from ...agents.bench import reports
from ...agents.bench.conclusions import conclusions
from ...agents.bench.results import Tally
from ...transcripts.display import text
from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import Outcome, Result, Run, Trial
from ...transcripts.storage.session import Session
from ..compat.closable import Closable
from ..dialogs.dialog import Dialog
from ..errors import report_errors
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, lines, quiet
from .replay import Fork, ReplayScreen

MARKS: dict[Outcome, str] = {"right": "✓", "wrong": "✗", "unclear": "?", "error": "!", "stopped": "·"}
SHOWN = 9


class RunList(Dialog[Run]):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self.tallies = [Tally(log.runs, run) for run in log.runs.all()[:50]]

    def compose(self) -> ComposeResult:
        with self.frame("Benchmarks", "enter open · esc close"):
            if self.tallies:
                yield OptionList(*(Content("  ".join(reports.listing(tally))) for tally in self.tallies))
            else:
                yield Label("There is no run yet. `kestrel bench questions` makes one.")

    @on(OptionList.OptionSelected)
    def pick(self, chosen: OptionList.OptionSelected) -> None:
        self.dismiss(self.tallies[chosen.option_index].run)


class GridScreen(Closable[tuple[Session, Fork] | None]):
    """It closes with a fork, if one is asked for in a replay."""

    AUTO_FOCUS = "DataTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "replay(0)", "replay", priority=True, tooltip="Replay this attempt; a wrong one comes first"),
        *(Binding(str(n), f"replay({n})", "repeat", key_display="1-9", show=n == 1) for n in range(1, SHOWN + 1)),
        Binding("tab", "app.focus_next", "conclusions", tooltip="Scroll the conclusions, or go back to the grid"),
        Binding("escape", "dismiss", "back", tooltip="Leave the run"),
    ]

    def __init__(self, log: Log, run: Run) -> None:
        super().__init__()
        self.sessions, self.tally = log, Tally(log.runs, run)
        self.plan = self.tally.plan
        self.places = [(question, level) for question in self.plan.questions for level in self.plan.levels]
        self.grid = DataTable[Text](fixed_columns=1, header_height=2, cursor_foreground_priority="renderable")
        self.about = Label(id="attempts")

    def compose(self) -> ComposeResult:
        made, settings = map(text.one_line, reports.heading(self.tally))
        yield Label(Content.styled("Benchmark   ", "bold $text-primary") + made, id="heading")
        found = (Content(text.safe(sentence)) for sentence in conclusions(self.tally))
        yield VerticalScroll(Label(lines(*found, quiet(settings))), id="conclusions")
        yield from (self.grid, self.about, KeyFooter())

    def on_mount(self) -> None:
        columns = (Text(text.one_line(name).replace(":", "\n", 1)) for name in self.plan.architectures)
        self.grid.add_columns("question", *columns)
        for question, level in self.places:
            name = text.one_line(f"{question} at {level:,}" if self.plan.vary else question)
            cells = (self.cell(self.attempts(one, question, level)) for one in self.plan.architectures)
            self.grid.add_row(Text(name), *cells)
        self.grid.move_cursor(column=1)

    def attempts(self, architecture: str, question: str, level: int) -> list[Result]:
        trials = (Trial(architecture, level, question, repeat) for repeat in range(1, self.plan.repeats + 1))
        return [self.tally.results[trial] for trial in trials if trial in self.tally.results]

    def cell(self, results: list[Result]) -> Text:
        """On the offline model it has the tokens, since its right answers say nothing."""
        if self.plan.rule_based:
            return Text(text.total_tokens(results[0].usage) if results else "")
        theme = self.app.current_theme
        tones = {"right": theme.success, "wrong": theme.error}
        marks = (Text(outcome(one), tones.get(one.outcome, theme.warning) or "") for one in results[:SHOWN])
        return Text(" ").join(marks)

    @property
    def chosen(self) -> list[Result]:
        row, column = self.grid.cursor_coordinate
        return self.attempts(self.plan.architectures[max(column - 1, 0)], *self.places[row])

    @on(DataTable.CellHighlighted)
    def describe(self) -> None:
        made = lines(*(described(one, self.plan.rule_based) for one in self.chosen[:SHOWN]))
        self.about.show(made or "This attempt has not been made yet.")

    @on(DataTable.CellSelected)
    def clicked(self) -> None:
        self.action_replay(0)

    @work
    async def action_replay(self, repeat: int) -> None:
        fitting = [one for one in self.chosen if repeat in (0, one.trial.repeat)]
        if result := min(fitting, key=lambda one: one.outcome == "right", default=None):
            with report_errors(self):
                session = Session.resume(self.sessions, result.session)
                if fork := await self.app.push_screen_wait(ReplayScreen(session, from_the_end=True)):
                    self.dismiss((session, fork))


def outcome(result: Result) -> str:
    return f"{MARKS[result.outcome]}{result.points}" if result.out_of > 1 else MARKS[result.outcome]


def described(result: Result, rule_based: bool) -> Content:
    cost = f"{text.count(result.calls, 'call')} · {text.total_tokens(result.usage)} tokens"
    if rule_based:
        return Content(f"{result.trial.repeat}  ") + quiet(cost)
    remark = f"written by {result.remark}" if result.out_of > 1 else result.remark
    why = ", ".join(filter(None, [remark, *(kind.replace("_", " ") for kind in result.findings)]))
    head = f"{result.trial.repeat}  {outcome(result)} {result.outcome}  "
    return Content(head) + quiet(cost) + Content(f"  {text.one_line(why)}")
