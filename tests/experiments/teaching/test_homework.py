"""Homework is set and marked as a teacher would do it."""

import csv
import json
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from snippets import ROOT

pytestmark = pytest.mark.end_to_end

MEASURED = runpy.run_path(ROOT / "experiments/measurements/homework.py")
edited, BUGS = MEASURED["edited"], MEASURED["BUGS"]
CORRECT = edited("q-learning", ())
PLAYS = "import gymnasium as gym\nimport numpy as np\n\ndef train(env_id, steps, seed):\n    "


def marked(reddog, assignment, sources, *flags):
    Path("class").mkdir(exist_ok=True)
    for name, source in sources.items():
        Path("class", f"{name}.py").write_text(source, encoding="utf-8")
    outcome = reddog(["mark", assignment, "class", "--json", *flags])
    assert outcome.status == 0, outcome.err
    return {one["name"]: one for one in outcome.json["marks"]}


def lost(mark):
    return [part["name"] for part in mark["parts"] if part["score"] < part["max_score"]]


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("q-learning", {"masks truncated": ["truncated"], "step size 1": ["averages"]}),
        ("reinforce", {"no logarithm": ["gradient"], "sums forwards": ["returns"]}),
    ],
)
def test_a_bug_loses_its_own_part_and_correct_work_loses_none(reddog, assignment, expected):
    sources = {name: edited(assignment, BUGS[assignment][name]) for name in expected}
    marks = marked(reddog, assignment, sources | {"correct": edited(assignment, ())})
    assert {name: lost(mark) for name, mark in marks.items()} == expected | {"correct": []}
    assert marks["correct"]["score"] == marks["correct"]["max_score"] == 10


def test_a_file_that_cannot_be_judged_gets_a_zero_and_the_reason(reddog):
    cases = {
        "hangs": (PLAYS + "while True: pass", "2 s of CPU"),
        "exits": (PLAYS + "raise SystemExit", "exited at line 5"),
        "asks": ("input()", "asked for input at line 1"),
        "sleeps": (PLAYS + "import time; time.sleep(999)", "still waiting"),
        "dies": (PLAYS + "import os; os._exit(0)", "ended with status 0"),
        "floods": (PLAYS + "while True: print('x' * 10**5)", "limit of 20 MB"),
        "hoards": (PLAYS + "return np.ones(10**8)", "600 MB of memory"),
        "garbled": ("def train(:", "does not parse"),
        "rings": ("raise ValueError('ε\\a\\0!')", "line 1: ε  !"),
        "empty": ("", "no function train"),
        "solves": (PLAYS + "import reddog_env", "imports reddog_env at line 5"),
        "plots": ("import matplotlib.pyplot\n" + CORRECT, "imports matplotlib at line 1"),
        "knows": (PLAYS + "return np.eye(gym.make(env_id).observation_space.n, 2)", "0 of its"),
        "pair": (PLAYS + "return np.ones((26, 2)), []", "gave a tuple"),
        "=1+1": (PLAYS + "return None", "gave None"),
    }
    sources = {name: source for name, (source, _) in cases.items()}
    marks = marked(reddog, "q-learning", sources, "--timeout", "2", "--out", "marks.csv")
    for name, (_, reason) in cases.items():
        assert (marks[name]["score"], reason in marks[name]["feedback"]) == (0, True), marks[name]
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "'=1+1" in [row["name"] for row in csv.DictReader(file)]


def test_a_students_best_file_counts_whatever_its_name(reddog):
    assert reddog("homework odds --out hw").status == 0
    starter, correct = Path("hw/student/odds.py").read_text(), edited("odds", ())
    partly = edited("odds", BUGS["odds"]["rule of seven"])
    with zipfile.ZipFile("class.zip", "w") as download:
        for name, source in {
            "a_1_1_odds.py": starter,
            "a_1_2_odds_solution.py": correct,
            "b_LATE_2_3_odds.py": "def best_raise(:",
            "b_LATE_2_4_odds-1.py": partly,
            "c_3_5_odds.py": starter,
            "c_3_6_work.ipynb": "{}",
            "d_4_7_odds.py": partly,
            "d_4_8_notes.ipynb": "{}",
        }.items():
            download.writestr(name, source)
    assert "writes CSV" in reddog("mark odds class.zip --out marks.xlsx").err
    assert reddog("mark odds class.zip --out marks.csv").out.count("best of 2 files") == 2
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        a, _, c, d = rows = list(csv.DictReader(file))
    expected = [("1", "", "10"), ("2", "late", "8"), ("3", "", "0"), ("4", "", "8")]
    assert [(row["id"], row["late"], row["score"]) for row in rows] == expected
    assert a["file"].endswith("odds_solution.py")
    assert a["feedback"] == "This is the best of 2 files. Every part passes."
    assert ("notebook" in c["feedback"], "notebook" in d["feedback"]) == (True, False)


