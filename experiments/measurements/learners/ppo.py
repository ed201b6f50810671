"""PPO with GAE and Adam, on CartPole. Actor and critic share fixed random features."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def gae(errors: Array, ended: Array, decay: float) -> Array:
    advantages, trace = np.zeros(len(errors)), 0.0
    for t in reversed(range(len(errors))):
        trace = errors[t] + decay * (1 - ended[t]) * trace
        advantages[t] = trace
    return advantages


def train(env: gym.Env[Any, Any], seed: int, steps: int, rate: float, gamma: float) -> None:
    rng = np.random.default_rng(seed)
    inputs, actions = (
        gym.spaces.flatdim(env.observation_space),
        gym.spaces.flatdim(env.action_space),
    )
    mix, shift = rng.normal(0, 1.5, (inputs, 32)), rng.normal(0, 0.5, 32)
    actor, critic = np.zeros((32, actions)), np.zeros(32)
    mean, square = np.zeros_like(actor), np.zeros_like(actor)
    state = np.tanh(env.reset(seed=seed)[0] @ mix + shift)
    for _ in range(steps // 400):
        rollout = []
        for noise in rng.gumbel(size=(400, actions)):
            action = int((state @ actor + noise).argmax())
            seen, reward, terminated, truncated, _info = env.step(action)
            after = np.tanh(seen @ mix + shift)
            rollout.append((state, action, reward, after, terminated, terminated or truncated))
            state = after
            if terminated or truncated:
                state = np.tanh(env.reset()[0] @ mix + shift)
        states, moves, rewards, afters, stops, ended = map(np.array, zip(*rollout, strict=True))
        values = states @ critic
        errors = rewards + gamma * (1 - stops) * (afters @ critic) - values
        advantages = gae(errors, ended, gamma * 0.9)
        critic += np.linalg.solve(states.T @ states + np.eye(32), states.T @ advantages) / 2
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        picked = np.eye(actions)[moves]
        old = (softmax(states @ actor) * picked).sum(axis=1)
        for _epoch in range(8):
            chances = softmax(states @ actor)
            ratio = (chances * picked).sum(axis=1) / old
            unclipped = ratio * advantages <= np.clip(ratio, 0.8, 1.2) * advantages
            slope = states.T @ ((picked - chances) * (unclipped * ratio * advantages)[:, None])
            mean = 0.9 * mean + 0.1 * slope
            square = 0.99 * square + 0.01 * slope**2
            actor += rate * mean / (np.sqrt(square) + 1e-8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=0.01)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
