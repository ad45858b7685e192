"""Print what reruns changed: one of them turn by turn, or many in a table or as JSON."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from tempfile import NamedTemporaryFile
from textwrap import indent

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...agents.rerun.batch import Batch, Outcome
from ...agents.rerun.changes import CHANGE_KINDS, Change
from ...transcripts.display import text
from ...transcripts.formats.results import TurnResult
from ...transcripts.requests import Json
from ...transcripts.state import State
from .output import print_note, print_table, print_text
from .progress import describe_spending
from .turn_text import describe_turn

MAX_ROWS_AT_A_TERMINAL = 30
MAX_DETAIL_LENGTH = 60
# What can be said of a rerun, in the order of the table's rows. One that is done has its changes, or is the `same`.
FINDINGS = ("failed", "refused", *CHANGE_KINDS, "same", "unfinished")
TOTALS = ("reruns", "better", "worse", *CHANGE_KINDS, "same", "failed", "refused", "unfinished")
WORDING_CAVEAT = "Where only the wording changed, no check found a difference, but the meaning may still differ."


def print_side_by_side(original: State, new: State) -> None:
    """Print the customer's message, and under it the original turn and the new one in two columns."""
    print_text(f"You: {original.latest.message}", bold=True)
    table = Table(expand=True)
    cells = []
    for state in (original, new):
        title = f"{text.one_line(state.latest.architecture)} · {text.model_label(state)}"
        table.add_column(Text(title), ratio=1, overflow="fold")
        cells.append(Text(text.safe(describe_turn(state))))
    table.add_row(*cells)
    console = Console(color_system=None)
    with console.capture() as capture:
        console.print(table)
    print_text(capture.get())


def describe_changes(changes: Sequence[Change]) -> str:
    """Return a line for each change of one rerun."""
    if not changes:
        return "Nothing changed."
    if changes[0].kind == "wording":
        return "The wording changed. No check found another difference, but the meaning may still differ."
    return "\n".join(["Changed:", *(f"  {describe_change(change)}" for change in changes)])


def describe_change(change: Change) -> str:
    where = f" in turn {change.turn}" if change.turn else ""
    return text.one_line(f"{change.kind}{where}: {change.text}")


def findings_of(outcome: Outcome) -> list[str]:
    """Return those of `FINDINGS` that hold for a rerun, in the same order."""
    if outcome.status != "done":
        return [outcome.status]
    return list(dict.fromkeys(change.kind for change in outcome.changes)) or ["same"]


def print_batch(batch: Batch) -> None:
    """Print a row for each rerun that began, gravest first, and then each variant's totals."""
    begun = (outcome for outcome in batch.outcomes if outcome.session or outcome.status != "unfinished")
    outcomes = sorted(begun, key=lambda outcome: FINDINGS.index(findings_of(outcome)[0]))
    if sys.stdout.isatty() and len(outcomes) > MAX_ROWS_AT_A_TERMINAL:
        print_rows(outcomes[:MAX_ROWS_AT_A_TERMINAL])
        print_text(f"All {len(outcomes):,} rows are in {save_rows(outcomes)}.\n")
    elif outcomes:
        print_rows(outcomes)
    totals = totals_by_variant(batch.outcomes)
    print_totals(totals)

    kept = [f"{text.count(batch.kept_turns, 'turn')} kept from before"] if batch.kept_turns else []
    print_note("\n" + " · ".join([*batch.model_labels, describe_spending(batch.spent), *kept]))
    if any(counts["wording"] for counts in totals.values()):
        print_note(WORDING_CAVEAT)
    print_note("`kestrel show ID` prints a rerun.")


def print_rows(outcomes: Iterable[Outcome]) -> None:
    print_table([("original", "variant", "rerun", "changed", "detail"), *map(row_of, outcomes)])
    print_text()


def save_rows(outcomes: Iterable[Outcome]) -> str:
    """Write the table to a temporary file that stays, and return its path."""
    file = NamedTemporaryFile("w", encoding="utf-8", prefix="kestrel-rerun-", suffix=".txt", delete=False)  # noqa: SIM115
    with file, redirect_stdout(file):
        print_rows(outcomes)
    return file.name


def row_of(outcome: Outcome) -> tuple[str, ...]:
    detail = text.one_line(outcome.problem)
    if outcome.changes:
        gravest = outcome.changes[0]
        detail = text.one_line(
            f"turn {gravest.turn}: {gravest.text}".removesuffix(": ") if gravest.turn else gravest.text
        )
    if len(detail) > MAX_DETAIL_LENGTH:
        detail = detail[: MAX_DETAIL_LENGTH - 1] + "…"
    names = (outcome.rerun.original.place, outcome.rerun.label, outcome.session or "-")
    return (*map(text.one_line, names), ", ".join(findings_of(outcome)), detail)


def totals_by_variant(outcomes: Iterable[Outcome]) -> dict[str, Counter[str]]:
    """Count each variant's reruns, those with each finding, and those with a verdict that got `better` or `worse`."""
    totals: dict[str, Counter[str]] = {}
    for outcome in outcomes:
        directions = {change.direction for change in outcome.changes if change.direction}
        totals.setdefault(outcome.rerun.label, Counter()).update(["reruns", *findings_of(outcome), *directions])
    return totals


def print_totals(totals: dict[str, Counter[str]]) -> None:
    """Print a row for each variant, without the columns that are all zero."""
    columns = [column for column in TOTALS if any(counts[column] for counts in totals.values())]
    rows = [(text.one_line(label), *(f"{counts[name]:,}" for name in columns)) for label, counts in totals.items()]
    print_table([("variant", *columns), *rows])


def rerun_json(batch: Batch, outcome: Outcome) -> Json:
    """Return a rerun's session, its original's, and each of its turns beside the original one."""
    original = outcome.rerun.original
    turns = []
    if outcome.session:
        states = batch.workspace.log.turns(outcome.session)[: outcome.turns]
        turns = [
            {
                "original": TurnResult.of(original.id, before).as_json(),
                "rerun": TurnResult.of(outcome.session, after).as_json(),
            }
            for before, after in zip(original.turns(), states, strict=False)
        ]
    return {"session": outcome.session, "original": original.id, "turns": turns}


def print_batch_json(batch: Batch) -> None:
    """Print `{"totals": […], "reruns": […]}`, one rerun at a time, so that they are never all in memory."""
    totals = [
        {"variant": label, **{name: counts[name] for name in TOTALS}}
        for label, counts in totals_by_variant(batch.outcomes).items()
    ]
    print(f'{{\n  "totals": {indent(json.dumps(totals, indent=2), "  ").lstrip()},\n  "reruns": [')
    for number, outcome in enumerate(batch.outcomes, 1):
        summary = {
            "source": outcome.rerun.original.place,
            "variant": outcome.rerun.label,
            "status": outcome.status,
            "problem": outcome.problem or None,
            "changed": [asdict(change) for change in outcome.changes],
        }
        separator = "," if number < batch.total else ""
        print(indent(json.dumps(summary | rerun_json(batch, outcome), indent=2), "    ") + separator)
    print("  ]\n}")
