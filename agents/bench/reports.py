"""The parts of a benchmark report, as plain text: its heading, its tables and its plots."""

import string
from collections.abc import Callable, Iterator, Mapping

from ...transcripts.display import text
from ...transcripts.requests import Json
from .conclusions import LEVEL_UNITS, cheapest_at, crossovers
from .plan import FIRST_SEED
from .plot import Point, scatter_plot
from .results import Row, RunSummary

Table = list[list[str]]  # The first row holds the column headings.
Cells = dict[str, str]  # The text of one row's cells, by column heading.

NO_VALUE = "–"
FINDINGS_SHOWN = 3
LETTERS = string.ascii_uppercase + string.ascii_lowercase


def heading(summary: RunSummary) -> list[str]:
    """Return a report's first two lines: what was run, and with which settings."""
    plan = summary.plan
    model = f"{plan.model} (rule-based)" if plan.rule_based else plan.model
    return [
        f"{model} · {plan.store} ({plan.digest}) · Kestrel {plan.version} · run {summary.run.id}",
        ", ".join(describe_settings(summary)),
    ]


def describe_settings(summary: RunSummary) -> Iterator[str]:
    plan = summary.plan
    yield "the coding task" if plan.kind == "coding" else text.count(len(plan.questions), "question")
    yield text.count(plan.repeats, "repeat")
    yield f"replies of up to {plan.max_tokens:,} tokens"
    yield describe_temperature(summary)
    if plan.tools == "schema":
        yield "tools by schema"
    yield f"seeds from {FIRST_SEED}" if plan.seeded else "no seed"
    if plan.extra != "{}":
        yield plan.extra
    if not plan.rule_based and plan.kind != "coding":
        yield f"read by {plan.reader_model}" if plan.reader_model else "no reader"
    if plan.customer_model:
        yield f"customers by {plan.customer_model}"


def describe_temperature(summary: RunSummary) -> str:
    temperature = summary.plan.temperature
    if temperature is None:
        return "the server's temperature"
    if summary.dropped_temperature:
        return f"the server's temperature (it refused temperature {temperature:g}, which was dropped)"
    return f"temperature {temperature:g}"


def listing(summary: RunSummary) -> list[str]:
    """Return a run's row in a list of runs: its id, kind, model, progress and age."""
    progress = f"{summary.graded_count:,}/{summary.plan.trial_count:,}"
    return [
        summary.run.id,
        summary.plan.kind,
        text.one_line(summary.plan.model),
        progress,
        text.ago(summary.run.created),
    ]


def tables(summary: RunSummary) -> list[Table]:
    """Return the tables of answers, of costs and, except for a sweep, of findings.

    The offline model's answers mean nothing, so it has only the table of costs.
    """
    if summary.plan.rule_based:
        return [build_table(summary, cost_cells)]
    report_tables = [build_table(summary, answer_cells), build_table(summary, cost_cells)]
    if not summary.plan.vary:
        report_tables.append(build_table(summary, finding_cells))
    return report_tables


def build_table(summary: RunSummary, cells_for: Callable[[RunSummary, Row, Json], Cells]) -> Table:
    """Return a table with a line for each row. `cells_for` is given a row and its figures, and returns its cells."""
    lines = [label_cells(summary, row) | cells_for(summary, row, row.figures(summary.plan)) for row in summary.rows]
    # A line may lack some cells, so the fullest line sets the order of the columns.
    fullest_first = sorted(lines, key=len, reverse=True)
    columns = list(dict.fromkeys(column for line in fullest_first for column in line))
    table = [columns]
    for line in lines:
        table.append([text.one_line(line.get(column, NO_VALUE)) for column in columns])
    return table


def label_cells(summary: RunSummary, row: Row) -> Cells:
    """Return the cells that begin a row in every table: a sweep's level, and the architecture with its letter."""
    cells: Cells = {}
    variable = summary.plan.vary
    if variable:
        is_original_size = variable == "size" and row.level == 0
        cells[variable] = "as is" if is_original_size else f"{row.level:,}"
    cells["architecture"] = f"{letter_of(summary, row)} {row.architecture}"
    return cells


