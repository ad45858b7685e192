"""The grid of questions by variants, and the transcripts that its cells open."""

from collections import defaultdict
from collections.abc import Iterator

from ....frozen import Frozen
from ....transcripts.display.text import one_line
from ....transcripts.events import Event, Scored
from ....transcripts.privacy.secrets import UNCONFIGURED, CachedSecrets
from ....transcripts.state import State, states_after_turns, unique
from ....transcripts.storage.log import Log
from ....transcripts.storage.runs import OUTCOME_MARKS, Outcome, Result
from ....transcripts.turns import Call, TurnRecord
from ....transcripts.values import Scorecard
from ..plan import SCENARIO_PREFIX, VariantProfile
from ..reports import label_cells, rows_with_answers
from ..results import RunSummary

OUTCOMES: dict[Outcome, str] = {
    "right": "right",
    "wrong": "wrong",
    "unclear": "no verdict",
    "error": "failed",
    "stopped": "not finished",
}
MAX_MARKS = 5  # A cell with more repeats than this has a count instead.


class Cell(Frozen):
    """The attempts of one variant at one question. Without `shows_answers`, only their cost and failures are shown."""

    id: str
    variant: str
    results: list[Result]
    shows_answers: bool
    is_bot: bool

    @property
    def graded(self) -> list[Result]:
        return [result for result in self.results if result.graded]

    @property
    def tone(self) -> str:
        """The class that colours the cell: `right`, `wrong`, `mixed`, or `plain` if it has no verdict to show."""
        outcomes = {result.outcome for result in self.graded}
        if not (self.shows_answers and outcomes):
            return "plain"
        return outcomes.pop() if outcomes in ({"right"}, {"wrong"}) else "mixed"

    @property
    def summary(self) -> str:
        """A mark for each attempt, or their points. If answers are not shown, it is the tokens of the first one."""
        graded = self.graded
        if graded and not self.shows_answers:
            return f"{graded[0].usage.total:,}"
        if graded and (len(self.results) > MAX_MARKS or graded[0].out_of > 1):
            return f"{sum(result.points for result in graded):,}/{sum(result.out_of for result in graded):,}"
        return "".join(OUTCOME_MARKS[result.outcome] for result in self.results[:MAX_MARKS])

    @property
    def most_telling(self) -> Result:
        """The attempt to show first, which is the first that was not right if there is one."""
        failures = (result for result in self.results if self.shows_answers and result.outcome != "right")
        return next(failures, self.results[0])


class Line(Frozen):
    """A question, at one `level` of a sweep, with a cell for each variant."""

    question: str
    level: str
    message: str
    cells: list[Cell]

    @property
    def is_all_right(self) -> bool:
        return all(cell.tone == "right" for cell in self.cells if cell.shows_answers and cell.results)


class Dialogue(Frozen):
    """What happened in an attempt. It has no turns if its session was deleted, or was never begun."""

    turns: list[TurnRecord]
    card: Scorecard | None

    @classmethod
    def of(cls, events: list[Event]) -> "Dialogue":
        cards = [event.card for event in events if isinstance(event, Scored)]
        return cls([state.latest for state in states_after_turns(State(), events)], cards[-1] if cards else None)


def describe_view(call: Call) -> str:
    """Say which policies a call had in its request, whole or in part."""
    quoted = unique(section.partition("/")[0] for section in call.began.sections)
    parts = (f"part of {policy}" for policy in quoted if policy not in call.began.policies)
    return f"saw {', '.join([*call.began.policies, *parts]) or 'no policy'}"


class Grid:
    """A line for each question that has been attempted. A transcript is read from the log only as it is written."""

    def __init__(self, summary: RunSummary, log: Log) -> None:
        self.summary = summary
        self.log = log
        secrets = summary.secrets or UNCONFIGURED
        self.secrets = CachedSecrets(secrets.keys, secrets.urls)
        self.with_answers = {row.variant for row in rows_with_answers(summary)}
        self.lines = list(self.make_lines())

    @property
    def unasked_count(self) -> int:
        """How many of the plan's questions have no attempt yet."""
        return len(self.summary.plan.questions) - len({trial.question for trial in self.summary.results})

    def make_lines(self) -> Iterator[Line]:
        summary = self.summary
        plan = summary.plan
        attempts: dict[tuple[str, int], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
        for trial in sorted(summary.results, key=lambda trial: trial.repeat):
            attempts[trial.question, trial.level][trial.variant].append(summary.results[trial])
        levels = {row.level: label_cells(summary, row)[plan.vary] if plan.vary else "" for row in summary.rows}
        places = ((question, level) for question in plan.questions for level in levels if (question, level) in attempts)
        for number, (question, level) in enumerate(places, 1):
            by_variant = attempts[question, level]
            cells = [
                self.make_cell(f"t{number}-{column}", variant, by_variant[variant.label])
                for column, variant in enumerate(plan.variants, 1)
            ]
            message = self.first_message([result for cell in cells for result in cell.results])
            yield Line(question.replace(SCENARIO_PREFIX, "scenario ", 1), levels[level], message, cells)

    def make_cell(self, id: str, variant: VariantProfile, results: list[Result]) -> Cell:
        return Cell(id, variant.label, results, variant.label in self.with_answers, variant.is_bot)

    def first_message(self, results: list[Result]) -> str:
        """Return how a question begins. Runs of release 0.6 or earlier have that only in their transcripts."""
        for result in results:
            messages = result.excerpt.messages or [turn.message for turn in self.dialogue(result).turns]
            if messages:
                return one_line(messages[0])
        return ""

    def dialogue(self, result: Result) -> Dialogue:
        return Dialogue.of(self.secrets.events(self.log.events(result.session)))
