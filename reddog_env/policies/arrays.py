"""Looks states up in an array that has an axis for each part of the observation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reddog_env.core.arrays import State
from reddog_env.games import Game

Lookup = Callable[[State], NDArray[Any]]
"""From a batch of states to their entries in a table."""


def part_sizes(game: Game) -> dict[str, int]:
    """How many values each part of an observation can take."""
    sizes = {name: int(getattr(space, "n", 0)) for name, (space, *_) in game.features().items()}
    if endless := [name for name, size in sizes.items() if not size]:
        raise ValueError(
            f"no table can be indexed by {game.id}'s {endless[0]}: use a function, or, where the "
            "states can be listed, an array with a row for each of key.observations"
        )
    return sizes


def describe_states(game: Game) -> str:
    parts = (f"{name} ({size} values, from 0)" for name, size in part_sizes(game).items())
    return f"{game.id} is indexed by {', '.join(parts)}, in that order"


def by_parts(array: NDArray[Any], game: Game, action_axes: int = 1) -> Lookup:
    sizes = part_sizes(game)
    wrong = ValueError(
        f"the array has shape {array.shape}, but {describe_states(game)}, or by a row of "
        "key.observations. An array of actions has no other axis. Values go through "
        "reddog_env.q_values and probabilities through reddog_env.stochastic, with a last axis "
        "for the action"
    )
    if array.ndim != len(sizes) + action_axes:
        raise wrong
    for (name, size), length in zip(sizes.items(), array.shape, strict=False):
        # The chips' axis may be shorter, since play ends at the goal.
        if length != size and not (name == "chips" and length < size):
            raise wrong

    def look_up(state: State) -> NDArray[Any]:
        try:
            return np.asarray(array[tuple(state[name] for name in sizes)])
        except IndexError:
            raise wrong from None

    return look_up
