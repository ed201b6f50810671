"""Tabular Q-learning, on many envs at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from reddog_agents.learners import Envs
from reddog_env.core.arrays import Floats, Ints, Observations
from reddog_env.games import Game
from reddog_env.policies.arrays import by_parts
from reddog_env.policies.base import Adapter, Policy
from reddog_env.policies.functions import greedy


def q_learning(
    envs: Envs[spaces.Space[Any]], steps: int, seed: int, epsilon: float = 1.0, recency: float = 1.0
) -> Iterator[Adapter]:
    """Move each action's value towards its reward plus the best value of the next state.

    The step size is `recency / (recency + visits - 1)`. At 1 that is a plain average; more forgets
    the early targets, which were built on poor values, sooner.
    """
    rng, space = np.random.default_rng(seed), envs.single_observation_space
    parts: dict[Any, Any] = dict(space) if isinstance(space, spaces.Dict) else {None: space}
    sizes = [part.n for part in parts.values()]
    q = np.zeros((np.prod(sizes), envs.single_action_space.n))
    visits = np.zeros_like(q)

    def state_numbers(seen: Observations) -> Ints:
        indices = [seen[name] if name else seen for name in parts]
        return np.asarray(np.ravel_multi_index(indices, sizes))

    policy = _greedy(q.reshape(*sizes, -1), list(parts))  # A view, which follows every update.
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


def _greedy(q: Floats, names: list[Any]) -> Adapter:
    """Gymnasium sorts an observation's parts by name, and `by_parts` wants the game's order."""

    def bind(game: Game) -> Policy:
        axes = [names.index(name) for name in game.features()] if len(names) > 1 else [0]
        return greedy(by_parts(q.transpose(*axes, -1), game), game)

    return Adapter(bind)


def _step_sizes(cells: tuple[Ints, Ints], visits: Floats, recency: float) -> Floats:
    """Envs that update the same cell share one step, so that together they cannot overshoot."""
    flat = np.ravel_multi_index(cells, visits.shape)
    repeats = np.bincount(flat)[flat]
    sizes: Floats = recency / (visits[cells] + (recency - 1) * repeats)
    return sizes
