"""Record a case's right answer, with the wrong figures that missing a rule would give."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from ...policies.calculation import Facts
from ...policies.cases import Case
from ...policies.numbers import NUMBER, read_number
from ...policies.store import Store
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.mentions import figures_in
from ...transcripts.state import unique
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Step, WrongFigure

MONEY = re.compile(rf"(\$ ?)?{NUMBER}( ?\$| dollars| usd)?")
DAYS = re.compile(rf"{NUMBER}( (?:business |working )?days?)?")
ASKS_FOR_MONEY = re.compile(r"how much|\b(fee|cost|price|refund)\b|\$")
ASKS_FOR_DAYS = re.compile(r"how many (\w+ )?days")


def expected_answer(case: Case, store: Store, earlier_turns: Iterable[TurnRecord] = ()) -> AnswerKnown:
    """Return the event that holds all that is needed to judge a reply to a case."""
    expected = written_answer(case) if case.function == "given" else calculated_answer(case, store)
    if expected.function == "words":
        return expected
    said_before = any(expected.figure in figures_in(turn.reply, expected.function) for turn in earlier_turns)
    return replace(expected, said_before=said_before)


def calculated_answer(case: Case, store: Store) -> AnswerKnown:
    """Return the answer that the store's calculator gives, with its steps and the sections that they use."""
    working = case.working
    return AnswerKnown(
        working.function,
        dict(case.facts),
        working.answer,
        steps=tuple(Step(step.section, step.text) for step in working.steps),
        passages={id: store.sections[id].text for id in working.sections},
        misses=tuple(wrong_figures(case)),
        case=case.id,
    )


def written_answer(case: Case) -> AnswerKnown:
    """Return an answer that someone wrote down, as a number of days, an amount of money or, failing those, words.

    A bare number takes its unit from the question.
    """
    answer = case.answer.lower().rstrip(".")
    question = case.messages[-1].lower()
    passages = {f"{policy}/": "" for policy in case.needs}
    as_words = AnswerKnown("words", case.facts, Decimal(0), (), passages, case=case.id)

    days = DAYS.fullmatch(answer)
    if days and (days[2] or ASKS_FOR_DAYS.search(question)):
        return replace(as_words, function="delivery_days", figure=Decimal(str(read_number(days[1]))))
    money = MONEY.fullmatch(answer)
    if money and (money[1] or money[3] or ASKS_FOR_MONEY.search(question)):
        return replace(as_words, function="amount", figure=Decimal(str(read_number(money[2]))))
    return as_words


def case_of(turn: TurnRecord, store: Store) -> Case | None:
    """Return a turn's question as a case that can be asked again, or None if the store cannot give its answer."""
    expected = turn.expected
    if expected is None:
        return None
    if "answer" in expected.facts or expected.function in ("amount", "words"):
        return Case(expected.case, (turn.message,), "given", {"answer": "", **expected.facts})
    if store.calculator is None:
        return None
    try:
        store.calculator.calculate(expected.function, expected.facts)
    except ValueError:
        return None  # The facts came from a file, and are not ones that the calculator takes.
    return Case(expected.case, (turn.message,), expected.function, expected.facts, store.calculator.calculate)


def wrong_figures(case: Case) -> Iterator[WrongFigure]:
    """Yield each wrong figure with its simplest explanation: one missed rule, a whole group of them, or two rules."""
    working = case.working
    one_rule = [wrong_figure(case, rule, case.facts, [rule]) for rule in working.rules]
    whole_group = [wrong_figure(case, name, facts, []) for name, facts in working.oversights.items()]
    two_rules = [wrong_figure(case, " and ".join(pair), case.facts, pair) for pair in combinations(working.rules, 2)]

    explained = {working.answer}
    for candidates in (one_rule, whole_group, two_rules):
        new = [candidate for candidate in candidates if candidate and candidate.figure not in explained]
        yield from new
        explained |= {candidate.figure for candidate in new}


def wrong_figure(case: Case, mistake: str, facts: Facts, without: Sequence[str]) -> WrongFigure | None:
    """Return the figure that a mistake gives, with the sections that the mistake ignores."""
    right = case.working
    try:
        wrong = case.recalculate(facts, without)
    except ValueError:
        return None  # Without the rule, a fact that did not matter is now needed and is out of range.
    first_difference = [step.section for step in right.steps if step not in wrong.steps][:1]
    unused = [section for section in right.sections if section not in wrong.sections]
    return WrongFigure(mistake, wrong.answer, unique(first_difference, unused))
