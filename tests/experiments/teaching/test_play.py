"""`reddog play`. A seed deals the same cards as `gym.make` does, so tests can count them again."""

import io
import math
import os
import re
import runpy
import select
import signal
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import gymnasium as gym
import pytest

import truth
from reddog_env.core.amounts import odds
from reddog_env.games import IDS
from toy_registry import passing_games

PARTS = "(?:House edge|Your edge|Best play)", "Mistakes", "Luck", "Result"
SMALL_VISIT = "--env RedDogBankroll-v0 --chips 5 --goal 9 --hands 4 --ante 2"


@pytest.fixture
def play(reddog, monkeypatch):
    def call(flags, typed=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode("latin-1"))))
        outcome = reddog(f"play {flags}")
        assert (outcome.status, outcome.err) == (0, "")
        return outcome.out

    return call


def parts(out):
    *three, result = (Decimal(re.search(rf"^  {name} +(\S+)", out, re.M)[1]) for name in PARTS)
    assert sum(three) == result
    return pytest.approx([*map(float, three), float(result)], abs=0.0151)


def dealt(env_id, seed, hands, action=0, **options):
    """Each hand's cards, and the cards that were gone from its shoe before it."""
    env, gone = gym.make(f"reddog_env:{env_id}", **options), []
    env.reset(seed=seed)
    for _ in range(hands):
        *_, over, _, info = env.step(action)
        cards = info["first"], info["second"], info["third"]
        yield cards, Counter(gone)
        gone = [] if over else [*gone, *cards]
        if over:
            env.reset()


def shoe(*without):
    cards = Counter(dict.fromkeys(truth.RANKS, 4))
    return list((cards - sum(map(Counter, without), Counter())).elements())


def worth(a, b, raised, left):
    return sum(truth.net_win(a, b, c, raised) for c in left) / len(left)


def best_values(a, b, left):
    return max(worth(a, b, 0, left), worth(a, b, 1, left))


def test_the_coach_judges_each_hand_by_its_own_paytable(play):
    env, house, lost, result = gym.make("RedDogPaytables-v0"), 0, 0, 0
    seen, _ = env.reset(seed=3)
    out = play("--env RedDogPaytables-v0 --seed 3 --deals 6 --watch always")
    for _ in range(6):
        payouts, spread = seen["payouts"].tolist(), seen["spread"]
        house += truth.best_value(payouts=payouts)
        result += env.step(4)[1]
        if 1 <= spread <= 11:
            assert f"({4 * spread / 50:.1%}), paying {odds(Fraction(payouts[spread - 1]))}." in out
            lost += min((payouts[spread - 1] + 1) * 4 * spread / 50 - 1, 0)
        seen, _ = env.reset()
    assert lost < 0
    assert parts(out) == [house, lost, result - house - lost, result]


def test_the_coach_on_a_mistake_that_won(play):
    assert next(dealt("RedDog-v0", 1, 1))[0] in [(6, 13, 7), (13, 6, 7)]
    out = play("--seed 1", "1\nq\n")
    assert "a mistake, though it won" in out
    assert "24 of the 50 cards left would win (48.0%), paying 1:1" in out
    assert "-0.080 antes with a raise of 1; -0.040 with no raise" in out
    assert "the mistake cost 0.040 antes" in out


@pytest.mark.parametrize("env_id", ["RedDog-v0", "RedDogShoe-v0", "RedDogBankroll-v0"])
def test_a_card_that_pays_nothing_still_wins(play, env_id):
    line = f"--env {env_id} --seed 1 --watch never --deals 5"
    counts = re.findall(r"\d+ of the \d+", play(line))
    assert (
        re.findall(r"(\d+ of the \d+).*paying 0:1", play(f"{line} --payouts 0 --trips 0")) == counts
    )
    assert counts


