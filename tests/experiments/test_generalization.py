"""The generalization script, with a learner of the user's own."""

import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from reddog_env import grade

SCRIPT = Path(__file__).parents[2] / "experiments" / "generalization.py"
LEARNER = """
def never_raise(envs, steps, seed):
    envs.step(envs.action_space.sample())
    yield lambda seen: 0
"""


@pytest.mark.end_to_end
def test_it_grades_seen_and_unseen_paytables_and_keeps_an_earlier_picture(tmp_path):
    (tmp_path / "mine.py").write_text(LEARNER)
    (tmp_path / "generalization.png").write_text("earlier")
    flags = "--agent", "mine:never_raise", "--paytables", "2", "--seeds", "1", "--jobs", "1"
    out = subprocess.check_output([sys.executable, SCRIPT, *flags], cwd=tmp_path, text=True)
    regrets = [
        grade(lambda seen: 0, "RedDogPaytables-v0", **options).regret
        for options in ({"num_paytables": 2}, {"first_paytable": 10_000})
    ]
    printed = list(map(float, out.splitlines()[1].split()))
    assert printed == pytest.approx([2, 1005, *regrets], abs=1e-5)
    assert (tmp_path / "generalization.png").read_text() == "earlier"
    assert plt.imread(tmp_path / "generalization-2.png").std() > 0.05
