"""The record of a run, and the JSON files that store records."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np

from reddog_agents.files import write_file
from reddog_agents.runs.formats.archives import MB, check_size, check_version
from reddog_agents.training.monitoring import Point
from reddog_agents.wording import hands_in
from reddog_env import __version__
from reddog_env.display.blocks import facts, html, title, with_error
from reddog_env.display.grades import grade_blocks
from reddog_env.games import Game, make_game
from reddog_env.grading.results import Grade, revived

FORMAT_VERSION = 1
MAX_JSON_BYTES = 16 * MB
RECORD = "run.json"
_OPTIONAL = {
    "by_paytable",
    "regret_by_decision",
    "critic_bias",
    "critic_rmse",
    "critic_note",
    "failure",
}
"""Fields that are not stored when they are None."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """Everything about a run except its policy: the contents of run.json."""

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
    failure: str | None = None
    """The error that ended the training, if one did."""

    def __repr__(self) -> str:
        return f"Record({self.brief()})"

    def brief(self) -> str:
        interrupted = ", interrupted=True" if self.interrupted else ""
        return (
            f"agent={self.agent!r}, game={self.game!r}, seed={self.seed}, steps={self.steps}, "
            f"regret={self.grade.regret:.6g}, exact={self.grade.exact}{interrupted}"
        )

    def _repr_html_(self) -> str:
        game = self.make_game()
        named = {
            "Hands played": f"{hands_in(self.steps, game):,}" + ", interrupted" * self.interrupted,
            "Seconds": f"{self.seconds:.1f}",
            "Seed": str(self.seed),
        }
        if self.failure:
            named["Ended by"] = self.failure
        sampled = self.sampled_grade
        if sampled:
            named["Regret when it samples its actions"] = with_error(sampled.regret, sampled.stderr)
        heading = title(f"{self.agent} on {game}")
        return html([heading, facts(named), *grade_blocks(self.grade)])

    @property
    def is_watched(self) -> bool:
        """False if the learner made its own envs. Then the regret that it paid is unknown."""
        return self.curve[-1].regret_paid is not None

    def make_game(self) -> Game:
        return make_game(self.game, **self.options)

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self, dict_factory=_stored)
        for grade in filter(None, (stored["grade"], stored["sampled_grade"])):
            del grade["env_id"], grade["options"]  # The record names their game, once.
        return {"format_version": FORMAT_VERSION} | stored

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Record":
        game = {"env_id": stored["game"], "options": stored["options"]}
        sampled = stored["sampled_grade"]
        nested = {
            "grade": Grade.from_dict(stored["grade"] | game),
            "sampled_grade": sampled and Grade.from_dict(sampled | game),
            "curve": [revived(Point, point) for point in stored["curve"]],
        }
        return revived(cls, stored | nested)


def _stored(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    kept = {name: one for name, one in fields if one is not None or name not in _OPTIONAL}
    # A run is always graded without a discount, and the points of a picture are not stored.
    return {name: one for name, one in kept.items() if name not in ("gamma", "comparison")}


def read_record(path: Path) -> Record:
    with reading(path) as stored:
        return Record.from_dict(stored)


@contextmanager
def reading(path: Path, version: int = FORMAT_VERSION) -> Iterator[dict[str, Any]]:
    """Open one of our JSON files; a key that is missing from it is reported as damage."""
    check_size(path.stat().st_size, MAX_JSON_BYTES, str(path))
    try:
        stored = json.loads(path.read_bytes())
        check_version(path, stored["format_version"], version)
        yield stored
    except (KeyError, TypeError, json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from error


def write_json(path: Path, contents: dict[str, Any]) -> None:
    write_file(path, as_json(contents))


def as_json(contents: dict[str, Any]) -> str:
    return json.dumps(contents, indent=1, default=_plain)


def _plain(setting: object) -> object:
    """NumPy's numbers are stored as numbers, and other objects as text."""
    return setting.item() if isinstance(setting, np.number | np.bool) else repr(setting)


def versions() -> dict[str, str]:
    # An editable install's metadata keeps the version that it was installed at.
    own = {"python": python_version(), "reddog-env": __version__}
    packages = "gymnasium", "numpy", "stable-baselines3", "torch"
    return own | {name: metadata.version(name) for name in packages}
