import csv
import json
import os
import signal
import subprocess
import sys
import time
from itertools import count

import psutil
import pytest
from distributed import Client

from reddog_experiments.arguments import GameFlags
from reddog_experiments.benchmark.studies import worker
from reddog_experiments.benchmark.studies.plan import plan, read_study

REDDOG = [sys.executable, "-m", "reddog_experiments"]

LEARNERS = """
import json, os, pathlib, psutil, subprocess, time
from own_helpers import model_based

print("loading")

def slow(envs, steps, seed, notes):
    (pathlib.Path(notes) / f"{seed}.{psutil.Process().parents()[1].pid}").touch()
    time.sleep(0.2)
    yield from model_based(envs, steps, seed)

def fragile(envs, steps, seed):
    os.write(1, b"chatter")
    if seed == 1001:
        raise RuntimeError("out of luck")
    if seed == 1002:
        os._exit(1)
    if seed == 1004:
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        pathlib.Path(f"{child.pid}.pid").touch()
        time.sleep(600)
    yield from model_based(envs, steps, seed)

def stuck(envs, steps, seed):
    if seed > 1000:
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(600)
    yield from model_based(envs, steps, seed)

def configured(envs, steps, seed):
    config = pathlib.Path("config.json")
    json.load(config.open("r+"))
    log = pathlib.Path("log")
    log.write_text(log.read_text() + "run ")
    os.system(f"sleep 0.02; echo {seed} > checkpoint")
    pathlib.Path("checkpoint").read_text()
    if seed == 1002:
        os.system("echo 3 > config.json")  # As a user would, while the study runs.
    yield from model_based(envs, steps, seed)

def roundabout(envs, steps, seed):
    __import__("own_lib.hidden")
    yield from model_based(envs, steps, seed)
"""
HELPERS = """
def model_based(*arguments):
    from own_lib import conf
    return conf.learner(*arguments)
"""
CONF = "from reddog_agents.learners.model_based import model_based as learner\n"


@pytest.fixture
def slow_study(tmp_path):
    """A command line whose runs each leave a note as they start."""
    (tmp_path / "own_learners.py").write_text(LEARNERS)
    (tmp_path / "own_helpers.py").write_text(HELPERS)
    (tmp_path / "own_lib").mkdir()
    (tmp_path / "own_lib/conf.py").write_text(CONF)
    (tmp_path / "notes").mkdir()
    yield f"benchmark --agents own_learners:slow --seeds 6 --steps 20 --set notes={tmp_path}/notes"
    for module in ("own_learners", "own_helpers"):
        sys.modules.pop(module, None)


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


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_study_resumes_after_kill_9(reddog, tmp_path, slow_study):
    line = f"{slow_study} --jobs 1 --out study"
    with subprocess.Popen([*REDDOG, *line.split()], stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: len(list(tmp_path.glob("study/runs/*.json"))) >= 2)
        first.kill()
    saved = len(list(tmp_path.glob("study/runs/*.json")))
    assert saved < 6
    assert "still to come" in reddog("benchmark --report-only --out study").err
    assert reddog(line).status == 0
    assert len(list(tmp_path.glob(f"notes/*.{os.getpid()}"))) == 6 - saved
    assert [row["seed"] for row in rows(tmp_path / "study")] == list(map(str, range(1000, 1006)))


def test_a_running_study_keeps_its_folder_and_its_worker_dies_with_it(reddog, tmp_path, slow_study):
    line = "benchmark --agents own_learners:stuck --steps 9 --jobs 1 --out study"
    with subprocess.Popen([*REDDOG, *line.split()], stderr=subprocess.DEVNULL) as first:
        [note] = wait_for(lambda: list(tmp_path.glob("*.pid")))
        second = reddog(f"{line} --timeout 1")
        first.kill()
    assert (second.status, "another study is running" in second.err) == (2, True)
    wait_for(lambda: has_ended(int(note.stem)))


