"""The memory limit of a training: an estimate beforehand, and a check between updates."""

import math
import os
import pickle
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from itertools import pairwise
from typing import Any

import psutil
from gymnasium import spaces

from reddog_agents.importing import is_sb3
from reddog_env import Game
from reddog_env.core import checks
from reddog_env.vector import RedDogVectorEnv

GB = 10**9
LIMIT_GB, LIMIT_VARIABLE = 4, "REDDOG_MEMORY_GB"
CHECK_SECONDS = 0.02

# In bytes, chosen to overestimate the peak memory of real runs.
PROGRAM = 400_000_000
STEP_ARRAYS = 250  # The temporary arrays of one env's step.
INFO = 600  # Stable-Baselines3 keeps two steps' info dicts for each env.
ONE_HOT = 12  # torch builds each entry of a one-hot code as an int64, and then as a float32.
UNIT = 12  # A hidden unit's input, output and gradient.
WEIGHT = 16  # A weight, its gradient and Adam's two moments.


class OverLimit(ValueError):
    """A training needs more memory than the limit allows."""


class MemoryGuard:
    """Measures the memory that the process has gained since the guard was made."""

    def __init__(self) -> None:
        self.limit, self.process, self.checked_at = _limit(), psutil.Process(), 0.0
        self.before = max(self.process.memory_info().rss - PROGRAM, 0)

    def check(self) -> None:
        if time.monotonic() - self.checked_at < CHECK_SECONDS:  # An update may take microseconds.
            return
        self.checked_at = time.monotonic()
        if self.process.memory_info().rss - self.before > self.limit:
            raise OverLimit(
                f"it passed the limit of {self.limit / GB:g} GB of memory. Lower n_envs, "
                f"batch_size or the network's size, or raise the limit with {LIMIT_VARIABLE}"
            )


def check_fit(
    algorithm: Callable[..., object], game: Game, steps: int, settings: Mapping[str, Any]
) -> None:
    """Refuse a training whose estimated memory passes the limit, and name the setting to lower."""
    each = _env_bytes(game) + STEP_ARRAYS + INFO * is_sb3(algorithm)
    parts = {"the tables: lower n_envs": settings.get("n_envs", 1) * each}
    if is_sb3(algorithm):  # The arrays of other learners are not known.
        defaults = {one.name: one.default for one in signature(algorithm).parameters.values()}
        parts |= _model_bytes(game, steps, {**defaults, **settings})
    total, limit = PROGRAM + sum(parts.values()), _limit()
    if total > limit:
        raise OverLimit(
            f"this training needs about {total / GB:,.1f} GB of memory, beyond the limit of "
            f"{limit / GB:g} GB. The largest part is {max(parts, key=parts.__getitem__)}. If the "
            f"machine has the room, raise the limit with {LIMIT_VARIABLE}={math.ceil(total / GB)}"
        )


def _limit() -> float:
    gigabytes = os.environ.get(LIMIT_VARIABLE, LIMIT_GB)
    return GB * float(checks.fraction(LIMIT_VARIABLE, gigabytes, 0, 10**6))


def _env_bytes(game: Game) -> int:
    """The bytes of one env: the difference between two batches, so that shared data drops out."""
    few, more = (
        len(pickle.dumps(RedDogVectorEnv(size, game.id, **game.options))) for size in (300, 400)
    )
    return (more - few) // 100


def _model_bytes(game: Game, steps: int, settings: dict[str, Any]) -> dict[str, int]:
    """The bytes of each large part of a Stable-Baselines3 model, with advice to shrink it."""
    space, n_envs = game.observation_space(), settings["n_envs"]
    parts = list(space.values()) if isinstance(space, spaces.Dict) else [space]
    inputs = sum(spaces.flatdim(part) for part in parts)
    transition = 2 * sum(part.sample().nbytes for part in parts) + 40
    batch = _size(settings.get("batch_size"))
    if "buffer_size" in settings:  # A replay buffer takes its memory as it fills.
        stored, setting = min(_size(settings["buffer_size"]), steps + n_envs), "buffer_size"
    else:
        stored, setting = n_envs * _size(settings.get("n_steps")), "n_envs or n_steps"
        batch = min(batch or stored, stored)
    rows = max(n_envs, batch)
    narrower = spaces.flatdim(replace(game, flat=True).observation_space()) < inputs / 2
    or_flat = ", or train on the game's flat id" if narrower else ""
    keywords = given if isinstance(given := settings.get("policy_kwargs"), Mapping) else {}
    layers, lstm = _widths(keywords.get("net_arch")), _size(keywords.get("lstm_hidden_size"))
    weights = sum(a * b for a, b in pairwise([inputs, *layers])) + 4 * lstm * (inputs + lstm)
    widest, or_lstm = max(layers, default=0), "lstm_hidden_size or " if lstm else ""
    return {
        f"the stored hands: lower {setting}": stored * transition,
        f"the observations, {inputs:,} numbers each: lower n_envs and batch_size{or_flat}": (
            rows * inputs * ONE_HOT
        ),
        "the widest layer: lower net_arch, or n_envs and batch_size": rows * widest * UNIT,
        f"{weights:,} weights: lower {or_lstm}net_arch": weights * WEIGHT,
    }


def _widths(net_arch: object) -> list[int]:
    """The layers' sizes in a list, or in a dict of lists."""
    if isinstance(net_arch, Mapping):
        net_arch = list(net_arch.values())
    if isinstance(net_arch, list | tuple):
        return [width for part in net_arch for width in _widths(part)]
    return [_size(net_arch)]


def _size(setting: object) -> int:
    """A setting that is not a size counts as 0: the algorithm will say what is wrong."""
    return int(setting) if isinstance(setting, int | float) and 0 < setting < math.inf else 0
