"""A run's results, added up for each architecture."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ...transcripts.requests import Json
from ...transcripts.storage.runs import Result, Run, Runs
from ...transcripts.values import Usage
from . import statistics
from .plan import FIRST_SEED, Plan

OF_QUALITY = ("by_needs", "interval", "pass_k", "tokens_per_right", "dollars_per_right")


@dataclass(frozen=True)
class Row:
    """One architecture at one level. Every figure but `errors` is over the attempts that were graded."""

    architecture: str
    level: int
    results: list[Result]

    @cached_property
    def graded(self) -> list[Result]:
        return [result for result in self.results if result.graded]

    @property
    def errors(self) -> int:
        return sum(result.outcome == "error" for result in self.results)

    @cached_property
    def marks(self) -> dict[str, list[bool]]:
        marks = defaultdict(list)
        for result in self.graded:
            marks[result.trial.question].append(result.outcome == "right")
        return marks

    @cached_property
    def usage(self) -> Usage:
        return sum((result.usage for result in self.graded), Usage())

    @property
    def tokens(self) -> float:
        return self.usage.total / (len(self.graded) or 1)

    @property
    def share(self) -> float:
        correct, total = score(self.graded)
        return correct / (total or 1)

    def json(self, plan: Plan) -> Json:
        graded, questions = self.graded, self.marks.values()
        (correct, total), right = score(graded), sum(result.outcome == "right" for result in graded)
        groups = sorted({result.group for result in graded} - {""})
        figures = {
            "architecture": self.architecture,
            **({"level": self.level} if plan.vary else {}),
            "correct": correct,
            "total": total,
            "errors": self.errors,
            "unclear": sum(result.outcome == "unclear" for result in graded),
            "cut_offs": sum(result.cut_off for result in graded),
            "by_needs": {group: score(one for one in graded if one.group == group) for group in groups},
            "interval": statistics.interval(questions) if graded and plan.kind != "coding" else None,
            "pass_k": {k: statistics.pass_k(questions, k) for k in range(1, plan.repeats + 1)},
            "mean_tokens": mean(result.usage.total for result in graded),
            "mean_calls": mean(result.calls for result in graded),
            "mean_seconds": mean(result.seconds for result in graded),
            "estimated": self.usage.estimated,
            "tokens_per_right": self.usage.total / right if right else None,
            "dollars_per_right": self.usage.dollars / right if right and self.usage.dollars is not None else None,
            "findings": dict(Counter(kind for result in graded for kind in result.findings).most_common()),
            "repairs": dict(Counter(kind for result in graded for kind in result.repairs).most_common()),
            **({"authors": dict(Counter(one.remark for one in graded).most_common())} if plan.kind == "coding" else {}),
        }
        return figures | (dict.fromkeys(OF_QUALITY) if plan.rule_based else {})


class Tally:
    """Of a trial that was tried more than once, the last result counts. `spent` has them all."""

    def __init__(self, runs: Runs, run: Run) -> None:
        self.run, self.plan, every = run, Plan.of(run), runs.results(run.id)
        self.results = {result.trial: result for result in every}
        self.spent = sum((result.spent for result in every), Usage())
        self.dropped_temperature = any(result.dropped_temperature for result in every)
        rows = {(name, level): Row(name, level, []) for level in self.plan.levels for name in self.plan.architectures}
        for trial, result in self.results.items():
            rows[trial.architecture, trial.level].results.append(result)
        self.rows = list(rows.values())

    @property
    def graded(self) -> int:
        return sum(len(row.graded) for row in self.rows)

    @property
    def provenance(self) -> Json:
        """What every report says of how it was made."""
        plan = self.plan
        settings = {
            "questions": len(plan.questions),
            "repeats": plan.repeats,
            "max_tokens": plan.max_tokens,
            "temperature": None if self.dropped_temperature else plan.temperature,
            "temperature_refused": self.dropped_temperature,
            "tools": plan.tools,
            "seeds": [FIRST_SEED + repeat for repeat in range(plan.repeats)] if plan.seeded else None,
            "extra_body": plan.extra,
            "customer_model": plan.customer_model,
            "vary": plan.vary,
        }
        made = {"run": self.run.id, "kind": plan.kind, "model": plan.model, "rule_based": plan.rule_based}
        return made | {"settings": settings, "store": plan.store, "digest": plan.digest, "version": plan.version}


def score(results: Iterable[Result]) -> tuple[int, int]:
    results = list(results)
    return sum(result.points for result in results), sum(result.out_of for result in results)


def mean(values: Iterable[float]) -> float | None:
    values = list(values)
    return round(fmean(values), 3) if values else None
