"""Random numbers with a stream for each table, so that a seed deals the same cards anywhere.

NumPy cannot advance many generators in one call. SplitMix64 (Steele, Lea and Flood, 2014) can:
its state is a counter, and its output a hash of that counter.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reddog_env import checks
from reddog_env.arrays import ALL, Rows

Numbers: TypeAlias = NDArray[np.uint64]

BITS = 48
"""The width of a number: narrow enough to multiply by the size of a shoe without overflow."""

SEED_GAP = 2**40

# NumPy takes 0-d arrays faster than it takes scalars, which tells in small batches.
_STRIDE, _FIRST, _SECOND, _BY_30, _BY_27, _SPARE_BITS = (
    np.array(constant, np.uint64)
    for constant in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 30, 27, 64 - BITS)
)
_BLOCK = np.arange(512, 0, -1, dtype=np.uint64) * _STRIDE
_SMALL_BATCH, _STEPS_AHEAD = 256, 32


def _mix(counters: Numbers) -> Numbers:
    """SplitMix64's hash, less its last shift, which leaves the top 31 bits as they are."""
    mixed = counters >> _BY_30
    mixed ^= counters
    mixed *= _FIRST
    mixed ^= mixed >> _BY_27
    mixed *= _SECOND
    return mixed


def _numbers(counters: Numbers) -> Numbers:
    mixed = _mix(counters)
    mixed >>= _SPARE_BITS
    return mixed


def check_seed(seed: Any) -> int:
    return checks.whole("seed", seed, 0, 2**64 - 1)


def spread_out(seed: int, count: int, start: int = 0) -> Numbers:
    """A seed for each table of a batch.

    With the usual `seed + i`, runs 0 and 1 would share the cards of all their tables but one.
    """
    return np.uint64(check_seed(seed)) + np.arange(start, start + count, dtype=np.uint64) * SEED_GAP


class Stream:
    """One table's numbers, drawn ahead in blocks, and turned by `read` into what the table needs.

    Take the next with `(stream.ahead or stream.refill()).pop()`: a method would cost twice as much.
    """

    def __init__(self, seed: int, read: Callable[[Numbers], Any] = np.asarray) -> None:
        self._counter, self._read = _mix(np.array([seed], np.uint64)), read
        self.ahead: list[int] = []

    def refill(self) -> list[int]:
        counters = self._counter + _BLOCK
        self._counter, self._numbers = counters[:1], _numbers(counters)
        self.ahead += self._read(self._numbers).tolist()
        return self.ahead

    @property
    def last_number(self) -> int:
        """The number behind the item that was taken last."""
        return int(self._numbers[len(self.ahead)])


class Streams:
    """The numbers of many tables.

    A small batch spends its time calling NumPy, so it draws ahead while its tables keep in step.
    """

    def __init__(self, seeds: Numbers) -> None:
        self._counters = _mix(seeds)
        self._draws_ahead = len(seeds) <= _SMALL_BATCH
        self._ahead: list[Numbers] = []

    def __len__(self) -> int:
        return len(self._counters)

    def seed(self, rows: Rows, seeds: Numbers) -> None:
        self._put_back()
        self._counters[rows] = _mix(seeds)

    def next(self, rows: Rows) -> Numbers:
        if self._draws_ahead and rows is ALL:
            return (self._ahead or self._refill()).pop()
        self._draws_ahead = False
        self._put_back()
        counters = self._counters[rows]
        counters += _STRIDE
        self._counters[rows] = counters
        return _numbers(counters)

    def _refill(self) -> list[Numbers]:
        counters = self._counters + _BLOCK[-_STEPS_AHEAD:, None]
        self._counters, self._ahead = counters[0], list(_numbers(counters))
        return self._ahead

    def _put_back(self) -> None:
        if self._ahead:
            self._counters -= _BLOCK[-len(self._ahead)]
            self._ahead = []
