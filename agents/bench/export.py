"""Write a benchmark report as JSON, CSV or Markdown."""

import json

from ...transcripts.formats.markdown import escape_markdown
from ...transcripts.formats.spreadsheet import write_csv
from ...transcripts.requests import Json
from ...transcripts.storage.runs import Result
from .conclusions import conclusions
from .reports import Table, heading, plots, tables
from .results import RunSummary


def as_json(summary: RunSummary) -> str:
    report = {
        **summary.provenance,
        "planned": summary.plan.trial_count,
        "graded": summary.graded_count,
        "spent": {"tokens": summary.spent.total, "dollars": summary.spent.dollars},
        "rows": [row.figures(summary.plan) for row in summary.rows],
        "conclusions": conclusions(summary),
        "attempts": [attempt_json(result) for result in summary.results.values()],
    }
    return json.dumps(report, indent=2) + "\n"


def attempt_json(result: Result) -> Json:
    """Return an attempt's trial, result and usage as one flat object."""
    result_fields = {name: value for name, value in vars(result).items() if name not in ("trial", "usage", "spent")}
    return {
        **vars(result.trial),
        **result_fields,
        "input_tokens": result.usage.input_tokens,
        "output_tokens": result.usage.output_tokens,
        "estimated": result.usage.estimated,
        "dollars": result.usage.dollars,
    }


def as_csv(summary: RunSummary) -> str:
    """Return a line for each attempt. Every line ends with the columns that say how the run was made."""
    provenance = summary.provenance
    provenance["settings"] = json.dumps(provenance["settings"])
    rows = []
    for result in summary.results.values():
        row = attempt_json(result)
        row["findings"] = " ".join(result.findings)
        row["repairs"] = " ".join(result.repairs)
        rows.append(row | provenance)
    columns = list(rows[0] if rows else provenance)
    return write_csv(columns, (row.values() for row in rows))


def as_markdown(summary: RunSummary) -> str:
    blocks = [f"# Kestrel benchmark: {summary.plan.kind}"]
    blocks += [escape_markdown(line) for line in heading(summary)]
    blocks += [markdown_table(table) for table in tables(summary)]
    blocks += [f"```text\n{plot}\n```" for plot in plots(summary)]
    blocks.append("\n".join(f"- {escape_markdown(sentence)}" for sentence in conclusions(summary)))
    return "\n\n".join(blocks).strip() + "\n"


def markdown_table(table: Table) -> str:
    columns, *rows = [list(map(escape_markdown, row)) for row in table]
    separator = ["---"] * len(columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [columns, separator, *rows])


# The keys are both the values of --format and the files' suffixes.
WRITERS = {"json": as_json, "csv": as_csv, "md": as_markdown}
