"""Turns a run's folder back into the run."""

from pathlib import Path

from reddog_agents.runs.formats.choosing import NAMES, open_saved, policy_file
from reddog_agents.runs.playing import absent, playable
from reddog_agents.runs.record import RECORD, Run, read_record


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
    if not (path := policy_file(folder)):
        why = f"{folder} holds no policy: it has none of {', '.join(NAMES)}"
        return Run(absent(why, game), record, {})
    try:
        policy = open_saved(path, game, trust)
    except ValueError as error:
        raise ValueError(str(error).replace("--trust", "trust=True")) from error
    if policy is None:
        raise ValueError(f"{path} is damaged, or is not a policy that a run saved")
    return Run(playable(policy, game, record.seed), record, {path.name: path.read_bytes()})