def test_a_third_of_a_kind_that_pays_nothing_still_wins(play):
    firsts = ((seed, next(dealt("RedDog-v0", seed, 1))[0]) for seed in range(200))
    seed = next(seed for seed, (a, b, _) in firsts if a == b)
    out = play(f"--trips 0 --seed {seed} --deals 1")
    assert "2 of the 50 cards left would win (4.0%), paying 0:1" in out


@pytest.mark.parametrize(
    ("flags", "offer"),
    [
        ("", "Raise 0, 1/4, 1/2, 3/4 or 1 ante?"),
        ("--env RedDogContinuous-v0", "Raise anything from 0 to 1 ante?"),
        ("--env RedDogBankroll-v0 --chips 5", "Raise 0 or 1 chip?"),
        ("--env RedDogCounter-v0 --max-ante 1", "Ante 1 chip?"),
        ("--env RedDogCounter-v0 --raise-steps 7", "Ante 1, 2, 3, ..., 8 chips?"),
        ("--env InBetween-v0", "Bet 0%, 10%, 20%, ..., 100% of the pot?"),
        ("--env InBetween-v0 --raise-steps 3", "Bet 0%, 1/3, 2/3 or 100% of the pot?"),
    ],
)
def test_the_prompt_lists_what_may_be_typed(play, flags, offer):
    assert offer in play(f"{flags} --seed 1")


def test_the_parts_of_many_hands(play):
    hands = [cards for cards, _ in dealt("RedDog-v0", 7, 40)]
    house = 40 * float(truth.best_value())
    lost = sum(
        worth(a, b, 0.5, shoe([a, b])) - best_values(a, b, shoe([a, b])) for a, b, _ in hands
    )
    result = sum(truth.net_win(*cards, 0.5) for cards in hands)
    out = play("--seed 7 --deals 40", "1/2\n" * 40)
    assert parts(out) == [house, lost, result - house - lost, result]


@pytest.mark.parametrize("env_id", ["RedDogShoe-v0", "RedDogMemoryFlat-v0"])
def test_the_coach_counts_through_a_reshuffle(play, env_id):
    house = lost = result = 0
    counts = []
    for (a, b, c), gone in dealt(env_id, 3, 18):
        openings = Counter(permutations(shoe(gone), 2))
        pars = (ways * best_values(*two, shoe(gone, two)) for two, ways in openings.items())
        house += sum(pars) / openings.total()
        left = shoe(gone, [a, b])
        lost += worth(a, b, 1, left) - best_values(a, b, left)
        result += truth.net_win(a, b, c, 1)
        if c:
            counts.append(f"{sum(truth.net_win(a, b, x, 0) > 0 for x in left)} of the {len(left)}")
    out = play(f"--env {env_id} --seed 3 --deals 18", "1\n" * 18)
    assert re.findall(r"\d+ of the \d+", out) == counts
    assert out.count("end of the shoe") == 1
    assert parts(out) == [house, lost, result - house - lost, result]


def test_leaving_in_mid_visit_keeps_the_chance_that_is_left(play):
    def chance(chips, hands, policy=None):
        return 100 * float(truth.visit_chance(chips, 9, hands, 2, policy))

    (a, b, c), _ = next(dealt("RedDogBankroll-v0", 1, 1))

    def worth_of(raised):
        wins = Counter(truth.net_win(a, b, x, raised, ante=2) for x in shoe([a, b]))
        return sum(ways * chance(5 + win, 3) for win, ways in wins.items()) / 50

    fair, lost = 100 * 5 / 9, worth_of(0) - max(map(worth_of, range(3)))
    house, result = chance(5, 4) - fair, chance(5 + truth.net_win(a, b, c, 0, ante=2), 3) - fair
    out = play(f"{SMALL_VISIT} --seed 1 --deals 1", "\n")
    assert lost < 0
    assert parts(out) == [house, lost, result - house - lost, result]
    assert "left unfinished" in out


def test_a_visit_ends_by_itself(play):
    endings = set()
    for seed in range(8):
        out = play(f"{SMALL_VISIT} --seed {seed} --watch optimal")
        reached = "Goal reached!" in out
        assert parts(out).expected[1::2] == [0, 44.44 if reached else -55.56]
        endings.add(reached)
    assert endings == {True, False}


