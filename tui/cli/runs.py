"""The commands that read benchmark runs: `bench runs`, `report`, `open` and `delete`."""

import sys
from typing import Annotated, Literal

import typer

from ...agents.bench import reports
from ...agents.bench.conclusions import conclusions
from ...agents.bench.results import Tally
from ...agents.workspace import Workspace
from ...transcripts.display import text
from .files import write
from .launch import WATCHABLE, launch
from .options import AsJson, Force, Output, RunId
from .output import WrongCallError, say, say_json, say_table

Format = Annotated[
    Literal["json", "csv", "md"] | None,
    typer.Option(case_sensitive=False, help="By default the one that --output's name suggests, or else plain text."),
]


def runs(as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    saved = Workspace().log.runs
    tallies = [Tally(saved, run) for run in saved.all()]
    if as_json:
        say_json([one.provenance | {"planned": one.plan.size, "graded": one.graded} for one in tallies])
    else:
        say_table(map(reports.listing, tallies))


def report(
    run: RunId = None, format: Format = None, output: Output = None, force: Force = False, as_json: AsJson = False
) -> None:
    """Print a run's results again, or write them as JSON, CSV or Markdown."""
    saved = Workspace().log.runs
    tally = Tally(saved, saved.find(run))
    chosen = format or ("json" if as_json else output and output.suffix.lower()[1:])
    if output is None:
        say_report(tally, chosen or None)
    elif chosen in reports.WRITERS:
        write(reports.WRITERS[chosen](tally), output, force)
    else:
        raise WrongCallError(f"The name '{output.name}' does not say which format: end it in .json, .csv or .md.")


def open_run(run: RunId = None) -> None:
    """Open a run in the app, as a grid in which enter replays an attempt."""
    workspace = Workspace(pace=WATCHABLE)
    found = workspace.log.runs.find(run)
    launch(workspace, workspace.start(), lambda chat: chat.benchmarks(found))


def delete(run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")]) -> None:
    """Delete a run, with its transcripts and the responses that it cached."""
    saved = Workspace().log.runs
    saved.delete(id := saved.find(run).id)
    say(f"Deleted run {id}.")


def say_report(tally: Tally, format: str | None) -> None:
    if format:
        sys.stdout.buffer.write(reports.WRITERS[format](tally).encode())
        return
    say("\n".join(map(text.one_line, reports.heading(tally))), bold=True)
    for table in reports.tables(tally):
        say()
        say_table(table)
    for block in (*reports.plots(tally), "\n".join(conclusions(tally))):
        say(f"\n{block}")
