"""The parts of a benchmark report, as plain text: its heading, its tables and its plots."""

import string
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...transcripts.display import text
from ...transcripts.requests import Json
from ...transcripts.state import unique
from .conclusions import LEVEL_UNITS
from .costs import cheapest_by_level, compares_in_dollars, crossovers
from .plan import FIRST_SEED, Plan, VariantProfile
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
    return [
        f"{plan.model_description} · {plan.store} ({plan.digest}) · Kestrel {plan.version} · run {summary.run.id}",
        ", ".join(describe_settings(summary)),
    ]


def describe_settings(summary: RunSummary) -> Iterator[str]:
    plan = summary.plan
    yield "the coding task" if plan.kind == "coding" else text.count(len(plan.questions), "question")
    yield text.count(plan.repeats, "repeat")
    yield f"replies of up to {plan.max_tokens:,} tokens"
    yield describe_temperature(summary)
    yield from describe_model_settings(plan)
    if not plan.rule_based and plan.kind != "coding":
        yield f"read by {plan.reader_model}" if plan.reader_model else "no reader"
    customer_model = plan.customer_language_model or plan.customer_model
    if customer_model:
        yield f"customers by {customer_model}"
    if any(variant.is_bot for variant in plan.variants):
        yield "bots on their own settings"


def describe_model_settings(plan: Plan) -> Iterator[str]:
    """Yield the settings that depend on the model. One that only some models have is followed by their names."""
    with_agents = [variant for variant in plan.variants if not variant.is_bot]
    variants = [variant for variant in with_agents if not variant.rule_based] or with_agents
    for setting in unique(setting for variant in variants for setting in model_settings(variant)):
        holders = [variant.model for variant in variants if setting in model_settings(variant)]
        yield setting if len(holders) == len(variants) else f"{setting} for {' and '.join(unique(holders))}"


def model_settings(variant: VariantProfile) -> Iterator[str]:
    if variant.tools == "schema":
        yield "tools by schema"
    yield f"seeds from {FIRST_SEED}" if variant.seeded else "no seed"
    if variant.extra != "{}":
        yield variant.extra


def describe_temperature(summary: RunSummary) -> str:
    temperature = summary.plan.temperature
    if temperature is None:
        return "the server's temperature"
    if summary.dropped_temperature:
        return f"the server's temperature (it refused temperature {temperature:g}, which was dropped)"
    return f"temperature {temperature:g}"


def listing(summary: RunSummary) -> list[str]:
    """Return a run's row in a list of runs: its id, kind, progress, variants, age and models."""
    progress = f"{summary.graded_count:,}/{summary.plan.trial_count:,}"
    return [
        summary.run.id,
        summary.plan.kind,
        progress,
        text.count(len(summary.plan.variants), "variant"),
        text.ago(summary.run.created),
        text.one_line(summary.plan.model_description),
    ]


def tables(summary: RunSummary) -> list[Table]:
    """Return the tables of answers, of costs and, except for a sweep, of findings.

    The plain offline model's answers mean nothing, so it is only in the table of costs.
    """
    costs = build_table(summary, summary.rows, cost_cells)
    rows = rows_with_answers(summary)
    if not any(row.graded for row in rows):
        return [costs]
    report_tables = [build_table(summary, rows, answer_cells), costs]
    if not summary.plan.vary:
        report_tables.append(build_table(summary, rows, finding_cells))
    return report_tables


def rows_with_answers(summary: RunSummary) -> list[Row]:
    """Return the rows whose right and wrong answers are shown. No rule-based model can attempt the coding task."""
    return summary.ranked_rows if summary.plan.kind == "coding" else [row for row in summary.rows if row.shows_answers]


def build_table(summary: RunSummary, rows: Sequence[Row], cells_for: Callable[[RunSummary, Row, Json], Cells]) -> Table:
    """Return a table with a line for each row. `cells_for` is given a row and its figures, and returns its cells."""
    lines = [label_cells(summary, row) | cells_for(summary, row, row.figures(summary.plan)) for row in rows]
    # A line may lack some cells, so the fullest line sets the order of the columns.
    fullest_first = sorted(lines, key=len, reverse=True)
    columns = list(dict.fromkeys(column for line in fullest_first for column in line))
    table = [columns]
    for line in lines:
        table.append([text.one_line(line.get(column, NO_VALUE)) for column in columns])
    return table


def label_cells(summary: RunSummary, row: Row) -> Cells:
    """Return the cells that begin a row in every table: a sweep's level, and the variant with its letter."""
    cells: Cells = {}
    variable = summary.plan.vary
    if variable:
        is_original_size = variable == "size" and row.level == 0
        cells[variable] = "as is" if is_original_size else f"{row.level:,}"
    only_architectures = all(variant.label == variant.architecture for variant in summary.plan.variants)
    column = "architecture" if only_architectures else "variant"
    cells[column] = f"{letter_of(summary, row)} {marked_label(summary.plan, row.profile)}"
    return cells


def marked_label(plan: Plan, variant: VariantProfile) -> str:
    """Return a variant's label, marked if it is rule-based and others in its run are not."""
    return variant.label if plan.has_rule_based_agents else variant.label + variant.rule_based_mark


