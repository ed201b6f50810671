"""policy.npz: a policy without a network, as each state's raises and their probabilities."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reddog_agents.runs.formats.archives import Arrays, read_arrays, write_arrays
from reddog_env import Adapter, Game, PolicyLike
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State
from reddog_env.policies import Memory, Policy, bind
from reddog_env.policies.functions import checked

FORMAT_VERSION = 3
"""Version 2 did not name its game. Version 1 also had no `raises`, and used the game's own."""


def tabulate(policy: PolicyLike, game: Game, states: State) -> Arrays:
    raises, chances = bind(policy, game).choose_afresh(states)
    seen = {name: states[name] for name in game.features()}
    return seen | {"raises": raises, "probabilities": chances}


def encode_table(table: Arrays, game: Game) -> bytes:
    version = {"format_version": np.array(FORMAT_VERSION)}
    return write_arrays("table", FORMAT_VERSION, game, table | version)


def load_table(path: Path) -> Adapter:
    with read_arrays(path, "table", FORMAT_VERSION) as (_, table):
        return table_policy(table, str(path))


def table_policy(arrays: Arrays, name: str) -> Adapter:
    """Plays what `tabulate` returned. Its errors call it `name`."""
    states = dict(arrays)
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
        elif are_raises(raises, game):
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


def are_raises(numbers: Floats, game: Game) -> bool:
    return bool(((numbers >= 0) & (numbers <= game.actions.raises[-1])).all())


def _as_bytes(state: State, names: list[str]) -> NDArray[np.bytes_]:
    """Each state as one string, so that millions can be sorted and searched."""
    numbers = np.column_stack([state[name].astype(np.float32) for name in names])
    return np.frombuffer(numbers.tobytes(), f"S{numbers.itemsize * numbers.shape[1]}")
