"""The commands for saved benchmark runs: `bench runs`, `report`, `open` and `delete`."""

import sys
from functools import partial
from typing import Annotated, Literal

import typer

from ...agents.bench import reports
from ...agents.bench.conclusions import conclusions
from ...agents.bench.export import WRITERS
from ...agents.bench.results import RunSummary
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ..start.options import APP_PACE
from .files import write_file
from .launch import launch
from .options import AsJson, Force, OutputFile, RunId
from .output import UsageError, print_json, print_table, print_text

ReportFormat = Annotated[
    Literal["json", "csv", "md", "html"] | None,
    typer.Option(
        case_sensitive=False,
        help="The format to write. The default is taken from the name of the --output file, or is plain text.",
    ),
]


def list_runs(as_json: AsJson = False) -> None:
    """List the benchmark runs, newest first."""
    runs = Workspace().log.runs
    summaries = [RunSummary(runs, run) for run in runs.all()]
    if as_json:
        print_json(
            [
                {**summary.provenance, "planned": summary.plan.trial_count, "graded": summary.graded_count}
                for summary in summaries
            ]
        )
    else:
        print_table(reports.listing(summary) for summary in summaries)


def report_run(
    run: RunId = None,
    format: ReportFormat = None,
    output: OutputFile = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Print a run's report, or write it as an HTML page, JSON, CSV or Markdown."""
    from ...agents.bench.page.document import as_html  # Jinja would slow every start.

    log = Workspace().log
    summary = RunSummary.for_report(log.runs, log.runs.find(run))
    # Only the page holds transcripts, and so needs the log.
    writers = WRITERS | dict.fromkeys(("html", "htm"), partial(as_html, log=log))
    if as_json and format is None:
        format = "json"
    if output:
        format_name = format or output.suffix.lower().removeprefix(".")
        if format_name not in writers:
            raise UsageError(
                f"The name '{output.name}' does not say which format: end it in .html, .json, .csv or .md."
            )
        write_file(writers[format_name](summary), output, force)
    elif format:
        sys.stdout.buffer.write(writers[format](summary).encode())
    else:
        print_report(summary, None)


def open_run(run: RunId = None) -> None:
    """Browse a run's attempts in the app, and replay any of them."""
    workspace = Workspace(pace=APP_PACE)
    found = workspace.log.runs.find(run)
    launch(workspace, workspace.start(), lambda chat: chat.benchmarks(found))


def delete_run(run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")]) -> None:
    """Delete a run, with its transcripts and the responses that it cached."""
    runs = Workspace().log.runs
    run_id = runs.find(run).id
    runs.delete(run_id)
    print_text(f"Deleted run {run_id}.")


def print_report(summary: RunSummary, format: str | None) -> None:
    """Print a run's report in one of the export formats, or as plain text if `format` is None."""
    if format:
        sys.stdout.buffer.write(WRITERS[format](summary).encode())
        return
    print_text("\n".join(text.one_line(line) for line in reports.heading(summary)), bold=True)
    for table in reports.tables(summary):
        print_text()
        print_table(table)
    for plot in reports.plots(summary):
        print_text()
        print_text(plot)
    print_text()
    print_text("\n".join(conclusions(summary)))
