"""The box under a reply that says whether it was right, and what went wrong."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.grading.known import fact_in_words
from ...transcripts.grading.verdict import MARKS, grounds_of, judge
from ...transcripts.state import State
from .fold import Fold
from .label import Label, lines, quiet

# By a verdict's mark, which is None when the verdict is unclear.
VERDICT_COLOURS = {"right": "$text-success", "wrong": "$text-error", None: "$text-warning"}


class Assessment(VerticalGroup):
    """A turn's verdict and findings. The expected answer's working and its policy passages expand on demand."""

    def __init__(self) -> None:
        super().__init__()
        self.findings = Label()
        self.working = Fold()
        self.passages = Fold()
        self.display = False

    def compose(self) -> ComposeResult:
        yield self.findings
        yield self.working
        yield self.passages

    def show(self, state: State) -> None:
        """Draw the assessment of the latest turn, or hide the box if there is no verdict and no finding."""
        turn = state.latest
        expected = turn.expected
        verdict = judge(turn)
        rows = []
        if verdict:
            self.set_classes(verdict.mark or "unclear")
            mark = Content.styled(f"{MARKS[verdict.mark]}. ", f"bold {VERDICT_COLOURS[verdict.mark]}")
            rows.append(mark + Content(text.safe(verdict.text)))
            rows += map(quiet, grounds_of(verdict, turn))
        else:
            self.set_classes("wrong")  # With no verdict, the box shows only when something went wrong.
        for finding in diagnose(turn):
            rows.append(Content(f"• {text.safe(finding.text)} ") + quiet(finding.where))
        self.findings.show(lines(*rows))
        self.display = bool(rows)

        if expected and verdict:
            self.working.set_text(quiet("the working"), lambda: working_lines(expected))
            self.passages.set_text(quiet("the passages"), lambda: passage_lines(expected))
        has_working = bool(verdict and expected and expected.steps)
        self.working.display = has_working
        self.passages.display = has_working


def working_lines(expected: AnswerKnown) -> Iterator[Content]:
    """Yield the question's facts, and then the numbered steps that lead to the expected answer."""
    yield quiet(", ".join(fact_in_words(name, value) for name, value in expected.facts.items()))
    for number, step in enumerate(expected.steps, 1):
        yield Content(text.safe(f"{number}. {step.text} ")) + quiet(f"({step.section})")


def passage_lines(expected: AnswerKnown) -> Iterator[Content]:
    """Yield each policy passage that the expected answer rests on, under the name of its section."""
    for section, passage in expected.passages.items():
        _heading, _, body = passage.partition("\n\n")
        yield Content.assemble((text.safe(section), "bold"), text.safe(f"\n{body}\n"))
