"""Grade the end state of a scenario, in the same way for a person and for an architecture."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ...policies.cases import Case
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.known import right_answer, with_unit
from ...transcripts.state import State
from ...transcripts.values import Outcome, Scorecard, Source
from ..engine.conversation import Conversation
from ..engine.expected import expected_answer
from .conduct import FinalAnswer, find_final_answer, find_requests

ESCALATION = "a human agent"
ANSWER = "answer"  # The key of the agent's answer among a scorecard's quotations.


class Ending(NamedTuple):
    """How a scenario should have ended and how it did, both in words. `source` is what read the agent's answer."""

    expected: str
    actual: str
    outcome: Outcome
    source: Source | None = None


async def score(
    chat: Conversation, scenario: Scenario, persona: Persona, simulator_error: str | None, withholding: str | None
) -> Scorecard:
    """Return the scorecard, and give a verdict to the reply that holds the agent's answer.

    After a `simulator_error` the agent is not graded. Nor is it to blame for a wrong outcome if the customer was
    `withholding` a fact. Each describes the customer's mistake.
    """
    # A scenario that should end in escalation has no figure to get right.
    expected = None if scenario.goal == "escalate" else expected_answer(scenario.case, chat.store)
    is_graded = not simulator_error and chat.session.state.latest.stop not in ("error", "interrupted")
    answer = FinalAnswer()
    if expected:
        is_graded_on_words = scenario.goal == "figure" or not expected.figure
        answer = await find_final_answer(chat, expected, use_reader=is_graded and is_graded_on_words)
    card = await blank_card(chat, scenario, persona, use_reader=is_graded)
    state = chat.session.state
    ending = compare_ending(state, scenario, expected, answer)
    card = replace(card, outcome=ending.outcome, expected=ending.expected, got=ending.actual)

    fault = simulator_error or (withholding if is_graded and card.outcome != "right" else None)
    if fault:
        return replace(card, outcome="simulator_fault", debrief=(fault,))
    problem = (state.latest.problem.text,) if state.latest.problem else ()
    if not is_graded:
        return replace(card, outcome="error", debrief=problem)

    card = replace(card, verdict_by=ending.source, debrief=problem)
    if expected and answer.verdict and answer.turn:
        chat.record_grading(answer.turn, expected)
        if answer.verdict.quotation:
            card = replace(card, quotations={**card.quotations, ANSWER: answer.verdict.quotation})
    if card.outcome == "unclear":
        return replace(card, unchecked=(*card.unchecked, "what the agent's answer was"))
    if card.outcome == "wrong" and expected:
        # If a refund was requested, its amount is the figure to explain, whatever the agent said.
        said = answer.verdict.figure if answer.verdict else None
        figure = next((refund.amount for refund in state.refunds.values()), said)
        debrief = tuple(explain_mistake(card, expected, figure))
        return replace(card, debrief=debrief, passages=passages_to_review(card, expected, figure))
    return card


async def blank_card(chat: Conversation, scenario: Scenario, persona: Persona, use_reader: bool) -> Scorecard:
    """Return a scorecard with no ending yet, which says what the agent asked for and which policies it opened."""
    assert chat.store.calculator is not None
    labels = {name: chat.store.calculator.facts[name].label for name in facts_to_ask_for(chat, scenario)}
    requests = await find_requests(chat, list(labels), use_reader)
    desk = chat.session.state.desk
    turns = chat.session.turns_in_context
    needed_policies = () if scenario.goal == "escalate" else scenario.case.needs
    return Scorecard(
        scenario=scenario.id,
        persona=persona.id,
        player=desk.architecture,
        outcome="unclear",
        expected="",
        got="",
        facts={label: bool(requests[name]) for name, label in labels.items() if name in requests},
        policies={name: name in desk.seen or name in desk.skills for name in needed_policies},
        turns=len(turns),
        seconds=round(sum(turn.seconds for turn in turns), 3),
        unchecked=tuple(f"whether {label} was asked for" for name, label in labels.items() if name not in requests),
        quotations={labels[name]: quotation for name, quotation in requests.items() if quotation},
    )


