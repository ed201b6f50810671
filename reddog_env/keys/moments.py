"""Means and standard errors of figures by episode, in memory that does not grow."""

from typing import Any

import numpy as np

from reddog_env.core.arrays import Floats


class Moments:
    def __init__(self) -> None:
        self.count = 0
        self._names: list[str] = []
        self._sums: Any = 0
        self._products: Any = 0

    def add(self, figures: dict[str, Floats]) -> None:
        """Enter some episodes: for each name, an array with a figure for each."""
        rows, self._names = np.array(list(figures.values())), list(figures)
        self.count += rows.shape[1]
        self._sums = self._sums + rows.sum(axis=1)
        self._products = self._products + rows @ rows.T

    def total(self, name: str) -> float:
        return float(self._sums[self._names.index(name)])

    def mean(self, name: str) -> float:
        return self.total(name) / self.count

    def stderr(self, **weights: float) -> float:
        """Of the mean of a weighted sum: `stderr(best=1, regret=-1)`."""
        mixed = np.array([weights.get(name, 0) for name in self._names], float)
        squares = mixed @ self._products @ mixed - (mixed @ self._sums) ** 2 / self.count
        return float(np.sqrt(max(squares, 0) / (self.count - 1) / self.count))

    def ratio(self, above: str, below: str) -> tuple[float, float]:
        """A ratio of means, and its standard error by the delta method."""
        ratio = self.total(above) / self.total(below)
        return ratio, self.stderr(**{above: 1, below: -ratio}) / self.mean(below)
