"""The `bench diff` command, and the options that make a run pass or fail."""

from typing import Annotated

import typer

from ...agents.bench.diff import RunDiff
from ...agents.bench.diff_text import describe_diff, notes
from ...agents.bench.gate import Gate, GateResult
from ...agents.bench.recorded import open_recorded_run
from ...agents.workspace import Workspace
from .options import AsJson
from .output import UsageError, print_json, print_note, print_text

MinScore = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Exit with 1 unless every variant gets this share right, from 0 to 1."),
]
Baseline = Annotated[
    str | None,
    typer.Option(
        metavar="RUN|FILE", help="Exit with 1 if a variant is worse beyond chance than in this run or JSON report."
    ),
]
EarlierRun = Annotated[str, typer.Argument(metavar="A", help="The earlier run: its id, or its JSON report.")]
LaterRun = Annotated[str, typer.Argument(metavar="B", help="The later run: its id, or its JSON report.")]


def diff_runs(before: EarlierRun, after: LaterRun, as_json: AsJson = False) -> None:
    """Compare two runs question by question, and say whether B is better or worse than A beyond chance."""
    log = Workspace().log
    diff = RunDiff(open_recorded_run(log, before), open_recorded_run(log, after))
    if as_json:
        print_json(diff.as_json())
        for note in notes(diff):
            print_note(note)
    else:
        print_text("\n\n".join(describe_diff(diff, log)))


def build_gate(workspace: Workspace, min_score: float | None, baseline: str | None) -> Gate | None:
    """Return the gate that --min-score and --baseline ask for, if either was given."""
    if min_score is None and baseline is None:
        return None
    if min_score is not None and not 0 <= min_score <= 1:
        raise UsageError("--min-score takes a share from 0 to 1, such as 0.9.")
    return Gate(min_score, None if baseline is None else open_recorded_run(workspace.log, baseline))


def print_gate_result(result: GateResult) -> None:
    """Print whether a run passed and why. It goes to standard error, so that it shows when the report is piped."""
    lines = [f"✗ {failure}" for failure in result.failures] + [f"  {detail}" for detail in result.details]
    print_note("\n".join(["", "The gate passed." if result.passed else "The gate failed.", *lines]))
