"""Diagnosed code saves and deletes as usual, and the user's files stay as they were."""

import ctypes
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from reddog_agents import diagnose
from reddog_agents.diagnosis.calling import call_protected
from reddog_agents.processes.overlay import mirrored
from reddog_agents.processes.protection import protect

pytestmark = pytest.mark.end_to_end
HAS_LANDLOCK = sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) > 0

CHORES = """
import bz2, glob, logging, os, shutil, sqlite3, subprocess, sys, tempfile, zipfile
from pathlib import Path

def attempt(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        print(type(error).__name__)
    print(sorted((str(p), p.is_file() and p.read_bytes()[:4]) for p in Path().rglob("*")))
    print(sorted(glob.glob("*/*")), sorted((top, sorted(f)) for top, _, f in os.walk(".")))

def draft(name):
    with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as file:
        file.write("draft")
    os.replace(file.name, name)

attempt(lambda: print("+", file=open("model", "a"), flush=True))
attempt(open, "model", "x")
attempt(open, "missing/file", "w")
attempt(os.mkdir, "logs")
attempt(os.rmdir, "logs")
attempt(os.remove, "logs")
attempt(shutil.copytree, "logs", "backup")
attempt(Path("link").write_text, "via")
attempt(os.rename, "logs", "older")
attempt(os.makedirs, "logs/a/b")
attempt(os.removedirs, "logs/a/b")
attempt(shutil.rmtree, "runs")
attempt(shutil.rmtree, "runs")
attempt(Path("runs").mkdir)
attempt(logging.FileHandler, "runs/log")
attempt(os.symlink, os.path.abspath("runs"), "latest")
attempt(Path("latest/new").write_text, "new")
attempt(os.unlink, "latest")
attempt(draft, "notes")
attempt(Path("link").unlink)
attempt(shutil.move, "model", "runs")
attempt(os.remove, "model")
attempt(os.chmod, "config", 0o600)
attempt(os.truncate, "config", 2)
attempt(lambda: bz2.open("a.bz2", "w").close())
attempt(lambda: zipfile.ZipFile("a.zip", "w").close())
attempt(lambda: sqlite3.connect("runs/db").execute("create table t (x)"))
attempt(subprocess.check_call, [sys.executable, "-c", "import os; os.remove('config')"])
os.chdir("backup")
attempt(Path("new").touch)
"""

SAVES = """
import shutil
from pathlib import Path
import gymnasium as gym
import numpy as np

HERE = Path(__file__).parent
shutil.rmtree(HERE / "logs")
(HERE / "logs").mkdir()

def train(env_id, steps, seed):
    env = gym.make(env_id)
    env.reset(seed=seed)
    env.step(0)
    for path in (HERE / "model", Path("~/notes").expanduser(), Path("config")):
        with path.open("wb") as file:
            np.save(file, [seed])
        assert np.load(path) == [seed]
    return lambda seen: 0

if __name__ == "__main__":
    train("Taxi-v3" if "Taxi-v3" in gym.registry else "Taxi-v4", 1, 0)
"""

