"""A run as tables and plots, and as JSON, CSV and Markdown."""

import csv
import io
import json
import string
from collections.abc import Callable, Iterator

from ...transcripts.display import text
from ...transcripts.formats.markdown import escape_markdown
from ...transcripts.requests import Json
from ...transcripts.storage.runs import Result
from .conclusions import UNITS, cheapest_at, conclusions, turning_points
from .plot import Point, plot
from .results import Row, Tally

Table = list[list[str]]
Cells = Iterator[tuple[str, str]]


def heading(tally: Tally) -> list[str]:
    plan, seeds = tally.plan, tally.provenance["settings"]["seeds"]
    settings = [
        "the coding task" if plan.kind == "coding" else text.count(len(plan.questions), "question"),
        text.count(plan.repeats, "repeat"),
        f"replies of up to {plan.max_tokens:,} tokens",
        temperature(tally),
        *(["tools by schema"] if plan.tools == "schema" else []),
        f"seeds from {seeds[0]}" if seeds else "no seed",
        *([plan.extra] if plan.extra != "{}" else []),
        *([f"customers by {plan.customer_model}"] if plan.customer_model else []),
    ]
    model = plan.model + (" (rule-based)" if plan.rule_based else "")
    return [
        f"{model} · {plan.store} ({plan.digest}) · Kestrel {plan.version} · run {tally.run.id}",
        ", ".join(settings),
    ]


def temperature(tally: Tally) -> str:
    asked = tally.plan.temperature
    if asked is None:
        return "the server's temperature"
    if tally.dropped_temperature:
        return f"the server's temperature (it refused temperature {asked:g}, which was dropped)"
    return f"temperature {asked:g}"


def listing(tally: Tally) -> list[str]:
    progress = f"{tally.graded:,}/{tally.plan.size:,}"
    return [tally.run.id, tally.plan.kind, text.one_line(tally.plan.model), progress, text.ago(tally.run.created)]


def tables(tally: Tally) -> list[Table]:
    """The offline model's right answers say nothing, so they are not shown."""
    kinds = [costs] if tally.plan.rule_based else [answers, costs, *([] if tally.plan.vary else [reasons])]
    return [table(tally, cells) for cells in kinds]


def table(tally: Tally, cells: Callable[[Tally, Row, Json], Cells]) -> Table:
    rows = [dict([*names(tally, row), *cells(tally, row, row.json(tally.plan))]) for row in tally.rows]
    columns = list(dict.fromkeys(column for row in sorted(rows, key=len, reverse=True) for column in row))
    return [columns, *([text.one_line(row.get(column, "–")) for column in columns] for row in rows)]


def names(tally: Tally, row: Row) -> Cells:
    if tally.plan.vary:
        yield tally.plan.vary, f"{row.level:,}" if row.level or tally.plan.vary != "size" else "as is"
    yield "architecture", f"{mark(tally, row)} {row.architecture}"


def answers(tally: Tally, row: Row, figures: Json) -> Cells:
    if row.graded and tally.plan.kind == "coding":
        yield "hidden tests", f"{', '.join(str(one.points) for one in row.graded)} of {row.graded[0].out_of}"
        yield "written by", ", ".join(figures["authors"])
    elif row.graded:
        yield "right", f"{figures['correct']}/{figures['total']}"
        yield "95%", "{:.0%}–{:.0%}".format(*figures["interval"]).replace("%–", "–")
        for group, (correct, total) in figures["by_needs"].items():
            yield f"needs {group}" if group.isdigit() else group, f"{correct}/{total}"
    if tally.plan.repeats > 1 and (chance := figures["pass_k"][tally.plan.repeats]) is not None:
        yield f"pass^{tally.plan.repeats}", f"{chance:.0%}"


def costs(tally: Tally, row: Row, figures: Json) -> Cells:
    if row.graded:
        cheapest = tally.plan.vary and cheapest_at(tally, row.level) is row
        yield "tokens", text.tokens(round(row.tokens), figures["estimated"]) + (" *" if cheapest else "")
        yield "calls", f"{figures['mean_calls']:.1f}"
    if row.graded and not tally.plan.rule_based:
        yield "time", f"{figures['mean_seconds']:.1f} s"
        tokens, dollars = figures["tokens_per_right"], figures["dollars_per_right"]
        yield "a right answer", f"${dollars:,.4f}" if dollars else f"{tokens:,.0f} tokens" if tokens else "–"
        yield "cut off", str(figures["cut_offs"])
    if row.errors or not tally.plan.rule_based:
        yield "errors", str(row.errors)


