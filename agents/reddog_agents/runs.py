"""A finished run, and the folder that keeps it."""

import csv
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

from reddog_agents.archives import MB, check_size
from reddog_agents.importing import is_sb3
from reddog_agents.lookup import save_lookup
from reddog_agents.watching import Point
from reddog_env.games import Game, make_game
from reddog_env.grades import Grade, revived

FORMAT_VERSION = 1
MAX_JSON_BYTES = 16 * MB
RECORD, MODEL, LOOKUP, CURVE = "run.json", "model.zip", "policy.npz", "curve.csv"


@dataclass(frozen=True, kw_only=True)
class Record:
    """All that is known of a run but its policy: the contents of run.json."""

    game: str
    options: dict[str, Any]
    agent: str
    algorithm: str
    settings: dict[str, Any]
    seed: int
    steps: int
    seconds: float
    interrupted: bool
    versions: dict[str, str]
    grade: Grade
    sampled_grade: Grade | None
    curve: list[Point]

    def make_game(self) -> Game:
        return make_game(self.game, **self.options)

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Record":
        nested = {
            "grade": Grade.from_dict(stored["grade"]),
            "sampled_grade": stored["sampled_grade"] and Grade.from_dict(stored["sampled_grade"]),
            "curve": [revived(Point, point) for point in stored["curve"]],
        }
        return revived(cls, stored | nested)


@dataclass(frozen=True)
class Run:
    """`policy` is the Stable-Baselines3 model, or what a learner last yielded."""

    policy: Any
    record: Record

    @property
    def grade(self) -> Grade:
        return self.record.grade

    def save(self, folder: str | Path) -> None:
        """Write into a new or empty folder. run.json comes last, and marks the run as whole."""
        folder = claim(Path(folder))
        if is_sb3(self.policy):
            # The last observations of thousands of tables would outweigh the network.
            bulk = ["_last_obs", "_last_original_obs", "_last_episode_starts", "_last_lstm_states"]
            self.policy.save(folder / MODEL, exclude=bulk)
        elif self.grade.exact:
            save_lookup(folder / LOOKUP, self.policy, self.record.make_game())
        with (folder / CURVE).open("w", newline="", encoding="utf-8") as file:
            rows = [(point.steps, point.regret, point.regret_paid) for point in self.record.curve]
            csv.writer(file).writerows([("steps", "regret", "regret_paid"), *rows])
        write_json(folder / RECORD, self.record.to_dict())


def claim(folder: Path) -> Path:
    """Make a folder to save into, and refuse one that holds anything."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} is already in use: name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def read_record(path: Path) -> Record:
    with reading(path) as stored:
        return Record.from_dict(stored)


@contextmanager
def reading(path: Path, version: int = FORMAT_VERSION) -> Iterator[dict[str, Any]]:
    """Open one of our JSON files; a key that is missing from it is reported as damage."""
    check_size(path.stat().st_size, MAX_JSON_BYTES, str(path))
    try:
        stored = json.loads(path.read_bytes())
        if (found := stored["format_version"]) != version:
            raise ValueError(
                f"{path} has format version {found!r}, and this release reads version "
                f"{version}: upgrade reddog-env"
            )
        yield stored
    except (KeyError, TypeError, json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from error


def write_json(path: Path, contents: dict[str, Any]) -> None:
    """A reader finds the whole file or none, even if the writer is killed."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with draft.open("w", encoding="utf-8") as file:
        json.dump(contents, file, indent=1, default=repr)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def versions() -> dict[str, str]:
    packages = "reddog-env", "gymnasium", "numpy", "stable-baselines3", "torch"
    return {"python": python_version()} | {name: metadata.version(name) for name in packages}
