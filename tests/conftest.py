import gc
import json
import os
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and threads would only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")

END_TO_END = "test_classroom", "test_studies", "test_lessons", "test_optuna"
"""Files whose names start so hold only end-to-end tests."""


def pytest_ignore_collect(collection_path, config):
    """The quick tests run without the packages that the end-to-end files import."""
    quick = config.getoption("markexpr") == "not end_to_end"
    return True if quick and collection_path.name.startswith(END_TO_END) else None


def pytest_itemcollected(item):
    if item.path.name.startswith(END_TO_END):
        item.add_marker(pytest.mark.end_to_end)


def pytest_collection_finish():
    gc.freeze()  # Or every full garbage collection would go through all that torch has loaded.


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def reddog(capsys, monkeypatch, tmp_path):
    """Runs a command line in an empty folder."""
    from reddog_experiments.cli import run

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("COLUMNS", "80")

    def call(line):
        status = run(line.split() if isinstance(line, str) else line)
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """Runs a recipe as a script in an empty folder, and gives the names that it leaves."""
    monkeypatch.chdir(tmp_path)
    folder = Path(__file__).parents[1] / "experiments/recipes"
    return lambda name: runpy.run_path(f"{folder}/{name}.py", run_name="__main__")


@pytest.fixture
def no_picture(monkeypatch):
    """Drawing a run takes longer than all the rest of saving it."""
    monkeypatch.setattr("reddog_agents.runs.run.Run._picture", lambda run: {"learning.png": b""})


@pytest.fixture
def short_estimates(monkeypatch):
    """An estimated grade plays 64 episodes."""
    for name, value in {"BATCH": 64, "HANDS": 1, "MAX_HANDS": 1}.items():
        monkeypatch.setattr(f"reddog_env.grading.estimating.{name}", value)
