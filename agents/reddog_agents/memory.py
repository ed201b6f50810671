"""Estimates the memory that a training needs, so that one too large is refused before it starts."""

import inspect
import math
import os
import pickle
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from gymnasium import spaces

from reddog_agents.importing import is_sb3
from reddog_env import Game, checks
from reddog_env.vector import RedDogVectorEnv

GB = 10**9
LIMIT_GB, LIMIT_VARIABLE = 4, "REDDOG_MEMORY_GB"

# In bytes. They err on the high side of the peak memory of real runs.
PROGRAM = 400_000_000
TABLE_AT_WORK = 250
"""A step's passing arrays."""
INFO = 600
"""Stable-Baselines3 wants a dict for each table, and holds two steps' worth."""
ONE_HOT = 12
"""torch makes each place of a one-hot code as an int64, and then as a float32."""
UNIT = 12
"""A hidden unit's input, output and gradient."""
WEIGHT = 20
"""A weight, its gradient, Adam's two moments, and a passing copy."""


def check_fit(algorithm: Any, game: Game, steps: int, settings: Mapping[str, Any]) -> None:
    said = os.environ.get(LIMIT_VARIABLE, LIMIT_GB)
    limit = float(checks.fraction(LIMIT_VARIABLE, said, 0, 10**6))
    parts = estimate(algorithm, game, steps, settings)
    if (total := PROGRAM + sum(parts.values())) > limit * GB:
        raise ValueError(
            f"this training needs about {total / GB:,.1f} GB of memory, beyond the limit of "
            f"{limit:g} GB. The largest part is {max(parts, key=parts.__getitem__)}. If the "
            f"machine has the room, raise the limit with {LIMIT_VARIABLE}={math.ceil(total / GB)}"
        )


def estimate(algorithm: Any, game: Game, steps: int, settings: Mapping[str, Any]) -> dict[str, int]:
    """Bytes, by what takes them and how to need fewer. A learner's own arrays are not known."""
    each = _table_bytes(game) + TABLE_AT_WORK + INFO * is_sb3(algorithm)
    tables = {"the tables: lower n_envs": settings["n_envs"] * each}
    if not is_sb3(algorithm):
        return tables
    defaults = {name: one.default for name, one in inspect.signature(algorithm).parameters.items()}
    return tables | _model_bytes(game, steps, defaults | dict(settings))


def _table_bytes(game: Game) -> int:
    """Weighed on two small batches, so that what all tables share drops out."""
    few, more = (
        len(pickle.dumps(RedDogVectorEnv(size, game.id, **game.options))) for size in (300, 400)
    )
    return (more - few) // 100


def _model_bytes(game: Game, steps: int, settings: dict[str, Any]) -> dict[str, int]:
    space, n_envs = game.observation_space(), settings["n_envs"]
    parts = list(space.values()) if isinstance(space, spaces.Dict) else [space]
    width = sum(spaces.flatdim(part) for part in parts)
    transition = 2 * sum(part.sample().nbytes for part in parts) + 40
    batch = _size(settings.get("batch_size"))
    if "buffer_size" in settings:  # A replay buffer takes its memory as it fills.
        stored, setting = min(_size(settings["buffer_size"]), steps + n_envs), "buffer_size"
    else:
        stored, setting = n_envs * _size(settings.get("n_steps")), "n_envs or n_steps"
        batch = min(batch or stored, stored)
    rows = max(n_envs, batch)
    network = settings.get("policy_kwargs")
    network = network if isinstance(network, Mapping) else {}
    stacks = _stacks(network.get("net_arch", [64, 64]))
    lstm = _size(network.get("lstm_hidden_size"))
    inputs = 64 if "features_extractor_class" in network else width
    weights = sum(a * b for stack in stacks for a, b in pairwise([inputs, *stack]))
    units = sum(map(sum, stacks)) + 8 * lstm
    narrower = spaces.flatdim(replace(game, flat=True).observation_space()) < width / 2
    flat_twin = ", or train on the game's flat twin" if narrower else ""
    return {
        f"the stored hands: lower {setting}": stored * (transition + 32 * lstm),
        f"the observations, {width:,} numbers each: lower n_envs and batch_size{flat_twin}": (
            rows * width * ONE_HOT
        ),
        "the network: lower net_arch, or n_envs and batch_size": (
            rows * units * UNIT + (weights + 8 * lstm * (lstm + inputs)) * WEIGHT
        ),
    }


def _stacks(net_arch: Any) -> list[list[int]]:
    """The hidden layers of two networks: actor and critic, or a Q-network and its target."""
    given = net_arch.values() if isinstance(net_arch, Mapping) else [net_arch] * 2
    return [[_size(one) for one in stack] for stack in given if isinstance(stack, list | tuple)]


def _size(setting: Any) -> int:
    """A setting that is no size counts for nothing: the algorithm will say what is wrong."""
    return int(setting) if isinstance(setting, int | float) and 0 < setting < math.inf else 0
