"""A finished run, and how it is saved in a folder and loaded again."""

import csv
import io
import tempfile
import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reddog_agents.importing import explain
from reddog_agents.runs.folders import fill, reserved
from reddog_agents.runs.formats.decisions_npz import Decisions
from reddog_agents.runs.formats.saved_policies import (
    DECISIONS,
    NAMES,
    encode_policy,
    find_policy_file,
    open_saved,
)
from reddog_agents.runs.playing import absent, playable
from reddog_agents.runs.record import RECORD, Record, as_json, read_record
from reddog_agents.training.signals import uninterrupted
from reddog_env import Grade

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE, PICTURE = "curve.csv", "learning.png"


@dataclass(frozen=True)
class Run:
    """`policy` is the Stable-Baselines3 model, or what a learner last yielded, with `predict`."""

    policy: Any
    record: Record
    _policy_files: dict[str, bytes] | None = field(default=None, compare=False)
    """A loaded run's policy files, which are saved again unchanged. Empty if there is no policy."""
    _decisions: Decisions = field(default_factory=list, compare=False)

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
        """Draw the learning curve, and the learned raises beside the best ones."""
        from reddog_agents.runs.pictures import picture_of

        can_play = self._has_policy and DECISIONS not in (self._policy_files or {})
        return picture_of(self.record, self.policy if can_play else None)

    def save(self, folder: str | Path) -> None:
        """Write into a new or empty folder.

        If that cannot be done, the run is saved in a temporary folder, which the error names.
        If only the policy cannot be saved, the rest is, and the error says so.
        """
        saved_in, error = save_run(self, reserved(Path(folder)))
        if error:
            instead = " instead" if saved_in != Path(folder) else ""
            raise type(error)(f"{error}. The run is saved in {saved_in}{instead}") from error

    def _files(self) -> tuple[dict[str, bytes], OSError | None]:
        """The run's files by name, and the error that left the policy out, if any.

        run.json comes last, and marks the run as complete.
        """
        rows = [(point.steps, point.regret, point.regret_paid) for point in self.record.curve]
        curve = io.StringIO()
        csv.writer(curve).writerows([("steps", "regret", "regret_paid"), *rows])
        texts = {CURVE: curve.getvalue().encode(), RECORD: as_json(self.record.to_dict()).encode()}
        rest = self._picture() | texts
        if self._policy_files is not None:
            return self._policy_files | rest, None
        try:
            game = self.record.make_game()
            return encode_policy(self.policy, game, self.grade, self._decisions) | rest, None
        except Exception as error:  # Saving plays or pickles the user's code.
            return rest, OSError(f"the policy could not be saved: {explain(error)}")

    def _picture(self) -> dict[str, bytes]:
        file = io.BytesIO()
        try:
            self.plot().savefig(file, format="png", dpi=110)
        except Exception as error:  # Drawing plays the user's policy, which may raise.
            warnings.warn(f"{PICTURE} could not be drawn: {explain(error)}", stacklevel=2)
            return {}
        return {PICTURE: file.getvalue()}


def save_run(run: Run, place: AbstractContextManager[Path]) -> tuple[Path, OSError | None]:
    """Save in the folder that `place` gives or, if that fails, in a new temporary folder.

    Returns the folder, and the error that changed the folder or left the policy out, if any.
    """
    with uninterrupted():
        files, policy_error = run._files()
        try:
            with place as folder:
                fill(folder, files)
        except OSError as error:
            folder = Path(tempfile.mkdtemp(prefix="reddog-run-"))
            fill(folder, files)
            return folder, type(error)(f"{error}; {policy_error}") if policy_error else error
        return folder, policy_error


def load(folder: str | Path, *, trust: bool = False) -> Run:
    """The run that was saved in `folder`. No code in its files is run.

    Args:
        folder: What `run.save` or `reddog train` wrote.
        trust: Allow a model with classes of its own, whose loading does run code from the file.
    """
    folder = Path(folder)
    if not (folder / RECORD).is_file():
        raise FileNotFoundError(f"{folder} is not a run's folder: it has no {RECORD}")
    record = read_record(folder / RECORD)
    game = record.make_game()
    path = find_policy_file(folder)
    if not path:
        why = f"{folder} holds no policy: it has none of {', '.join(NAMES)}"
        return Run(absent(why, game), record, {})
    try:
        policy = open_saved(path, game, trust)
    except ValueError as error:
        raise ValueError(str(error).replace("--trust", "trust=True")) from error
    if policy is None:
        raise ValueError(f"{path} is damaged, or is not a policy that a run saved")
    files = {name: (folder / name).read_bytes() for name in NAMES if (folder / name).is_file()}
    return Run(playable(policy, game, record.seed), record, files)
