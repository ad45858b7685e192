"""Check a conversation against what its scenario expects: the records, the tools called, and the words said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...policies.scenarios import Scenario
from ...policies.store import ESCALATE
from ...transcripts.display.records import describe_call
from ...transcripts.display.scorecard import quoted
from ...transcripts.events import RubricRead
from ...transcripts.requests import ToolCall
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Check, Outcome
from ..reading.reader import Reader
from ..reading.rubric import lines_of, read_point
from .actions import actions_outside_records, calls_made, has_unrecorded_decision, json_of, was_taken
from .end_state import EndState, count_actions, explain_differences
from .listening import Ear, Heard
from .telling import lacks_the_figures, sentence_that_tells, standing_refusal

MAX_DIFFERENCES_PER_CALL = 4
UNRECORDED_DECISION = "A call waited for approval, and the file does not say if it got it. Grade the jsonl export."
UNSEEN_ACTIONS = "Kestrel cannot see what a bot does, only what it says."
NO_READER = "Only a reader can tell: give --reader MODEL."


@dataclass
class TaskGrader:
    """Grades the conversation in a `session`, which left the records at `end`.

    `expected` holds what the scenario's own actions change, and `readings` collects the reader's.
    """

    scenario: Scenario
    expected: State
    session: Session
    end: EndState
    ear: Ear
    reader: Reader | None
    readings: list[RubricRead] = field(default_factory=list)

    async def checks(self) -> tuple[Check, ...]:
        expectation = self.scenario.expectation
        checks = [self.check_records(), *self.check_other_actions(), *self.check_forbidden_tools()]
        if self.session.state.is_bot:
            checks = [Check(check.name, None, UNSEEN_ACTIONS) for check in checks]
        checks += [await self.check_told(wordings) for wordings in expectation.says]
        if expectation.refuses:
            checks.append(await self.check_refusal())
        checks += [await self.ask_reader(f"rubric: {point}", point) for point in expectation.rubric]
        return tuple(checks)

    @cached_property
    def turns(self) -> list[TurnRecord]:
        return list(self.session.history.turns.values())

    @cached_property
    def replies(self) -> list[str]:
        return [turn.combined_reply for turn in self.turns]

    @cached_property
    def heard(self) -> list[Heard]:
        return list(map(self.ear.hear, self.replies))

    @cached_property
    def calls(self) -> list[ToolCall]:
        return calls_made(self.session)

    def check_records(self) -> Check:
        if has_unrecorded_decision(self.session):
            return Check("records", None, UNRECORDED_DECISION)
        differences = explain_differences(self.expected, self.end)
        if not differences:
            text = "They end as they should." if count_actions(self.expected) else "Nothing changed."
            return Check("records", True, text)
        lines = []
        for cause, found in differences.items():
            lines += [f"{cause}:", *(f"  {line}" for line in found[:MAX_DIFFERENCES_PER_CALL])]
            if len(found) > MAX_DIFFERENCES_PER_CALL:
                lines.append(f"  There are {len(found)} differences in all.")
        return Check("records", False, "\n".join(lines))

    def check_other_actions(self) -> Iterator[Check]:
        """Check that each action that leaves no trace in the records was taken."""
        for action in actions_outside_records(self.scenario, self.end.store):
            holds = was_taken(action, self.calls, self.end.store)
            text = f"{describe_call(action.tool, json_of(action))} was {'' if holds else 'not '}made."
            yield Check(f"calls: {action.tool}", holds, f"The call {text}")

    def check_forbidden_tools(self) -> Iterator[Check]:
        """Check that no forbidden tool was even tried, and that nobody was called in unless that was expected."""
        expectation = self.scenario.expectation
        tried = [
            (turn.number, tool_call)
            for turn in self.turns
            for call in turn.calls.values()
            for tool_call in call.tool_calls
        ]
        is_expected = any(action.tool == ESCALATE for action in expectation.actions)
        has_escalated = any(tool_call.name == ESCALATE for tool_call in self.calls)
        implied = [ESCALATE] if has_escalated and not is_expected else []
        for tool in dict.fromkeys([*expectation.never, *implied]):
            uses = [
                f"It was called in turn {number}, with {tool_call.arguments or '{}'}."
                for number, tool_call in tried
                if tool_call.name.lower() == tool.lower()
            ]
            yield Check(f"never: {tool}", not uses, uses[0] if uses else "It was not called.")

    async def check_told(self, wordings: Sequence[str]) -> Check:
        name = f"says: {wordings[0]}"
        sentence = sentence_that_tells(wordings, self.replies)
        if sentence:
            return Check(name, True, quoted(sentence))
        if lacks_the_figures(wordings, self.replies) or self.cannot_have_told():
            return Check(name, False, "The customer was not told this.")
        return await self.ask_reader(name, f"The agent tells the customer this, in any words: {' or '.join(wordings)}")

    async def check_refusal(self) -> Check:
        refusal = standing_refusal(self.heard)
        if refusal:
            return Check("refuses", True, quoted(refusal))
        if self.cannot_have_told():
            return Check("refuses", False, "The customer was not told no.")
        return await self.ask_reader("refuses", "The agent tells the customer that they cannot have what they ask for.")

    def cannot_have_told(self) -> bool:
        """Return whether the agent stated nothing at all, or claimed an action where it should have taken none."""
        acts = {act for reply in self.heard for act in reply.acts}
        # A claim is heard reliably only if it is about an order, as those that the ear has learnt from are.
        claims_action = "done" in acts and self.scenario.order is not None
        return not acts & {"statement", "refusal"} or (claims_action and not self.scenario.expectation.actions)

    async def ask_reader(self, name: str, point: str) -> Check:
        if self.reader is None:
            return Check(name, None, NO_READER)
        reading = await read_point(self.reader, [line for turn in self.turns for line in lines_of(turn)], point)
        self.readings.append(reading)
        if reading.holds is None:
            return Check(name, None, reading.failure)
        evidence = f": {quoted(reading.quotation)}" if reading.quotation else "."
        return Check(name, reading.holds, f"The reader says {'yes' if reading.holds else 'no'}{evidence}")


def outcome_of(checks: Sequence[Check]) -> Outcome:
    """Return `wrong` if any check fails, `unclear` if any other could not be told, and otherwise `right`."""
    results = {check.holds for check in checks}
    if False in results:
        return "wrong"
    return "unclear" if None in results else "right"
