"""A finished run, and the folder that keeps it."""

import csv
import io
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import TYPE_CHECKING, Any

from reddog_agents.files import write_file
from reddog_agents.importing import explain
from reddog_agents.runs.folders import fill, fill_spare, reserved
from reddog_agents.runs.formats.archives import MB, check_size
from reddog_agents.runs.formats.choosing import policy_files
from reddog_agents.runs.formats.decisions_npz import Decisions
from reddog_agents.training.monitoring import Point
from reddog_agents.training.signals import uninterrupted
from reddog_agents.wording import describe, hands_in
from reddog_env.display.blocks import facts, html, title
from reddog_env.display.notebooks import grade_blocks
from reddog_env.display.wording import with_error
from reddog_env.games import Game, make_game
from reddog_env.grading.results import Grade, revived

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
MAX_JSON_BYTES = 16 * MB
RECORD, CURVE, PICTURE = "run.json", "curve.csv", "learning.png"
_OPTIONAL = {"regret_by_decision", "critic_bias", "critic_rmse", "critic_note", "failure"}
"""Fields that a record need not have."""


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
    failure: str | None = None
    """The error that ended the training, if one did."""

    def __repr__(self) -> str:
        return f"Record({self.brief()})"

    def brief(self) -> str:
        return (
            f"agent={self.agent!r}, game={self.game!r}, seed={self.seed}, steps={self.steps}, "
            f"regret={self.grade.regret:.6g}, exact={self.grade.exact}"
            + ", interrupted=True"
            * self.interrupted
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
        if sampled := self.sampled_grade:
            named["Regret when it samples its actions"] = with_error(sampled.regret, sampled.stderr)
        heading = title(f"{self.agent} on {describe(game)}")
        return html([heading, facts(named), *grade_blocks(self.grade)])

    def make_game(self) -> Game:
        return make_game(self.game, **self.options)

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | asdict(self, dict_factory=_stored)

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
    """`policy` is the Stable-Baselines3 model, or what a learner last yielded, with `predict`."""

    policy: Any
    record: Record
    _policy_files: dict[str, bytes] | None = field(default=None, compare=False)
    """Those that a loaded run came from, to be saved again as they were."""
    _decisions: Decisions | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"Run({self.record.brief()})"

    def _repr_html_(self) -> str:
        return self.record._repr_html_()

    @property
    def grade(self) -> Grade:
        return self.record.grade

    @property
    def _has_policy(self) -> bool:
        return self._policy_files != {}

    def plot(self) -> "Figure":
        """How its regret fell, and its raises beside the best ones."""
        from reddog_agents.runs.pictures import picture_of

        return picture_of(self)

    def save(self, folder: str | Path) -> None:
        """Write into a new or empty folder.

        If that cannot be done, the run is saved in a spare folder, which the error names.
        """
        with uninterrupted():
            files = self.files()
            try:
                with reserved(Path(folder)) as held:
                    fill(held, files)
            except OSError as error:
                spare = fill_spare(Path(folder), files)
                raise type(error)(f"{error}. The run is saved in {spare} instead") from error

    def files(self) -> dict[str, bytes]:
        """What its folder holds. run.json comes last, and marks the run as whole."""
        rows = [(point.steps, point.regret, point.regret_paid) for point in self.record.curve]
        csv.writer(curve := io.StringIO()).writerows([("steps", "regret", "regret_paid"), *rows])
        texts = {CURVE: curve.getvalue(), RECORD: _as_json(self.record.to_dict())}
        return self._policy() | self._picture() | {name: texts[name].encode() for name in texts}

    def _policy(self) -> dict[str, bytes]:
        if self._policy_files is not None:
            return self._policy_files
        try:
            return policy_files(self.policy, self.record.make_game(), self.grade, self._decisions)
        except Exception as error:  # Saving plays or pickles the user's code.
            warnings.warn(f"the policy could not be saved: {explain(error)}", stacklevel=2)
            return {}

    def _picture(self) -> dict[str, bytes]:
        from reddog_agents.runs.pictures import draw_run

        try:
            draw_run(self, file := io.BytesIO())
        except Exception as error:  # Drawing plays the user's policy, and must not cost the run.
            warnings.warn(f"{PICTURE} could not be drawn: {explain(error)}", stacklevel=2)
            return {}
        return {PICTURE: file.getvalue()}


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
        if (found := stored["format_version"]) != version:
            raise ValueError(
                f"{path} has format version {found!r}, and this release reads version "
                f"{version}: upgrade reddog-env"
            )
        yield stored
    except (KeyError, TypeError, json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from error


def write_json(path: Path, contents: dict[str, Any]) -> None:
    write_file(path, _as_json(contents))


def _as_json(contents: dict[str, Any]) -> str:
    return json.dumps(contents, indent=1, default=repr)


def versions() -> dict[str, str]:
    packages = "reddog-env", "gymnasium", "numpy", "stable-baselines3", "torch"
    return {"python": python_version()} | {name: metadata.version(name) for name in packages}
