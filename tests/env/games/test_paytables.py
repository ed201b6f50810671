import json
from collections import Counter
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import reddog_env
import truth
from reddog_env import Grade, grade, solve
from reddog_env.games import make_game

HAND, BANKROLL = "RedDogPaytables-v0", "RedDogBankrollPaytables-v0"
SHORT = {"chips": 6, "goal": 14, "hands": 3, "ante": 2}
FAIR = np.array([(50 - 4 * spread) / (4 * spread) for spread in range(1, 12)])


def payouts_of(env_id, number):
    seen, _ = gym.make(env_id, num_paytables=1, first_paytable=number).reset(seed=0)
    return tuple(map(Fraction, seen["payouts"].tolist()))


def test_a_number_gives_the_same_paytable_in_every_release():
    assert [int(16 * one) for one in payouts_of(HAND, 0)] == [
        261,
        92,
        40,
        20,
        32,
        8,
        12,
        11,
        9,
        3,
        1,
    ]
    assert list(payouts_of(BANKROLL, 10_000)) == [18, 7, 5, 3, 1, 0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize("env_id", [HAND, BANKROLL])
def test_paytables_differ_and_lie_on_both_sides_of_the_fair_odds(env_id):
    payouts = make_game(env_id, num_paytables=10_000).all_payouts
    assert len(np.unique(payouts, axis=0)) == 10_000
    assert np.array_equal(make_game(env_id, first_paytable=70).all_payouts, payouts[70:270])
    above = (payouts[:200] > FAIR).mean(axis=0)
    assert ((above > 0.2) & (above < 0.8)).all()


def test_no_policy_that_ignores_the_payouts_comes_near_the_best():
    key = solve(HAND)
    q = key.q(key.observations).reshape(200, 13, -1)
    blind = q.mean(axis=0).argmax(axis=1)
    assert grade(blind[key.observations["spread"]], HAND).regret > 0.05


def test_an_episode_draws_each_paytable_with_equal_chance():
    envs = gym.make_vec(HAND, 8000, num_paytables=4, first_paytable=9)
    envs.reset(seed=0)
    counts = Counter(envs.state()["paytable"].tolist())
    assert counts == pytest.approx(dict.fromkeys(range(9, 13), 2000), abs=160)


@pytest.mark.parametrize("env_id", [HAND, BANKROLL])
def test_each_hand_is_paid_by_the_payouts_that_were_shown(env_id):
    env = gym.make(env_id)
    seen, _ = env.reset(seed=0)
    for _ in range(400):
        after, reward, over, _, info = env.step(4)
        cards, ante = (
            (info[name] for name in ("first", "second", "third")),
            1 + 3 * ("chips" in seen),
        )
        won = after["chips"] - seen["chips"] if "chips" in seen else reward
        assert won == truth.net_win(*cards, info["raise"], seen["payouts"].tolist(), ante=ante)
        assert np.array_equal(after["payouts"], seen["payouts"])
        seen = env.reset()[0] if over else after


def test_the_hands_key_and_grade_agree_with_physical_cards():
    found = grade("seven", HAND, num_paytables=3, first_paytable=40, decks=2, trips=8)
    rules = {n: {"payouts": payouts_of(HAND, n), "decks": 2, "trips": 8} for n in (40, 41, 42)}
    best = {n: truth.best_value(**one) for n, one in rules.items()}
    lost = {n: best[n] - truth.value(lambda s: int(7 <= s <= 11), **rules[n]) for n in rules}
    assert list(found.by_paytable) == [40, 41, 42]
    assert found.by_paytable == pytest.approx(lost, abs=1e-12)
    assert found.regret == pytest.approx(sum(lost.values()) / 3, abs=1e-12)
    assert found.optimal_value == pytest.approx(sum(best.values()) / 3, abs=1e-12)
    assert Grade.from_dict(json.loads(json.dumps(found.to_dict()))) == found


def test_the_bankrolls_key_and_grade_agree_with_physical_cards():
    found = grade("random", BANKROLL, num_paytables=2, first_paytable=5, **SHORT)
    for number, regret in found.by_paytable.items():
        rules = SHORT | {"payouts": payouts_of(BANKROLL, number)}
        random = truth.visit_chance(**rules, policy=lambda *_: [Fraction(1, 3)] * 3)
        assert regret == pytest.approx(truth.visit_chance(**rules) - random, abs=1e-12)


@pytest.mark.parametrize(
    ("env_id", "options"), [(HAND, {}), ("RedDogBankrollPaytablesFlat-v0", SHORT)]
)
def test_the_key_reads_observations_and_its_values_are_graded(env_id, options):
    options = options | {"num_paytables": 5}
    key = solve(env_id, **options)
    assert grade(reddog_env.batched(key.best_action), env_id, **options).is_optimal
    assert grade(reddog_env.q_values(key.q), env_id, **options).q_error == 0
    mine = reddog_env.evaluate("random", env_id, **options)
    critic = reddog_env.with_critic("random", lambda seen: mine.v[key.index(seen)] + 0.25)
    assert grade(critic, env_id, **options).critic_bias == pytest.approx(0.25)
    assert mine.returns.values @ mine.returns.probabilities == pytest.approx(mine.value)
    unseen, _ = gym.make(env_id, **options, first_paytable=5).reset(seed=0)
    with pytest.raises(ValueError, match="are not among those of"):
        key.q(unseen)


def test_a_memoryless_policy_tells_paytables_apart_by_fractions():
    def by_fraction(seen):
        return 4 * int(seen["payouts"][10] > 0.15)

    options = {"num_paytables": 400}
    batch = make_game(HAND, **options).all_payouts.astype(int)
    assert len(np.unique(batch, axis=0)) < 400  # Their whole parts alone would not do.
    once = reddog_env.collect(reddog_env.memoryless(by_fraction), HAND, episodes=2000, **options)
    assert np.array_equal(once.actions, 4 * (once.observations["payouts"][:, 10] > 0.15))


def test_the_table_shows_the_paytable_that_was_drawn():
    env = gym.make(HAND, render_mode="ansi", num_paytables=1, first_paytable=3)
    plain = gym.make("RedDog-v0", render_mode="ansi", payouts=payouts_of(HAND, 3))
    for one in env, plain:
        one.reset(seed=0, options={"cards": [5, 10, 7]})
        one.step(2)
    assert env.render() == plain.render()


@pytest.mark.parametrize("options", [{"num_paytables": n} for n in (0, 10**9, 2.5, True)])
def test_an_unreasonable_number_of_paytables_is_refused(options):
    with pytest.raises(ValueError, match="num_paytables must be a whole number from 1 to 10,000"):
        gym.make(HAND, **options)


def test_payouts_are_no_option_here():
    with pytest.raises(ValueError, match="'payouts' is an option of RedDog-v0"):
        gym.make(HAND, payouts=(5, 1))
