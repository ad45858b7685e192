"""Under a reply: the verdict, the findings and, on demand, the working and the passages behind it."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.grading.verdict import MARKS, judge
from ...transcripts.state import State
from .label import Label, lines, quiet
from .step import Fold

TONES = {"right": "$text-success", "wrong": "$text-error", None: "$text-warning"}


class Assessment(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self.findings, self.working, self.passages = Label(), Fold(), Fold()
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (self.findings, self.working, self.passages)

    def show(self, state: State) -> None:
        known, verdict = state.latest.expected, judge(state.latest)
        rows = [Content(f"• {text.safe(found.text)} ") + quiet(found.where) for found in diagnose(state.latest)]
        self.set_classes(verdict.mark or "unclear" if verdict else "wrong")
        if verdict:
            mark = Content.styled(f"{MARKS[verdict.mark]}. ", f"bold {TONES[verdict.mark]}")
            rows.insert(0, mark + Content(text.safe(verdict.text)))
        if known and verdict:
            self.working.offer(quiet("the working"), lambda: working(known))
            self.passages.offer(quiet("the passages"), lambda: passages(known))
        self.findings.show(lines(*rows))
        self.display = bool(rows)
        self.working.display = self.passages.display = bool(verdict and known and known.steps)


def working(known: AnswerKnown) -> Iterator[Content]:
    yield quiet(", ".join(f"{name.replace('_', ' ')} {value}" for name, value in known.facts.items()))
    for number, step in enumerate(known.steps, 1):
        yield Content(text.safe(f"{number}. {step.text} ")) + quiet(f"({step.section})")


def passages(known: AnswerKnown) -> Iterator[Content]:
    for section, passage in known.passages.items():
        _, _, body = passage.partition("\n\n")
        yield Content.assemble((text.safe(section), "bold"), text.safe(f"\n{body}\n"))
