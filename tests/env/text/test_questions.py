"""The questions, against worths that are worked out again from each prompt's words alone."""

import hashlib
import json
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from math import log

import numpy as np
import pytest

import reddog_env
import truth
from reddog_env import text

RANK = {**{str(rank): rank for rank in range(2, 11)}, "J": 11, "Q": 12, "K": 13, "A": 14}
GAMES = ["red-dog", "in-between", "bankroll"]


@cache
def many():
    return text.questions(3000, seed=1)


def found(pattern, prompt):
    return re.search(pattern, prompt).groups()


def table_in(prompt):
    return sorted(RANK[card] for card in found(r"(?:table are|face up:) (\w+) and (\w+)\.", prompt))


def cards_in(words):
    counted = re.findall(r"(\d+) of rank (\w+)", words) or [(1, one) for one in words.split(", ")]
    return Counter(RANK[card] for count, card in counted for _ in range(int(count)))


def unseen_in(prompt):
    if "comes from these" in prompt:
        size, words = found(r"comes from these (\d+): (.*?)\.", prompt)
        assert cards_in(words).total() == int(size)
        return cards_in(words)
    decks, gone = (1, Counter())
    if "freshly shuffled deck of 52" not in prompt:
        decks, words = found(r"began with (\d+) deck.*cannot come: (.*?)\.", prompt)
        gone = cards_in(words)
    return Counter(dict.fromkeys(truth.RANKS, 4 * int(decks))) - gone - Counter(table_in(prompt))


def payouts_in(prompt):
    lines = re.findall(r"([\d.]+) to 1 at spread (\d+)(?: to (\d+))?", prompt)
    return tuple(float(pays) for pays, a, b in lines for _ in range(int(a), int(b or a) + 1))


def red_dog(prompt, third, raised):
    return truth.net_win(*table_in(prompt), third, raised, payouts_in(prompt))


def in_between(prompt, third, bet):
    chips, pot = map(float, found(r"have (\d+) chips, and the pot holds (\d+)\.", prompt))
    [post] = found(r"either, you lose (?:([\d.]+) times )?the bet", prompt)
    low, high = table_in(prompt)
    won = -float(post or 1) if third in (low, high) else 1 if low < third < high else -1
    return log(chips + won * bet * pot) - log(chips)


visit_chance = cache(truth.visit_chance)


def bankroll(prompt, third, raised):
    words = r"ante of (\d+) .*wins (\d+) to 1.*have (\d+) chips.*most (\d+) hand.*reaching (\d+)"
    ante, trips, chips, hands, goal = map(int, found(f"(?s){words}", prompt))
    payouts = tuple(map(int, payouts_in(prompt)))
    assert chips >= ante + raised
    chips += truth.net_win(*table_in(prompt), third, int(raised), payouts, ante=ante)
    return float(visit_chance(chips, goal, hands - 1, ante, payouts=payouts, trips=trips))


@pytest.mark.parametrize(
    ("game", "result", "count"),
    [("red-dog", red_dog, 150), ("in-between", in_between, 150), ("bankroll", bankroll, 15)],
)
def test_the_prompt_alone_gives_the_worths(game, result, count):
    for question in [one for one in many() if one["game"] == game][:count]:
        prompt = question["prompt"]
        choices = [float(one) for one in found(r"one of (.*), [a-z]", prompt)[0].split(", ")]
        unseen = unseen_in(prompt)
        worths = [
            sum(left * result(prompt, third, choice) for third, left in unseen.items())
            for choice in choices
        ]
        assert question["values"] == pytest.approx(np.divide(worths, unseen.total()), abs=1e-11)
        assert question["choices"] == choices
        assert [question["low"], question["high"]] == table_in(prompt)
        assert question["unseen"] == [unseen[rank] for rank in truth.RANKS]


def test_a_red_dog_question_is_a_state_of_the_shoe_game():
    for one in many()[:30:3]:
        key = reddog_env.solve("RedDogShoe-v0", decks=2, payouts=one["payouts"])
        low, high, unseen = one["low"] - 2, one["high"] - 2, np.array(one["unseen"])
        state = {"spread": high - low - 1, "low": low, "high": high, "unseen": unseen}
        assert one["values"] == pytest.approx(key.q(state))


@pytest.mark.parametrize("game", GAMES)
def test_no_rule_on_the_spread_comes_near_the_best_and_no_game_drowns_another(game):
    own = [one for one in many() if one["game"] == game]
    columns = {name: [one[name] for one in own] for name in own[0]}
    replies = ([f"Answer: {choice}"] * len(own) for choice in own[0]["choices"])
    regrets = -np.array([text.reward(reply, **columns) for reply in replies]).T
    spreads = np.subtract(columns["high"], columns["low"])
    in_hindsight = sum(regrets[spreads == one].sum(axis=0).min() for one in set(spreads))
    assert 0.2 < regrets.mean() < 0.3
    assert in_hindsight / len(own) > regrets.mean() / 2
    assert regrets.max() <= 1


def test_questions_differ_and_fit_one_dataset():
    assert len({one["prompt"] for one in many()}) > 0.99 * len(many())
    assert json.loads(json.dumps(many())) == many()

    def types(question):
        return repr(
            {k: {*map(type, v)} if type(v) is list else type(v) for k, v in question.items()}
        )

    assert len(set(map(types, many()))) == 1


def test_a_seed_always_gives_the_same_questions():
    assert text.questions(20, seed=1) == many()[:20] != text.questions(20, seed=2)
    prompts = "".join(one["prompt"] for one in many())
    assert hashlib.sha256(prompts.encode()).hexdigest()[:12] == "7c6e3b1045d5"


@pytest.mark.parametrize(
    ("n", "seed", "cause"),
    [(-1, 0, "n must"), (1e3, 0, "n must"), (10**9, 0, "n must"), (1, None, "seed")],
)
def test_bad_arguments_are_refused(n, seed, cause):
    with pytest.raises(ValueError, match=cause):
        text.questions(n, seed=seed)


def test_it_loads_no_heavy_library():
    code = "import sys, reddog_env; reddog_env.text.questions(3); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "scipy", "inspect_ai", "matplotlib"} & set(loaded)
