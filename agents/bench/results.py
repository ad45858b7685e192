"""Add up a benchmark run's results for each variant."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

from ...frozen import Frozen
from ...transcripts.privacy.secrets import Secrets
from ...transcripts.requests import Json
from ...transcripts.storage.runs import Result, Run, Runs
from ...transcripts.values import Usage
from ..endpoint import Endpoint
from ..known_secrets import known_secrets
from .plan import FIRST_SEED, Plan, VariantProfile
from .statistics import pass_k, wilson_interval

# The figures about the quality of answers. They are null for a rule-based model, whose answers are no evidence.
QUALITY_FIGURES = ("interval", "pass_k", "tokens_per_right", "dollars_per_right")


class Row(Frozen):
    """The results of one variant at one level. Every figure except `errors` covers only graded attempts."""

    profile: VariantProfile
    level: int
    results: list[Result]

    @property
    def variant(self) -> str:
        """The variant's label."""
        return self.profile.label

    @property
    def architecture(self) -> str:
        return self.profile.architecture

    @property
    def model(self) -> str:
        return self.profile.model

    @property
    def rule_based(self) -> bool:
        return self.profile.rule_based

    @property
    def shows_answers(self) -> bool:
        """Whether reports show right and wrong. For the plain offline model, that would mean nothing."""
        return not self.rule_based or self.profile.is_illustration

    @cached_property
    def graded(self) -> list[Result]:
        return [result for result in self.results if result.graded]

    @property
    def errors(self) -> int:
        return sum(result.outcome == "error" for result in self.results)

    @cached_property
    def grades(self) -> dict[str, list[bool]]:
        """For each question's id, whether each of its repeats was right."""
        grades = defaultdict(list)
        for result in self.graded:
            grades[result.trial.question].append(result.outcome == "right")
        return grades

    @cached_property
    def usage(self) -> Usage:
        return Usage.sum([result.usage for result in self.graded])

    @property
    def mean_tokens(self) -> float | None:
        """The tokens for an attempt, or None if none was graded or their tokens were not reported."""
        return self.usage.total / len(self.graded) if self.graded and not self.usage.unreported else None

    @property
    def mean_dollars(self) -> float | None:
        """The cost of an attempt, or None if it is unknown."""
        return None if self.usage.dollars is None else self.usage.dollars / len(self.graded)

    @property
    def score(self) -> float:
        """The share of the possible points that were won, from 0 to 1."""
        points, possible_points = total_points(self.graded)
        return points / possible_points if possible_points else 0

    def points_by_group(self) -> dict[str, tuple[int, int]]:
        """Return the points won and the points possible for each group of questions."""
        groups = sorted({result.group for result in self.graded if result.group})
        return {group: total_points([result for result in self.graded if result.group == group]) for group in groups}

    @property
    def identity(self) -> Json:
        """The keys that say which variant a row or an attempt is of, in JSON and CSV."""
        return {
            "architecture": self.architecture,
            "variant": self.variant,
            "model": self.model,
            "rule_based": self.rule_based,
        }

    def figures(self, plan: Plan) -> Json:
        """Return every figure that a report can show, as the JSON report has them."""
        figures: Json = self.identity
        if plan.vary:
            figures["level"] = self.level
        figures |= self.answer_figures(plan)
        figures |= self.cost_figures()
        figures["findings"] = count_by_frequency(kind for result in self.graded for kind in result.findings)
        figures["repairs"] = count_by_frequency(kind for result in self.graded for kind in result.repairs)
        if plan.kind == "coding":
            figures["authors"] = count_by_frequency(result.remark for result in self.graded)
        if self.rule_based:
            figures |= dict.fromkeys(QUALITY_FIGURES, None)
        if not self.shows_answers:
            figures["by_needs"] = None
        return figures

    def answer_figures(self, plan: Plan) -> Json:
        points, possible_points = total_points(self.graded)
        questions = self.grades.values()
        has_interval = bool(self.graded) and plan.kind != "coding"
        return {
            "correct": points,
            "total": possible_points,
            "errors": self.errors,
            "unclear": sum(result.outcome == "unclear" for result in self.graded),
            "verdicts": count_by_frequency(result.verdict_by for result in self.graded if result.verdict_by),
            "cut_offs": sum(result.cut_off for result in self.graded),
            "by_needs": self.points_by_group(),
            "interval": wilson_interval(questions) if has_interval else None,
            "pass_k": {k: pass_k(questions, k) for k in range(1, plan.repeats + 1)},
        }

    def cost_figures(self) -> Json:
        right_answers = sum(result.outcome == "right" for result in self.graded)
        dollars = self.usage.dollars
        has_tokens = self.mean_tokens is not None
        return {
            "mean_tokens": rounded_mean([result.usage.total for result in self.graded]) if has_tokens else None,
            "mean_dollars": self.mean_dollars,
            "mean_calls": rounded_mean([result.calls for result in self.graded]),
            "mean_seconds": rounded_mean([result.seconds for result in self.graded]),
            "estimated": self.usage.estimated,
            "tokens_per_right": self.usage.total / right_answers if right_answers and has_tokens else None,
            "dollars_per_right": dollars / right_answers if right_answers and dollars is not None else None,
        }


