"""Make the scorecard for a scenario, in the same way for a person and for an architecture."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ...frozen import replace
from ...policies.cases import Case
from ...policies.language.dialogue import follow
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.known import with_unit
from ...transcripts.state import State
from ...transcripts.values import Scorecard
from ..engine.conversation import Conversation
from ..engine.expected import expected_answer
from .coaching import Conduct, advise, check_habits, model_answer
from .conduct import FinalAnswer, find_final_answer, find_requests
from .endings import escalation_ending, figure_ending, task_ending
from .listening import Heard
from .scripted_customer import ScriptedCustomer

ANSWER = "answer"  # The key of the agent's answer among a scorecard's quotations.


async def score(
    chat: Conversation, script: ScriptedCustomer, right_end: State, simulator_error: str | None, withholding: str | None
) -> Scorecard:
    """Return the scorecard, and give a verdict to the reply that holds the agent's answer.

    `right_end` holds what a task's expected actions change. After a `simulator_error` the agent is not graded. Nor is
    it to blame for a wrong outcome if the customer was `withholding` a fact. Each describes the customer's mistake.
    """
    scenario = script.scenario
    state = chat.session.state
    is_graded = not simulator_error and state.latest.stop not in ("error", "interrupted")
    heard = [script.ear.hear(turn.reply) for turn in chat.session.turns_in_context]
    expected = expected_answer(scenario.case, chat.store) if scenario.case else None
    answer = FinalAnswer()
    if expected:
        is_graded_on_words = scenario.goal == "figure" or not expected.figure or state.is_bot
        answer = await find_final_answer(chat, expected, use_reader=is_graded and is_graded_on_words)
        ending = figure_ending(state, scenario, expected, answer, heard)
    elif scenario.goal == "escalate":
        ending = escalation_ending(state)
    else:
        ending = await task_ending(chat, scenario, right_end, script.ear, use_reader=is_graded)
    card = await blank_card(chat, script, use_reader=is_graded)
    card = replace(card, outcome=ending.outcome, expected=ending.expected, got=ending.actual)

    fault = simulator_error or (withholding if is_graded and card.outcome != "right" else None)
    if fault:
        return replace(card, outcome="simulator_fault", debrief=(fault,))
    problem = (state.latest.problem.text,) if state.latest.problem else ()
    if not is_graded:
        return replace(card, outcome="error", debrief=problem)

    card = replace(card, verdict_by=ending.source, debrief=problem, checks=ending.checks)
    if expected and answer.verdict and answer.turn:
        chat.record_grading(answer.turn, expected)
    quotation = (answer.verdict.quotation if answer.verdict else "") or ending.quotation
    if quotation:
        card = replace(card, quotations={**card.quotations, ANSWER: quotation})
    if card.outcome == "unclear" and not card.checks:
        card = replace(card, unchecked=(*card.unchecked, "what the agent's answer was"))
    if card.outcome == "wrong" and expected:
        # If a refund was requested, its amount is the figure to explain, whatever the agent said.
        said = answer.verdict.figure if answer.verdict else None
        figure = next((refund.amount for refund in state.refunds.values()), said)
        debrief = tuple(explain_mistake(card, expected, figure))
        card = replace(card, debrief=debrief, passages=passages_to_review(card, expected, figure))
    return with_coaching(card, chat, script, heard)


def with_coaching(card: Scorecard, chat: Conversation, script: ScriptedCustomer, heard: Sequence[Heard]) -> Scorecard:
    """Add the habits, the advice and a model answer to a scorecard. Abuse makes its outcome wrong."""
    scenario = script.scenario
    state = chat.session.state
    lookups = frozenset(tool.name for tool in chat.store.tools if tool.read_only)
    actions = frozenset(tool.name for tool in chat.store.tools if tool.read_only is False or tool.needs_approval)
    actions |= {change.tool for change in state.record_changes}
    conduct = Conduct(scenario, chat.session.turns_in_context, heard, lookups, actions)
    card = replace(card, habits=check_habits(conduct, card))
    if conduct.line("abuse"):
        card = replace(card, outcome="wrong", got=f"{card.got}, with abuse of the customer", verdict_by="pattern")
    calculator = chat.store.calculator
    result_words = calculator.functions[scenario.case.working.function].result if calculator and scenario.case else ""
    return replace(card, advice=advise(card, conduct), model_answer=model_answer(scenario, result_words))


async def blank_card(chat: Conversation, script: ScriptedCustomer, use_reader: bool) -> Scorecard:
    """Return a scorecard with no ending yet, which says what the agent asked for and which policies it opened."""
    scenario = script.scenario
    labels = {name: script.phrasebook.label_of(name) for name in facts_to_ask_for(chat, script)}
    requests = await find_requests(chat, script.phrasebook, list(labels), script.requests, use_reader)
    desk = chat.session.state.desk
    turns = chat.session.turns_in_context
    needed_policies = scenario.case.needs if scenario.case else ()
    unchecked = [f"whether {label} was asked for" for name, label in labels.items() if name not in requests]
    if needed_policies and chat.session.state.is_bot:
        needed_policies = ()
        unchecked.append("which policies the bot read")
    return Scorecard(
        scenario=scenario.id,
        persona=script.persona.id,
        player=desk.architecture,
        outcome="unclear",
        expected="",
        got="",
        facts={label: bool(requests[name]) for name, label in labels.items() if name in requests},
        policies={name: name in desk.seen or name in desk.skills for name in needed_policies},
        turns=sum(turn.stop != "cancelled" for turn in turns),
        seconds=round(sum(turn.seconds for turn in turns), 3),
        unchecked=tuple(unchecked),
        quotations={labels[name]: quotation for name, quotation in requests.items() if quotation},
    )


def facts_to_ask_for(chat: Conversation, script: ScriptedCustomer) -> list[str]:
    """Return the names of the hidden facts that bear on the ending, and that the customer's first message lacks."""
    scenario = script.scenario
    opening = chat.session.turns_in_context[0].message
    volunteered = script.phrasebook.read_facts(opening)
    for topic in follow(chat.store, [("", opening)], {}, {}).topics:
        volunteered |= topic.intent.facts
    names = [name for name in scenario.hidden_facts if volunteered.get(name) is None]
    if scenario.case:
        return [name for name in names if bears_on_answer(scenario.case, name)]
    return names if scenario.needs_action else []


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
    unopened_ids = [id for id in expected.passages if card.policies.get(id.split("/")[0]) is False]
    section_ids = missed_ids or unopened_ids or list(expected.passages)
    return {id: expected.passages[id] for id in section_ids}
