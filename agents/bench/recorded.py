"""Open the results of a run for a diff: from the database, or from a JSON report of this or an earlier release."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from ...frozen import Frozen, replace
from ...policies.loading.json_files import read_json
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.storage.errors import UnknownSessionError
from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import Excerpt, Outcome, Result, Trial
from ...transcripts.storage.session import Session
from ...transcripts.values import Count, Source
from .grading import excerpt_of
from .plan import BenchError, RunKind, SweepVariable, VariantProfile
from .results import Row, RunSummary

MAX_REPORT_BYTES = 500 * 10**6


class RecordedRun(Frozen):
    """What a diff needs of a run. `name` is the run's id or its report's file name, and `planned` counts attempts."""

    name: str
    run_id: str
    kind: RunKind
    vary: SweepVariable | None
    digest: str
    models: str
    planned: int
    rows: list[Row]

    @classmethod
    def from_summary(cls, summary: RunSummary) -> Self:
        plan = summary.plan
        run_id = summary.run.id
        models = plan.model_description
        return cls(f"run {run_id}", run_id, plan.kind, plan.vary, plan.digest, models, plan.trial_count, summary.rows)

    @property
    def graded_count(self) -> int:
        return sum(len(row.graded) for row in self.rows)


class ReportPart(BaseModel):
    """A part of a JSON report. Keys that a diff does not need are ignored, so a later release's report opens too."""

    model_config = ConfigDict(defer_build=True)


class ReportedRow(ReportPart):
    variant: str = Field(validation_alias=AliasChoices("variant", "architecture"))
    level: int = 0


class ReportedAttempt(ReportedRow):
    question: str
    repeat: int = 1
    session: str = ""
    outcome: Outcome
    points: Count = 0
    out_of: Annotated[int, Field(ge=1)] = 1
    findings: tuple[str, ...] = ()
    remark: str = ""
    verdict_by: Source | None = None
    question_digest: str = ""
    messages: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()
    expected: str = ""
    diagnosis: tuple[str, ...] = ()

    def as_result(self) -> Result:
        return Result(
            Trial(self.variant, self.level, self.question, self.repeat),
            self.session,
            self.outcome,
            self.points,
            self.out_of,
            findings=self.findings,
            remark=self.remark,
            verdict_by=self.verdict_by,
            question_digest=self.question_digest,
            excerpt=Excerpt(self.messages, self.replies, self.expected, self.diagnosis),
        )


class ReportedSettings(ReportPart):
    vary: SweepVariable | None = None


class Report(ReportPart):
    """A JSON report. One of release 0.6 or earlier has no `variants`, and its rows share its model and its store."""

    run: str
    kind: RunKind
    model: str
    rule_based: bool
    store: str = ""
    digest: str = ""
    settings: ReportedSettings
    planned: Count
    variants: list[VariantProfile] = []
    rows: list[ReportedRow]
    attempts: list[ReportedAttempt]

    def as_run(self, name: str) -> RecordedRun:
        results = defaultdict(list)
        for attempt in self.attempts:
            results[attempt.variant, attempt.level].append(attempt.as_result())
        profiles = {variant.label: variant for variant in self.variants}
        rows = [
            Row(profiles.get(row.variant) or self.only_profile(row.variant), row.level, results[row.variant, row.level])
            for row in self.rows
        ]
        descriptions = ", ".join(dict.fromkeys(row.profile.model_description for row in rows))
        models = descriptions if self.rule_based or not all(row.rule_based for row in rows) else self.model
        return RecordedRun(name, self.run, self.kind, self.settings.vary, self.digest, models, self.planned, rows)

    def only_profile(self, architecture: str) -> VariantProfile:
        """Return an architecture with the report's only model and store."""
        return VariantProfile(architecture, architecture, self.model, rule_based=self.rule_based, store=self.store)


def open_recorded_run(log: Log, source: str) -> RecordedRun:
    """Open a JSON report by its path, or a run by its id or the start of it."""
    path = Path(source).expanduser()
    if path.is_file() or not source.strip().isalnum():
        return read_report(path)
    return RecordedRun.from_summary(RunSummary.for_report(log.runs, log.runs.find(source)))


def read_report(path: Path) -> RecordedRun:
    """Read a JSON report. Raise FileError or BenchError, with the cause, if the file is not one."""
    try:
        return Report.model_validate(read_json(path, MAX_REPORT_BYTES)).as_run(path.name)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = f"{place}: {fault['msg']}" if place else "it is not a JSON object"
        raise BenchError(
            f"{path} is not a benchmark's JSON report ({cause}). `kestrel bench report -o FILE.json` writes one."
        ) from None


def with_excerpt(log: Log, result: Result) -> Result:
    """Return a result with what was said. Release 0.6 did not record that, but the database may have the transcript."""
    if result.excerpt.messages:
        return result
    try:
        session = Session.resume(log, result.session)
    except UnknownSessionError:
        return result
    if session.id != result.session or session.state.turn is None:
        return result
    return replace(result, excerpt=excerpt_of(session, diagnose(session.state.turn)))