def test_ctrl_c_saves_the_run_under_way_and_then_stops(tmp_path, slow_study):
    with subprocess.Popen(
        [*REDDOG, *slow_study.split(), "--jobs", "1", "--out", "study"],
        cwd=tmp_path,
        start_new_session=True,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as study:
        wait_for(lambda: list(tmp_path.glob("notes/*")))
        os.killpg(study.pid, signal.SIGINT)
    saved = [json.loads(one.read_text()) for one in tmp_path.glob("study/runs/*.json")]
    assert study.returncode == 130
    assert len(saved) == len(list(tmp_path.glob("notes/*"))) < 6
    assert not any(one["interrupted"] for one in saved)


def test_an_edited_data_file_is_noticed_and_a_runs_own_files_are_not(reddog, tmp_path, slow_study):
    line = "benchmark --agents own_learners:configured --steps 9 --jobs 1 --out study"
    (tmp_path / "log").touch()
    (tmp_path / "config.json").write_text("1")
    assert reddog(f"{line} --seeds 2").status == 0
    stored = json.loads(next(tmp_path.glob("study/runs/*1001.json")).read_text())
    code = {"own_learners.py", "own_helpers.py", "own_lib/conf.py"}
    assert stored["inputs"].keys() == code | {"config.json"}
    (tmp_path / "config.json").write_text("2")
    assert "config.json has changed" in reddog(f"{line} --seeds 2").err
    (tmp_path / "config.json").write_text("1")
    assert "seed 1003: config.json was edited after" in reddog(f"{line} --seeds 4").err


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and the processes. They see no study, and only stale code."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "own_learners.py").write_text("stale = True")

    def start(role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1"]
        command += [
            "--scheduler-file",
            "address.json",
            "--dashboard-address",
            "127.0.0.1:0",
            *flags,
        ]
        return subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    scheduler = start("scheduler", "--port", "0", "--no-dashboard")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=str(elsewhere / "address.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, scheduler, workers
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def test_a_cluster_through_its_mishaps(reddog, tmp_path, slow_study, cluster):
    address, scheduler, workers = cluster
    slow_study += " --seeds 3"
    far = [*REDDOG, *slow_study.split(), "--scheduler", address]
    with subprocess.Popen([*far, "--out", "far"], stdout=subprocess.DEVNULL) as study:
        wait_for(lambda: list(tmp_path.glob(f"notes/*.{workers[0].pid}")))
        workers[0].kill()
    reddog(f"{slow_study} --jobs 1 --out near")
    assert study.returncode == 0
    assert rows(tmp_path / "far") == rows(tmp_path / "near")
    assert not any(row["error"] for row in rows(tmp_path / "far"))

    (tmp_path / "own_lib/conf.py").write_text("def learner(*_):\n    yield 'optimal'\n")
    assert "conf.py has changed" in reddog(f"{slow_study} --scheduler {address} --out far").err
    line = f"benchmark --agents own_learners:fragile --scheduler {address} --seeds 1"
    reddog(f"{line} --out edited")
    assert [row["is_optimal"] for row in rows(tmp_path / "edited")] == ["True"]
    # Only a run that never ends is given a time limit, so the machine's speed does not matter.
    assert "the run took longer" in reddog(f"{line} --first-seed 1004 --timeout 0.1 --out hung").err

    workers[1].kill()
    deserted = reddog(f"{line} --timeout 0.1 --out deserted")
    assert (deserted.status, "has no workers" in deserted.err) == (2, True)

    with subprocess.Popen([*REDDOG, *line.split()], stderr=subprocess.PIPE, text=True) as study:
        assert any("has no workers" in said for said in study.stderr)
        scheduler.kill()
        assert "scheduler was lost" in study.stderr.read()
    assert study.returncode == 2


def test_runs_that_raise_or_die_are_recorded_and_others_go_on(reddog, tmp_path, slow_study):
    line = "benchmark --agents own_learners:fragile --seeds 4 --steps 9 --jobs 1 --out s --json"
    done = subprocess.run([*REDDOG, *line.split()], capture_output=True, text=True, check=True)
    [board] = json.loads(done.stdout)["games"]
    assert board["leaderboard"][0]["runs"] == 2
    raised, died = board["problems"]
    assert "seed 1001: own_learners:fragile failed: RuntimeError: out of luck" in raised
    assert "seed 1002: the run killed its worker (exit status 1)" in died
    assert "chatter" in done.stderr
    assert "out of luck" in (tmp_path / "s" / "report.html").read_text()


def test_a_hung_run_is_stopped_whole_and_the_next_goes_on(
    reddog, tmp_path, slow_study, monkeypatch
):
    def hanging():
        return [not has_ended(int(note.stem)) for note in tmp_path.glob("*.pid")]

    ticks = count()  # Time passes only while a run hangs, however slow the machine is.
    monkeypatch.setattr(worker, "monotonic", lambda: next(ticks) if any(hanging()) else 0)
    line = "benchmark --agents own_learners:fragile --first-seed 1004 --seeds 2 --steps 9 --jobs 1"
    [board] = reddog(f"{line} --timeout 2 --out s --json").json["games"]
    [hung] = board["problems"]
    assert "seed 1004: the run took longer than --timeout, 2 s" in hung
    assert (board["leaderboard"][0]["runs"], hanging()) == (1, [False])


def test_damaged_and_foreign_records_are_left_out_and_run_again(reddog, tmp_path):
    line = "benchmark --agents ucb --seeds 4 --steps 9 --jobs 1 --out study --json"
    reddog(line)
    before, files = rows(tmp_path / "study"), sorted(tmp_path.glob("study/runs/*"))
    whole = files[0].read_text()
    files[1].write_text(whole[:100])
    files[2].write_text(whole)
    longer = json.loads(files[3].read_text())
    longer["planned"]["steps"] = 10
    files[3].write_text(json.dumps(longer))
    [board] = reddog(f"{line} --report-only").json["games"]
    causes = ["is damaged", "differs in seed", "differs in steps"]
    assert all(cause in said for cause, said in zip(causes, board["problems"], strict=True))
    assert reddog(line).status == 0
    assert rows(tmp_path / "study") == before
    assert files[2].with_suffix(".unfit").read_text() == whole


@pytest.mark.parametrize(
    ("change", "named"), [("--steps 30", "in steps"), ("--decks 2", "in options"), ("", "conf.py")]
)
def test_a_changed_study_is_never_mixed_in(reddog, tmp_path, slow_study, change, named):
    line = f"{slow_study} --seeds 1 --jobs 1 --out study"
    reddog(line)
    before = rows(tmp_path / "study")
    if not change:
        (tmp_path / "own_lib/conf.py").write_text(CONF + "# edited\n")
    refused = reddog(f"{line} {change}")
    assert (refused.status, named in refused.err) == (2, True)
    assert rows(tmp_path / "study") == before


@pytest.mark.parametrize("name", ["reddog_env", "reddog_agents", "site-packages/mine", "venv"])
def test_the_users_code_is_known_by_where_it_is(reddog, tmp_path, monkeypatch, name):
    (home := tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(home)
    if name == "venv":
        monkeypatch.setattr(sys, "prefix", str(home))
    (home / "own_rate.py").write_text("rate = 1")
    (home / "reddog_mine.py").write_text(
        "def learn(envs, steps, seed):\n    import own_rate\n    yield 'seven'\n"
        "def train(env_id, steps, seed):\n    return 1 / 0\n"
    )
    line = "benchmark --agents reddog_mine:learn --seeds 1 --out study"
    try:
        assert reddog(line).status == 0
        (home / "own_rate.py").write_text("rate = 2")
        assert "own_rate.py has changed" in reddog(line).err
        trace = reddog("diagnose reddog_mine:train").err
    finally:
        sys.modules.pop("reddog_mine", None)
    assert 'reddog_mine.py", line 5' in trace
    assert trace.count('File "') == 1


def test_a_study_may_grow_but_not_change_its_packages(reddog, tmp_path, slow_study, monkeypatch):
    for seeds in (1, 2):
        assert reddog(f"{slow_study} --seeds {seeds} --jobs 1 --out study").status == 0
    assert len(rows(tmp_path / "study")) == len(list(tmp_path.glob("notes/*"))) == 2
    monkeypatch.setattr(
        "reddog_experiments.benchmark.studies.store.versions", lambda: {"numpy": "9"}
    )
    assert "it began with numpy" in reddog(f"{slow_study} --out study").err
    assert reddog("benchmark --report-only --out study").status == 0


def test_an_edit_is_noticed_in_a_module_that_no_statement_imports(reddog, tmp_path, slow_study):
    line = "benchmark --agents own_learners:roundabout --seeds 1 --steps 9 --out study"
    for source, status in (("", 0), ("rate = 2", 2)):
        (tmp_path / "own_lib/hidden.py").write_text(source)
        assert (outcome := reddog(line)).status == status
    assert "own_lib/hidden.py" in outcome.err


def test_without_out_each_study_finds_a_folder_of_its_own(reddog):
    lines = [f"benchmark --agents ucb --seeds 1 --jobs 1 --json --steps {n}" for n in (1, 2, 1)]
    first, second, again = (reddog(line).json["out"] for line in lines)
    assert first == again != second


def test_flags_adjust_a_study():
    entrants = plan(read_study("full"), {"agents": ["ppo"]}, GameFlags("RedDog-v0", {"decks": 6}))
    assert [(one.game.decks, one.game.payouts[1]) for one in entrants] == [(6, 4), (6, 6)]


def test_a_study_file(reddog, tmp_path):
    study = """
        seeds = 2
        steps = 500
        agents = ["model-based", "few"]
        games = [
            { decks = "inf" },
            { env = "RedDogBankroll-v0", agents = ["q-learning"], seeds = 1 },
        ]
        variants.few = { agent = "ucb", steps = 40, settings.n_envs = 4 }
    """
    (tmp_path / "mine.toml").write_bytes(study.replace("\n", "\r\n").encode("utf-8-sig"))
    assert reddog("benchmark mine.toml --first-seed 7 --jobs 1 --out studies/mine").status == 0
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
    assert min(entrant.seeds.start for entrant in plan(read_study(name), {})) >= 1000


def test_a_study_of_another_release_is_reported_on_but_not_resumed(reddog, monkeypatch):
    line = "benchmark --agents ucb --seeds 1 --steps 9 --jobs 1 --out study"
    assert reddog(line).status == 0
    monkeypatch.setattr("reddog_agents.runs.record.__version__", "99.0.0")
    refused = reddog(line)
    assert (refused.status, "and this is 99.0.0" in refused.err) == (2, True)
    assert reddog(f"{line} --report-only").status == 0
