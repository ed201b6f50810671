"""What earlier releases saved must open, whole. Never remake these samples: add new ones."""

import importlib
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO

from reddog_agents.runs.record import read_record

STORED = Path(__file__).parent / "stored"


def name(path):
    return f"{path.parents[1].name}-{path.parent.name}"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*/run.json")), ids=name)
def test_a_stored_run_opens_with_the_grade_that_it_had(reddog, path):
    stored = json.loads(path.read_text())
    assert json.loads(json.dumps(read_record(path).to_dict())) == stored
    regraded = reddog(["grade", str(path.parent), "--json"]).json
    assert regraded["regret"] == pytest.approx(stored["grade"]["regret"], rel=1e-3)
    if (model := path.with_name("model.zip")).exists():
        assert PPO.load(model).num_timesteps == stored["steps"]


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*/study.json")), ids=name)
def test_a_stored_study_is_reported_on(reddog, path):
    shutil.copytree(path.parent, "study")
    [board] = reddog("benchmark --report-only --out study --json").json["games"]
    assert (board["leaderboard"][0]["runs"], board["problems"]) == (2, [])


@pytest.mark.parametrize("path", sorted(STORED.glob("*/modules.txt")), ids=lambda p: p.parent.name)
def test_released_modules_import_with_their_classes(path):
    for module, *names in map(str.split, path.read_text().splitlines()):
        found = importlib.import_module(module)
        assert [name for name in names if not isinstance(getattr(found, name, None), type)] == []


@pytest.mark.parametrize("module", ["reddog_agents.watching", "reddog_experiments.sources"])
@pytest.mark.end_to_end
def test_an_old_path_may_be_the_first_import(module):
    subprocess.run([sys.executable, "-c", f"import {module}"], check=True)


def test_an_old_path_gives_the_very_same_class():
    from reddog_env.grades import Grade

    assert Grade is importlib.import_module("reddog_env").Grade


def test_a_vector_env_that_a_release_pickled_plays_on():
    stored = pickle.loads((STORED / "v2/vector_env.pickle").read_bytes())
    fresh = gym.make_vec("RedDog-v0", 2, autoreset_mode="SameStep")
    fresh.reset(seed=0)
    assert all(data_equivalence(stored.step([4, 1]), fresh.step([4, 1])) for _ in range(40))