@pytest.mark.parametrize("env_id", IDS)
def test_every_game_fits_a_plain_terminal(play, env_id):
    out = play(f"--env {env_id} --seed 2", "1\n\n" * 4)
    out += play(f"--env {env_id} --seed 2 --watch random --deals 6 --no-coach")
    assert max(map(len, out.splitlines())) <= 80
    assert "\x1b" not in out
    has_usual_paytable = env_id.startswith("RedDog") and "Paytables" not in env_id
    assert ("3.155% of the ante" in out) == has_usual_paytable
    assert parts(out).expected[1] < 0


@pytest.mark.parametrize(
    ("flags", "typos", "meant"),
    [
        ("", ["x", "2", "-1", "0.3", "1/0", "nan", "\xff\x1b"], "50%"),
        ("--raise-steps 3", ["1/2"], "1/3"),
        ("--env RedDogContinuous-v0", ["1.01"], "0.3"),
        ("--env RedDogBankroll-v0 --chips 6", ["3", "1/2", "-1", "9" * 400], "2"),
        ("--env InBetween-v0", ["30", "25%", "110%"], "30%"),
    ],
)
def test_a_typo_asks_again_and_changes_nothing(play, flags, typos, meant):
    clean = play(f"{flags} --seed 1 --deals 1", f"{meant}\n")
    out = play(f"{flags} --seed 1 --deals 1", "\n".join([*typos, meant, ""]))
    assert out.count("not on offer") == len(typos)
    assert "Summary of 1 hand" in clean
    assert out.partition("RESULT")[2] == clean.partition("RESULT")[2]


def mean_growth(a, b, bet):
    return sum(truth.growth(a, b, c, bet) for c in shoe([a, b])) / 50


@pytest.mark.parametrize(
    ("env_id", "steps", "best"),
    [("InBetween-v0", 10, 0.004893853), ("InBetweenContinuous-v0", 200, 0.004902103)],
)
def test_the_parts_of_in_between(play, env_id, steps, best):
    hands = [cards for cards, _ in dealt("InBetween-v0", 7, 20)]
    house, result = 100 * 20 * best, 100 * sum(truth.growth(*cards, 0.3) for cards in hands)
    lost = 100 * sum(
        mean_growth(a, b, 0.3) - max(mean_growth(a, b, n / steps) for n in range(steps + 1))
        for a, b, _ in hands
    )
    out = play(f"--env {env_id} --seed 7 --deals 20", "30%\n" * 20)
    assert parts(out) == [house, lost, result - house - lost, result]
    chips = float(re.search(r"from 100 chips to (\S+)", out)[1])
    assert chips == pytest.approx(100 * math.exp(result / 100), abs=0.005)
    assert not re.search("ante|raise|house", out, re.I)


@pytest.mark.parametrize(
    ("percent", "verdict", "reason"),
    [
        (100, "a mistake", "a loss hurts growth more"),
        (10, "a mistake", "deserved a larger bet"),
        (27, "a good decision", "the very best was a bet of 27.38%"),
    ],
)
def test_the_coach_teaches_kellys_bet(play, percent, verdict, reason):
    firsts = ((seed, next(dealt("InBetween-v0", seed, 1))[0]) for seed in range(200))
    seed, (a, b, _) = next(
        (seed, cards) for seed, cards in firsts if truth.observed(*cards[:2]) == 8
    )
    out = play(f"--env InBetweenContinuous-v0 --seed {seed} --deals 1", f"{percent}%\n")
    assert "Of the 50 cards left, 32 would win, 12 lose, and 6 hit the post" in out
    assert f"{100 * mean_growth(a, b, percent / 100):+.3f} points with a bet of {percent}%" in out
    assert f"Hand 1: {verdict}" in out
    assert reason in out


