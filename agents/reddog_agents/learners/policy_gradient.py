"""REINFORCE with a baseline, in NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reddog_agents.learners import SpreadEnvs
from reddog_env.core.arrays import Floats, Ints


def policy_gradient(
    envs: SpreadEnvs, steps: int, seed: int, learning_rate: float = 0.03, entropy: float = 0.015
) -> Iterator[Ints]:
    """Make the raises that did better than usual more likely.

    A logit is a number for the spread times a number for the raise. So the order of the raises
    is learned at the easy spreads, and a hard spread has only its own number to learn.
    """
    rng = np.random.default_rng(seed)
    shape = envs.single_observation_space.n, envs.single_action_space.n
    weights = rng.normal(0, 0.1, sum(shape))
    by_spread, by_raise = np.split(weights, shape[:1])  # Views, which follow `weights`.
    adam, updates = Adam(len(weights)), -(-steps // envs.num_envs)
    spreads, _ = envs.reset(seed=seed)
    while True:
        chances = softmax(np.outer(by_spread, by_raise))
        draws = rng.random(envs.num_envs)
        actions = (draws > chances.cumsum(axis=1).T[:-1].take(spreads, axis=1)).sum(axis=0)
        cells = spreads * shape[1] + actions
        spreads, rewards, *_ = envs.step(actions)
        counts: Any = np.bincount(cells, None, chances.size).reshape(shape)
        totals: Any = np.bincount(cells, rewards, chances.size).reshape(shape)
        gradient = logit_gradient(chances, counts, totals, entropy)
        rate = learning_rate * max(1 - adam.steps / updates, 0)
        weights += rate * adam.direction(np.append(gradient @ by_raise, by_spread @ gradient))
        yield np.outer(by_spread, by_raise).argmax(axis=1)


def logit_gradient(chances: Floats, counts: Floats, totals: Floats, entropy: float) -> Floats:
    """The gradient by logit, from each raise's count and total reward at each spread."""
    hands = counts.sum(axis=1, keepdims=True)
    baselines = totals.sum(axis=1, keepdims=True) / hands.clip(1)
    # These sum to 0 in each row, so the softmax's own term drops out of the gradient.
    advantages = totals - counts * baselines
    surprise = -np.log(chances + 1e-12)
    entropy_gradient = chances * (surprise - (chances * surprise).sum(axis=1, keepdims=True))
    gradient: Floats = advantages + entropy * hands * entropy_gradient
    return gradient


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


class Adam:
    """Steps of about the same size for every weight, however seldom its spread comes up."""

    def __init__(self, size: int) -> None:
        self.mean, self.square, self.steps = np.zeros(size), np.zeros(size), 0

    def direction(self, gradient: Floats) -> Floats:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient**2 - self.square)
        mean, square = self.mean / (1 - 0.9**self.steps), self.square / (1 - 0.999**self.steps)
        direction: Floats = mean / (np.sqrt(square) + 1e-8)
        return direction
