import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import Client, LocalCluster

REDDOG = [sys.executable, "-m", "reddog_experiments"]

LEARNERS = """
import os, pathlib, time
from reddog_agents.learners.model_based import model_based

def slow(envs, steps, seed, notes):
    (pathlib.Path(notes) / f"{seed}.{os.getpid()}").touch()
    time.sleep(0.3)
    yield from model_based(envs, steps, seed)

def fragile(envs, steps, seed):
    if seed == 1001:
        raise RuntimeError("out of luck")
    yield from model_based(envs, steps, seed)
"""


@pytest.fixture
def slow_study(tmp_path):
    """A command line whose runs each leave a note as they start."""
    (tmp_path / "own_learners.py").write_text(LEARNERS)
    (tmp_path / "notes").mkdir()
    yield f"benchmark --agents own_learners:slow --seeds 6 --steps 20 --set notes={tmp_path}/notes"
    sys.modules.pop("own_learners", None)


def rows(folder):
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_results_do_not_depend_on_the_number_of_workers(reddog, tmp_path):
    for jobs in (1, 2):
        reddog(f"benchmark --agents a2c,ucb --seeds 2 --steps 20000 --jobs {jobs} --out {jobs}")
    assert rows(tmp_path / "1") == rows(tmp_path / "2")
    assert len({row["regret_paid"] for row in rows(tmp_path / "1")}) == 4


def test_a_study_resumes_after_kill_9(reddog, tmp_path, slow_study):
    line = f"{slow_study} --jobs 1 --out study"
    with subprocess.Popen([*REDDOG, *line.split()], stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: len(list(tmp_path.glob("notes/*"))) >= 3)
        first.kill()
    saved = len(list(tmp_path.glob("study/runs/*.json")))
    assert 2 <= saved < 6
    assert "still to come" in reddog("benchmark --report-only --out study").err
    assert reddog(line).status == 0
    assert len(list(tmp_path.glob(f"notes/*.{os.getpid()}"))) == 6 - saved
    assert [row["seed"] for row in rows(tmp_path / "study")] == list(map(str, range(1000, 1006)))


def test_a_cluster_outlives_a_worker(reddog, tmp_path, slow_study, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)  # The workers cannot see the learner's file.
    cluster = LocalCluster(0, host="127.0.0.1", dashboard_address=None, processes=True)
    address = cluster.scheduler_address
    start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
    start += ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
    workers = [subprocess.Popen(start, stderr=subprocess.DEVNULL) for _ in range(2)]
    monkeypatch.chdir(tmp_path)
    try:
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        line = f"{slow_study} --scheduler {address} --out far"
        with subprocess.Popen([*REDDOG, *line.split()], stdout=subprocess.DEVNULL) as study:
            wait_for(lambda: list(tmp_path.glob(f"notes/*.{workers[0].pid}")))
            workers[0].send_signal(signal.SIGKILL)
        assert study.returncode == 0
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
        cluster.close()
    reddog(f"{slow_study} --jobs 1 --out near")
    assert rows(tmp_path / "far") == rows(tmp_path / "near")
    assert not any(row["error"] for row in rows(tmp_path / "far"))


def test_a_run_that_raises_is_recorded_and_the_others_go_on(reddog, tmp_path, slow_study):
    outcome = reddog("benchmark --agents own_learners:fragile --seeds 3 --steps 9 --jobs 1 --out s")
    assert outcome.status == 0
    assert "seed 1001: own_learners:fragile failed: RuntimeError: out of luck" in outcome.err
    assert {row["seed"]: bool(row["error"]) for row in rows(tmp_path / "s")} == {
        "1000": False,
        "1001": True,
        "1002": False,
    }
    assert "out of luck" in (tmp_path / "s" / "report.html").read_text()


@pytest.mark.parametrize(
    ("change", "named"), [("--steps 30", "steps"), ("--decks 2", "options"), ("", "source")]
)
def test_a_changed_study_is_never_mixed_in(reddog, tmp_path, slow_study, change, named):
    line = f"{slow_study} --seeds 1 --jobs 1 --out study"
    reddog(line)
    before = rows(tmp_path / "study")
    if not change:
        (tmp_path / "own_learners.py").write_text(LEARNERS + "# edited\n")
    refused = reddog(f"{line} {change}")
    assert (refused.status, f"differs in {named}" in refused.err) == (2, True)
    assert rows(tmp_path / "study") == before


def test_a_study_file(reddog, tmp_path):
    study = """
        seeds = 2
        steps = 500
        agents = ["model-based", "few"]
        games = [{ decks = "inf" }, { env = "RedDogBankroll-v0", agents = ["q-learning"], seeds = 1 }]
        variants.few = { agent = "ucb", steps = 40, settings.n_envs = 4 }
    """
    (tmp_path / "mine.toml").write_bytes(study.replace("\n", "\r\n").encode("utf-8-sig"))
    assert reddog("benchmark mine.toml --first-seed 7 --jobs 1").status == 0
    assert [
        (one["agent"], one["seed"], one["steps"]) for one in rows(tmp_path / "studies/mine")
    ] == [
        ("model-based", "7", "500"),
        ("model-based", "8", "500"),
        ("few", "7", "40"),
        ("few", "8", "40"),
        ("q-learning", "7", "8192"),
    ]
    stored = [json.loads(path.read_text()) for path in tmp_path.glob("studies/mine/**/*.json")]
    assert {one["format_version"] for one in stored} == {1}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("seedz = 3", "'seedz' (did you mean 'seeds'?)"),
        ("[[games]]\npayout = [1]", "'payout' (did you mean 'payouts'?)"),
        ("[variants.a]\nagnt = 'ppo'", "'agnt' (did you mean 'agent'?)"),
        ("agents = ['ucb']\nsettings.optimsm = 1", "'optimsm' (did you mean 'optimism'?)"),
        ("agents = 'ppo'", "must be a list"),
        ("seeds = x", "line 1"),
        ("", "is empty"),
    ],
)
def test_a_mistake_in_a_study_names_itself(reddog, tmp_path, study, message):
    (tmp_path / "mine.toml").write_text(study + "\n")
    outcome = reddog("benchmark mine.toml")
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize("name", ["quick", "full"])
def test_the_shipped_studies_report_on_untuned_seeds(name):
    from reddog_experiments.studies.plan import plan, read_study

    assert min(entrant.seeds.start for entrant in plan(read_study(name), {})) >= 1000
