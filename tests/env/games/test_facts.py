"""What each game says of itself, against what play shows."""

import copy
import json
import math
import pickle
from dataclasses import FrozenInstanceError, fields
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

from reddog_env.games import IDS, make_game

BANKROLL, SHOE, COUNTER = "RedDogBankroll-v0", "RedDogShoe-v0", "RedDogCounter-v0"
PLAIN_IDS = [env_id for env_id in IDS if "Flat" not in env_id]


@pytest.mark.parametrize("env_id", [*PLAIN_IDS])
def test_a_game_cannot_change_since_tables_and_keys_share_it(env_id):
    game = make_game(env_id)
    for option in fields(game):
        assert option.kw_only
        with pytest.raises(FrozenInstanceError):
            setattr(game, option.name, None)
    assert copy.deepcopy(game) is game == pickle.loads(pickle.dumps(game))


def test_options_survive_json_exactly():
    game = make_game(payouts=(5, 1.5, Fraction(1, 3)))
    assert json.dumps(game.options["payouts"]) == '[5, 1.5, "1/3"]'
    assert make_game(**json.loads(json.dumps(game.options))) == game


@pytest.mark.parametrize(
    ("env_id", "options", "largest"),
    [
        ("RedDog-v0", {}, 11),
        ("RedDog-v0", {"payouts": (7, 1)}, 14),
        ("RedDog-v0", {"payouts": (0.5,), "trips": 0}, 2),
        (COUNTER, {"max_ante": 3}, 33),
        (BANKROLL, {}, 1),
        ("InBetween-v0", {}, -math.log(1 - 0.4 * 2)),
    ],
)
def test_the_largest_reward(env_id, options, largest):
    assert make_game(env_id, **options).largest_reward == pytest.approx(largest)


def steps_taken(env, cards):
    env.reset(seed=0, options={"cards": cards})
    return next(steps for steps in range(1, 1000) if env.step(0)[2])


@pytest.mark.parametrize("env_id", [SHOE, COUNTER])
@pytest.mark.parametrize(("decks", "dealt"), [(1, 21), (1, 24), (3, 39), (3, 42)])
def test_a_shoes_length_lies_between_hands_of_three_cards_and_of_two(env_id, decks, dealt):
    env = gym.make(env_id, decks=decks, penetration=Fraction(dealt, 52 * decks))
    game, steps_a_hand = env.unwrapped.game, 2 if env_id == COUNTER else 1
    assert steps_taken(env, [2, 8, 14, 3, 9, 13, 4, 10, 12, 5, 11, 7] * 4) == game.length
    longest = steps_taken(env, [*range(2, 14)] * 4)
    assert longest <= game.most_steps <= longest + steps_a_hand


@pytest.mark.parametrize(
    ("env_id", "steps"), [("RedDog-v0", 1), ("InBetween-v0", 1), (BANKROLL, 20)]
)
def test_the_length_of_other_games(env_id, steps):
    assert make_game(env_id).length == make_game(env_id).most_steps == steps


def test_a_shoe_dealt_to_the_end_keeps_too_few_cards_for_a_hand():
    assert make_game(SHOE, penetration=1).cut == 2


def one_hot(place, size):
    return [float(at == place) for at in range(size)]


@pytest.mark.parametrize(
    ("stem", "options", "parts"),
    [
        ("RedDogBankroll", {"chips": 10}, [one_hot(4, 13), [0.25, 1]]),
        ("RedDogMemory", {}, [one_hot(4, 13), one_hot(3, 13), one_hot(8, 13), one_hot(13, 14)]),
        (
            "RedDogShoe",
            {"decks": 3},
            [
                one_hot(4, 13),
                one_hot(3, 13),
                one_hot(8, 13),
                [11 / 12 if rank in (5, 10) else 1 for rank in range(2, 15)],
            ],
        ),
        ("RedDogCounter", {"raise_steps": 6}, [one_hot(13, 14) * 3, [1] * 13, one_hot(0, 7)]),
    ],
)
def test_a_flat_twin_lays_its_parts_end_to_end(stem, options, parts):
    env = gym.make(f"{stem}Flat-v0", **options)
    seen, _ = env.reset(options={"cards": [10, 5]})
    assert seen == pytest.approx(np.concatenate(parts))
    assert env.observation_space == gym.spaces.Box(0, 1, seen.shape, np.float32)
    for wrong in (seen[:-1], np.append(seen, 0), seen + 0.01, seen[0]):
        with pytest.raises(ValueError, match="no observation"):
            env.unwrapped.game.state_of(wrong)


