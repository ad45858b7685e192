"""Decide whether a run passes `--min-score` and `--baseline`. An incomplete run does not pass."""

from collections.abc import Iterator

from ...frozen import Frozen
from ...transcripts.display.text import count, one_line
from ...transcripts.requests import Json
from .diff import RunDiff, row_label
from .diff_text import describe_change, describe_rule_based, list_names, notes
from .pairing import Question, pair_questions, pair_rows
from .plan import BenchError, Plan
from .recorded import RecordedRun
from .results import RunSummary, group_into_rows, total_points


class Check(Frozen):
    """Whether one condition of a gate holds, and a sentence that says why."""

    holds: bool
    text: str


class GateResult(Frozen):
    """Why a run failed its gate, if it did. `details` are the checks that held, and what limits them."""

    failures: list[str]
    details: list[str]

    @property
    def passed(self) -> bool:
        return not self.failures

    def as_json(self) -> Json:
        return {"passed": self.passed, "failures": self.failures, "details": self.details}


class Gate(Frozen):
    """The score that every variant must reach, and the run that none may be worse than. Either may be None."""

    min_score: float | None = None
    baseline: RecordedRun | None = None

    def check_baseline(self, plan: Plan, questions: list[Question], run_id: str | None) -> None:
        """Raise BenchError if the baseline could show nothing about a run that is yet to be made or finished."""
        if self.baseline is None:
            return
        subject = f"The baseline, {self.baseline.name},"
        if self.baseline.run_id == run_id:
            raise BenchError(f"{subject} is the run that would be checked against it. Start a new run, with --fresh.")
        if not self.baseline.graded_count:
            raise BenchError(f"{subject} has no graded attempt.")
        pairs = pair_rows(self.baseline.rows, group_into_rows(plan, ())).pairs
        if not pairs:
            labels = list_names([row.variant for row in self.baseline.rows])
            raise BenchError(f"{subject} has no variant that pairs with one of this run's. It has {labels}.")
        asked = {Question(result.trial.question, result.question_digest) for row, _ in pairs for result in row.graded}
        if not pair_questions(list(asked), questions).pairs:
            raise BenchError(f"{subject} has none of this run's questions.")

    def judge(self, summary: RunSummary) -> GateResult:
        run = RecordedRun.from_summary(summary)
        checks = [*check_complete(run), *self.check_scores(run)]
        limits = list(describe_rule_based(run.rows))
        if self.baseline:
            diff = RunDiff(self.baseline, run)
            checks += check_changes(diff)
            limits = notes(diff)
        failures = [check.text for check in checks if not check.holds]
        return GateResult(failures, [check.text for check in checks if check.holds] + limits)

    def check_scores(self, run: RecordedRun) -> Iterator[Check]:
        """Yield whether each variant reaches the minimum score."""
        if self.min_score is None:
            return
        for row in run.rows:
            name = one_line(row_label(run, row) + row.profile.rule_based_mark)
            if not row.graded:
                yield Check(False, f"{name} has no score, because none of its attempts was graded.")
                continue
            holds = row.score >= self.min_score
            points, possible_points = total_points(row.graded)
            score = f"{row.score:.3f} ({points:,} of {possible_points:,})"
            yield Check(holds, f"{name} scores {score}, which {'meets' if holds else 'is below'} {self.min_score:g}.")


def check_complete(run: RecordedRun) -> Iterator[Check]:
    """Yield a failure for the attempts that ended in an error, and one for those that were never finished."""
    errors = sum(row.errors for row in run.rows)
    unfinished = run.planned - run.graded_count - errors
    if errors:
        yield Check(False, f"The run is incomplete: {count(errors, 'attempt')} ended in an error.")
    if unfinished:
        yield Check(False, f"The run is incomplete: it stopped with {count(unfinished, 'attempt')} still to make.")


def check_changes(diff: RunDiff) -> Iterator[Check]:
    """Yield whether each paired variant holds up against the baseline."""
    if not diff.rows:
        yield Check(False, "No variant could be compared with the baseline.")
    for row in diff.rows:
        sentence = describe_change(row)
        if row.worse:
            sentence += f" Worse: {one_line(list_names([question.id for question in row.worse]))}."
        yield Check(bool(row.questions) and not row.is_regression, sentence)
