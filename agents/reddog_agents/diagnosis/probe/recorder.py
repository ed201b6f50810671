"""Records the steps that a script takes in its real env, and those of random play there."""

from __future__ import annotations

import copy
import json
import struct
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from .log import Log

RANDOM_STEPS, RANDOM_SECONDS, BOX_BINS = 20_000, 5, 4
_CODES = "env", "site", "task", "before", "move", "after", "hand", "position"
REAL_STEP = np.dtype(
    [*((name, "<u4") for name in _CODES), ("reward", "<f4"), ("first", "?"), ("terminated", "?")]
)
"""`before` and `after` are hashes of observations, and `move` one of `before` with the action.
`hand` and `position` are coarse classes of the observation and the action."""
_PACK = struct.Struct("<8If??").pack


class Recorder(Log):
    """Stands between an env and its wrappers, and changes nothing."""

    def __init__(self, env: Any, name: str, site: int) -> None:
        super().__init__(site)
        self._real, self._name = env, name
        settings = getattr(getattr(env, "spec", None), "kwargs", {})
        plain = {k: v for k, v in settings.items() if isinstance(v, (int, float))}
        self._task = zlib.crc32(f"{name} {plain} {env.observation_space}".encode())
        self._bins = int(getattr(env.action_space, "n", BOX_BINS))
        self._seen, self._is_first = (0, 0), True

    def reset(self, *arguments: object, **keywords: object) -> Any:
        result = type(self._real).reset(self._real, *arguments, **keywords)
        self._seen, self._is_first = _codes(result[0]), True
        return result

    def step(self, action: Any) -> Any:
        result = type(self._real).step(self._real, action)
        (before, hand), self._seen = self._seen, _codes(result[0])
        numbers = np.asarray(action, float).ravel()
        codes = self._task, before, zlib.crc32(numbers.tobytes(), before), self._seen[0], hand
        outcome = np.asarray(result[1]).item(), self._is_first, bool(result[2])
        self._append(_PACK(self._env, self._site, *codes, self._bin(numbers[0]), *outcome))
        self._is_first = False
        return result

    def play_at_random(self, limit: int, seed: int) -> None:
        """Once for each task, by whichever process comes to it first. It has a log of its own."""
        log, task = self._path, f"{self._path}.{self._task}"
        try:
            with Path(f"{task}.json").open("x", encoding="utf-8") as file:
                is_float = np.asarray(self.reset()[0]).dtype.kind == "f"
                json.dump({"id": self._name, "bins": self._bins, "is_float": is_float}, file)
        except FileExistsError:
            return
        actions, self._path = copy.deepcopy(self._real.action_space), task
        actions.seed(seed)
        if hasattr(self._real, "_np_random"):  # A plain class has no generator to seed.
            self._real.np_random = np.random.default_rng(seed)
        steps, deadline = 0, time.process_time() + RANDOM_SECONDS
        while steps < RANDOM_STEPS and time.process_time() < deadline:
            self.reset()
            for _ in range(limit):
                steps += 1
                if any(self.step(actions.sample())[2:4]):
                    break
        self.reset()
        self._path = log

    def _bin(self, action: float) -> int:
        space = self._real.action_space
        if hasattr(space, "n"):
            action -= getattr(space, "start", 0)
        else:
            action = BOX_BINS * (action - space.low[0]) / (space.high[0] - space.low[0])
        return int(min(action, self._bins - 1)) if action > 0 else 0


def _codes(observation: object) -> tuple[int, int]:
    """A hash of the observation, and one that is shared by floats of the same signs."""
    numbers = np.asarray(observation)
    is_float = numbers.dtype.kind == "f"
    exact = zlib.crc32(numbers.astype(float).tobytes())
    return exact, zlib.crc32((numbers > 0).tobytes()) if is_float else exact
