"""Whatever ends a training or spoils its folder, what was learned is kept."""

import errno
import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import truth
from reddog_agents import train
from reddog_agents.folders import reserved
from reddog_env import batched
from reddog_env.grading import grade_in

TRAIN = "train test_saving:learner --steps 10"
REGRET = pytest.approx(float(truth.best_value() - truth.value(lambda spread: 1)))
FILES = {"curve.csv", "learning.png", "policy.npz", "run.json"}


def mishap():
    """What happens after the ninth hand of ten."""


def learner(envs, steps, seed):
    for hand in range(steps):
        if hand == 9:
            mishap()
        envs.step(np.array([4]))
        yield batched(lambda spreads: np.full(len(spreads), 4))


@pytest.fixture
def near_the_end(monkeypatch):
    # Drawing takes longer than all the rest.
    monkeypatch.setattr("reddog_agents.pictures.draw_run", lambda run, file: None)
    return lambda event: monkeypatch.setattr("test_saving.mishap", event)


def names(folder):
    return {one.name for one in Path(folder).iterdir()}


def hands_kept(reddog, folder):
    assert names(folder) >= FILES
    assert reddog(f"grade {folder} --json").json["regret"] == REGRET
    return json.loads(Path(folder, "run.json").read_text())["steps"]


def test_python_saves_the_picture_too(tmp_path):
    train("test_saving:learner", steps=10).save(tmp_path)
    assert names(tmp_path) == FILES
    with Image.open(tmp_path / "learning.png") as picture:
        assert len(picture.getcolors(2**24)) > 100


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_saves_the_run_so_far(reddog, near_the_end, name, status):
    number = getattr(signal, name)
    if (before := signal.getsignal(number)) == signal.SIG_IGN:
        pytest.skip(f"the tests were started with {name} ignored")
    near_the_end(lambda: signal.raise_signal(number))
    stopped = reddog(f"{TRAIN} --out run --json")
    assert (stopped.status, stopped.json["interrupted"]) == (status, True)
    assert hands_kept(reddog, "run") == 9
    assert signal.getsignal(number) == before


def test_nohup_is_respected(reddog, near_the_end):
    near_the_end(lambda: signal.raise_signal(signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert reddog(f"{TRAIN} --json").json["steps"] == 10
    finally:
        signal.signal(signal.SIGHUP, before)


def test_sigterm_ends_a_script_once_its_run_is_saved(reddog, tmp_path):
    (tmp_path / "script.py").write_text(
        "import signal, reddog_agents\n"
        "def learn(envs, steps, seed):\n"
        "    envs.step([4])\n"
        "    yield lambda spread: 4\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
        "reddog_agents.train('__main__:learn')\n"
    )
    ended = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert ended.returncode == -signal.SIGTERM
    assert hands_kept(reddog, ended.stderr.split("saved in ")[1].strip()) == 1


def test_ctrl_c_during_the_last_grading_is_deferred(reddog, near_the_end, monkeypatch):
    def impatient(*arguments):
        signal.raise_signal(signal.SIGINT)
        return grade_in(*arguments)

    monkeypatch.setattr("reddog_agents.decisions.grade_in", impatient)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert reddog(f"{TRAIN} --out run").status == 130
        assert train("test_saving:learner", steps=10).record.interrupted
    finally:
        signal.signal(signal.SIGINT, before)
    assert hands_kept(reddog, "run") == 10


@pytest.mark.parametrize("event", [lambda: 1 / 0, lambda: sys.exit(1)])
def test_a_learner_that_raises_keeps_its_last_policy(reddog, near_the_end, event):
    near_the_end(event)
    failed = reddog(f"{TRAIN} --out run")
    assert (failed.status, "failed" in failed.err, "saved in run" in failed.err) == (2, True, True)
    assert hands_kept(reddog, "run") == 9
    with pytest.raises(ValueError, match="saved in") as raised:
        train("test_saving:learner", steps=10)
    assert raised.value.run.record.steps == 9
    assert hands_kept(reddog, str(raised.value).split("saved in ")[1]) == 9
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_failure_at_the_start_leaves_nothing(reddog, tmp_path):
    assert reddog("train ucb --set n_envs=1 --out run --seed -1").status == 2
    assert not names(tmp_path)


@pytest.mark.parametrize(
    ("name", "status", "folder"), [("notes.txt", 0, "run"), ("run.json", 2, "run-1")]
)
def test_a_file_appears_in_the_folder(reddog, near_the_end, name, status, folder):
    near_the_end(lambda: Path("run", name).write_text("mine"))
    outcome = reddog(f"{TRAIN} --out run --json")
    assert (outcome.status, Path(outcome.json["out"]).name) == (status, folder)
    assert hands_kept(reddog, folder) == 10
    assert Path("run", name).read_text() == "mine"


def test_a_folder_that_another_training_holds_is_refused_at_once(reddog, near_the_end):
    near_the_end(pytest.fail)
    with reserved(Path("run")):
        refused = reddog(f"{TRAIN} --out run")
    assert (refused.status, "another training" in refused.err) == (2, True)


def test_a_read_only_folder_is_refused_at_once(reddog, near_the_end):
    near_the_end(pytest.fail)
    Path("run").mkdir(mode=0o555)
    if os.access("run", os.W_OK):
        pytest.skip("this user may write anywhere")
    refused = reddog(f"{TRAIN} --out run")
    assert (refused.status, "cannot save in run" in refused.err) == (2, True)


def test_a_full_disk_blocks_no_retry(reddog, near_the_end, monkeypatch):
    def full(descriptor):
        if Path("run", "curve.csv").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        outcome = reddog(f"{TRAIN} --out run --json")
    assert (outcome.status, "No space left" in outcome.err) == (2, True)
    assert hands_kept(reddog, outcome.json["out"]) == 10
    assert reddog(f"{TRAIN} --out run").status == 0


def test_save_names_a_spare_folder_if_it_cannot_use_the_one_given(reddog, near_the_end):
    run = train("test_saving:learner", steps=10)
    run.save("run")
    with pytest.raises(FileExistsError, match=r"already in use.*run-1"):
        run.save("run")
    assert hands_kept(reddog, "run-1") == 10
