"""The results of a benchmark run, as a grid of variants by questions from which any attempt can be replayed."""

from itertools import product
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import DataTable

from ...agents.bench import reports
from ...agents.bench.conclusions import conclusions
from ...agents.bench.plan import VariantProfile
from ...agents.bench.results import RunSummary
from ...transcripts.display import text
from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import OUTCOME_MARKS, Result, Run, Trial
from ...transcripts.storage.session import Session
from ..compat.closable import Closable
from ..errors import report_errors
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, lines, quiet
from .replay import Fork, ReplayScreen

MAX_REPEATS_SHOWN = 9  # One for each digit key.


class RunScreen(Closable[Fork | None]):
    """A run's conclusions, its grid, and the attempts in the chosen cell. It closes with any fork made in a replay."""

    AUTO_FOCUS = "DataTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "replay", "replay", priority=True, tooltip="Replay this attempt; a wrong one comes first"),
        *(
            Binding(str(repeat), f"replay({repeat})", "repeat", key_display="1-9", show=repeat == 1)
            for repeat in range(1, MAX_REPEATS_SHOWN + 1)
        ),
        Binding("tab", "app.focus_next", "conclusions", tooltip="Scroll the conclusions, or go back to the grid"),
        Binding("escape", "dismiss", "back", tooltip="Leave the run"),
    ]

    def __init__(self, log: Log, run: Run) -> None:
        super().__init__()
        self.session_log = log  # Textual's widgets already have a `log`.
        self.summary = RunSummary(log.runs, run)
        self.plan = self.summary.plan
        self.rows = list(product(self.plan.questions, self.plan.levels))
        self.with_answers = {row.variant for row in reports.rows_with_answers(self.summary)}
        self.headers = [self.header_lines(variant) for variant in self.plan.variants]
        header_height = max(2, *map(len, self.headers))
        self.grid = DataTable[Text](
            fixed_columns=1, header_height=header_height, cursor_foreground_priority="renderable"
        )
        self.attempt_list = Label(id="attempts")

    def compose(self) -> ComposeResult:
        title, settings = map(text.one_line, reports.heading(self.summary))
        sentences = [Content(text.safe(sentence)) for sentence in conclusions(self.summary)]
        yield Label(Content.styled("Benchmark   ", "bold $text-primary") + title, id="heading")
        yield VerticalScroll(Label(lines(*sentences, quiet(settings))), id="conclusions")
        yield self.grid
        yield self.attempt_list
        yield KeyFooter()

    def header_lines(self, variant: VariantProfile) -> list[str]:
        """Return a line for each part of a variant's label, with an architecture's options under its name."""
        first_part, *other_parts = text.one_line(variant.label).split(" · ")
        is_architecture = first_part == variant.architecture
        parts = [*(first_part.split(":", 1) if is_architecture else [first_part]), *other_parts]
        is_exception = variant.rule_based and not self.plan.has_rule_based_agents
        return [*parts, "(rule-based)"] if is_exception else parts

    def on_mount(self) -> None:
        self.grid.add_columns("question", *(Text("\n".join(header)) for header in self.headers))
        self.fill_grid()
        self.grid.move_cursor(column=1)
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.recolour_grid())

    def fill_grid(self) -> None:
        for question, level in self.rows:
            label = text.one_line(f"{question} at {level:,}" if self.plan.vary else question)
            cells = [self.cell(self.results_for(variant, question, level)) for variant in self.plan.labels]
            self.grid.add_row(Text(label), *cells)

    def recolour_grid(self) -> None:
        """Fill the grid again, since its cells hold the colours of the theme that they were made in."""
        row, column = self.grid.cursor_coordinate
        self.grid.clear()
        self.fill_grid()
        self.grid.move_cursor(row=row, column=column)

    def results_for(self, variant: str, question: str, level: int) -> list[Result]:
        """Return the result of each repeat that has been attempted."""
        trials = (Trial(variant, level, question, repeat) for repeat in range(1, self.plan.repeats + 1))
        return [self.summary.results[trial] for trial in trials if trial in self.summary.results]

    def cell(self, results: list[Result]) -> Text:
        """Return a mark for each result. On the offline model, whose right answers prove nothing, return the tokens."""
        if results and results[0].trial.variant not in self.with_answers:
            return Text(text.total_tokens(results[0].usage))
        theme = self.app.current_theme
        colours = {"right": theme.success, "wrong": theme.error}
        marks = []
        for result in results[:MAX_REPEATS_SHOWN]:
            colour = colours.get(result.outcome, theme.warning)
            marks.append(Text(outcome_mark(result), colour or ""))
        return Text(" ").join(marks)

    @property
    def chosen_results(self) -> list[Result]:
        """The results in the cell under the cursor. The column of questions counts as the first variant's."""
        row, column = self.grid.cursor_coordinate
        question, level = self.rows[row]
        return self.results_for(self.plan.labels[max(column - 1, 0)], question, level)

    @on(DataTable.CellHighlighted)
    def list_attempts(self) -> None:
        results = self.chosen_results[:MAX_REPEATS_SHOWN]
        rows = [describe_result(result, result.trial.variant in self.with_answers) for result in results]
        self.attempt_list.show(lines(*rows) or "This attempt has not been made yet.")

    @on(DataTable.CellSelected)
    def replay_clicked_cell(self) -> None:
        self.action_replay()

    @work
    async def action_replay(self, repeat: int | None = None) -> None:
        """Replay a repeat of the chosen cell. By default that is the first that was not right, or else the first."""
        results = [result for result in self.chosen_results if repeat in (None, result.trial.repeat)]
        if not results:
            return
        failures = [result for result in results if result.outcome != "right"]
        result = failures[0] if failures else results[0]
        with report_errors(self):
            session = Session.resume(self.session_log, result.session)
            fork = await self.app.push_screen_wait(ReplayScreen(session, from_the_end=True))
            if fork:
                self.dismiss(fork)


def outcome_mark(result: Result) -> str:
    """Return the mark for a result's outcome, followed by its points if it can score more than one."""
    mark = OUTCOME_MARKS[result.outcome]
    return f"{mark}{result.points}" if result.out_of > 1 else mark


def describe_result(result: Result, with_answer: bool) -> Content:
    """Return a line with an attempt's number and cost and, if `with_answer` is set, how it went and why."""
    number = Content(f"{result.trial.repeat}  ")
    cost = quiet(f"{text.count(result.calls, 'call')} · {text.total_tokens(result.usage)} tokens")
    if not with_answer:
        return number + cost
    remark = f"written by {result.remark}" if result.out_of > 1 else result.remark
    findings = [kind.replace("_", " ") for kind in result.findings]
    notes = ", ".join(note for note in (remark, *findings) if note)
    return number + f"{outcome_mark(result)} {result.outcome}  " + cost + f"  {text.one_line(notes)}"