def answer_cells(summary: RunSummary, row: Row, figures: Json) -> Cells:
    """Return the cells that say how many answers were right."""
    cells = {}
    if row.graded and summary.plan.kind == "coding":
        scores = ", ".join(str(result.points) for result in row.graded)
        cells["hidden tests"] = f"{scores} of {row.graded[0].out_of}"
        cells["written by"] = ", ".join(figures["authors"])
    elif row.graded:
        cells["right"] = f"{figures['correct']}/{figures['total']}"
        if figures["interval"]:
            low, high = figures["interval"]
            cells["95%"] = f"{low * 100:.0f}–{high:.0%}"
        for group, (correct, total) in figures["by_needs"].items():
            column = f"needs {group}" if group.isdigit() else group
            cells[column] = f"{correct}/{total}"

    repeats = summary.plan.repeats
    pass_k = figures["pass_k"][repeats] if figures["pass_k"] else None
    if repeats > 1 and pass_k is not None:
        cells[f"pass^{repeats}"] = f"{pass_k:.0%}"
    return cells


def cost_cells(summary: RunSummary, row: Row, figures: Json) -> Cells:
    """Return the cells for tokens, calls, time and errors. In a sweep, * marks the cheapest row at each level."""
    plan = summary.plan
    cells = {}
    if row.graded:
        cells["tokens"] = "unknown"
        if row.mean_tokens is not None:
            cells["tokens"] = text.tokens(round(row.mean_tokens), figures["estimated"])
        if any(other.mean_dollars for other in summary.rows) and not row.rule_based:
            cells["cost"] = "unknown" if row.mean_dollars is None else f"${row.mean_dollars:,.4f}"
        cheapest = cheapest_by_level(summary).get(row.level) if plan.vary else None
        if cheapest and cheapest.row is row:
            cells["cost" if cheapest.in_dollars else "tokens"] += " *"
        cells["calls"] = f"{figures['mean_calls']:.1f}"
    if row.graded and not row.rule_based:
        cells["time"] = f"{figures['mean_seconds']:.1f} s"
        cells["a right answer"] = cost_per_right_answer(figures)
        cells["cut off"] = str(figures["cut_offs"])
    if row.errors or not plan.has_rule_based_agents:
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
    """Return the letter that stands for a row's variant in tables and plots."""
    index = summary.plan.labels.index(row.variant)
    return LETTERS[index % len(LETTERS)]


def plots(summary: RunSummary) -> list[str]:
    """Return the plots that suit the kind of run. They leave out any row that has no attempt or no count of tokens.

    Rule-based rows are plotted only if there are no others, and then never by their answers.
    """
    plan = summary.plan
    rows = [row for row in summary.ranked_rows or summary.rows if row.mean_tokens is not None]
    if not rows:
        return []
    if plan.vary:
        return list(sweep_plots(summary, rows, LEVEL_UNITS[plan.vary]))
    cost_name, costs = costs_to_plot(rows)
    if plan.has_rule_based_agents:
        points = make_points(summary, rows, costs, [row.cost_figures()["mean_calls"] for row in rows])
        return [scatter_plot(f"Calls, against {cost_name}", points, "{:.1f}".format)]
    measure = "Hidden tests passed" if plan.kind == "coding" else "Right answers"
    points = make_points(summary, rows, costs, [row.score for row in rows])
    return [scatter_plot(f"{measure}, against {cost_name}", points, "{:.0%}".format, y_max=1)]


def costs_to_plot(rows: Sequence[Row]) -> tuple[str, list[float]]:
    """Return the name of the measure of cost that suits some rows, and its value for each."""
    if compares_in_dollars(rows):
        return "dollars for 1,000 attempts", [1000 * (row.mean_dollars or 0) for row in rows]
    return "tokens for an attempt", [row.mean_tokens or 0 for row in rows]


def make_points(summary: RunSummary, rows: Sequence[Row], xs: Sequence[float], ys: Sequence[float]) -> list[Point]:
    return [Point(x, y, letter_of(summary, row)) for row, x, y in zip(rows, xs, ys, strict=True)]


def sweep_plots(summary: RunSummary, rows: list[Row], unit: str) -> Iterator[str]:
    """Yield a plot of cost by level and, except for rule-based models, one of right answers by level."""
    levels = [row.level for row in rows]
    cost_name, costs = costs_to_plot(rows)
    crossover_levels = [after.level for _, after in crossovers(summary)]
    title = f"{cost_name.capitalize()}, against {unit}"
    if crossover_levels:
        title += " (▲ the cheapest has changed)"
    format_cost = "{:,.2f}".format if compares_in_dollars(rows) else "{:,.0f}".format
    yield scatter_plot(title, make_points(summary, rows, levels, costs), format_cost, flagged_x=crossover_levels)

    if not summary.plan.has_rule_based_agents:
        score_points = make_points(summary, rows, levels, [row.score for row in rows])
        yield scatter_plot(f"Right answers, against {unit}", score_points, "{:.0%}".format, y_max=1)
