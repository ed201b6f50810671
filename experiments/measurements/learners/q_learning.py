"""Tabular Q-learning on Taxi, with a step size that falls with each visit."""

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
    q = [[0.0] * actions for _ in range(states)]
    visits = [[0] * actions for _ in range(states)]
    epsilon, taken = 1.0, 0
    env.reset(seed=seed)
    while taken < steps:
        state, _ = env.reset()
        done = False
        while not done:
            if rng.random() > epsilon:
                action = q[state].index(max(q[state]))
            else:
                action = int(rng.random() * actions)
            after, reward, terminated, truncated, _ = env.step(action)
            visits[state][action] += 1
            size = rate / (1 + 0.1 * visits[state][action])
            target = float(reward) + gamma * max(q[after]) * (1 - terminated)
            q[state][action] = (1 - size) * q[state][action] + size * target
            state = after
            done = terminated or truncated
            epsilon = max(0.05, epsilon * 0.9997)
            taken += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=50_000)
    parser.add_argument("--rate", type=float, default=1.0)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("Taxi-v4"))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
