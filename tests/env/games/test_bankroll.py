from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import truth
from reddog_env import batched, grade, solve, stochastic, table

BANKROLL = "RedDogBankroll-v0"


@st.composite
def tiny_games(draw):
    ante = draw(st.integers(1, 3))
    chips = ante + draw(st.integers(0, 5))
    goal, hands = chips + draw(st.integers(1, 9)), draw(st.integers(1, 4))
    payouts = draw(st.sampled_from([(5, 4, 2, 1), (5, 6, 4, 1), (0, 3)]))
    return {"chips": chips, "goal": goal, "hands": hands, "ante": ante, "payouts": payouts}


@pytest.mark.parametrize(
    ("policy", "chance"),
    [
        ("optimal", 0.400176962),
        ("seven", 0.339283122),
        ("always", 0.289694032),
        ("never", 0.237844084),
    ],
)
def test_reference_values(policy, chance):
    result = grade(policy, BANKROLL)
    assert result.exact
    assert result.value == pytest.approx(chance, abs=5e-10)
    assert result.regret == pytest.approx(0.400176962 - chance, abs=1e-9)
    assert result.is_optimal == (policy == "optimal")


@given(tiny_games())
def test_the_solver_matches_brute_force(game):
    assert solve(BANKROLL, **game).value == pytest.approx(float(truth.visit_chance(**game)))


@settings(max_examples=10)
@given(tiny_games())
def test_a_stochastic_policy_matches_brute_force(game):
    def chances(spread, chips, hands_left):
        weights = [
            (spread + chips * raised + hands_left) % 4 + 1 for raised in range(game["ante"] + 1)
        ]
        return [Fraction(weight, sum(weights)) for weight in weights]

    result = grade(stochastic(lambda seen: chances(**seen)), BANKROLL, **game)
    assert result.value == pytest.approx(float(truth.visit_chance(**game, policy=chances)))
    assert result.regret == pytest.approx(result.optimal_value - result.value, abs=1e-12)


def test_played_visits_reach_the_goal_as_often_as_solved():
    best, visits = solve(BANKROLL).q_table.argmax(axis=-1), 100_000
    envs = gym.make_vec(BANKROLL, visits)
    seen, _ = envs.reset(seed=0)
    won, playing = 0, np.ones(visits, bool)
    while playing.any():
        actions = best[seen["hands_left"], seen["chips"].clip(max=40), seen["spread"]]
        seen, rewards, over, *_ = envs.step(actions)
        won += rewards[playing].sum()
        playing &= ~over
    assert won / visits == pytest.approx(0.400177, abs=4 * (0.24 / visits) ** 0.5)


def test_a_visit_by_hand():
    env = gym.make(BANKROLL, chips=6, goal=30, hands=9)
    seen, _ = env.reset(options={"cards": [5, 10, 7, 3, 4, 2, 14, 14, 8, 8, 8]})
    assert seen == {"spread": 4, "chips": 6, "hands_left": 9}
    assert env.unwrapped.action_masks().tolist() == [True, True, True, False, False]
    steps = [env.step(4) for _ in range(4)]
    assert [seen["chips"] for seen, *_ in steps] == [12, 12, 4, 48]
    assert [info["raise"] for *_, info in steps] == [2, 0, 4, 0]
    assert [step[1:3] for step in steps] == [(0, False)] * 3 + [(1, True)]
    assert steps[-1][0] in env.observation_space


@pytest.mark.parametrize(("options", "cards"), [({"chips": 7}, [5, 10, 2]), ({"hands": 1}, [5, 6])])
def test_a_visit_ends_without_chips_or_hands(options, cards):
    env = gym.make(BANKROLL, **options)
    env.reset(options={"cards": cards})
    assert env.step(0)[1:4] == (0, True, False)


def test_mistakes_are_weighed_by_how_often_they_are_met():
    key = solve(BANKROLL)
    best = key.q_table.argmax(axis=-1)
    best[20, 20, 11] = best[1, 33, 11] = 0
    result = grade(batched(lambda o: best[o["hands_left"], o["chips"], o["spread"]]), BANKROLL)
    common, rare = result.mistakes
    assert (common.situation, common.chosen, common.best) == (
        {"spread": 11, "chips": 20, "hands_left": 20},
        0,
        4,
    )
    assert np.ptp(key.q(rare.situation)) > np.ptp(key.q(common.situation))
    assert common.cost + rare.cost == pytest.approx(result.optimal_value - result.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chips": 3}, "cannot cover ante=4"),
        ({"goal": 20}, "already met"),
        ({"payouts": (5, 1.5)}, "1.5 gives a fraction of a chip"),
        ({"trips": 0.1}, "fraction of a chip"),
        ({"hands": 0}, "hands must be"),
        ({"goal": 50_000, "hands": 5000}, "limit of 2,000,000"),
    ],
)
def test_options_that_make_no_game(options, message):
    with pytest.raises(ValueError, match=message):
        solve(BANKROLL, **options)


def test_a_table_must_raise_whole_chips():
    with pytest.raises(ValueError, match=r"spread 1 is 1\.2 chips"):
        grade(table(dict.fromkeys(range(1, 12), 0.3)), BANKROLL)


def test_costs_and_the_value_before_a_deal_match_brute_force():
    key = solve(BANKROLL, chips=4, goal=9, hands=3, ante=2)
    for chips, left in [(3, 1), (5, 2), (6, 3)]:
        worth = np.array(
            [
                sum(
                    chance * truth.visit_chance(chips + win, 9, left - 1, 2)
                    for win, chance in truth.wins(8, min(raised, chips - 2), 2).items()
                )
                for raised in range(3)
            ],
            float,
        )
        worth /= 4 * 32 / (52 * 51)  # The chance of a spread of 8.
        state = {"spread": np.array(8), "chips": np.array(chips), "hands_left": np.array(left)}
        assert key.q(state, 1) == pytest.approx(worth[1])
        for costs in (key.costs(state), key.cost(state, np.arange(3.0))):
            assert costs == pytest.approx(worth.max() - worth)
        assert key.value_before_deal(state) == pytest.approx(truth.visit_chance(chips, 9, left, 2))


def test_a_game_with_too_many_transitions_has_no_arrays(monkeypatch):
    key = solve(BANKROLL, chips=4, goal=9, hands=1, ante=2)
    moves = 13 * 3 * 2 * 13  # States, raises, outcomes, and the spreads that may follow.
    monkeypatch.setattr("reddog_env.keys.bankroll.MAX_MOVES", moves)
    assert key.mdp().P.shape == (3, 14, 14)
    monkeypatch.setattr("reddog_env.keys.bankroll.MAX_MOVES", moves - 1)
    with pytest.raises(ValueError, match="1,014 transitions"):
        key.mdp()


def test_raises_that_differ_only_by_rounding_cost_nothing():
    key = solve(BANKROLL, chips=4, goal=9, hands=1, ante=2)
    key.q_table[1, 4, 8] = 0.1 + 0.2, 0.3, 0.2
    state = {"spread": np.array(8), "chips": np.array(4), "hands_left": np.array(1)}
    for costs in (key.costs(state), key.cost(state, np.arange(3.0))):
        assert costs.tolist() == [0, 0, pytest.approx(0.1, abs=1e-15)]
