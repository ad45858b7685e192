"""Pick a benchmark run."""

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList

from ...agents.bench import reports
from ...agents.bench.results import RunSummary
from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import Run
from ..widgets.label import Label
from .dialog import Dialog

MAX_RUNS = 50


class RunList(Dialog[Run]):
    """Lists the latest runs, and closes with the one that is chosen."""

    def __init__(self, log: Log) -> None:
        super().__init__()
        self.summaries = [RunSummary(log.runs, run) for run in log.runs.all()[:MAX_RUNS]]

    def compose(self) -> ComposeResult:
        with self.frame("Benchmarks", "enter open · esc close"):
            if self.summaries:
                yield OptionList(*(Content("  ".join(reports.listing(summary))) for summary in self.summaries))
            else:
                yield Label("There is no run yet. `kestrel bench questions` makes one.")

    @on(OptionList.OptionSelected)
    def pick(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.summaries[event.option_index].run)
