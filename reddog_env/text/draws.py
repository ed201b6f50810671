"""Seeded choices that no release of Python or NumPy can change."""

from collections.abc import Sequence
from typing import TypeVar

from reddog_env.core.streams import Stream, to_uint64_seed

T = TypeVar("T")


class Draws:
    def __init__(self, seed: int) -> None:
        self._stream = Stream(to_uint64_seed(seed))

    def pick(self, options: Sequence[T]) -> T:
        return options[(self._stream.ahead or self._stream.refill()).pop() % len(options)]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        """So many of them, or all if there are fewer."""
        left = list(options)
        return [left.pop(self.pick(range(len(left)))) for _ in range(min(count, len(left)))]