def answer_cells(summary: RunSummary, row: Row, figures: Json) -> Cells:
    """Return the cells that say how many answers were right."""
    cells = {}
    if row.graded and summary.plan.kind == "coding":
        scores = ", ".join(str(result.points) for result in row.graded)
        cells["hidden tests"] = f"{scores} of {row.graded[0].out_of}"
        cells["written by"] = ", ".join(figures["authors"])
    elif row.graded:
        low, high = figures["interval"]
        cells["right"] = f"{figures['correct']}/{figures['total']}"
        cells["95%"] = f"{low * 100:.0f}–{high:.0%}"
        for group, (correct, total) in figures["by_needs"].items():
            column = f"needs {group}" if group.isdigit() else group
            cells[column] = f"{correct}/{total}"

    repeats = summary.plan.repeats
    pass_k = figures["pass_k"][repeats]
    if repeats > 1 and pass_k is not None:
        cells[f"pass^{repeats}"] = f"{pass_k:.0%}"
    return cells


def cost_cells(summary: RunSummary, row: Row, figures: Json) -> Cells:
    """Return the cells for tokens, calls, time and errors. In a sweep, * marks the cheapest row at each level."""
    plan = summary.plan
    cells = {}
    if row.graded:
        cells["tokens"] = text.tokens(round(row.mean_tokens), figures["estimated"])
        if plan.vary and cheapest_at(summary, row.level) is row:
            cells["tokens"] += " *"
        cells["calls"] = f"{figures['mean_calls']:.1f}"
    if row.graded and not plan.rule_based:
        cells["time"] = f"{figures['mean_seconds']:.1f} s"
        cells["a right answer"] = cost_per_right_answer(figures)
        cells["cut off"] = str(figures["cut_offs"])
    if row.errors or not plan.rule_based:
        cells["errors"] = str(row.errors)
    return cells


def cost_per_right_answer(figures: Json) -> str:
    """Return what a right answer cost: in dollars if the model has a price, and otherwise in tokens."""
    if figures["dollars_per_right"]:
        return f"${figures['dollars_per_right']:,.4f}"
    if figures["tokens_per_right"]:
        return f"{figures['tokens_per_right']:,.0f} tokens"
    return NO_VALUE


def finding_cells(summary: RunSummary, row: Row, figures: Json) -> Cells:
    """Return the cells for the commonest diagnosed mistakes, and for the repairs made to malformed responses."""
    findings = describe_counts(figures["findings"])[:FINDINGS_SHOWN]
    cells = {"commonest findings": ", ".join(findings) or "none"}
    if figures["repairs"]:
        cells["repairs"] = ", ".join(describe_counts(figures["repairs"]))
    return cells


def describe_counts(counts: Mapping[str, int]) -> list[str]:
    """Return a phrase for each kind of finding or repair: its name in words, and how often it occurred."""
    return [f"{kind.replace('_', ' ')} ×{count}" for kind, count in counts.items()]


def letter_of(summary: RunSummary, row: Row) -> str:
    """Return the letter that stands for a row's architecture in tables and plots."""
    index = summary.plan.architectures.index(row.architecture)
    return LETTERS[index % len(LETTERS)]


def plots(summary: RunSummary) -> list[str]:
    """Return the plots that suit the kind of run. There are none until an attempt has been graded."""
    plan = summary.plan
    rows = [row for row in summary.rows if row.graded]
    if not rows:
        return []
    if plan.vary:
        return list(sweep_plots(summary, rows, LEVEL_UNITS[plan.vary]))
    if plan.rule_based:
        points = [Point(row.mean_tokens, row.cost_figures()["mean_calls"], letter_of(summary, row)) for row in rows]
        return [scatter_plot("Calls, against tokens for an attempt", points, "{:.1f}".format)]
    measure = "Hidden tests passed" if plan.kind == "coding" else "Right answers"
    points = [Point(row.mean_tokens, row.score, letter_of(summary, row)) for row in rows]
    return [scatter_plot(f"{measure}, against tokens for an attempt", points, "{:.0%}".format, y_max=1)]


def sweep_plots(summary: RunSummary, rows: list[Row], unit: str) -> Iterator[str]:
    """Yield a plot of tokens by level and, except for the offline model, one of right answers by level."""
    crossover_levels = [after.level for _, after in crossovers(summary)]
    title = f"Tokens for an attempt, against {unit}"
    if crossover_levels:
        title += " (▲ the cheapest has changed)"
    token_points = [Point(row.level, row.mean_tokens, letter_of(summary, row)) for row in rows]
    yield scatter_plot(title, token_points, "{:,.0f}".format, flagged_x=crossover_levels)

    if not summary.plan.rule_based:
        score_points = [Point(row.level, row.score, letter_of(summary, row)) for row in rows]
        yield scatter_plot(f"Right answers, against {unit}", score_points, "{:.0%}".format, y_max=1)