@pytest.mark.parametrize(
    ("options", "cards"),
    [({}, [8, 8, 8]), ({"payouts": (7, 1)}, [5, 7, 6]), ({"payouts": (3,), "trips": 0}, [5, 7, 6])],
)
def test_the_most_chips_that_a_visit_can_end_with_are_the_last_in_its_space(options, cards):
    env = gym.make(BANKROLL, chips=39, **options)
    env.reset(options={"cards": cards})
    assert env.step(4)[0]["chips"] == env.observation_space["chips"].n - 1
    assert env.observation_space["hands_left"].n == 21


@pytest.mark.parametrize(
    ("env_id", "largest", "beyond"),
    [
        (BANKROLL, {"goal": 8000, "hands": 40, "ante": 4}, {"goal": 8001}),
        (BANKROLL, {"goal": 4000, "hands": 115, "ante": 3}, {"hands": 116}),
        (BANKROLL, {"chips": 4, "goal": 5}, {"chips": 3}),
        (BANKROLL, {"chips": 39}, {"chips": 41}),
        (BANKROLL, {"chips": 100, "goal": 101, "ante": 100}, {"ante": 101}),
        (BANKROLL, {"hands": 10_000, "goal": 21}, {"hands": 10_001}),
        ("RedDog-v0", {"raise_steps": 100}, {"raise_steps": 101}),
        (COUNTER, {"max_ante": 1000}, {"max_ante": 1001}),
        (COUNTER, {"max_ante": 1}, {"max_ante": 0.9}),
        (SHOE, {"penetration": 1}, {"penetration": 1.01}),
        (SHOE, {"decks": 100}, {"decks": 101}),
        ("InBetween-v0", {"pot": 0.33, "post": 3}, {"pot": 0.34}),
        ("InBetween-v0", {"pot": 0.01}, {"pot": 0}),
    ],
)
def test_an_option_is_taken_up_to_its_limit_and_no_further(env_id, largest, beyond):
    assert make_game(env_id, **largest).options.items() >= largest.items()
    with pytest.raises(ValueError, match=next(iter(beyond))):
        make_game(env_id, **largest | beyond)


def test_a_paytable_joins_the_spreads_that_pay_the_same():
    prizes = make_game(payouts=(5, 5, 5, 2, 1)).paytable
    assert [list(spreads) for spreads, *_ in prizes] == [[1, 2, 3], [4], [*range(5, 12)], [12]]


@pytest.mark.parametrize("env_id", ["RedDog-v0", "InBetween-v0"])
def test_no_bet_is_offered_on_consecutive_cards_or_a_pair(env_id):
    offers = [make_game(env_id).offer(spread) for spread in range(13)]
    assert [offer.split()[:2] for offer in offers[::12]] == [["Consecutive:", "no"], ["A", "pair:"]]
    assert all(offers[spread].startswith(f"Spread {spread}") for spread in range(1, 12))


def test_gymnasium_adds_no_wrapper_to_slow_a_game_down():
    env = gym.make("RedDog-v0")
    assert env is env.unwrapped


@pytest.mark.parametrize("stem", ["RedDogPaytables", "RedDogBankrollPaytables"])
def test_payouts_are_read_back_exactly_and_impossible_ones_are_refused(stem):
    plain, flat = gym.make(f"{stem}-v0"), gym.make(f"{stem}Flat-v0")
    (seen, _), (flattened, _) = plain.reset(seed=0), flat.reset(seed=0)
    game = plain.unwrapped.game
    assert np.array_equal(game.state_of(flattened)["payouts"], seen["payouts"])
    for wrong in (seen["payouts"] + 0.01, seen["payouts"] + 100, seen["payouts"][1:]):
        with pytest.raises(ValueError, match="payouts must lie in"):
            game.state_of(seen | {"payouts": wrong})
    for wrong in (flattened[-1] / 2 + 0.01, -1, np.nan):
        with pytest.raises(ValueError, match="no observation"):
            game.state_of(np.append(flattened[:-1], wrong))
