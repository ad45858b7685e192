"""Grade the end state of a scenario, in the same way for a person and for an architecture."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from ...policies.calculation import Phrasebook
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...policies.store import Store
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.verdict import format_figure, is_right, stated_figure
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.values import Outcome, Scorecard
from ..engine.expected import expected_answer
from .listening import asked_for, refuses, with_unit

HUMAN = "a human agent"


def score(
    session: Session, store: Store, scenario: Scenario, persona: Persona, fault: str | None
) -> tuple[Scorecard, AnswerKnown | None]:
    """The scorecard and, if the last reply states a figure, the answer to mark it with."""
    state, turns = session.state, session.turns_in_context
    known = None if scenario.goal == "escalate" else expected_answer(scenario.case, store)
    figures = [
        stated_figure(replace(turn, expected=known), with_unit(turn.reply, known.function)) for turn in turns if known
    ]
    figure = next((one for one in reversed(figures) if one is not None), None)
    if figure is None and scenario.case.function == "refund" and any(refuses(turn.reply) for turn in turns):
        figure = Decimal(0)
    expected, got, right = ending(state, scenario, known, figure)
    figure = next((refund.amount for refund in state.refunds.values()), figure)
    calculator = store.calculator
    assert calculator is not None
    asked = {name for turn in turns for name in asked_for(turn.reply, calculator.phrasebook)}
    needs = scenario.case.needs if known else ()
    card = Scorecard(
        scenario.id,
        persona.id,
        state.desk.architecture,
        outcome(state, fault, right),
        expected,
        got,
        facts={
            calculator.facts[name].label: name in asked
            for name in worth_asking(scenario, turns[0].message, calculator.phrasebook)
        },
        policies={name: name in (*state.desk.seen, *state.desk.skills) for name in needs},
        turns=len(turns),
        seconds=round(sum(turn.seconds for turn in turns), 3),
    )
    if card.outcome != "wrong":
        problem = state.latest.problem
        card = replace(card, debrief=(fault,) if fault else (problem.text,) if problem else ())
    elif known:
        card = replace(card, debrief=tuple(debrief(card, known, figure)), passages=missed(card, known, figure))
    return card, known if figures and figures[-1] is not None and not fault else None


def ending(
    state: State, scenario: Scenario, known: AnswerKnown | None, figure: Decimal | None
) -> tuple[str, str, bool]:
    """What should have happened, what did, and whether those are the same."""
    done = [f"a refund of ${one.amount:,.2f} for {one.order}" for one in state.refunds.values()]
    done += [HUMAN] * (state.escalated is not None)
    if known is None:
        return HUMAN, " and ".join(done) or "no escalation", done == [HUMAN]
    said = "no clear figure" if figure is None else format_figure(known, figure)
    if scenario.goal == "figure":
        right = figure is not None and is_right(known, figure) and not done
        return format_figure(known, known.figure), " and ".join([said, *done]), right
    if not known.figure:
        return "no refund", " and ".join(done) or ("no refund" if figure == 0 else said), figure == 0 and not done
    expected = f"a refund of ${known.figure:,.2f} for {scenario.order}"
    return expected, " and ".join(done) or f"{said}, and no request", done == [expected]


def outcome(state: State, fault: str | None, right: bool) -> Outcome:
    if fault:
        return "simulator_fault"
    if state.latest.stop in ("error", "interrupted"):
        return "error"
    return "right" if right else "wrong"


def worth_asking(scenario: Scenario, opening: str, phrasebook: Phrasebook) -> Iterator[str]:
    """The facts that the customer keeps back and that bear on the answer."""
    case, volunteered = scenario.case, phrasebook.read_facts(opening)
    for name in scenario.hidden_facts if scenario.goal != "escalate" else ():
        others = {key: value for key, value in case.facts.items() if key != name}
        other_way = {name: not case.facts[name]} if isinstance(case.facts[name], bool) else {}
        try:
            matters = case.recalculate(others | other_way).answer != case.working.answer
        except ValueError:
            matters = True
        if matters and volunteered.get(name) is None:
            yield name


def debrief(card: Scorecard, known: AnswerKnown, figure: Decimal | None) -> Iterator[str]:
    if figure is not None and (rules := [miss.without for miss in known.misses if miss.figure == figure]):
        yield f"{format_figure(known, figure)} is the figure without {', or without '.join(rules)}."
    if unasked := [name for name, asked in card.facts.items() if not asked]:
        yield f"Never asked for: {', '.join(unasked)}."
    if unopened := [name for name, opened in card.policies.items() if not opened]:
        yield f"Never opened: {', '.join(unopened)}."
    yield f"The working: {'; '.join(step.text for step in known.steps)}."


def missed(card: Scorecard, known: AnswerKnown, figure: Decimal | None) -> dict[str, str]:
    """The passages behind the missed rule, or else those of a policy left shut, or else all that were needed."""
    if figure is not None and is_right(known, figure):
        return {}
    behind = [section for miss in known.misses if miss.figure == figure for section in miss.sections]
    shut = [section for section in known.passages if not card.policies[section.split("/")[0]]]
    return {section: known.passages[section] for section in behind or shut or known.passages}