def test_a_submission_cannot_change_the_teachers_files(reddog):
    grades = Path("grades.csv").absolute()
    grades.write_text("precious")
    saves = f"import os\nopen({str(grades)!r}, 'w').write('q')\nos.remove({str(grades)!r})\n"
    assert marked(reddog, "q-learning", {"saves": saves + CORRECT})["saves"]["score"] == 10
    assert grades.read_text() == "precious"


HABITS = """
import multiprocessing, os, pickle

try:
    import matplotlib
except ImportError:
    pass

class Agent:
    pass

def train(env_id, steps, seed):
    os.chdir(os.path.dirname(__file__))
    for folder in ("output", "../output", "result.json"):
        os.makedirs(folder)
    print("ε")
    print("ε", file=open("output/log.txt", "w"))
    pickle.loads(pickle.dumps(Agent()))
    tables = []
    for method in (None, "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            tables.append(pool.apply(learn, (env_id, steps // 2, seed)))
    assert (tables[0] == tables[1]).all()
    return tables[0]
"""


def test_harmless_habits_cost_nothing(reddog, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)  # As on Windows, the default encoding then lacks ε.
    source = CORRECT.replace("def train", "def learn") + HABITS
    assert marked(reddog, "q-learning", {"a": source})["a"]["feedback"] == "Every part passes."


def test_time_spent_waiting_is_not_cpu_time(reddog):
    source = PLAYS + "import time; time.sleep(1.5); return None"
    assert (
        "gave None" in marked(reddog, "reinforce", {"a": source}, "--timeout", "1")["a"]["feedback"]
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("source", "variables", "cause"),
    [
        ("open('/dev/full', 'wb', 0).write(b'a')", {}, "No space left"),
        ("import os; os.kill(os.getpid(), 9)", {}, "killed"),
        (CORRECT, {"PYTHONHOME": "missing"}, "Python did not start"),
    ],
    ids=["full disk", "out of memory", "broken Python"],
)
def test_a_fault_of_the_machine_stops_the_marking(reddog, monkeypatch, source, variables, cause):
    Path("a.py").write_text(source)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    outcome = reddog("mark q-learning a.py --out marks.csv")
    assert (outcome.status, cause in " ".join(outcome.err.split())) == (2, True), outcome.err
    assert not Path("marks.csv").exists()


def test_a_file_that_ignores_its_seed_still_gets_the_same_mark(reddog):
    """Its values are far from settled, so that the feedback quotes a figure that luck decides."""
    careless = CORRECT.replace("(seed)", "()").replace("seed=seed", "").replace("0.1 *", "0.001 *")
    marks = marked(reddog, "q-learning", {"one": careless, "two": f"# Again.\n{careless}"})
    assert "Your Q-value is" in marks["one"]["feedback"]
    assert marks["one"]["parts"] == marks["two"]["parts"]


@pytest.mark.parametrize("assignment", ["q-learning", "reinforce"])
def test_the_starter_runs_and_earns_nothing(reddog, assignment):
    assert reddog(f"homework {assignment} --out hw").status == 0
    assert "in use" in reddog(f"homework {assignment} --out hw").err
    [starter] = Path("hw/student").glob("*.py")
    subprocess.run([sys.executable, starter], check=True, capture_output=True)
    command = [sys.executable, "check.pyz", assignment, starter.name]
    checked = subprocess.run(command, cwd="hw/student", capture_output=True, text=True)
    assert (checked.returncode, "0 of 10" in checked.stdout) == (1, True), checked
    with zipfile.ZipFile("hw/student/check.pyz") as marker:
        assert not any(b"def train(" in marker.read(name) for name in marker.namelist())


def test_the_autograder_and_the_students_check_give_the_teachers_mark(reddog, monkeypatch):
    """The values are far from settled, so that the feedback quotes a figure that luck decides."""
    source = CORRECT.replace("0.1 *", "0.001 *").replace("range(steps)", "range(steps // 10)")
    teachers = marked(reddog, "q-learning", {"a": source})["a"]["parts"]
    monkeypatch.delenv("PYTHONPATH", raising=False)
    reddog("homework q-learning --out hw")
    root = Path("autograder").absolute()
    shutil.unpack_archive("hw/autograder.zip", root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "submission").mkdir()
    (root / "submission/q_learning.py").write_text(source)
    (root / "submission/helper.py").touch()
    for script in ("source/setup.sh", "run_autograder"):
        subprocess.run(["bash", root / script], check=True)
    tests = json.loads((root / "results/results.json").read_text())["tests"]
    assert [one.keys() for one in tests] == [{"name", "score", "max_score", "output"}] * 9
    assert tests == teachers
    command = [sys.executable, "hw/student/check.pyz", "q-learning", "class/a.py"]
    checked = " ".join(subprocess.run(command, capture_output=True, text=True).stdout.split())
    assert [one["output"] for one in teachers if one["output"] not in checked] == []
