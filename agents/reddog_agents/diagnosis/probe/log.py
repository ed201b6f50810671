"""The file in which every probe, in any process, notes each step that it is given."""

from __future__ import annotations

import os
import struct
from enum import IntFlag
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

LOG_VARIABLE = "REDDOG_PROBE_LOG"
STEP = np.dtype(
    [("env", "<u4"), ("site", "<u4"), ("hand", "<u2"), ("misuse", "<u2"), ("position", "<f4")]
)
"""`site` stands for the line of code that made the env."""
_PACK = struct.Struct("<IIHHf").pack


class Misuse(IntFlag):
    AFTER_ENDING = 1
    SAME_SEED = 2
    OUT_OF_BOUNDS = 4
    ALTERED = 8
    ABANDONED = 16


class Log:
    """One env's share of the file. With no file named, it notes nothing."""

    def __init__(self, site: int = 0) -> None:
        self._path = os.environ.get(LOG_VARIABLE)
        self._env, self._site = int.from_bytes(os.urandom(4), "little"), site

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy of an env is another env."""
        vars(self).update(state, _env=int.from_bytes(os.urandom(4), "little"))

    def note(self, hand: int, position: float, misuse: int = 0) -> None:
        self._append(_PACK(self._env, self._site, hand, misuse, position))

    def _append(self, record: bytes) -> None:
        if self._path:
            _opened(self._path).write(record)


@lru_cache(maxsize=1)
def _opened(path: str) -> BinaryIO:
    """Unbuffered and appending, so that steps are in order and a killed process loses none."""
    is_wanted = Path(path).parent.is_dir()  # An env may outlive its diagnosis.
    return Path(path if is_wanted else os.devnull).open("ab", buffering=0)
