"""The right answer that an event holds, as a typed value and in words."""

from decimal import Decimal

from ..display.text import fact_value
from ..events import AnswerKnown
from ..state import unique
from ..turns import TurnRecord
from .answers.amounts import Amount
from .answers.parsing import parse_answer
from .answers.protocol import Answer
from .answers.units import BUSINESS_DAY, DAY, DOLLAR


def right_answer(known: AnswerKnown) -> Answer:
    if known.function == "words":
        return parse_answer(str(known.facts.get("answer", "")))
    return with_unit(known.figure, known)


def with_unit(figure: Decimal, known: AnswerKnown) -> Amount:
    """Return a figure in the unit of the calculator function that gave the right answer: dollars or days."""
    if known.function != "delivery_days":
        return Amount(figure, DOLLAR)
    # The calculator counts business days, but an answer that someone wrote down may not.
    return Amount(figure, DAY if "answer" in known.facts else BUSINESS_DAY)


def typed_question_facts(turn: TurnRecord) -> list[str]:
    """Return each fact that the verdict on a typed question rests on, with the customer's words for it if known.

    The list is empty for a case, whose facts are not in doubt.
    """
    if turn.facts_read:
        return [fact_in_words(fact.name, fact.value, fact.quotation) for fact in turn.facts_read.facts]
    if turn.expected and turn.expected.case is None and turn.expected.steps:
        return [fact_in_words(name, value) for name, value in turn.expected.facts.items()]
    return []


def fact_in_words(name: str, value: bool | int | float | str | None, quotation: str = "") -> str:
    """Return a fact in a few words, such as "weight kg 8 (“eight kilos”)"."""
    shown = "?" if value is None else fact_value(value)
    words = f"{name.replace('_', ' ')} {shown}"
    return words if quotation.lower() in ("", shown.lower()) else f"{words} (“{quotation}”)"


def needed_policies(turn: TurnRecord) -> tuple[str, ...]:
    """Return the policies that a turn's right answer needs, of those that it tracked.

    An imported turn tracked none. One that filled in a form needs none, since the calculator applies them.
    """
    passages = turn.expected.passages if turn.expected and not turn.form else ()
    policies = unique(section.partition("/")[0] for section in passages)
    return tuple(policy for policy in policies if policy in turn.policies)
