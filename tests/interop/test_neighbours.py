"""Runs the recipes in docs/libraries.md against the real libraries. See `make interop`."""

import shutil
import subprocess
import sys

import minari
import pytest

from reddog_experiments.cli import run
from snippets import ROOT, run_page


def shell(words):
    if words[0] == "reddog":
        assert run(words[1:]) == 0
    else:
        subprocess.run([sys.executable, *words[1:]], check=True)


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return lambda library: run_page(ROOT / "docs/libraries.md", shell, f"needs {library}")


def test_rl_zoo_trains_a_good_player(recipe, tmp_path):
    (tmp_path / "agents").mkdir()
    shutil.copy(ROOT / "agents/rl_zoo.yml", tmp_path / "agents")
    assert recipe("RL Zoo")
    shell(
        ["reddog", "grade", "logs/ppo/RedDog-v0_1/RedDog-v0.zip", "--check", "--tolerance", "0.01"]
    )


def test_minari_keeps_the_hands_and_the_exact_scores(recipe):
    assert recipe("Minari")
    dataset = minari.load_dataset("reddog/seven-v0")
    assert minari.get_normalized_score(dataset, -523 / 16575) == pytest.approx(1)
    assert minari.get_normalized_score(dataset, -49 / 325) == pytest.approx(0)
    env = dataset.recover_environment()
    for episode in dataset:
        cards = [episode.infos[card][1] for card in ("first", "second", "third")]
        spread, _ = env.reset(options={"cards": [card for card in cards if card]})
        assert spread == episode.observations[0]
        assert env.step(episode.actions[0])[1] == episode.rewards[0]
