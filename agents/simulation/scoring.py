"""Grade the end state of a scenario, in the same way for a person and for an architecture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ...policies.calculation import Calculator
from ...policies.cases import Case
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...policies.store import Store
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.verdict import format_figure, is_right, stated_figure
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Outcome, Scorecard
from ..engine.expected import expected_answer
from .listening import add_missing_unit, refuses_refund, requested_facts

ESCALATION = "a human agent"


class Ending(NamedTuple):
    """How a scenario should have ended and how it did, both in words, and whether that counts as right."""

    expected: str
    actual: str
    is_right: bool


def score(
    session: Session, store: Store, scenario: Scenario, persona: Persona, simulator_error: str | None
) -> tuple[Scorecard, AnswerKnown | None]:
    """Return the scorecard. If the last reply states a figure, also return the right answer, to give it a verdict.

    `simulator_error` describes any mistake by the simulated customer. If there was one, the agent is not graded.
    """
    assert store.calculator is not None
    state = session.state
    turns = session.turns_in_context
    # A scenario that should end in escalation has no figure to get right.
    expected = None if scenario.goal == "escalate" else expected_answer(scenario.case, store)
    figures = [figure_in_reply(turn, expected) for turn in turns] if expected else []
    figure = final_figure(figures, turns, scenario)
    ending = compare_ending(state, scenario, expected, figure)
    needed_policies = scenario.case.needs if expected else ()
    policies_seen = {*state.desk.seen, *state.desk.skills}
    card = Scorecard(
        scenario=scenario.id,
        persona=persona.id,
        player=state.desk.architecture,
        outcome=outcome_of(state, ending, simulator_error),
        expected=ending.expected,
        got=ending.actual,
        facts=fact_checklist(scenario, turns, store.calculator),
        policies={name: name in policies_seen for name in needed_policies},
        turns=len(turns),
        seconds=round(sum(turn.seconds for turn in turns), 3),
    )

    if simulator_error:
        return replace(card, debrief=(simulator_error,)), None
    if card.outcome == "wrong" and expected:
        # If a refund was requested, its amount is the figure to explain, whatever the agent said.
        figure = next((refund.amount for refund in state.refunds.values()), figure)
        debrief = tuple(explain_mistake(card, expected, figure))
        card = replace(card, debrief=debrief, passages=passages_to_review(card, expected, figure))
    elif card.outcome != "wrong" and state.latest.problem:
        card = replace(card, debrief=(state.latest.problem.text,))
    ends_with_figure = bool(figures) and figures[-1] is not None
    return card, expected if ends_with_figure else None


def figure_in_reply(turn: TurnRecord, expected: AnswerKnown) -> Decimal | None:
    """Return the figure that a turn's reply gives as its answer, if it gives one. A bare "28.40" counts as $28.40."""
    return stated_figure(replace(turn, expected=expected), add_missing_unit(turn.reply, expected.function))


def final_figure(figures: Sequence[Decimal | None], turns: Sequence[TurnRecord], scenario: Scenario) -> Decimal | None:
    """Return the last figure that the agent gave. With none, refusing a refund counts as a figure of zero."""
    for figure in reversed(figures):
        if figure is not None:
            return figure
    if scenario.case.function == "refund" and any(refuses_refund(turn.reply) for turn in turns):
        return Decimal(0)
    return None


def compare_ending(state: State, scenario: Scenario, expected: AnswerKnown | None, figure: Decimal | None) -> Ending:
    """Compare what the agent said and did with the scenario's goal. Any action beyond the goal makes it wrong."""
    actions = [f"a refund of ${refund.amount:,.2f} for {refund.order}" for refund in state.refunds.values()]
    if state.escalated is not None:
        actions.append(ESCALATION)
    actions_text = " and ".join(actions)
    if expected is None:  # The goal is to reach a person.
        return Ending(ESCALATION, actions_text or "no escalation", is_right=actions == [ESCALATION])

    figure_text = "no clear figure" if figure is None else format_figure(expected, figure)
    if scenario.goal == "figure":
        is_right_figure = figure is not None and is_right(expected, figure)
        actual = " and ".join([figure_text, *actions])
        return Ending(format_figure(expected, expected.figure), actual, is_right=is_right_figure and not actions)

    if not expected.figure:  # The customer wants a refund, and is owed none.
        has_refused = figure == 0
        answer_text = "no refund" if has_refused else figure_text
        return Ending("no refund", actions_text or answer_text, is_right=has_refused and not actions)

    refund_text = f"a refund of ${expected.figure:,.2f} for {scenario.order}"
    return Ending(refund_text, actions_text or f"{figure_text}, and no request", is_right=actions == [refund_text])


def outcome_of(state: State, ending: Ending, simulator_error: str | None) -> Outcome:
    """Return right or wrong, or an error outcome if the simulated customer or the last turn failed."""
    if simulator_error:
        return "simulator_fault"
    if state.latest.stop in ("error", "interrupted"):
        return "error"
    return "right" if ending.is_right else "wrong"


def fact_checklist(scenario: Scenario, turns: Sequence[TurnRecord], calculator: Calculator) -> dict[str, bool]:
    """Return whether the agent asked for each fact that it needed to ask for, by the fact's label.

    Those are the hidden facts that bear on the answer and that the customer's first message did not give.
    """
    if scenario.goal == "escalate":
        return {}
    volunteered = calculator.phrasebook.read_facts(turns[0].message)
    requested = {name for turn in turns for name in requested_facts(turn.reply, calculator.phrasebook)}
    return {
        calculator.facts[name].label: name in requested
        for name in scenario.hidden_facts
        if volunteered.get(name) is None and bears_on_answer(scenario.case, name)
    }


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
        yield f"{format_figure(expected, figure)} is the figure without {', or without '.join(missed_rules)}."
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
    if figure is not None and is_right(expected, figure):
        return {}  # The figure was right, so the mistake was in what the agent did.
    missed_ids = [id for miss in expected.misses if miss.figure == figure for id in miss.sections]
    unopened_ids = [id for id in expected.passages if not card.policies[id.split("/")[0]]]
    section_ids = missed_ids or unopened_ids or list(expected.passages)
    return {id: expected.passages[id] for id in section_ids}