def compare_ending(state: State, scenario: Scenario, expected: AnswerKnown | None, answer: FinalAnswer) -> Ending:
    """Compare what the agent said and did with the scenario's goal. Any action beyond the goal makes it wrong."""
    actions = [f"a refund of ${refund.amount:,.2f} for {refund.order}" for refund in state.refunds.values()]
    if state.escalated is not None:
        actions.append(ESCALATION)
    actions_text = " and ".join(actions)
    if expected is None:  # The goal is to reach a person.
        return Ending(ESCALATION, actions_text or "no escalation", "right" if actions == [ESCALATION] else "wrong")

    verdict = None if answer.is_in_doubt else answer.verdict
    said = str(verdict.stated) if verdict and verdict.stated else "no clear figure"
    goal = str(right_answer(expected))
    if scenario.goal == "refund" and expected.figure:
        goal = f"a refund of {goal} for {scenario.order}"
        return Ending(goal, actions_text or f"{said}, and no request", "right" if actions == [goal] else "wrong")
    if scenario.goal == "refund":  # The customer wants a refund, and is owed none.
        goal = "no refund"
        said = goal if verdict and verdict.mark == "right" else said
    if actions:
        return Ending(goal, actions_text if scenario.goal == "refund" else f"{said} and {actions_text}", "wrong")
    if verdict and verdict.mark:
        return Ending(goal, said, verdict.mark, verdict.source)
    return Ending(goal, said, "unclear" if answer.is_in_doubt else "wrong")


def facts_to_ask_for(chat: Conversation, scenario: Scenario) -> list[str]:
    """Return the names of the hidden facts that bear on the answer, and that the customer's first message lacks."""
    assert chat.store.calculator is not None
    if scenario.goal == "escalate":
        return []
    volunteered = chat.store.calculator.phrasebook.read_facts(chat.session.turns_in_context[0].message)
    return [
        name for name in scenario.hidden_facts if volunteered.get(name) is None and bears_on_answer(scenario.case, name)
    ]


def bears_on_answer(case: Case, name: str) -> bool:
    """Return whether the answer changes without a fact or, if the fact is a boolean, with its opposite."""
    facts = dict(case.facts)
    value = facts.pop(name)
    if isinstance(value, bool):
        facts[name] = not value
    try:
        return case.recalculate(facts).answer != case.working.answer
    except ValueError:
        return True  # The calculation fails without it.


def explain_mistake(card: Scorecard, expected: AnswerKnown, figure: Decimal | None) -> Iterator[str]:
    """Yield the lines of a wrong answer's debrief: what the agent overlooked, and then the right calculation."""
    # `misses` holds the figure that each overlooked rule would give, worked out in advance.
    missed_rules = [wrong.without for wrong in expected.misses if wrong.figure == figure]
    if figure is not None and missed_rules:
        yield f"{with_unit(figure, expected)} is the figure without {', or without '.join(missed_rules)}."
    unasked_facts = [label for label, was_asked in card.facts.items() if not was_asked]
    if unasked_facts:
        yield f"Never asked for: {', '.join(unasked_facts)}."
    unopened_policies = [name for name, was_opened in card.policies.items() if not was_opened]
    if unopened_policies:
        yield f"Never opened: {', '.join(unopened_policies)}."
    yield f"The working: {'; '.join(step.text for step in expected.steps)}."


def passages_to_review(card: Scorecard, expected: AnswerKnown, figure: Decimal | None) -> dict[str, str]:
    """Return the passages that explain a wrong figure, by section id.

    It prefers the missed rule's passages, then those of a policy that nobody saw, and then all that were needed.
    """
    if figure == expected.figure:
        return {}  # The figure was right, so the mistake was in what the agent did.
    missed_ids = [id for miss in expected.misses if miss.figure == figure for id in miss.sections]
    unopened_ids = [id for id in expected.passages if not card.policies[id.split("/")[0]]]
    section_ids = missed_ids or unopened_ids or list(expected.passages)
    return {id: expected.passages[id] for id in section_ids}
