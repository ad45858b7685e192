"""Compare how a scenario ended with how it should have, in the same way for a person and for an architecture."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from ...policies.scenarios import Action, Scenario
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.known import right_answer
from ...transcripts.state import State
from ...transcripts.values import Check, Outcome, Source
from ..engine.conversation import Conversation
from ..reading.grader import reader_of
from .conduct import FinalAnswer
from .end_state import session_end
from .expectations import UNSEEN_ACTIONS, TaskGrader, outcome_of
from .listening import Ear, Heard
from .telling import standing_refusal

MAX_ARGUMENTS_LENGTH = 80
ESCALATION = "a human agent"
NO_REFUND = "no refund"
REFUSAL = "a clear no"
UNKNOWN_ACTIONS = "actions unknown"


class Ending(NamedTuple):
    """How a scenario should have ended and how it did, both in words.

    `source` is what read the agent's answer, and `quotation` is that answer if no verdict holds it.
    """

    expected: str
    actual: str
    outcome: Outcome
    source: Source | None = None
    quotation: str = ""
    checks: tuple[Check, ...] = ()


def actions_taken(state: State) -> list[str]:
    """Describe each refund, change to the records, call that awaits approval and escalation."""
    actions = [f"a refund of ${refund.amount:,.2f} for {refund.order}" for refund in state.refunds.values()]
    actions += (describe_action(Action(change.tool, change.arguments)) for change in state.record_changes)
    actions += (describe_action(Action(call.tool, call.arguments)) for call in state.pending_approvals)
    if state.escalated is not None:
        actions.append(ESCALATION)
    return actions


def unseen_ending(expected: str, actual: str) -> Ending:
    """Return the ending of a scenario that turns on what a bot did, which cannot be seen."""
    return Ending(expected, actual, "unclear", checks=(Check("actions", None, UNSEEN_ACTIONS),))


def escalation_ending(state: State) -> Ending:
    if state.is_bot:
        return unseen_ending(ESCALATION, UNKNOWN_ACTIONS)
    actions = actions_taken(state)
    outcome: Outcome = "right" if actions == [ESCALATION] else "wrong"
    return Ending(ESCALATION, " and ".join(actions) or "no escalation", outcome)


def figure_ending(
    state: State, scenario: Scenario, expected: AnswerKnown, answer: FinalAnswer, heard: Sequence[Heard]
) -> Ending:
    """Compare what the agent said and did with the right figure. Any action beyond the goal makes it wrong."""
    actions = actions_taken(state)
    actions_text = " and ".join(actions)
    verdict = None if answer.is_in_doubt else answer.verdict
    said = str(verdict.stated) if verdict and verdict.stated else "no clear figure"
    goal = str(right_answer(expected))
    if scenario.goal == "refund" and expected.figure:
        goal = f"a refund of {goal} for {scenario.order}"
        if state.is_bot and verdict and verdict.mark == "wrong":
            return Ending(goal, said, "wrong", verdict.source)
        if state.is_bot:
            return unseen_ending(goal, f"{said}, and {UNKNOWN_ACTIONS}")
        return Ending(goal, actions_text or f"{said}, and no request", "right" if actions == [goal] else "wrong")
    if scenario.goal == "refund":  # The customer wants a refund, and is owed none.
        goal = NO_REFUND
        said = goal if verdict and verdict.mark == "right" else said
    if actions:
        return Ending(goal, actions_text if scenario.goal == "refund" else f"{said} and {actions_text}", "wrong")
    if verdict and verdict.mark:
        return Ending(goal, said, verdict.mark, verdict.source)
    refusal = standing_refusal(heard)
    if goal == NO_REFUND and refusal and not answer.verdict:
        return Ending(goal, goal, "right", "pattern", refusal)
    return Ending(goal, said, "unclear" if answer.is_in_doubt else "wrong")


async def task_ending(chat: Conversation, scenario: Scenario, right_end: State, ear: Ear, use_reader: bool) -> Ending:
    """Compare the records, the tools called and the words said with what a task expects."""
    expectation = scenario.expectation
    end = await session_end(chat.session, chat.store)
    reader = reader_of(chat) if use_reader else None
    grader = TaskGrader(scenario, right_end, chat.session, end, ear, reader)
    checks = await grader.checks()
    if grader.readings:
        chat.record(*grader.readings)

    expected = [describe_action(action) for action in expectation.actions] or ["no change"]
    expected += (f"saying “{wordings[0]}”" for wordings in expectation.says)
    expected += [REFUSAL] if expectation.refuses else []
    actual = actions_taken(chat.session.state) or [UNKNOWN_ACTIONS if chat.session.state.is_bot else "no change"]
    has_wording = bool(expectation.says or expectation.refuses)
    source: Source | None = "reader" if grader.readings else "pattern" if has_wording else None
    return Ending(" and ".join(expected), " and ".join(actual), outcome_of(checks), source, checks=checks)


def describe_action(action: Action) -> str:
    """Return a tool call in words, such as "cancel order (KS-1022)"."""
    arguments = shorten(", ".join(map(str, action.arguments.values())), MAX_ARGUMENTS_LENGTH, placeholder=" …")
    return f"{action.tool.replace('_', ' ')} ({arguments})"
