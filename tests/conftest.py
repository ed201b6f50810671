import json
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

# Tests run side by side, and threads would only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")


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
