"""The off-policy estimators, against a value that is found by recursion over every deal."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import truth

pytestmark = pytest.mark.end_to_end
SCRIPT = str(Path(__file__).parents[2] / "experiments/off_policy_evaluation.py")


@pytest.fixture(scope="module")
def exact():
    def seven(spread, chips, hands_left):
        return [0, 0, 0, 0, 1.0] if 7 <= spread <= 11 else [1.0, 0, 0, 0, 0]

    return float(truth.visit_chance(20, 40, 20, 4, seven))


def test_the_estimators_find_the_targets_value_and_not_the_logs(exact):
    script = runpy.run_path(SCRIPT)
    log = script["play"](60_000, seed=0)
    assert log.rewards.sum(axis=1).mean() < exact - 0.02
    parts = [log.select(np.s_[first::30]) for first in range(30)]
    for estimator in script["ESTIMATORS"].values():
        estimates = [estimator(part) for part in parts]
        assert np.mean(estimates) == pytest.approx(exact, abs=3 * stats.sem(estimates))
        assert stats.sem(estimates) < 0.01

    # Doubly robust: the weights make up for a model that is wrong.
    estimates = script["corrected"](log, 0.5 * script["fit_q"](log))
    assert estimates.mean() == pytest.approx(exact, abs=3 * stats.sem(estimates))


def test_the_script_draws_and_keeps_an_earlier_file(exact, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [SCRIPT, "--episodes", "2000", "--out", "mine"])
    Path("mine.png").write_text("earlier")
    plt.switch_backend("agg")
    runpy.run_path(SCRIPT, run_name="__main__")
    plt.close("all")
    assert re.match(rf"The exact value is {exact:.4f}\.", capsys.readouterr().out)
    assert Path("mine.png").read_text() == "earlier"
    assert plt.imread("mine-2.png").std() > 0.1
