"""The parts of an observation, and the flat form of each: numbers from 0 to 1."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray


class Feature(NamedTuple):
    """One part of an observation. Its values are the multiples of `step` within its `space`."""

    space: spaces.Discrete | spaces.Box
    full: int | NDArray[np.float32] | None = None
    """The flat form is the value as a share of this, or one-hot if this is None."""
    step: float = 1

    @property
    def highest(self) -> Any:
        return self.space.high if isinstance(self.space, spaces.Box) else int(self.space.n) - 1

    @property
    def width(self) -> int:
        """How many numbers the flat form has."""
        return self.highest + 1 if self.full is None else math.prod(self.space.shape or ())

    def encode(self, values: NDArray[Any]) -> NDArray[np.float32]:
        if self.full is None:
            return np.eye(self.width, dtype=np.float32).take(values, 0)
        shares = np.asarray(np.minimum(values / self.full, 1), np.float32)
        return shares if self.space.shape else shares[..., None]

    def decode(self, flat: NDArray[Any]) -> NDArray[Any]:
        """The values whose flat forms are nearest to these."""
        if self.full is None:
            return np.asarray(flat.argmax(axis=-1))
        shares = np.fmin(np.fmax(flat, np.float32(0)), 1)  # Unlike `clip`, these replace NaN.
        steps = np.rint(shares * (self.full / self.step))
        values: NDArray[Any] = (steps * self.step).astype(self.space.dtype)
        return values if self.space.shape else values[..., 0]

    def table(self) -> NDArray[np.float32]:
        """The flat form of each whole value: looking it up is much faster than `encode`."""
        return self.encode(np.arange(np.max(self.highest) + 1))

    def holds(self, values: NDArray[Any]) -> bool:
        if values.dtype.kind not in "fiu" or not ((values >= 0) & (values <= self.highest)).all():
            return False
        return not (values % self.step).any()


def one_hot(size: int) -> Feature:
    return Feature(spaces.Discrete(size))
