"""Work out a case's right answer, and the wrong ones that a missed rule would give."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from ...policies.cases import Case
from ...policies.loading.documents import kestrel_supply
from ...policies.supply.calculator import Facts, calculate
from ...policies.supply.extraction import NUMBER, number
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.mentions import figures_in
from ...transcripts.state import unique
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Step, WrongFigure


def answer_to(case: Case, earlier: Iterable[TurnRecord]) -> AnswerKnown:
    if case.function == "given":
        return written_answer(case, earlier)
    working = case.working
    return AnswerKnown(
        case.function,
        dict(case.facts),
        working.answer,
        steps=tuple(Step(step.section, step.text) for step in working.steps),
        passages={id: kestrel_supply().sections[id].text for id in working.sections},
        misses=tuple(misses(case)),
        case=case.id,
        said_before=any(working.answer in figures_in(turn.reply, case.function) for turn in earlier),
    )


def written_answer(case: Case, earlier: Iterable[TurnRecord]) -> AnswerKnown:
    """A sum of money or a number of days is read out of the reply like any figure. Anything else is words."""
    answer, question = case.answer.lower().rstrip("."), case.messages[-1].lower()
    money = re.fullmatch(rf"(\$ ?)?{NUMBER}( ?\$| dollars| usd)?", answer)
    days = re.fullmatch(rf"{NUMBER}( (?:business |working )?days?)?", answer)
    known = AnswerKnown("words", case.facts, Decimal(0), (), {f"{name}/": "" for name in case.needs}, case=case.id)
    if days and (days[2] or re.search(r"how many (\w+ )?days", question)):
        known = replace(known, function="delivery_days", figure=Decimal(str(number(days[1]))))
    elif money and (money[1] or money[3] or re.search(r"how much|\b(fee|cost|price|refund)\b|\$", question)):
        known = replace(known, function="amount", figure=Decimal(str(number(money[2]))))
    said = known.function != "words" and any(known.figure in figures_in(one.reply, known.function) for one in earlier)
    return replace(known, said_before=said)


def case_of(turn: TurnRecord) -> Case | None:
    """The turn's question as a case, to ask again, if its answer is known."""
    if not (known := turn.expected):
        return None
    if "answer" in known.facts or known.function in ("amount", "words"):
        return Case(known.case, (turn.message,), "given", {"answer": "", **known.facts})
    try:
        calculate(known.function, known.facts)
    except ValueError:
        return None  # The facts came from a file, and are not ones that the calculator takes.
    return Case(known.case, (turn.message,), known.function, known.facts)


def misses(case: Case) -> Iterator[WrongFigure]:
    """Each wrong figure with its simplest explanation: one rule, then the whole membership, then two rules."""
    working = case.working
    explained = {working.answer}
    rounds: list[list[tuple[str, Facts, Sequence[str]]]] = [
        [(rule, case.facts, [rule]) for rule in working.rules],
        [(f"any {str(case.facts.get('tier')).title()} benefit", {**case.facts, "tier": "none"}, [])],
        [(" and ".join(pair), case.facts, pair) for pair in combinations(working.rules, 2)],
    ]
    for trials in rounds:
        found = []
        for name, facts, without in trials:
            try:
                other = calculate(working.function, facts, without)
                # The rule lies in the first step that differs, and in any section that is no longer used at all.
                first = [step.section for step in working.steps if step not in other.steps][:1]
                behind = unique(first, (section for section in working.sections if section not in other.sections))
                found.append(WrongFigure(name, other.answer, behind))
            except ValueError:
                continue  # Without the rule, a parcel that never mattered would have to ship, and cannot.
        yield from (miss for miss in found if miss.figure not in explained)
        explained |= {miss.figure for miss in found}
