"""The command among other programs: what is typed at it, and the pipes that it writes to."""

import os
import subprocess
import sys
from fractions import Fraction

import pytest

from reddog_env.core.rules import Rules

REDDOG = [sys.executable, "-c", "from reddog_experiments.cli import main; main()"]


@pytest.mark.parametrize(
    ("line", "closed"),
    [
        ("odds", "stdout"),  # Written by Rich,
        ("--version", "stdout"),  # by Typer,
        ("odds --json", "stdout"),  # and only at exit.
        ("odds --decks 0", "stderr"),
    ],
)
@pytest.mark.end_to_end
def test_a_closed_pipe_is_not_a_failed_check(line, closed):
    reader, writer = os.pipe()
    os.close(reader)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
    done = subprocess.run(REDDOG + line.split(), env=os.environ | {"PYTHONUNBUFFERED": ""}, **pipes)
    os.close(writer)
    assert done.returncode == 141
    assert not done.stdout
    assert not done.stderr


@pytest.mark.end_to_end
def test_cards_keep_their_suits_and_shape_on_a_cp1252_pipe():
    def played(encoding):
        env = os.environ | {"PYTHONIOENCODING": encoding}
        command = [*REDDOG, "play", "--seed", "1"]
        return subprocess.check_output(command, input="", env=env, encoding=encoding)

    full, plain = played("utf-8"), played("cp1252")
    suits = {"♠": "S", "♥": "H", "♦": "D", "♣": "C"}
    pairs = list(zip(full, plain, strict=True))
    assert {(one, other) for one, other in pairs if one in suits} <= suits.items()
    assert suits.keys() & set(full)
    assert "+-------+" in plain
    assert plain.count("?") == full.count("?")


@pytest.mark.parametrize("payouts", ["5:1,4:1,3:2,1:1", "5 : 1, 4:1, 1.5:1, 1"])
def test_payouts_as_a_paytable_prints_them(reddog, payouts):
    as_odds = reddog(["odds", "--json", "--payouts", payouts, "--trips", "9:1"])
    assert as_odds.json == reddog("odds --json --payouts 5,4,1.5,1 --trips 9").json


def test_odds_in_python():
    assert Rules(payouts=("3:2", "1:3")).payouts == (Fraction(3, 2), Fraction(1, 3))


@pytest.mark.parametrize("payout", ["5:0", "5:", "5:4:2:1", "-5:1", "20000:1"])
def test_odds_that_mean_no_payout(payout):
    with pytest.raises(ValueError, match="a payout must be"):
        Rules(payouts=[payout])
