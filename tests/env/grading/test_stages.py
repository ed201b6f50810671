"""A large bankroll is graded a few hands at a time, and no figure may depend on how many."""

from collections import defaultdict

import numpy as np
import pytest

import truth
from reddog_env import batched, grade, q_values, solve, stochastic, with_critic

BANKROLL = "RedDogBankroll-v0"
GAME = {"chips": 4, "goal": 9, "hands": 5, "ante": 2}


@pytest.fixture(autouse=True, params=[1, 2, 5])
def hands_in_a_stage(request, monkeypatch):
    values_in_a_hand = (GAME["goal"] + 1) * 13 * (GAME["ante"] + 1)
    monkeypatch.setattr("reddog_env.keys.bankroll.STAGE_SIZE", request.param * values_in_a_hand)


def test_one_mistake_in_the_first_hand_is_not_forgotten():
    key = solve(BANKROLL, **GAME)

    def slips(seen):
        first_eleven = (seen["hands_left"] == 5) & (seen["spread"] == 11)
        return np.where(first_eleven, 0, key.best_action(seen))

    result = grade(batched(slips), BANKROLL, **GAME)
    after = {chips: truth.visit_chance(chips, 9, 4, 2) for chips in (0, 2, 6, 8)}
    lost = 44 / 50 * (after[8] - after[6]) + 6 / 50 * (after[0] - after[2])
    assert not result.is_optimal
    assert result.regret == pytest.approx(32 / (52 * 51) * lost)
    assert [one.cost for one in result.mistakes] == pytest.approx([result.regret])
    assert result.regret_by_decision == pytest.approx({"raise": result.regret})


@pytest.mark.parametrize(("chips", "hands_left"), [(4, 5), (6, 1)])
def test_the_largest_q_error_may_lie_in_any_hand(chips, hands_left):
    q = solve(BANKROLL, **GAME).q_table.transpose(2, 1, 0, 3).copy()
    q[3, chips, hands_left, 1] -= 1
    assert grade(q_values(q), BANKROLL, **GAME).q_error == pytest.approx(1)


def never_raising():
    """From physical cards: how often each state is met, and the chance of a goal in each hand."""
    holding, met, goals = {GAME["chips"]: 1.0}, defaultdict(float), []
    for left in range(GAME["hands"], 0, -1):
        after = defaultdict(float)
        for chips, held in holding.items():
            for spread in range(13):
                for win, chance in truth.wins(spread, 0, GAME["ante"]).items():
                    met[spread, chips, left] += held * chance
                    after[chips + win] += held * chance
        goals.append(sum(held for chips, held in after.items() if chips >= GAME["goal"]))
        holding = {chips: held for chips, held in after.items() if 2 <= chips < GAME["goal"]}
    return met, goals


def test_a_later_goal_is_discounted():
    _, goals = never_raising()
    result = grade("never", BANKROLL, gamma=0.5, **GAME)
    assert result.value == pytest.approx(sum(0.5**hand * won for hand, won in enumerate(goals)))
    assert result.regret == pytest.approx(result.optimal_value - result.value)


def test_the_twenty_costliest_mistakes_are_kept():
    key, (met, _) = solve(BANKROLL, **GAME), never_raising()
    costs = [
        often * (key.q_table[left, chips, spread].max() - key.q_table[left, chips, spread, 0])
        for (spread, chips, left), often in met.items()
    ]
    mistakes = grade("never", BANKROLL, **GAME).mistakes
    assert [one.cost for one in mistakes] == pytest.approx(sorted(costs, reverse=True)[:20])


def test_a_critics_errors_are_weighed_over_all_hands():
    met, goals = never_raising()
    # A state's value is its chance of the goal, so a goal counts once for each hand played.
    values = sum(hands * won for hands, won in enumerate(goals, 1))
    believed = sum(often * left for (_, _, left), often in met.items())
    result = grade(with_critic("never", lambda seen: seen["hands_left"]), BANKROLL, **GAME)
    assert result.critic_bias == pytest.approx((believed - values) / sum(met.values()))


def test_a_policy_is_only_asked_about_states_that_play_can_reach():
    asked, reachable, holdings = set(), set(), {GAME["chips"]}
    for left in range(GAME["hands"], 0, -1):
        reachable |= {(spread, chips, left) for spread in range(13) for chips in holdings}
        holdings = set(range(2, GAME["goal"])) & {
            chips + win
            for chips in holdings
            for spread in range(13)
            for raised in range(min(chips - 2, 2) + 1)
            for win in truth.wins(spread, raised, GAME["ante"])
        }

    def policy(seen):
        asked.update(zip(seen["spread"], seen["chips"], seen["hands_left"], strict=True))
        return np.tile([1, 0, 0], (len(seen["spread"]), 1))

    assert grade(stochastic(policy, batched=True), BANKROLL, **GAME).exact
    assert asked == reachable
