"""The parts of a grade beside its regret: progress, means by spread, and what is stored."""

import json
from dataclasses import FrozenInstanceError, fields
from itertools import pairwise

import numpy as np
import pytest

import truth
from reddog_env import Grade, evaluate, grade, q_values, solve, stateful, with_critic
from reddog_env.games import make_game
from reddog_env.grading import grade_in

BANKROLL, SHOE = "RedDogBankroll-v0", "RedDogShoe-v0"
SMALL = {"chips": 4, "goal": 9, "hands": 5, "ante": 2}


def test_a_grade_survives_json_and_cannot_be_changed():
    result = grade("never", SHOE, episodes=50)
    stored = json.loads(json.dumps(result.to_dict()))
    assert Grade.from_dict(stored | {"from_a_later_release": 1}) == result
    for part in (result, result.counting, result.mistakes[0], result.spreads[0], evaluate("never")):
        assert all(one.kw_only for one in fields(part))
        with pytest.raises(FrozenInstanceError):
            part.value = 0


def test_an_exact_grades_progress_counts_hands(monkeypatch):
    monkeypatch.setattr("reddog_env.keys.bankroll.STAGE_SIZE", 2 * 10 * 13 * 3)
    shares = []
    grade_in(make_game(BANKROLL, **SMALL), "never", progress=shares.append)
    grade_in(make_game(), "never", progress=shares.append)
    assert shares == pytest.approx([0.4, 0.8, 1, 1])


def test_an_estimate_is_the_same_in_batches_of_any_size(monkeypatch):
    whole, shares = grade("always", SHOE, episodes=50), []
    monkeypatch.setattr("reddog_env.grading.estimating.BATCH", 20)
    split = grade_in(make_game(SHOE), "always", 50, progress=shares.append)
    assert (split.episodes, shares) == (50, [0, 0.4, 0.8])
    assert (split.regret, split.stderr) == pytest.approx((whole.regret, whole.stderr))
    costs = [[one.cost for one in result.mistakes] for result in (split, whole)]
    assert costs[0] == pytest.approx(costs[1])
    assert all(before >= after for before, after in pairwise(costs[0]))
    assert sum(costs[0]) == pytest.approx(sum(one.cost for one in split.spreads))
    assert sum(costs[0]) == pytest.approx(split.regret)


@pytest.mark.parametrize(("gamma", "decisions"), [(0.5, 100), (1, 500)])
def test_an_estimate_plays_on_only_for_the_counting_gain(monkeypatch, gamma, decisions):
    for name, value in {"BATCH": 10, "HANDS": 100, "MAX_HANDS": 500}.items():
        monkeypatch.setattr(f"reddog_env.grading.estimating.{name}", value)
    played = []
    grade(stateful(lambda: lambda seen: played.append(seen) or 0), SHOE, gamma=gamma)
    assert decisions <= len(played) < decisions + 200


def test_each_spread_has_its_mean_raises_and_its_part_of_the_regret():
    for row in grade(lambda spread: 1).spreads:
        best = float(row.spread >= 7)
        edge = sum(win * chance for win, chance in truth.wins(row.spread, 0, 1).items())
        lost = (best - 0.25) * edge
        assert (row.chosen, row.best, row.cost) == pytest.approx((0.25, best, float(lost)))


def test_a_bankrolls_mean_raises_are_weighed_by_visits_without_the_discount():
    key, played = solve(BANKROLL, gamma=0.5, **SMALL), evaluate("always", BANKROLL, **SMALL)
    seen, rows = played.observations, grade("always", BANKROLL, gamma=0.5, **SMALL).spreads
    for row in rows:
        weights = played.visits * (seen["spread"] == row.spread)
        assert row.chosen == pytest.approx(np.average(np.minimum(seen["chips"] - 2, 2), 0, weights))
        assert row.best == pytest.approx(np.average(key.best_action(seen), 0, weights))


def test_a_critics_errors_in_play_and_its_points():
    key = solve(SHOE)
    critic = with_critic("always", lambda seen: key.q(seen)[:, -1] + 3)
    result = grade(critic, SHOE, gamma=0, episodes=200)
    assert (result.critic_bias, result.critic_rmse) == pytest.approx((3, 3))
    assert (result.q_error, result.critic_note, result.counting) == (None, None, None)
    assert (result.comparison.name, len(result.comparison.true)) == ("V", 2000)


def test_the_points_that_are_kept_are_those_met_most(monkeypatch):
    monkeypatch.setattr("reddog_env.grading.ledger.POINTS_KEPT", 1)
    kept = grade(with_critic("never", lambda seen: seen)).comparison
    assert (*kept.learned, *kept.weight) == pytest.approx((0, 12 * 32 / (52 * 51)))


def test_an_infinite_value_of_an_action_that_counts_is_refused():
    q = np.zeros((13, 5))
    q[3, 1] = -np.inf
    with pytest.raises(ValueError, match="finite"):
        grade(q_values(q))


def test_an_estimate_needs_two_episodes():
    assert grade("never", SHOE, episodes=2).episodes == 2
    with pytest.raises(ValueError, match="from 2 to 10,000,000"):
        grade("never", SHOE, episodes=1)
