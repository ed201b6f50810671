"""policy.npz: a policy without a network, as each state's raises and their probabilities."""

import json
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from reddog_agents.runs.formats.archives import MAX_MODEL_BYTES, check_archive, check_size
from reddog_env import Adapter, Game, PolicyLike
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import State
from reddog_env.policies import Memory, Policy, bind
from reddog_env.policies.functions import checked

FORMAT_VERSION = 3
"""Version 2 did not name its game. Version 1 also had no `raises`, and used the game's own."""
ABOUT = "table.json"


def save_table(file: IO[bytes], policy: PolicyLike, game: Game, states: State) -> None:
    raises, chances = bind(policy, game).choose_afresh(states)
    seen = {name: states[name] for name in game.features()}
    size = sum(one.nbytes for one in (*seen.values(), raises, chances))
    check_size(size, MAX_MODEL_BYTES, "its table")  # A larger one could not be loaded again.
    about = json.dumps({"game": game.id, "options": game.options}, default=lambda one: one.item())
    arrays: dict[str, Any] = {**seen, "raises": raises, "probabilities": chances, ABOUT: about}
    np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)


def load_table(path: Path) -> Adapter:
    check_archive(path, MAX_MODEL_BYTES)
    return read_table(path, str(path))


def read_table(file: Path | IO[bytes], name: str) -> Adapter:
    with np.load(file, allow_pickle=False) as stored:
        states = dict(stored)
    found = states.pop("format_version", None)
    if found not in (1, 2, FORMAT_VERSION):
        raise ValueError(f"not a policy table of format version 1 to 3, but of {found}")
    states.pop(ABOUT, None)
    chances, raises = states.pop("probabilities"), states.pop("raises", None)
    known, rows = np.unique(_as_bytes(states, list(states)), return_index=True)
    mismatch = ValueError(
        f"{name} was learned on another game or other options, and holds only the policy's "
        "answers there. In Python, the run.policy that reddog_agents.train returns can play others"
    )

    def bind_to(game: Game) -> Policy:
        offered = game.actions.raises
        if raises is None:
            table = Choices(offered, checked(chances, (len(rows), len(offered))))
            if game.actions.continuous:  # Version 1 stored such a raise as a mix of the two ends.
                table = Choices.certain(table.chances @ table.raises)
        elif ((raises >= 0) & (raises <= offered[-1])).all():
            table = Choices(raises, checked(chances, (len(rows), raises.shape[-1])))
        else:
            raise mismatch

        def choose(state: State) -> Choices:
            if not states.keys() <= state.keys():
                raise mismatch
            asked = _as_bytes(state, list(states))
            places = known.searchsorted(asked).clip(max=len(known) - 1)
            if (known[places] != asked).any():
                raise mismatch
            return table.select(rows[places])

        return Policy(choose, Memory.NONE)

    return Adapter(bind_to)


def _as_bytes(state: State, names: list[str]) -> NDArray[np.bytes_]:
    """Each state as one string, so that millions can be sorted and searched."""
    numbers = np.column_stack([state[name].astype(np.float32) for name in names])
    return np.frombuffer(numbers.tobytes(), f"S{numbers.itemsize * numbers.shape[1]}")