def test_a_small_bet_against_the_odds_is_still_a_mistake(play):
    out = play("--env InBetweenContinuous-v0 --seed 1 --deals 2", "1%\n\n")
    assert "Good decisions: 0 won, 0 lost, 1 even. Mistakes: 1 won, 0 lost." in out


@pytest.mark.parametrize("env_id", ["InBetween-v0", "InBetweenContinuous-v0"])
def test_the_best_bets_cost_nothing(play, env_id):
    out = play(f"--env {env_id} --seed 1 --watch optimal --deals 60 --no-coach")
    assert re.search(r"optimal bets [\d.]+% of the pot", out)
    assert set(re.findall(r"of 50 .* (\S+) +\S+\n", out)) == {"0"}


def test_a_new_game_is_coached_in_its_own_units(play):
    with passing_games():
        runpy.run_module("toy_game", alter_sys=True)
        out = play("--env Outside-v0 --seed 1 --deals 1", "1\n")
    assert "20 of the 50 cards left would win (40.0%), paying 1:1" in out
    assert "-0.400 beans with a raise of 1; -0.200 with no raise" in out
    assert parts(out).expected[1::2] == [-0.2, -2]


def test_no_coach_holds_the_advice_back(play):
    during, _, review = play("--seed 1 --no-coach", "1\nq\n").partition("The decisions")
    assert not re.search("mistake|Expected|of the 50", during)
    assert re.search(r"24 of 50 +1:1 +1 +0 +-0.080 +0.040 +\+2\n", review)


def test_rules_that_favour_the_player_are_called_so(play):
    out = play("--payouts 5,6,4,1 --watch optimal --deals 100")
    assert "favour the player" in out
    assert "house has the edge" not in out
    assert parts(out).expected[:2] == [9.54, 0]


def test_the_cards_are_fresh_without_a_seed(play):
    assert play("--watch random") != play("--watch random")
    assert play("--watch random --seed 0") == play("--watch random --seed 0")


@pytest.mark.usefixtures("no_picture")
def test_watching_a_run_takes_its_game(play, reddog):
    reddog("train model-based --decks 2 --steps 1000 --out run")
    out = play("--watch run")
    assert "2 decks" in out
    assert "Summary of 20 hands" in out


def test_a_memory_lasts_for_one_shoe(play, tmp_path):
    (tmp_path / "hand_counter.py").write_text(
        "import numpy as np\n"
        "class Model:\n"
        "    counts = []\n"
        "    def predict(self, seen, state=None):\n"
        "        self.counts.append((state or 0) + 1)\n"
        "        return np.zeros(len(seen['low']), int), self.counts[-1]\n"
        "model = Model()\n"
    )
    play("--env RedDogMemory-v0 --watch hand_counter:model --seed 3 --deals 18")
    first_shoe = [not gone for _, gone in dealt("RedDogMemory-v0", 3, 18)].index(True, 1)
    expected = [*range(1, first_shoe + 1), *range(1, 19 - first_shoe)]
    assert sys.modules["hand_counter"].model.counts[-18:] == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--watch sevn", "seven"), ("--watch os:getcwd", "TypeError"), ("--deals 0", "--deals")],
)
def test_bad_input_gets_one_line(reddog, flags, cause):
    outcome = reddog(f"play {flags}")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err


@pytest.mark.parametrize("no_color", ["", "1"])
@pytest.mark.end_to_end
def test_ctrl_c_at_a_terminal(no_color):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "reddog_experiments", "play", "--seed", "1"]
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    game = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=environment,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)

    def read_until(words):
        shown = b""
        while words not in shown:
            assert select.select([ours], [], [], 20)[0], shown
            shown += os.read(ours, 4096)
        return shown

    read_until(b"q quits")
    os.write(ours, b"1\n")
    table = read_until(b"q quits")
    game.send_signal(signal.SIGINT)
    read_until(b"Summary of 1 hand")
    assert game.wait(10) == 0
    assert (b"\x1b[" in table) == (not no_color)
    os.close(ours)
