"""What the assignments ask, and what their parts accept."""

import re
import runpy
from collections import defaultdict
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import reddog_env
import truth
from reddog_experiments.teaching.homework.marker.odds import ODDS
from snippets import ROOT

MEASURED = runpy.run_path(ROOT / "experiments/measurements/homework.py")
faults, BUGS = MEASURED["faults"], MEASURED["BUGS"]


@cache
def chances_to_win(decks):
    """From every deal of three cards, with no formula."""
    dealt, won = defaultdict(Fraction), defaultdict(Fraction)
    for (first, second, third), chance in truth.triples(decks).items():
        spread = abs(first - second) - 1
        dealt[spread] += chance
        won[spread] += chance * (min(first, second) < third < max(first, second))
    return {spread: won[spread] / dealt[spread] for spread in range(1, 12)}


def expected_value(spread, amount, payouts, decks):
    chance = chances_to_win(decks)[spread]
    return (1 + amount) * (chance * payouts[spread - 1] - (1 - chance))


ENUMERATED = {
    "expected_value": expected_value,
    "best_raise": lambda spread, *rules: np.float64(expected_value(spread, 1, *rules)) >= 0,
    "fair_payout": lambda spread, decks: 1 / chances_to_win(decks)[spread] - 1,
}


def odds_faults(seed=0, **functions):
    work = ODDS.work_of(ODDS.run(ENUMERATED | functions, seed))
    return {part.name: part.judge(work) for part in ODDS.parts if part.judge(work)}


def test_odds_accepts_answers_found_by_dealing_every_hand():
    assert [odds_faults(seed) for seed in range(3)] == [{}] * 3


@pytest.mark.parametrize(
    ("bug", "lost"),
    [
        ("rule of seven", ["best raise"]),
        ("raises as if one deck", ["best raise"]),
        ("always one deck", ["shoes", "best raise", "fair payout"]),
        ("ignores the raise", ["raises", "shoes"]),
        ("pays back the stake", ["fair payout"]),
    ],
)
def test_a_bug_in_the_odds_loses_its_own_parts(bug, lost):
    assert list(faults("odds", BUGS["odds"][bug], seed=0)) == lost


def test_the_worked_case_ends_with_the_right_answer():
    feedback = odds_faults(expected_value=lambda *_: 0)["shoes"]
    call, answer = re.match(r"Your (.*) returned 0\..* value of (.*)\.$", feedback).groups()
    assert float(answer) == pytest.approx(eval(call), rel=1e-5)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda *_: 1 / 0, "raised ZeroDivisionError"),
        (lambda *_: None, "printing it is not enough"),
        (lambda *_: "3", "returned '3', which is not a number"),
        (lambda *_: np.nan, "returned nan"),
        (lambda: 3, "raised TypeError"),
    ],
)
def test_one_broken_function_loses_only_its_own_part(function, words):
    [(part, feedback)] = odds_faults(fair_payout=function).items()
    assert (part, words in feedback) == ("fair payout", True)


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    ("bug", "part", "words"),
    [("step size 0.5", "averages", "value is 4.5"), ("discount 1", "values", "discount of 1.00")],
)
def test_q_learning_must_average_and_discount(bug, part, words):
    [(lost, feedback)] = faults("q-learning", BUGS["q-learning"][bug], seed=0).items()
    assert (lost, words in feedback) == (part, True)


@pytest.mark.end_to_end
def test_reinforce_must_average():
    assert list(faults("reinforce", BUGS["reinforce"]["step size 0.5"], seed=0)) == ["averages"]


@pytest.mark.end_to_end
def test_a_slow_but_correct_policy_is_told_to_take_larger_steps():
    assert "larger step size" in faults("reinforce", ("0.05 *", "0.001 *"), seed=0)["gradient"]


@pytest.fixture
def starter(reddog):
    def load(assignment):
        assert reddog(f"homework {assignment} --out hw").status == 0
        return runpy.run_path(str(next(Path("hw/student").glob("*.py"))))

    return load


@pytest.mark.parametrize("assignment", ["q-learning", "reinforce"])
def test_the_trial_prints_the_exact_regret(starter, capsys, assignment):
    raises = [1, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1]
    starter(assignment)["print_regret"](np.eye(2)[raises])
    _, *rows, _, mean = capsys.readouterr().out.splitlines()
    odds = reddog_env.solve().odds[1:12]
    regrets = [
        float(abs(one.edge)) * (one.best_raise != a) for one, a in zip(odds, raises, strict=True)
    ]
    assert [float(row.split()[-1]) for row in rows] == pytest.approx(regrets, abs=5e-4)
    expected = np.average(regrets, weights=[float(one.probability) for one in odds])
    assert f"Mean regret: {expected:.4f}" in mean


def test_the_trial_deals_red_dog(starter):
    env = starter("q-learning")["RedDog"]()
    env.reset(seed=0)
    rewards = defaultdict(list)
    for _ in range(20_000):
        rewards[env.reset()[0] + 1].append(env.step(1)[1])
    for spread, odds in enumerate(reddog_env.solve().odds[1:12], start=1):
        assert set(rewards[spread]) == {-2, 2 * odds.payout}
        won = np.mean(np.array(rewards[spread]) > 0)
        assert won == pytest.approx(float(odds.win_probability), abs=0.05)


def test_a_missing_function_costs_only_its_own_part():
    functions = {name: one for name, one in ENUMERATED.items() if name != "fair_payout"}
    work = ODDS.work_of(ODDS.run(functions, 0))
    assert [part.name for part in ODDS.parts if part.judge(work)] == ["fair payout"]


def test_a_rounded_answer_is_told_the_tolerance():
    faults = odds_faults(fair_payout=lambda *given: round(ENUMERATED["fair_payout"](*given), 2))
    assert "Do not round" in faults["fair payout"]
