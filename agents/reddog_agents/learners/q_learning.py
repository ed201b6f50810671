"""Tabular Q-learning, on many envs at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from reddog_agents.learners import Envs
from reddog_env.core.arrays import Floats, Ints, Observations, as_state
from reddog_env.policies.arrays import by_parts
from reddog_env.policies.base import Adapter
from reddog_env.policies.functions import greedy


def q_learning(
    envs: Envs[spaces.Space[Any]], steps: int, seed: int, epsilon: float = 1.0, recency: float = 1.0
) -> Iterator[Adapter]:
    """Move each action's value towards its reward plus the best value of the next state.

    The step size is `recency / (recency + visits - 1)`. At 1 that is a plain average; more forgets
    the early targets, which were built on poor values, sooner.
    """
    rng = np.random.default_rng(seed)
    parts: dict[str, Any] = envs.game.features()  # In the order of the axes that `by_parts` takes.
    sizes = [part.space.n for part in parts.values()]
    q = np.zeros((np.prod(sizes), envs.single_action_space.n))
    visits = np.zeros_like(q)

    def state_numbers(seen: Observations) -> Ints:
        indices = [as_state(seen)[name] for name in parts]
        return np.asarray(np.ravel_multi_index(indices, sizes))

    table = q.reshape(*sizes, -1)  # A view, which follows every update.
    policy = Adapter(lambda game: greedy(by_parts(table, game), game))
    states = state_numbers(envs.reset(seed=seed)[0])
    while True:
        exploring = rng.random(envs.num_envs) < epsilon
        random_actions = rng.integers(q.shape[1], size=envs.num_envs)
        actions = np.where(exploring, random_actions, q[states].argmax(axis=1))
        seen, rewards, over, *_ = envs.step(actions)
        cells, states = (states, actions), state_numbers(seen)
        errors = rewards + ~over * q[states].max(axis=1) - q[cells]
        np.add.at(visits, cells, 1)
        np.add.at(q, cells, errors * _step_sizes(cells, visits, recency))
        yield policy


def _step_sizes(cells: tuple[Ints, Ints], visits: Floats, recency: float) -> Floats:
    """Envs that update the same cell share one step, so that together they cannot overshoot."""
    flat = np.ravel_multi_index(cells, visits.shape)
    repeats = np.bincount(flat)[flat]
    sizes: Floats = recency / (visits[cells] + (recency - 1) * repeats)
    return sizes
