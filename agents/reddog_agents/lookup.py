"""Stores a policy that has no network as a table: each state, and its raises' probabilities."""

from pathlib import Path
from typing import Any

import numpy as np

from reddog_agents.archives import MAX_MODEL_BYTES, check_archive
from reddog_env.arrays import Floats, State
from reddog_env.games import Game
from reddog_env.grading import bind
from reddog_env.keys import ExactKey, key_of
from reddog_env.policies import Adapter, Policy, checked

FORMAT_VERSION = 1


def save_lookup(path: Path, policy: Any, game: Game) -> None:
    key = key_of(game)
    assert isinstance(key, ExactKey)
    probabilities = bind(policy, game).probabilities(key.states)
    np.savez_compressed(
        path, format_version=FORMAT_VERSION, probabilities=probabilities, **key.states
    )


def load_lookup(path: Path) -> Adapter:
    check_archive(path, MAX_MODEL_BYTES)
    with np.load(path, allow_pickle=False) as stored:
        states = dict(stored)
    if (found := states.pop("format_version", None)) != FORMAT_VERSION:
        raise ValueError(f"not a policy table of format version {FORMAT_VERSION}, but of {found}")
    probabilities = states.pop("probabilities")
    rows = {state: row for row, state in enumerate(_tuples(states, list(states)))}

    def bind_to(game: Game) -> Policy:
        table = checked(probabilities, (len(rows), len(game.actions.raises)))

        def look_up(state: State) -> Floats:
            try:
                return table[[rows[one] for one in _tuples(state, list(states))]]
            except KeyError:
                raise ValueError(f"{path} was learned on another game or other options") from None

        return Policy(look_up, pure=True)

    return Adapter(bind_to)


def _tuples(state: State, names: list[str]) -> list[tuple[int, ...]]:
    return list(zip(*(state[name].tolist() for name in names), strict=True))
