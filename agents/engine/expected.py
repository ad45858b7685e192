"""Record a case's right answer, with the wrong figures that missing a rule would give."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, islice
from typing import NamedTuple

from ...frozen import replace
from ...policies.calculation import Facts, Working
from ...policies.cases import Case, case_with_answer
from ...policies.store import Store
from ...transcripts.events import AnswerKnown
from ...transcripts.grading.known import right_answer
from ...transcripts.state import unique
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Step, WrongFigure


class Mistake(NamedTuple):
    """A wrong way to work out a figure: from other facts, or without some rules."""

    name: str
    facts: Facts
    ignored_rules: Sequence[str]


def expected_answer(case: Case, store: Store, earlier_turns: Iterable[TurnRecord] = ()) -> AnswerKnown:
    """Return the event that holds all that is needed to judge a reply to a case."""
    expected = written_answer(case) if case.function == "given" else calculated_answer(case, store)
    said_before = right_answer(expected).is_in_any(turn.reply for turn in earlier_turns)
    return replace(expected, said_before=said_before)


def calculated_answer(case: Case, store: Store) -> AnswerKnown:
    """Return the answer that the store's calculator gives, with its steps and the sections that they use."""
    assert store.calculator is not None
    working = case.working
    return AnswerKnown(
        working.function,
        dict(case.facts),
        working.answer,
        steps=tuple(Step(step.section, step.text) for step in working.steps),
        passages={id: store.sections[id].text for id in working.sections},
        misses=tuple(wrong_figures(case)),
        case=case.id,
        question=str(store.calculator.phrasebook.new_question(working.function, dict(case.facts), {})),
    )


def written_answer(case: Case) -> AnswerKnown:
    """Return an answer that someone wrote down. The grader works out its type from its text."""
    passages = {f"{policy}/": "" for policy in case.needs}
    return AnswerKnown("words", case.facts, Decimal(0), (), passages, case=case.id)


def case_of(turn: TurnRecord, store: Store) -> Case | None:
    """Return a turn's question as a case that can be asked again, or None if the store cannot give its answer.

    A question whose facts were read from the dialogue is no case, since they can be read again.
    """
    expected = turn.expected
    if expected is None or expected.from_dialogue:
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
    right = case.working
    one_rule = [Mistake(rule, case.facts, [rule]) for rule in right.rules]
    whole_group = [Mistake(name, facts, []) for name, facts in right.oversights.items()]
    two_rules = [Mistake(" and ".join(pair), case.facts, pair) for pair in combinations(right.rules, 2)]

    explained = {right.answer}
    for mistakes in (one_rule, whole_group, two_rules):
        new = list(new_wrong_figures(case, mistakes, explained))
        yield from new
        explained |= {wrong.figure for wrong in new}


def new_wrong_figures(case: Case, mistakes: Iterable[Mistake], explained: set[Decimal]) -> Iterator[WrongFigure]:
    """Yield the figure that each mistake gives, with the sections that it ignores. Skip figures in `explained`."""
    right = case.working
    for mistake in mistakes:
        try:
            wrong = case.recalculate(mistake.facts, mistake.ignored_rules)
        except ValueError:
            continue  # Without the rule, a fact that did not matter is now needed and is out of range.
        if wrong.answer not in explained:
            yield WrongFigure(mistake.name, wrong.answer, ignored_sections(right, wrong))


def ignored_sections(right: Working, wrong: Working) -> tuple[str, ...]:
    """Return the section of the first step that the wrong calculation skips, and then those that it never uses."""
    missed_sections = (step.section for step in right.steps if step not in wrong.steps)
    used = wrong.sections
    return unique(islice(missed_sections, 1), (section for section in right.sections if section not in used))


def case_for_store(case: Case, store: Store) -> Case:
    """Return a case as it is to be asked in a store that it may not have come from.

    If the store has the same question, its own answer is the right one. Otherwise the case keeps its answer.
    """
    own = own_version(case, store)
    if own:
        return replace(own, messages=case.messages)
    if case.function == "given" or store.calculator:
        return case
    return case_with_answer(case.id, case.messages, case.answer, [name for name in case.needs if name in store.teams])


def own_version(case: Case, store: Store) -> Case | None:
    """Return the store's case that asks the same, under the same id or else under another.

    A case that was taken from one turn has only the last of its messages, and is then known by its id alone.
    """
    if case.id is None:
        return None
    words = case.asked_words
    namesake = store.find_case(case.id)
    if namesake and namesake.asked_words[-len(words) :] == words:
        return namesake
    return store.cases_by_words.get(words)
