"""Put the page together. Its markup is in the templates beside this module."""

import time
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, FileSystemLoader

from ....transcripts.formats import html
from ....transcripts.storage.log import Log
from ....transcripts.storage.runs import OUTCOME_MARKS
from .. import reports
from ..plan import BenchError
from ..results import RunSummary
from .charts import charts
from .findings import count_findings
from .grid import OUTCOMES, Grid, describe_view
from .layout import NARROW, WIDE, lay_out
from .overview import Conclusion, badges, standings

MAX_ATTEMPTS = 50_000


def as_html(summary: RunSummary, log: Log) -> str:
    """Return a run's report, with the transcript of each attempt from `log`."""
    if len(summary.results) > MAX_ATTEMPTS:
        raise BenchError(
            f"The run has {len(summary.results):,} attempts, and a page holds up to {MAX_ATTEMPTS:,}. "
            "Write the report as Markdown, CSV or JSON."
        )
    # The session export's environment escapes every value, and its folder has the shared styles.
    shared = html.load_template().environment
    assert shared.loader is not None
    environment = shared.overlay(loader=ChoiceLoader([FileSystemLoader(Path(__file__).parent), shared.loader]))
    return environment.get_template("report.html.jinja").render(
        summary=summary,
        plan=summary.plan,
        date=time.strftime("%Y-%m-%d", time.localtime(summary.run.created)),
        heading=reports.heading(summary),
        badges=badges(summary),
        conclusion=Conclusion.of(summary),
        standings=standings(summary),
        charts=[(chart, lay_out(chart, WIDE), lay_out(chart, NARROW)) for chart in charts(summary)],
        findings=count_findings(summary),
        grid=Grid(summary, log),
        tables=reports.tables(summary),
        describe_view=describe_view,
        render_markdown=cache(shared.filters["markdown"]),  # Repeats and variants often give the same reply.
        marks=OUTCOME_MARKS,
        outcomes=OUTCOMES,
    )
