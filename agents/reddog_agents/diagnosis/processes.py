"""Runs a user's script once, in a process whose envs are probes, or are recorded."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import reddog_agents.diagnosis.probe
from reddog_agents.diagnosis.probe.hook import ORDER_VARIABLE
from reddog_agents.diagnosis.probe.log import LOG_VARIABLE, STEP
from reddog_agents.diagnosis.probe.recorder import REAL_STEP
from reddog_agents.diagnosis.report import TrainError
from reddog_agents.files import write_file
from reddog_agents.processes.child import Child
from reddog_agents.processes.overlay import mirrored
from reddog_agents.processes.protection import protect, run_at_startup
from reddog_agents.wording import printable

MAX_COPIED, TAIL_BYTES, TRACEBACK_LINES = 50 * 2**20, 6000, 40
REFUSED = "It may write only to a scratch folder: --here (here=True) lets it change your files."
_SCRATCH_HINTS = {
    "No such file": "If the file exists, and is not read by Python, name it as an argument.",
    "Permission denied": REFUSED,
}
QUIET = {"MPLBACKEND": "Agg", "SDL_VIDEODRIVER": "dummy", "WANDB_MODE": "disabled"}
"""No window waits to be closed, and no run on a probe is uploaded."""
_INSTALL_HOOK = f"""
import os
if {ORDER_VARIABLE!r} in os.environ:
    import _reddog_probe.hook
    _reddog_probe.hook.install()
"""


class Script(NamedTuple):
    command: list[str]
    folder: Path
    """It holds each run's scratch folder."""
    env_class: str | None
    here: bool


class ScriptRun(Child):
    """One run of a script, at a table or on its real task, with its log of steps and its output."""

    def __init__(self, script: Script, table: int | None, seed: int, rounds: int) -> None:
        command, parent, env_class, here = self._script = script
        folder, cwd = Path(mkdtemp(prefix="", dir=parent)).resolve(), Path.cwd()
        self.log, self._report, self._output = (folder / name for name in ("log", "report", "out"))
        self.log.touch()
        self._report.touch()
        self._row = REAL_STEP if table is None else STEP
        order = {"table": table, "seed": seed, "rounds": rounds, "env": env_class}
        given = [Path(one).absolute() for one in os.getenv("PYTHONPATH", "").split(os.pathsep)]
        env = {"OMP_NUM_THREADS": "1", **os.environ, **QUIET}
        env |= {
            "PYTHONPATH": os.pathsep.join(map(str, [_install_probe(folder), cwd, *given])),
            ORDER_VARIABLE: json.dumps({**order, "report": str(self._report)}),
            LOG_VARIABLE: str(self.log),
        }
        if not here:
            # In the mirror, even C code that writes to a relative path leaves the real files alone.
            # uv would find no project there, and may not change the one that it finds.
            env = {"UV_PROJECT": str(cwd), **env, "UV_NO_SYNC": "1"}
            cwd = Path(mirrored(str(cwd), str(folder)))
            command, env = protect(_fill_mirror(command, cwd, folder), env, folder)
        with self._output.open("ab") as output:
            super().__init__(command, env, cwd=cwd, stdout=output, stderr=output)

    @property
    def steps(self) -> int:
        return self.log.stat().st_size // self._row.itemsize

    @property
    def tables(self) -> list[tuple[str, ...]]:
        """Those that its first env needs: none until it makes one. ValueError if no probe fits."""
        first, is_whole, _ = self._report.read_text(encoding="utf-8").partition("\n")
        report = json.loads(first) if is_whole else {"tables": []}
        if "refusal" in report:
            raise ValueError(report["refusal"])
        return [tuple(table) for table in report["tables"]]

    def failure(self, timeout: float) -> TrainError:
        """Why it crashed, or took no step."""
        if self.status:
            where = f" after {self.steps:,} steps" if self.steps else ""
            why = self._why()
            if self._row is REAL_STEP:
                where = f" on its real task{where}"
            elif self.steps:
                why += (
                    "\nIf it runs without reddog, it may rely on its env's own rewards or states."
                )
            return TrainError(f"the script failed{where} with exit status {self.status}:\n{why}")
        when = "ended" if self.status == 0 else f"reached the timeout of {timeout:g} s"
        if self.tables:
            return TrainError(f"the script made an env, but {when} without taking a step in it")
        if self._script.env_class:
            return TrainError(f"the script {when}, and never made a {self._script.env_class}")
        return TrainError(
            f"the script {when}, and never made an env that reddog could see. It sees those from "
            "gymnasium.make, make_vec and gym.make, in a Python that reads PYTHONPATH. Name your "
            "own class with --env module:Class, or diagnose a function as module:function"
        )

    def _why(self) -> str:
        with self._output.open("rb") as file:
            file.seek(max(self._output.stat().st_size - TAIL_BYTES, 0))
            output = file.read().decode(errors="replace")
        shown = output[max(output.rfind("Traceback (most recent call last)"), 0) :]
        lines = [printable(line) for line in shown.splitlines()[-TRACEBACK_LINES:]]
        if not self._script.here:
            lines += [hint for sign, hint in _SCRATCH_HINTS.items() if sign in shown]
        if "usage:" in output:
            lines.append("A script's own arguments go after --.")
        return "\n".join(lines)


def as_command(words: list[str]) -> list[str]:
    """A script is run by this Python. Any other command is taken as it is."""
    if words[0].endswith(".ipynb"):
        raise ValueError(
            "reddog cannot run a notebook. Make a script of it: "
            f"jupyter nbconvert --to python {shlex.quote(words[0])}"
        )
    if words[0].endswith(".py"):
        if not Path(words[0]).is_file():
            raise FileNotFoundError(f"there is no file {words[0]}")
        return [sys.executable, *words]
    program = shutil.which(words[0])
    if not program:
        raise FileNotFoundError(f"{words[0]} is neither a Python script nor a program")
    return [str(Path(program).absolute()), *words[1:]]


def _install_probe(folder: Path) -> Path:
    """A folder for PYTHONPATH, with which any Python makes probes in place of its envs."""
    source, probe = Path(reddog_agents.diagnosis.probe.__file__).parent, folder / "probe"
    shutil.copytree(source, probe / "_reddog_probe", ignore=shutil.ignore_patterns("__pycache__"))
    run_at_startup(probe, _INSTALL_HOOK)
    return probe


def _fill_mirror(command: list[str], mirror: Path, scratch: Path) -> list[str]:
    """Only Python sees through the mirror. Give other code the subfolders and the named files."""
    mirror.mkdir(parents=True)
    for folder in filter(Path.is_dir, Path.cwd().iterdir()):
        (mirror / folder.name).mkdir()
    words = command[:1]
    for word in command[1:]:
        path = Path(word.rpartition("=")[2])
        is_file = os.path.isfile(path)  # noqa: PTH113  It takes words that are too long for a path.
        if is_file and "=" not in word and path.suffix == ".py":
            word = str(path.absolute())
        elif is_file and path.stat().st_size <= MAX_COPIED:
            copy = (mirror / path).resolve()
            if copy.is_relative_to(scratch):
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_file(copy, path.read_bytes())
        words.append(word)
    return words