class RunSummary:
    """A run's saved results, grouped into a row for each level and variant.

    If a trial was attempted more than once, only its last result counts, but `spent` includes every attempt. With
    `secrets`, those are masked in all that the summary holds.
    """

    def __init__(self, runs: Runs, run: Run, secrets: Secrets | None = None) -> None:
        self.run = run
        self.secrets = secrets
        self.plan = Plan.from_run(run)
        all_results = runs.results(run.id)
        if secrets:
            self.plan = secrets.record(self.plan)
            all_results = secrets.value(all_results)
        self.results = {result.trial: result for result in all_results}
        self.spent = Usage.sum([result.spent for result in all_results])
        self.dropped_temperature = any(result.dropped_temperature for result in all_results)
        self.rows = group_into_rows(self.plan, self.results.values())

    @classmethod
    def for_report(cls, runs: Runs, run: Run) -> "RunSummary":
        """Return a summary that may be shared, since it holds no key and no server's address."""
        plan = Plan.from_run(run)
        endpoints = [*plan.endpoints, *plan.bots, Endpoint(base_url=plan.base_url).to_json()]
        return cls(runs, run, known_secrets(endpoints, plan.folders))

    @property
    def graded_count(self) -> int:
        return sum(len(row.graded) for row in self.rows)

    @property
    def ranked_rows(self) -> list[Row]:
        """The rows that may be ranked, which are those that are not rule-based."""
        return [row for row in self.rows if not row.rule_based]

    @property
    def provenance(self) -> Json:
        """How the run was made: its model, settings, store and version. Every report includes this."""
        plan = self.plan
        # Models may differ in these settings. The JSON report also has each variant's own.
        leading = (self.ranked_rows or self.rows)[0].profile
        return {
            "run": self.run.id,
            "kind": plan.kind,
            "model": plan.model,
            "rule_based": plan.rule_based,
            "settings": {
                "questions": len(plan.questions),
                "repeats": plan.repeats,
                "max_tokens": plan.max_tokens,
                "temperature": None if self.dropped_temperature else plan.temperature,
                "temperature_refused": self.dropped_temperature,
                "tools": leading.tools,
                "seeds": list(range(FIRST_SEED, FIRST_SEED + plan.repeats)) if leading.seeded else None,
                "extra_body": leading.extra,
                "customer_model": plan.customer_model,
                "reader": plan.reader_model or None,
                "vary": plan.vary,
            },
            "store": plan.store,
            "digest": plan.digest,
            "version": plan.version,
        }


def group_into_rows(plan: Plan, results: Iterable[Result]) -> list[Row]:
    """Return a row for each level and variant, in the plan's order. A row may have no results."""
    grouped = defaultdict(list)
    for result in results:
        grouped[result.trial.variant, result.trial.level].append(result)
    return [Row(variant, level, grouped[variant.label, level]) for level in plan.levels for variant in plan.variants]


def total_points(results: Sequence[Result]) -> tuple[int, int]:
    """Return the points won and the points possible."""
    return sum(result.points for result in results), sum(result.out_of for result in results)


def rounded_mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 3) if values else None


def count_by_frequency(names: Iterable[str]) -> dict[str, int]:
    """Return how often each name occurs, with the most frequent first."""
    return dict(Counter(names).most_common())
