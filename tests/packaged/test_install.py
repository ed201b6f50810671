"""What a user gets from pip. Slow, so `make package` runs it and `make test` does not."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_trains_outside_the_checkout(tmp_path, source):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(sys.executable, "-m", "venv", "venv")
    pip, reddog = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/reddog"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT)
        [package] = tmp_path.glob("*.whl")
    for wanted in ("torch", package):
        run(pip, "install", "--quiet", "--constraint", ROOT / "constraints.txt", wanted)

    assert json.loads(run(reddog, "train", "--json"))["is_optimal"]
    run(reddog, "benchmark", "quick", "--agents", "ucb", "--steps", "1000", "--out", "study")
    run(reddog, "classroom", "--steps", "1")
    assert "ucb" in (tmp_path / "study/report.html").read_text()
    assert "<script" in (tmp_path / "classroom.html").read_text()
    assert len(list(tmp_path.glob("venv/lib/*/site-packages/reddog_*/py.typed"))) == 3
