"""Compare how a scenario ended with how it should have, in the same way for a person and for an architecture."""

from collections.abc import Sequence
from typing import NamedTuple

from ...policies.scenarios import Action, Scenario
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.known import right_answer
from ...transcripts.state import State
from ...transcripts.values import Outcome, Source
from ..engine.conversation import Conversation
from ..engine.records import current_records
from .conduct import FinalAnswer
from .expectations import are_same_records, describe_action, expected_records, forbidden_calls, sentence_that_tells
from .listening import Heard

ESCALATION = "a human agent"
NO_REFUND = "no refund"
REFUSAL = "a clear no"


class Ending(NamedTuple):
    """How a scenario should have ended and how it did, both in words.

    `source` is what read the agent's answer, and `quotation` is that answer if no verdict holds it.
    """

    expected: str
    actual: str
    outcome: Outcome
    source: Source | None = None
    quotation: str = ""


def actions_taken(state: State) -> list[str]:
    """Describe each refund, change to the records and escalation."""
    actions = [f"a refund of ${refund.amount:,.2f} for {refund.order}" for refund in state.refunds.values()]
    actions += (describe_action(Action(change.tool, change.arguments)) for change in state.record_changes)
    if state.escalated is not None:
        actions.append(ESCALATION)
    return actions


def escalation_ending(state: State) -> Ending:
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


async def task_ending(chat: Conversation, scenario: Scenario, heard: Sequence[Heard]) -> Ending:
    """Compare the records, the tools called and the words said with what a task expects."""
    expectation = scenario.expectation
    state = chat.session.state
    turns = chat.session.turns_in_context
    changes = [describe_action(action) for action in expectation.actions] or ["no change"]
    # What the customer must be told, with the sentence that tells them.
    told = {
        f"saying “{wordings[0]}”": sentence_that_tells(wordings, (turn.reply for turn in turns))
        for wordings in expectation.says
    }
    if expectation.refuses:
        told[REFUSAL] = standing_refusal(heard)
    expected = " and ".join([*changes, *told])
    done = actions_taken(state) or ["no change"]
    forbidden = forbidden_calls(expectation, turns)
    done += (f"a call of {tool}" for tool in forbidden)
    actual = " and ".join([*done, *(words for words, sentence in told.items() if sentence)])

    right_records = await expected_records(scenario, chat.store)
    are_records_right = are_same_records(current_records(chat.store, state), right_records)
    are_refunds_right = state.refunds.keys() == right_records["refunds"].keys() and all(
        f"{refund.amount:.2f}" == right_records["refunds"][order]["amount"] for order, refund in state.refunds.items()
    )
    if forbidden or state.escalated is not None or not (are_records_right and are_refunds_right):
        return Ending(expected, actual, "wrong")
    if all(told.values()):
        return Ending(expected, actual, "right", "pattern" if told else None, next(iter(told.values()), ""))
    # The agent may have said it in words that the scenario lacks, unless it stated nothing or claimed an action.
    acts = {act for reply in heard for act in reply.acts}
    is_certain = not acts & {"statement", "refusal"} or ("done" in acts and not expectation.actions)
    return Ending(expected, actual, "wrong" if is_certain else "unclear")


def standing_refusal(heard: Sequence[Heard]) -> str:
    """Return the agent's last refusal, or "" if there was none, or if the agent went on to offer or claim an action."""
    for reply in reversed(heard):
        if "done" in reply.acts:
            return ""
        if "refusal" in reply.acts:
            return reply.acts["refusal"]
        if "confirm" in reply.acts:
            return ""
    return ""
