"""Runs each lesson as a notebook would, and checks what it prints and what its prose claims."""

import re
from math import log
from pathlib import Path
from statistics import NormalDist

import jupytext
import matplotlib.pyplot as plt
import pytest

import truth

LESSONS = Path(__file__).parents[2] / "experiments" / "lessons"


@pytest.fixture
def lesson(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")

    def run(name, flags=("--answers",)):
        monkeypatch.setattr("sys.argv", [name, *flags])
        cells, names = jupytext.read(LESSONS / f"{name}.py").cells, {}
        for cell in cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
        out = capsys.readouterr().out
        exercises = re.findall(r"^\d\. ", cells[-2].source, re.M)
        assert exercises
        assert re.findall(r"^\d\. ", out, re.M) == (exercises if flags else [])
        assert plt.imread(f"{name}.png").std() > 0.1
        return out

    yield run
    plt.close("all")


def number_after(words, out):
    return float(re.search(rf"{words} ?([\d,]+(\.\d+)?)", out)[1].replace(",", ""))


def moments(first_raised):
    wins = [
        (chance, truth.net_win(*cards, truth.observed(*cards[:2]) >= first_raised))
        for cards, chance in truth.triples(1).items()
    ]
    mean = sum(chance * win for chance, win in wins)
    return mean, sum(chance * (win - mean) ** 2 for chance, win in wins)


def test_seven(lesson):
    out = lesson("lesson1_seven")
    assert "Raise from spread 7 up" in out
    assert "lose 3.155%" in out
    assert "falls to 2.751%" in out
    assert "11.5:1 would be fair" in out
    assert "1. 12:1" in out
    friend = truth.best_value() - truth.value(lambda spread: spread <= 3)
    assert f"2. {float(friend):.4f} antes" in out
    assert re.search(r"worth \+.*This time: -2\.\n.*worth -.*This time: \+10\.", out)


def test_answers_are_printed_only_when_asked_for(lesson):
    out = lesson("lesson1_seven", flags=())
    assert "12:1" not in out
    assert "--answers" in out


def test_luck(lesson):
    out = lesson("lesson2_luck")
    best, spread = moments(7)
    for words, first_raised in (("takes", 1), (r"\n1\.", 6)):
        mean, variance = moments(first_raised)
        hands = NormalDist().inv_cdf(0.95) ** 2 * (spread + variance) / (best - mean) ** 2
        assert number_after(words, out) == round(hands)
    assert number_after("led in", out) == pytest.approx(95, abs=1.5)
    assert number_after(r"3\. About", out) < number_after("takes", out) / 2


def test_raising(lesson):
    out = lesson("lesson3_raising")
    kelly = max(range(100, 201), key=lambda s: 28 * log(1200 + s) + 22 * log(1200 - s)) / 100 - 1
    assert f"12 antes: raise {kelly:.2f}. Trying them all: {kelly:.2f}" in out
    assert re.search(r"optimal: 40.0%\s+seven: 33.9%\s+always: 29.0%\s+never: 23.8%", out)
    assert re.search(r"losing bets at spreads \[\d", out)
    assert "At least 2 chips, for a chance of 32%" in out
    assert 40 < number_after("No:", out) < 50


def test_learning(lesson):
    out = lesson("lesson4_learning")
    assert "still wrong at spread 6" in out
    assert "furthest from the best raise at spread 6" in out
    assert number_after("regret is", out) < 0.005
    seen = 2 * 6 * 4 * 4 / (52 * 51)
    hands = NormalDist().inv_cdf(0.95) ** 2 * (1 - 0.04**2) / 0.04**2 / seen
    assert number_after(r"6  -0\.04 +1\.00 ", out) == round(hands)
    assert number_after("Later: it would take", out) > hands


def test_gradient(lesson):
    out = lesson("lesson5_gradient")
    assert "raise more at spreads [ 7  8  9 10 11]" in out
    assert number_after("batches has a cosine of", out) > 0.995
    plain, helped, drowned, saved = map(float, re.findall(r"noise is (\d+\.\d+)", out))
    assert 0.9 * plain < helped == saved <= plain < drowned / 2
    without, learned = map(float, re.findall(r"ends at (\d+\.\d+)", out))
    assert learned < without
    gain = truth.value(lambda spread: spread == 7) - truth.value(lambda spread: False)
    for words in ("The slope is", "the gradient says"):
        assert number_after(words, out) == pytest.approx(float(gain) / 4, abs=1e-6)


def test_groups(lesson):
    out = lesson("lesson6_groups")
    payouts = (5, 6, 4, 1)
    backs = truth.value(lambda spread: spread in (2, 3) or spread >= 7, payouts=payouts)
    cost = f"{float(backs - truth.value(lambda spread: spread >= 7, payouts=payouts)):.4f}"
    assert f"When dividing, five seeds end at regret {' '.join([cost] * 5)}" in out
    assert "When not dividing, five seeds end at regret" + " 0.0000" * 5 in out
    assert f"1. {cost} antes" in out
    assert "2. The regret is 0.0000" in out
    assert number_after("It raises", out) > 50 > number_after("but", out)
