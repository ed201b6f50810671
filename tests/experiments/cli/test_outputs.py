"""No command replaces a file that the user may have edited, unless it is told to."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from reddog_agents.files import save_new_figure
from reddog_experiments.benchmark.reports import write_outputs

COMMANDS = [
    ("grade q.npy --plot values.png", "values.png", b"\x89PNG"),
    ("grade q.npy --plot values", "values.png", b"\x89PNG"),
    ("grade seven never --report class.html", "class.html", b"<!"),
    ("classroom --steps 1", "classroom.html", b"<!"),
    ("mark q-learning ann.py --out marks.csv", "marks.csv", "\ufeffname".encode()),
]


@pytest.fixture
def inputs(reddog):
    np.save("q.npy", np.random.default_rng(0).normal(size=(13, 5)))
    Path("ann.py").write_text("def train(env_id, steps, seed): pass")


@pytest.mark.parametrize(("line", "name", "start"), COMMANDS)
def test_an_existing_file_is_refused_before_the_work(reddog, inputs, line, name, start):
    Path(name).write_bytes(start + b" edited")
    refused = reddog(line)
    assert (refused.status, refused.out, "--force" in refused.err) == (2, "", True)
    assert Path(name).read_bytes() == start + b" edited"


@pytest.mark.parametrize(("line", "name", "start"), COMMANDS)
@pytest.mark.end_to_end
def test_force_replaces_it(reddog, inputs, line, name, start):
    Path(name).write_text("mine")
    assert reddog(f"{line} --force").status == 0
    assert Path(name).read_bytes().startswith(start)


def test_a_studys_report_replaces_only_what_it_wrote(tmp_path, capsys):
    write_outputs(tmp_path, {"results.csv": b"first", "figures/a.svg": b"first"})
    write_outputs(tmp_path, {"results.csv": b"second", "figures/a.svg": b"second"})
    assert not (tmp_path / "backup").exists()
    for edit in ("one edit", "another"):
        (tmp_path / "figures/a.svg").write_text(edit)
        write_outputs(tmp_path, {"results.csv": b"third", "figures/a.svg": b"third"})
    kept = {one.name: one.read_text() for one in (tmp_path / "backup").iterdir()}
    assert kept == {"a.svg": "one edit", "a-2.svg": "another"}
    assert (tmp_path / "figures/a.svg").read_text() == "third"
    assert "a-2.svg" in capsys.readouterr().err


def test_a_scripts_picture_goes_beside_an_earlier_one(tmp_path, capsys):
    (tmp_path / "lesson.png").write_text("annotated")
    save_new_figure(Figure(figsize=(1, 1)), str(tmp_path / "lesson.png"))
    assert (tmp_path / "lesson.png").read_text() == "annotated"
    assert (tmp_path / "lesson-2.png").read_bytes().startswith(b"\x89PNG")
    assert "lesson-2.png" in capsys.readouterr().out
