import json
from collections import defaultdict

import pytest

from kestrel.agents.bench.statistics import pass_k, sign_test, wilson_interval, wins_and_losses
from support import WIRE


def test_pass_k_gives_the_figures_that_tau_bench_publishes():
    path = WIRE.parent / "samples" / "tau-bench" / "airline_gpt-4o_200_rewards.json"
    if not path.exists():
        pytest.skip("there are no samples here")
    tasks = defaultdict(list)
    for trial in json.loads(path.read_text()):
        tasks[trial["task_id"]].append(trial["reward"] == 1)
    assert [round(pass_k(tasks.values(), k), 3) for k in (1, 2, 3, 4)] == [0.420, 0.273, 0.220, 0.200]


def test_pass_k_is_over_the_questions_with_enough_repeats():
    questions = [[True, True, False], [True, True, True], [False]]
    assert [pass_k(questions, k) for k in (2, 3, 4)] == [pytest.approx(2 / 3), 0.5, None]


def test_repeats_that_agree_do_not_narrow_an_interval():
    once = [[True]] * 8 + [[False]] * 2
    assert (
        wilson_interval(once)
        == wilson_interval([grades * 30 for grades in once])
        == pytest.approx((0.4902, 0.9433), abs=1e-4)
    )
    assert wilson_interval([[True]] * 16) == pytest.approx((0.8064, 1), abs=1e-4)


@pytest.mark.parametrize(("wins", "losses", "chance"), [(0, 0, 1), (5, 0, 1 / 16), (0, 6, 1 / 32), (9, 1, 22 / 1024)])
def test_the_sign_test(wins, losses, chance):
    assert sign_test(wins, losses) == chance


def test_the_sign_test_takes_thousands_of_questions():
    assert sign_test(2600, 2400) == pytest.approx(0.00488, abs=1e-4)


def test_only_questions_that_both_were_graded_on_are_paired():
    first = {"a": [True, False], "b": [False], "c": [True]}
    second = {"a": [False, False], "b": [True], "d": [False]}
    assert wins_and_losses(first, second) == (1, 1)


def test_more_repeats_do_not_make_a_side_seem_worse():
    assert wins_and_losses({"a": [True]}, {"a": [True, True, False]}) == (0, 0)
