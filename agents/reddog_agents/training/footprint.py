"""Keeps a training within a limit of memory.

Its real use is watched. A single allocation cannot be stopped half way, so the few that a setting
can make huge are sized beforehand.
"""

import ctypes
import inspect
import math
import os
import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import psutil
from gymnasium import spaces

from reddog_agents.importing import is_sb3
from reddog_env import Game
from reddog_env.core import checks
from reddog_env.vector import RedDogVectorEnv

if TYPE_CHECKING:
    from torch import Tensor

GB = 10**9
LIMIT_GB, LIMIT_VARIABLE = 4, "REDDOG_MEMORY_GB"
POLL_SECONDS = 0.02

# In bytes. They err on the high side of the peak memory of real runs.
PROGRAM = 400_000_000
STEP_ARRAYS = 250
"""The temporary arrays of one env's step."""
INFO = 600
"""Stable-Baselines3 wants a dict for each env, and holds two steps' worth."""
ONE_HOT = 12
"""torch makes each place of a one-hot code as an int64, and then as a float32."""
UNIT = 12
"""A hidden unit's input, output and gradient."""
WEIGHT_COPIES = 4
"""A weight, its gradient and Adam's two moments."""


class OverLimit(ValueError):
    """A training needs more memory than it may have."""


class _Stop(BaseException):
    """Raised within the training, where no `except Exception` may swallow it."""


def within_limit(work: Callable[[], None]) -> None:
    """Do some work, and break it off with `OverLimit` once the process holds too much memory."""
    limit, process, worker = _limit(), psutil.Process(), threading.get_ident()
    # What a notebook held before is not the training's.
    before, done = max(process.memory_info().rss - PROGRAM, 0), threading.Event()

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            if process.memory_info().rss - before > limit:
                # Unlike a signal, this reaches any thread, on any system.
                stop = ctypes.c_ulong(worker), ctypes.py_object(_Stop)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(*stop)
                return

    watcher = threading.Thread(target=watch, daemon=True)
    with suppress(_Stop), ExitStack() as undo:
        if "torch" in sys.modules:
            hooks = sys.modules["torch"].nn.modules.module
            undo.enter_context(hooks.register_module_parameter_registration_hook(_check_weights))
        watcher.start()
        undo.callback(watcher.join)
        undo.callback(done.set)
        return work()
    raise OverLimit(
        f"it was stopped on passing the limit of {limit / GB:g} GB of memory. Lower n_envs, "
        f"batch_size or the network's size, or raise the limit with {LIMIT_VARIABLE}"
    )


def _check_weights(layer: object, name: str, weights: "Tensor") -> None:
    """torch calls this for each new array of weights, before it is filled and so takes any room."""
    is_lazy = sys.modules["torch"].nn.parameter.is_lazy(weights)
    if weights.is_cpu and weights.requires_grad and not is_lazy:
        part = f"a layer of {weights.numel():,} weights: lower net_arch, or the network's width"
        _check({part: WEIGHT_COPIES * weights.nbytes})


def check_fit(
    algorithm: Callable[..., object], game: Game, steps: int, settings: Mapping[str, Any]
) -> None:
    _check(estimate(algorithm, game, steps, settings))


def _limit() -> float:
    gigabytes = os.environ.get(LIMIT_VARIABLE, LIMIT_GB)
    return GB * float(checks.fraction(LIMIT_VARIABLE, gigabytes, 0, 10**6))


def _check(parts: dict[str, int]) -> None:
    total, limit = PROGRAM + sum(parts.values()), _limit()
    if total > limit:
        raise OverLimit(
            f"this training needs about {total / GB:,.1f} GB of memory, beyond the limit of "
            f"{limit / GB:g} GB. The largest part is {max(parts, key=parts.__getitem__)}. If the "
            f"machine has the room, raise the limit with {LIMIT_VARIABLE}={math.ceil(total / GB)}"
        )


def estimate(
    algorithm: Callable[..., object], game: Game, steps: int, settings: Mapping[str, Any]
) -> dict[str, int]:
    """Bytes, by what takes them and how to need fewer. A learner's own arrays are not known."""
    each = _env_bytes(game) + STEP_ARRAYS + INFO * is_sb3(algorithm)
    envs = {"the tables: lower n_envs": settings.get("n_envs", 1) * each}
    if not is_sb3(algorithm):
        return envs
    defaults = {name: one.default for name, one in inspect.signature(algorithm).parameters.items()}
    return envs | _model_bytes(game, steps, defaults | dict(settings))


def _env_bytes(game: Game) -> int:
    """The bytes of one env: the difference between two batches, so that shared data drops out."""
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
    narrower = spaces.flatdim(replace(game, flat=True).observation_space()) < width / 2
    flat_twin = ", or train on the game's flat twin" if narrower else ""
    return {
        f"the stored hands: lower {setting}": stored * transition,
        f"the observations, {width:,} numbers each: lower n_envs and batch_size{flat_twin}": (
            rows * width * ONE_HOT
        ),
        "the widest layer: lower net_arch, or n_envs and batch_size": (
            rows * _widest(settings.get("policy_kwargs"), "net_arch") * UNIT
        ),
    }


def _widest(layers: object, *names: str) -> int:
    """The largest size in nested lists and dicts, or in the named entries of a dict."""
    if isinstance(layers, Mapping):
        layers = [layers.get(name) for name in names or layers]
    if isinstance(layers, list | tuple):
        return max(map(_widest, layers), default=0)
    return _size(layers)


def _size(setting: object) -> int:
    """A setting that is not a size counts as 0: the algorithm will say what is wrong."""
    return int(setting) if isinstance(setting, int | float) and 0 < setting < math.inf else 0
