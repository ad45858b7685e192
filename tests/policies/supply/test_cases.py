"""Kestrel Supply's standard and generated cases."""

from collections import Counter

import pytest

from kestrel.policies.supply.calculator import calculate
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.policies.supply.generator import generate


def test_the_standard_sixteen_are_four_of_each_kind():
    kinds = Counter("follow-up" if len(case.messages) > 1 else len(case.working.needs) for case in STANDARD_CASES)
    assert kinds == {1: 4, 2: 4, 3: 4, "follow-up": 4}
    assert "$28.40" in [case.working.figure for case in STANDARD_CASES]


@pytest.mark.parametrize("case", STANDARD_CASES, ids=lambda case: case.id)
def test_every_policy_that_a_standard_case_needs_changes_its_answer(case):
    without = {"membership": {"tier": "none"}, "shipping": {"drop_off": True}}
    for policy in case.working.needs[1:]:
        assert calculate(case.function, case.facts | without[policy]).answer != case.working.answer


def test_a_seed_always_gives_the_same_cases_and_another_seed_gives_others():
    assert list(generate(20, 7)) == list(generate(50, 7))[:20]
    assert not {case.messages for case in generate(20, 7)} & {case.messages for case in generate(20, 8)}


@pytest.mark.parametrize("seed", range(3))
def test_eighty_cases_cover_every_rule_and_both_sides_of_the_boundaries(seed):
    cases = list(generate(80, seed))
    rules = {rule for case in cases for rule in case.working.rules}
    assert rules == {rule for case in generate(2000, 99) for rule in case.working.rules}
    values = {fact for case in cases for fact in case.facts.items()}
    for name, boundaries in {
        "weight_kg": (2, 2.1, 5, 5.1, 10, 10.1, 20, 20.1, 40),
        "longest_side_cm": (120, 121),
        "order_total": (99.99, 100),
        "order_hour": (13, 14, 15, 16, 17, 18),
        "days_since_delivery": (3, 4, 7, 8, 15, 16, 30, 31, 37, 38, 45, 46, 90, 91),
    }.items():
        assert {(name, value) for value in boundaries} <= values