FROM_A_NOTEBOOK = """
import os, torch, reddog_agents, settings
from stable_baselines3 import A2C

class Net(torch.nn.Linear):
    pass

def make(name):
    def train(env_id, steps, seed):
        assert (settings.rate(), open("config").read()) == (2, "config")
        torch.save(Net(1, 3), name)
        assert torch.load(name, weights_only=False).out_features == 3
        torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save("notes")
        torch.jit.load("notes")
        A2C("MlpPolicy", env_id).learn(steps).save("logs/new/agent")
        return A2C.load("logs/new/agent")
    return train

settings.RATE = 2
print(reddog_agents.diagnose(make(os.path.abspath("model")), steps=5).verdict)
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in files}


@pytest.fixture
def home(tmp_path, monkeypatch, reddog):
    """The current folder, with the files of an earlier training."""
    folder = tmp_path / "home"
    for name in ("model", "notes", "config", "logs/events", "logs/deep/events", "runs/old"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    (folder / "link").symlink_to("notes")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.mark.parametrize("in_mirror", [False, True])
def test_a_program_sees_what_it_would_see_on_the_real_disk(home, tmp_path, in_mirror):
    command, before = [sys.executable, "-c", CHORES], contents(home)
    copy = shutil.copytree(home, tmp_path / "copy", symlinks=True)
    expected = subprocess.check_output(command, cwd=copy, text=True)
    mirror = Path(mirrored(str(home), str(tmp_path / "scratch")))
    mirror.mkdir(parents=True)
    command, env = protect(command, os.environ, tmp_path / "scratch")
    cwd = mirror if in_mirror else home
    assert subprocess.check_output(command, env=env, cwd=cwd, text=True) == expected
    assert contents(home) == before


@pytest.mark.parametrize("target", ["saves.py", "saves:train"])
def test_code_that_saves_and_clears_its_logs_gets_a_verdict(home, reddog, target):
    Path("saves.py").write_text(SAVES)
    before = contents(home)
    outcome = reddog(f"diagnose {target} --steps 10 --json")
    assert outcome.status == 1, outcome.err
    assert (outcome.json["verdict"], contents(home)) == ("inconclusive", before)


def test_a_script_reads_relative_files_and_other_programs_may_write_to_them(home, reddog):
    (home.parent / "above").write_text("above")
    reads = """
import os, subprocess
for name in ("config", "logs/deep/events", "../above"):
    assert name.endswith(open(name).read().lstrip("."))
assert os.path.isdir("logs/deep")
subprocess.check_call("echo new > logs/deep/events; echo new > model", shell=True)
assert open("model").read() == "new\\n"
"""
    Path("reads.py").write_text(reads + SAVES)
    before = contents(home)
    outcome = reddog("diagnose reads.py --json")
    assert outcome.status == 1, outcome.err
    assert (outcome.json["verdict"], contents(home)) == ("inconclusive", before)


def test_a_closure_keeps_its_classes_and_settings_and_saves_with_torch(home):
    Path("settings.py").write_text("RATE = 1\ndef rate():\n    return RATE\n")
    before = contents(home)
    verdict = subprocess.check_output([sys.executable, "-c", FROM_A_NOTEBOOK], text=True)
    assert (verdict, contents(home)) == ("inconclusive\n", before)


@pytest.mark.skipif(not HAS_LANDLOCK, reason="only Landlock can stop other programs")
def test_the_kernel_refuses_what_python_does_not_redirect(home):
    before = contents(home)
    lines = "echo x > model", "echo x >> notes", "rm -r logs", "mv config other", "mkdir new"
    assert all(call_protected(lambda: [os.system(line) for line in lines]))
    assert contents(home) == before


def test_a_function_that_cannot_be_sent_or_that_dies_is_told_so():
    lock = threading.Lock()
    with pytest.raises(ValueError, match=r"lock.*here=True"):
        diagnose(lambda env_id, steps, seed: lock)
    with pytest.raises(ValueError, match="exit status 7"):
        diagnose(lambda env_id, steps, seed: os._exit(7))


def test_a_generator_learner_reaches_the_child():
    def learner(envs, steps, seed):
        envs.reset(seed=seed)
        envs.step(envs.action_space.sample())
        yield lambda seen: 0

    assert diagnose(learner, steps=5).verdict == "inconclusive"


def test_a_plot_is_not_replaced_unasked(home, reddog):
    Path("evidence.png").write_text("mine")
    line = "diagnose test_diagnosis:learner --steps 5000 --here --plot evidence"
    refused = reddog(line)
    assert (refused.status, "--force" in refused.err, "training" in refused.err) == (2, True, False)
    assert Path("evidence.png").read_text() == "mine"
    assert reddog(f"{line} --force").status == 0
    assert Path("evidence.png").read_bytes().startswith(b"\x89PNG")
