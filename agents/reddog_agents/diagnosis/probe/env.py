"""An env that deals a table of choices, with the spaces of some other env."""

from __future__ import annotations

import math
from collections import Counter, deque
from copy import copy
from typing import Any, Mapping

import numpy as np

from .choices import Dealer
from .log import Log, Misuse

_SAME_SEEDS = 8
"""A checker may seed alike a few times. After that the seed is noted, and ignored."""


def observations_in(space: Any) -> list[Any]:
    """What the hands show: opening, closing, and then pairs. ValueError if the space cannot."""
    kind = type(space).__name__
    shown: list[Any] = []
    if kind == "Discrete":
        first = int(getattr(space, "start", 0))
        shown = list(range(first, first + min(int(space.n), 64)))
    elif kind == "Tuple" and all(type(part).__name__ == "Discrete" for part in space):
        sizes = [int(part.n) for part in space]
        cells = np.unravel_index(np.arange(min(math.prod(sizes), 64)), sizes)
        shown = list(zip(*(one.tolist() for one in cells)))
    elif kind == "Box" and len(space.shape) == 1 and space.dtype.kind == "f":
        shown = _points(space)
    if len(shown) < 6:
        raise ValueError(
            f"the probe cannot use the observation space {space}. It takes a flat Box of two or "
            "more floats, a Discrete of six or more, or a Tuple of Discretes"
        )
    return shown


def _points(box: Any) -> list[Any]:
    """The centre, and both ends of some directions, so that no two choices interfere."""
    size = box.shape[0]
    if size >= 12 and not box.low.any() and (box.high >= 1).all():  # It expects one-hot vectors.
        return list(np.eye(min(size, 64), size, dtype=box.dtype))
    is_narrow = box.high.astype(float) - box.low < 100
    low, high = (np.where(is_narrow, bound, end) for bound, end in ((box.low, -2), (box.high, 2)))
    centre, reach = (low + high) / 2, np.minimum(0.45 * (high - low), 1)
    # With few numbers, each direction moves them all, which a network learns sooner.
    directions = 1 - 2 * np.eye(size) if size in (3, 4) else np.eye(min(size, 32), size)
    closing = centre + reach * (directions[0] - directions[-1]) / 2
    ends = [centre + sign * reach * one for one in directions for sign in (1, -1)]
    return [point.clip(box.low, box.high).astype(box.dtype) for point in (centre, closing, *ends)]


def is_continuous(space: Any) -> bool:
    """ValueError for actions that the probe cannot read."""
    kind = type(space).__name__
    if kind == "Box" and len(space.shape) == 1 and space.is_bounded():
        return True
    if kind == "Discrete" and space.n > 1:
        return False
    raise ValueError(
        f"the probe cannot use the action space {space}. It takes a Discrete, or a flat Box with "
        "finite bounds"
    )


class ProbeEnv:
    """It plays on after any misuse, and notes it.

    Mix it into Gymnasium's `Env`, or lend its methods to a script's own env.
    """

    observation_space: Any
    action_space: Any
    render_mode: str | None = None
    info: Mapping[str, object] = {}

    def set_table(self, dealer: Dealer, shown: list[Any], log: Log) -> None:
        """`shown` has the observation of each of the dealer's hands."""
        self._dealer, self._shown, self._log = dealer, shown, log
        self._seed = dealer.seed
        self._continuous = is_continuous(self.action_space)
        self._seeds: Counter[int] = Counter()
        self._given: deque[tuple[Any, int]] = deque()
        self._misuse, self._is_over = 0, True

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[Any, Any]:
        if hasattr(super(), "reset"):
            super().reset(seed=seed)  # type: ignore[misc]
        if seed is not None:
            self._seeds[seed] += 1
            if self._seeds[seed] > _SAME_SEEDS:
                self._misuse |= Misuse.SAME_SEED
            else:
                self._dealer.rng.seed(f"{self._seed} {seed}")
        if self._dealer.steps and not self._is_over:
            self._misuse |= Misuse.ABANDONED
        self._dealer.start()
        self._is_over = False
        return self._observe(), self._info()

    def step(self, action: object) -> tuple[Any, float, bool, bool, Any]:
        dealer, position = self._dealer, self._position(action)
        if self._is_over:
            self._misuse |= Misuse.AFTER_ENDING
        self._log.note(dealer.hand, position, self._misuse)
        self._misuse = 0
        reward, terminated = dealer.play(min(max(position, 0), 1))
        truncated = dealer.steps >= dealer.time_limit and not terminated
        self._is_over = self._is_over or terminated or truncated
        return self._observe(), reward, terminated, truncated, self._info()

    def render(self) -> Any:
        return np.zeros((32, 32, 3), np.uint8) if self.render_mode == "rgb_array" else ""

    def _info(self) -> dict[str, object]:
        return {name: copy(value) for name, value in self.info.items()}

    def _position(self, action: Any) -> float:
        """Odd actions raise, and even ones call. Of a `Box`, only the first number counts."""
        space = self.action_space
        if not self._continuous:
            number = action if type(action) is int else np.asarray(action).item()
            number -= int(getattr(space, "start", 0))
            if not 0 <= number < space.n or number % 1:
                self._misuse |= Misuse.OUT_OF_BOUNDS
            return float(number % 2 == 1)
        numbers = np.asarray(action, float).reshape(space.shape)
        shares = (numbers - space.low) / (space.high - space.low)
        furthest = float(abs(shares - 0.5).max())
        if math.isnan(furthest) or furthest > 0.5001:
            self._misuse |= Misuse.OUT_OF_BOUNDS
        return float(shares[0]) if math.isfinite(furthest) else 0.5

    def _observe(self) -> Any:
        shown = self._shown[self._dealer.hand]
        if not isinstance(shown, np.ndarray):
            return shown
        self._given.append((shown.copy(), self._dealer.hand))
        if len(self._given) > 3:
            given, hand = self._given.popleft()
            if given.tobytes() != self._shown[hand].tobytes():
                self._misuse |= Misuse.ALTERED
        return self._given[-1][0]
