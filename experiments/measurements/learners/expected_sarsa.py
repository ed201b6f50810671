"""Tabular expected SARSA on CliffWalking."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np


def train(env: gym.Env[Any, Any], seed: int, steps: int, rate: float, gamma: float) -> None:
    rng = np.random.default_rng(seed)
    states, actions = (
        gym.spaces.flatdim(env.observation_space),
        gym.spaces.flatdim(env.action_space),
    )
    q = np.zeros((states, actions))
    state, _ = env.reset(seed=seed)
    for step in range(steps):
        epsilon = max(0.02, 1 - 3 * step / steps)
        action = int(q[state].argmax())
        if rng.random() < epsilon:
            action = int(rng.integers(actions))
        after, reward, terminated, truncated, _ = env.step(action)
        target = float(reward)
        if not terminated:
            row = q[after].tolist()
            target += gamma * ((1 - epsilon) * max(row) + epsilon * sum(row) / actions)
        q[state, action] += rate * (target - q[state, action])
        state = after
        if terminated or truncated:
            state, _ = env.reset()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=24_000)
    parser.add_argument("--rate", type=float, default=0.1)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("CliffWalking-v1", max_episode_steps=100))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
