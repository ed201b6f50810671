"""Turns a run's folder back into the run."""

from pathlib import Path
from typing import Any

from reddog_agents.playing import playable
from reddog_agents.policy_files import load_table
from reddog_agents.runs import MODEL, RECORD, TABLE, Record, Run, read_record
from reddog_env import Adapter, Game
from reddog_env.policies import Policy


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
    if (path := folder / MODEL).exists():
        policy = _model(path, game, trust)
    elif (path := folder / TABLE).exists():
        policy = playable(load_table(path), game, record.seed)
    else:
        return Run(playable(_absent(folder, record), game, record.seed), record, {})
    return Run(policy, record, {path.name: path.read_bytes()})


def _model(path: Path, game: Game, trust: bool) -> Any:
    from reddog_agents.loading import NeedsTrust, load_model

    try:
        return load_model(path, game, trust)
    except NeedsTrust as error:
        raise ValueError(str(error).replace("--trust", "trust=True")) from None


def _absent(folder: Path, record: Record) -> Adapter:
    """The record is still worth having, so only a use of the policy fails."""
    why = "" if record.grade.exact else ": a learner whose grade is an estimate saves no policy"

    def refuse(game: Game) -> Policy:
        raise ValueError(f"{folder} has no {MODEL} or {TABLE}{why}")

    return Adapter(refuse)
