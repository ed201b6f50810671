"""Tabular double Q-learning on CliffWalking."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray


class Agent:
    def __init__(self, states: int, actions: int, rng: np.random.Generator) -> None:
        self.tables = np.zeros((2, states, actions))
        self.actions, self.rng = actions, rng

    def act(self, state: int, epsilon: float) -> int:
        if self.rng.random() < epsilon:
            return int(self.rng.integers(self.actions))
        return int((self.tables[0, state] + self.tables[1, state]).argmax())

    def pick_tables(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        first = int(self.rng.random() < 0.5)
        return self.tables[first], self.tables[1 - first]


def train(env: gym.Env[Any, Any], seed: int, steps: int, rate: float, gamma: float) -> None:
    rng = np.random.default_rng(seed)
    states, actions = (
        gym.spaces.flatdim(env.observation_space),
        gym.spaces.flatdim(env.action_space),
    )
    agent = Agent(states, actions, rng)
    state, _ = env.reset(seed=seed)
    for step in range(steps):
        epsilon = 0.02 + 0.98 * 0.5 ** (step / 2000)
        action = agent.act(state, epsilon)
        after, reward, terminated, truncated, _ = env.step(action)
        learner, judge = agent.pick_tables()
        best = learner[after].argmax()
        future = 0.0 if terminated else judge[after, best]
        error = float(reward) + gamma * future - learner[state, action]
        learner[state, action] += rate * error
        if terminated or truncated:
            after, _ = env.reset()
        state = after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=24_000)
    parser.add_argument("--rate", type=float, default=0.15)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("CliffWalking-v1", max_episode_steps=100))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
