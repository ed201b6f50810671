"""A model-based learner: it estimates the odds, and derives its actions from them."""

from collections.abc import Iterator

import numpy as np

from reddog_agents.learners import SpreadEnvs
from reddog_env.core.arrays import Ints


def model_based(envs: SpreadEnvs, steps: int, seed: int) -> Iterator[Ints]:
    """Estimate each spread's return for a unit staked, and raise in full where it is positive.

    It knows one thing about the game: a raise multiplies the result. So every hand teaches it
    about every raise, and it has no need to explore.
    """
    full = envs.single_action_space.n - 1
    returns = np.zeros(envs.single_observation_space.n)

    def act(spreads: Ints) -> Ints:
        return np.where(returns[spreads] > 0, full, 0)

    spreads, _ = envs.reset(seed=seed)
    while True:
        actions = act(spreads)
        next_spreads, rewards, *_ = envs.step(actions)
        np.add.at(returns, spreads, rewards / (1 + actions / full))
        spreads = next_spreads
        yield act(np.arange(len(returns)))