def reasons(tally: Tally, row: Row, figures: Json) -> Cells:
    commonest = [f"{kind.replace('_', ' ')} ×{times}" for kind, times in figures["findings"].items()]
    yield "commonest findings", ", ".join(commonest[:3]) or "none"
    if figures["repairs"]:
        yield "repairs", ", ".join(f"{kind.replace('_', ' ')} ×{times}" for kind, times in figures["repairs"].items())


def mark(tally: Tally, row: Row) -> str:
    return string.ascii_letters.swapcase()[tally.plan.architectures.index(row.architecture) % 52]


def plots(tally: Tally) -> Iterator[str]:
    plan, rows = tally.plan, [row for row in tally.rows if row.graded]
    if rows and plan.vary:
        unit = UNITS[plan.vary]
        tokens = [Point(row.level, row.tokens, mark(tally, row)) for row in rows]
        changes = [after.level for _, after in turning_points(tally)]
        title = f"Tokens for an attempt, against {unit}" + " (▲ the cheapest has changed)" * bool(changes)
        yield plot(title, tokens, "{:,.0f}".format, flagged=changes)
        if not plan.rule_based:
            shares = [Point(row.level, row.share, mark(tally, row)) for row in rows]
            yield plot(f"Right answers, against {unit}", shares, "{:.0%}".format, top=1)
    elif rows and plan.rule_based:
        calls = [Point(row.tokens, row.json(plan)["mean_calls"], mark(tally, row)) for row in rows]
        yield plot("Calls, against tokens for an attempt", calls, "{:.1f}".format)
    elif rows:
        title = f"{'Hidden tests passed' if plan.kind == 'coding' else 'Right answers'}, against tokens for an attempt"
        yield plot(title, [Point(row.tokens, row.share, mark(tally, row)) for row in rows], "{:.0%}".format, top=1)


def as_json(tally: Tally) -> str:
    whole = {
        "planned": tally.plan.size,
        "graded": tally.graded,
        "spent": {"tokens": tally.spent.total, "dollars": tally.spent.dollars},
        "rows": [row.json(tally.plan) for row in tally.rows],
        "conclusions": conclusions(tally),
        "attempts": [attempt_json(result) for result in tally.results.values()],
    }
    return json.dumps(tally.provenance | whole, indent=2) + "\n"


def attempt_json(result: Result) -> Json:
    own = {name: value for name, value in vars(result).items() if name not in ("trial", "usage", "spent")}
    usage = {name: getattr(result.usage, name) for name in ("input_tokens", "output_tokens", "estimated", "dollars")}
    return vars(result.trial) | own | usage


def as_csv(tally: Tally) -> str:
    """A line for each attempt."""
    made = tally.provenance | {"settings": json.dumps(tally.provenance["settings"])}
    rows = [
        attempt_json(one) | {"findings": " ".join(one.findings), "repairs": " ".join(one.repairs)} | made
        for one in tally.results.values()
    ]
    sheet = io.StringIO()
    csv.writer(sheet).writerows([[*(rows or [made])[0]], *(map(inert, row.values()) for row in rows)])
    return sheet.getvalue()


def inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    line = text.safe(" ".join(cell.split()))
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line


def as_markdown(tally: Tally) -> str:
    blocks = [f"# Kestrel benchmark: {tally.plan.kind}", *map(escape_markdown, heading(tally))]
    for columns, *rows in tables(tally):
        lines = [map(escape_markdown, columns), ["---"] * len(columns), *(map(escape_markdown, row) for row in rows)]
        blocks.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    blocks += (f"```text\n{drawn}\n```" for drawn in plots(tally))
    return "\n\n".join([*blocks, "\n".join(f"- {escape_markdown(line)}" for line in conclusions(tally))]).strip() + "\n"


WRITERS = {"json": as_json, "csv": as_csv, "md": as_markdown}
