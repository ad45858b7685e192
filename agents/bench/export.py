"""Write a benchmark report as JSON, CSV or Markdown."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from ...transcripts.formats.markdown import escape_markdown, markdown_table
from ...transcripts.formats.spreadsheet import write_csv
from ...transcripts.requests import Json
from ...transcripts.storage.runs import Result
from .conclusions import conclusions
from .reports import heading, plots, tables
from .results import Row, RunSummary

# The fields of a result that a report has in another form, or has no use for.
INTERNAL_FIELDS = ("trial", "usage", "spent", "known_dollars", "excerpt")


def as_json(summary: RunSummary) -> str:
    return json.dumps(report_json(summary), indent=2) + "\n"


def report_json(summary: RunSummary) -> Json:
    spent = summary.spent
    return {
        **summary.provenance,
        "planned": summary.plan.trial_count,
        "graded": summary.graded_count,
        "spent": {"tokens": None if spent.unreported else spent.total, "dollars": spent.dollars},
        "variants": [asdict(variant) for variant in summary.plan.variants],
        "rows": [row.figures(summary.plan) for row in summary.rows],
        "conclusions": conclusions(summary),
        "attempts": [attempt_json(row, result) | vars(result.excerpt) for row, result in attempts_in_order(summary)],
    }


def attempts_in_order(summary: RunSummary) -> Iterator[tuple[Row, Result]]:
    """Yield each result with its row, in the plan's order, so that a report that is kept in git changes little."""
    rows = {(row.variant, row.level): row for row in summary.rows}
    for trial in summary.plan.trials():
        if trial in summary.results:
            yield rows[trial.variant, trial.level], summary.results[trial]


def attempt_json(row: Row, result: Result) -> Json:
    """Return an attempt's variant, trial, result and usage as one flat object."""
    usage = result.usage
    return {
        **row.identity,
        **vars(result.trial),
        **{name: value for name, value in vars(result).items() if name not in INTERNAL_FIELDS},
        "input_tokens": None if usage.unreported else usage.input_tokens,
        "output_tokens": None if usage.unreported else usage.output_tokens,
        "estimated": usage.estimated,
        "dollars": usage.dollars,
    }


def as_csv(summary: RunSummary) -> str:
    """Return a line for each attempt. Every line ends with the columns that say how the attempt was made."""
    provenance = summary.provenance
    provenance["settings"] = json.dumps(provenance["settings"])
    rows = []
    for row, result in attempts_in_order(summary):
        line = attempt_json(row, result) | provenance | row.identity
        line["findings"] = " ".join(result.findings)
        line["repairs"] = " ".join(result.repairs)
        line["store"] = row.profile.store
        line["note"] = "rule-based illustration" if row.profile.is_illustration else ""
        rows.append(line)
    columns = list(rows[0] if rows else provenance)
    return write_csv(columns, (row.values() for row in rows))


def as_markdown(summary: RunSummary) -> str:
    blocks = [f"# Kestrel benchmark: {summary.plan.kind}"]
    blocks += [escape_markdown(line) for line in heading(summary)]
    blocks += [markdown_table(table) for table in tables(summary)]
    blocks += [f"```text\n{plot}\n```" for plot in plots(summary)]
    blocks.append("\n".join(f"- {escape_markdown(sentence)}" for sentence in conclusions(summary)))
    return "\n\n".join(blocks).strip() + "\n"


# The keys are both the values of --format and the files' suffixes.
WRITERS = {"json": as_json, "csv": as_csv, "md": as_markdown}
