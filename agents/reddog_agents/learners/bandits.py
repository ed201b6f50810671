"""One hand is a bandit: each spread has its own arms, the raises."""

from collections.abc import Callable, Iterator

import numpy as np

from reddog_agents.learners import SpreadEnvs
from reddog_env.core.arrays import Floats, Ints

PRIOR_DEVIATION = 10.0
"""Each arm's prior is one pull with mean 0 and this standard deviation. A wide prior keeps a few
early losses from ruling out a bet that rarely wins."""


class Arms:
    """The mean reward of each raise at each spread, and its standard error."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.pulls, self.sums = np.ones(shape), np.zeros(shape)
        self.squares = np.full(shape, PRIOR_DEVIATION**2)

    def add(self, spreads: Ints, actions: Ints, rewards: Floats) -> None:
        np.add.at(self.pulls, (spreads, actions), 1)
        np.add.at(self.sums, (spreads, actions), rewards)
        np.add.at(self.squares, (spreads, actions), rewards**2)

    @property
    def means(self) -> Floats:
        return self.sums / self.pulls

    @property
    def errors(self) -> Floats:
        variances: Floats = self.squares / self.pulls - self.means**2
        return np.sqrt(variances / self.pulls)


def ucb(envs: SpreadEnvs, steps: int, seed: int, optimism: float = 1.0) -> Iterator[Ints]:
    """Pull the arm whose mean could plausibly be the highest."""

    def scores(arms: Arms, spreads: Ints) -> Floats:
        bonus = optimism * np.sqrt(2 * np.log(arms.pulls.sum(axis=1, keepdims=True)))
        bounds: Floats = arms.means + bonus * arms.errors
        return bounds[spreads]

    return _play(envs, seed, scores)


def thompson(envs: SpreadEnvs, steps: int, seed: int) -> Iterator[Ints]:
    """Draw a plausible mean for each arm, and pull the arm with the highest draw."""
    rng = np.random.default_rng(seed)
    return _play(envs, seed, lambda arms, at: rng.normal(arms.means[at], arms.errors[at]))


def _play(envs: SpreadEnvs, seed: int, scores: Callable[[Arms, Ints], Floats]) -> Iterator[Ints]:
    arms = Arms((envs.single_observation_space.n, envs.single_action_space.n))
    spreads, _ = envs.reset(seed=seed)
    while True:
        actions = scores(arms, spreads).argmax(axis=1)
        next_spreads, rewards, *_ = envs.step(actions)
        arms.add(spreads, actions, rewards)
        spreads = next_spreads
        yield arms.means.argmax(axis=1)
