"""Held-out learners in plain NumPy, with a one-line bug for each fault that they can have."""

from collections.abc import Collection
from typing import Any

import gymnasium as gym
import numpy as np

from reddog_env import PolicyLike, batched, q_values, with_critic

GAMMA, WRONG_GAMMA = 0.99, 0.7


class Network:
    """One hidden layer, trained by Adam."""

    def __init__(self, rng: np.random.Generator, inputs: int, outputs: int) -> None:
        first, second = rng.normal(0, 0.3, (inputs, 32)), rng.normal(0, 0.05, (32, outputs))
        self.weights = [first, second, np.zeros(outputs)]
        self.moments = [np.zeros((2, *weight.shape)) for weight in self.weights]
        self.updates = 0

    def __call__(self, seen: Any) -> Any:
        return np.tanh(seen @ self.weights[0]) @ self.weights[1] + self.weights[2]

    def descend(self, seen: Any, slopes: Any, rate: float) -> None:
        """`slopes` are those of each row's loss, by the outputs."""
        hidden = np.tanh(seen @ self.weights[0])
        back = slopes @ self.weights[1].T * (1 - hidden**2)
        gradients = seen.T @ back, hidden.T @ slopes, slopes.sum(axis=0)
        self.updates += 1
        rate *= (1 - 0.99**self.updates) ** 0.5 / (1 - 0.9**self.updates)
        for weight, (mean, square), total in zip(
            self.weights, self.moments, gradients, strict=True
        ):
            mean += 0.1 * (total / len(seen) - mean)
            square += 0.01 * ((total / len(seen)) ** 2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)


def replay_dqn(
    env_id: str,
    steps: int,
    seed: int,
    faults: Collection[str] = (),
    *,
    bare: bool = False,
    double: bool = False,
    scale: float = 1,
) -> PolicyLike:
    """A single env, a replay buffer and a target network."""
    rng, env = np.random.default_rng(seed), gym.make(env_id)
    gamma = WRONG_GAMMA if "discount" in faults else GAMMA
    width = gym.spaces.flatdim(env.observation_space)
    online, target = Network(rng, width, 2), Network(rng, width, 2)
    before, after = np.zeros((2, steps, width))
    actions, rewards, stops = np.zeros(steps, int), np.zeros(steps), np.zeros(steps, bool)

    def learn(rows: Any, rate: float) -> None:
        each, later = np.arange(len(rows)), target(after[rows])
        best = (online(after[rows]) if double else later).argmax(axis=1)
        targets = rewards[rows] + gamma * ~stops[rows] * later[each, best]
        values = online(before[rows])[each, actions[rows]][:, None]
        errors = values - (targets if "broadcast" in faults else targets[:, None])
        errors = errors.clip(-1, 1) if "median-seeking" in faults else errors
        slopes = np.eye(2)[actions[rows]] * errors.mean(axis=1, keepdims=True)
        online.descend(before[rows], slopes, rate)

    seen, _ = env.reset(seed=seed)
    for step in range(steps):
        explores = rng.random() < max(0.3, 1 - 2 * step / steps)
        action = int(rng.random() < 0.5 if explores else online(seen).argmax())
        following, reward, terminated, truncated, _ = env.step(action)
        before[step], actions[step] = seen, action
        seen = env.reset()[0] if terminated or truncated else following
        after[step] = seen if "final-observation" in faults else following
        paid = float(reward)
        rewards[step] = scale * (max(-1, min(paid, 1)) if "reward-clipping" in faults else paid)
        stops[step] = terminated and "terminal-bootstrap" not in faults
        stops[step] |= truncated and not terminated and "truncation-as-terminal" in faults
        if step % 64 == 63:
            learn(rng.integers(step + 1, size=256), 0.02 * (1 - step / steps))
        if step % 320 == 319 and "no-bootstrap" not in faults:
            target.weights = [weight.copy() for weight in online.weights]
    return batched(lambda seen: online(seen).argmax(axis=1)) if bare else q_values(online)


def actor_critic(
    env_id: str,
    steps: int,
    seed: int,
    faults: Collection[str] = (),
    *,
    bare: bool = False,
    entropy: float = 0,
    scale: float = 1,
) -> PolicyLike:
    """One-step updates on a `NEXT_STEP` vector env, whose dummy transitions must be left out."""
    rng, envs = np.random.default_rng(seed), gym.make_vec(env_id, 64, autoreset_mode="NextStep")
    gamma = WRONG_GAMMA if "discount" in faults else GAMMA
    width = gym.spaces.flatdim(envs.single_observation_space)
    actor, critic, stale = (Network(rng, width, 1) for _ in range(3))
    target = stale if "no-bootstrap" in faults else critic
    seen, _ = envs.reset(seed=seed)
    ended = np.zeros(64, bool)
    for step in range(0, steps, 64):
        logits = actor(seen)[:, 0]
        chances = (1 + np.tanh(logits / 2)) / 2
        actions = 1 * (rng.random(64) < chances)
        following, paid, terminated, truncated, _ = envs.step(actions)
        rewards = scale * (np.clip(paid, -1, 1) if "reward-clipping" in faults else paid)
        stops = terminated & ("terminal-bootstrap" not in faults)
        stops |= truncated & ~terminated & ("truncation-as-terminal" in faults)
        targets, values = rewards + gamma * ~stops * target(following)[:, 0], critic(seen)
        real = ~ended | ("autoreset-step" in faults)
        errors = values[real] - (targets[real] if "broadcast" in faults else targets[real, None])
        errors = errors.clip(-1, 1) if "median-seeking" in faults else errors
        advantages = (targets - values[:, 0]) * (-1 if "advantage-sign" in faults else 1)
        gains = advantages * (actions - chances) - entropy * logits * chances * (1 - chances)
        if real.any():
            left = 1 - step / steps
            critic.descend(seen[real], errors.mean(axis=1, keepdims=True), 0.025 * left)
            actor.descend(seen[real], -gains[real, None], 0.005 * left)
        seen, ended = following, terminated | truncated
    greedy = batched(lambda seen: 1 * (actor(seen)[:, 0] > 0))
    return greedy if bare else with_critic(greedy, lambda seen: critic(seen)[:, 0])
