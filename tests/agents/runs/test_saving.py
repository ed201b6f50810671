"""Whatever ends a training or spoils its folder, what was learned is kept."""

import errno
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import truth
from reddog_agents import load, train
from reddog_agents.runs.folders import reserved
from reddog_env import batched, grade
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
def near_the_end(monkeypatch, no_picture, tmp_path_factory):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("temporary")))
    return lambda event: monkeypatch.setattr("test_saving.mishap", event)


def names(folder):
    return {one.name for one in Path(folder).iterdir()}


def hands_kept(reddog, folder):
    assert names(folder) >= FILES
    assert reddog(f"grade {folder} --json").json["regret"] == REGRET
    return json.loads(Path(folder, "run.json").read_text())["steps"]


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


@pytest.mark.end_to_end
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


@pytest.mark.end_to_end
def test_sigterm_ends_a_script_that_has_no_policy_yet(tmp_path):
    script = (
        "import signal, reddog_agents\n"
        "reddog_agents.train(lambda env_id, steps, seed: signal.raise_signal(signal.SIGTERM))\n"
    )
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr) == (-signal.SIGTERM, b"")


def test_ctrl_c_during_the_last_grading_is_deferred(reddog, near_the_end, monkeypatch):
    def impatient(*arguments, **keywords):
        signal.raise_signal(signal.SIGINT)
        return grade_in(*arguments, **keywords)

    monkeypatch.setattr("reddog_agents.training.loop.grade_in", impatient)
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


def spoiled(envs, steps, seed, at):
    """Yields a policy that cannot be graded after `at` steps."""
    for step in range(1, steps + 1):
        envs.step(np.array([0]))
        yield "no such policy" if step == at else "always"


@pytest.mark.parametrize(("env_id", "at"), [("RedDog-v0", 4), ("RedDogBankroll-v0", 6)])
@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("no_picture")
def test_a_policy_that_cannot_be_graded_leaves_the_curve_and_the_record(reddog, env_id, at):
    failed = reddog(f"train test_saving:spoiled --env {env_id} --steps 6 --set at={at} --out run")
    assert (failed.status, failed.out, "holds no policy" in failed.err) == (2, "", True)
    assert names("run") == FILES - {"policy.npz"}
    record = load("run").record
    assert [point.steps for point in record.curve] == list(range(1, at))
    assert (record.steps, record.interrupted) == (at - 1, True)
    assert "no such policy" in record.failure
    assert record.grade.regret == grade("always", env_id).regret


def test_a_policy_that_cannot_be_saved_leaves_the_rest(near_the_end, monkeypatch, tmp_path):
    monkeypatch.setattr("reddog_agents.runs.formats.saved_policies.tabulate", None)
    with pytest.raises(OSError, match=r"policy could not be saved.*The run is saved in"):
        train(learner, steps=3).save(tmp_path)
    assert load(tmp_path).grade.regret == REGRET


@pytest.mark.parametrize(
    "flags",
    [
        "neural-q --env RedDogMemory-v0 --set learning_rate=50 --set batch_size=16",
        "dqn --set learning_rate=1e30 --set learning_starts=0 --set batch_size=64",
        "a2c --set learning_rate=1e38",
    ],
)
def test_a_network_that_diverges_says_so_and_is_not_saved(reddog, near_the_end, flags):
    failed = reddog(f"train {flags} --steps 20000 --set n_envs=256 --out run")
    assert (failed.status, failed.out, "diverged" in failed.err) == (2, "", True)
    assert not [*Path().glob("run/*.npz"), *Path().glob("run/*.zip")]


def idler(envs, steps, seed, pause):
    while True:
        envs.step(np.array([4]))
        yield from ["always"] * pause


def test_a_learner_may_pause_but_not_stop_stepping(reddog, near_the_end):
    assert reddog("train test_saving:idler --steps 3 --set pause=6000").status == 0
    failed = reddog("train test_saving:idler --steps 3 --set pause=20000 --out run")
    assert (failed.status, "without calling envs.step" in failed.err) == (2, True)
    assert hands_kept(reddog, "run") == 1


def test_a_training_that_outgrows_the_memory_is_saved(reddog, near_the_end, monkeypatch):
    monkeypatch.setenv("REDDOG_MEMORY_GB", "0.45")
    monkeypatch.setattr("reddog_agents.training.footprint.CHECK_SECONDS", 0)
    held = []
    near_the_end(lambda: held.append(np.ones(400 * 10**6, np.uint8)))
    failed = reddog("train test_saving:learner --steps 20 --out run")
    held.clear()
    assert (failed.status, "limit of 0.45 GB" in failed.err) == (2, True)
    assert hands_kept(reddog, "run") == 10


@pytest.mark.parametrize(
    ("flags", "setting"),
    [
        ("neural-q --env RedDogMemory-v0 --set memory=lstm --set width=20000", "width"),
        (
            "recurrent-ppo --env RedDogMemory-v0 --set policy_kwargs.lstm_hidden_size=20000",
            "lstm_hidden_size",
        ),
        (
            "--set n_envs=2 --set batch_size=2 --set policy_kwargs.net_arch=[20000,20000]",
            "net_arch",
        ),
    ],
)
def test_a_huge_layer_is_refused_before_it_is_built(reddog, flags, setting):
    refused = reddog(f"train {flags}")
    assert (refused.status, setting in refused.err) == (2, True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_learners_child_can_be_terminated(reddog, near_the_end):
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(5,))

    def fork():
        child.start()
        child.terminate()
        child.join()

    near_the_end(fork)
    assert reddog(TRAIN).status == 0
    assert child.exitcode == -signal.SIGTERM


@pytest.mark.parametrize("line", [TRAIN, "benchmark --agents ucb --seeds 1 --steps 9"])
@pytest.mark.end_to_end
def test_what_a_system_leaves_in_a_folder_does_not_put_it_in_use(reddog, near_the_end, line):
    Path("out/.ipynb_checkpoints").mkdir(parents=True)
    for name in (".DS_Store", "._notes", "Thumbs.db", "Desktop.ini", ".gitkeep", ".env"):
        Path("out", name).touch()
    assert "in use" in reddog(f"{line} --out out").err
    Path("out/.env").unlink()
    assert reddog(f"{line} --out out").status == 0
    assert Path("out/.DS_Store").exists()


@pytest.mark.usefixtures("no_picture")
def test_a_failure_at_the_start_leaves_nothing(reddog, tmp_path):
    assert reddog("train ucb --set n_envs=1 --out run --seed -1").status == 2
    assert not names(tmp_path)


@pytest.mark.parametrize(("name", "status"), [("notes.txt", 0), ("run.json", 2)])
def test_a_file_appears_in_the_folder(reddog, near_the_end, name, status):
    near_the_end(lambda: Path("run", name).write_text("mine"))
    outcome = reddog(f"{TRAIN} --out run --json")
    assert (outcome.status, outcome.json["out"] == "run") == (status, status == 0)
    assert hands_kept(reddog, outcome.json["out"]) == 10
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


def test_save_names_a_temporary_folder_if_it_cannot_use_the_one_given(reddog, near_the_end):
    run = train("test_saving:learner", steps=10)
    run.save("run")
    with pytest.raises(FileExistsError, match="already in use") as raised:
        run.save("run")
    assert hands_kept(reddog, str(raised.value).split()[-2]) == 10
