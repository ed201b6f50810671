"""The recipes whose libraries CI installs. tests/interop has the others."""

import runpy
from pathlib import Path

import optuna
import pytest

from snippets import ROOT

pytestmark = pytest.mark.end_to_end


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = ROOT / "experiments/recipes"
    return lambda name: runpy.run_path(f"{folder}/{name}.py", run_name="__main__")


def test_a_hundred_seeds_end_optimal(recipe):
    regrets = recipe("jax_seeds")["regrets"]
    assert len(regrets) == 100
    assert regrets[:, 0].mean() > 0.001
    assert (regrets[:, -1] == 0).sum() >= 95
    assert Path("seeds.png").exists()


def test_rejax_learns_and_reports_exact_regret(recipe):
    first, *_, last = recipe("rejax_ppo")["regrets"]
    assert first > 0.05
    assert last < 0.005


def test_optuna_prunes_and_its_best_holds_on_new_seeds(recipe):
    names = recipe("optuna_tuning")
    assert names["study"].get_trials(states=[optuna.trial.TrialState.PRUNED])
    assert not set(names["TUNING_SEEDS"]) & set(names["REPORTING_SEEDS"])
    assert names["reported"] < 0.005
