"""A linear Gaussian actor-critic with Box actions, which learns to keep a tank half full."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


class Tank(gym.Env[Array, Array]):
    """The action is the inflow. Twelve gauges show the level, and a spill ends the episode."""

    observation_space = gym.spaces.Box(0, 1, (12,))
    action_space = gym.spaces.Box(0, 4, (1,))

    def gauges(self) -> Array:
        return np.exp(-((self.level - np.arange(12, dtype=np.float32)) ** 2))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, Any]:
        super().reset(seed=seed)
        self.level = self.np_random.uniform(1, 10)
        return self.gauges(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        reward = max(0.0, 1 - abs(self.level - 5) / 2)
        self.level += min(max(float(action[0]), 0), 4) - self.np_random.uniform(1, 1.6)
        return self.gauges(), reward, not 0 < self.level < 11, False, {}


def train(env: gym.Env[Any, Any], seed: int, steps: int, rate: float, gamma: float) -> None:
    rng = np.random.default_rng(seed)
    assert isinstance(env.action_space, gym.spaces.Box)
    low, high = env.action_space.low, env.action_space.high
    middle, reach = (high + low) / 2, (high - low) / 2
    inputs = gym.spaces.flatdim(env.observation_space)
    actor, critic = np.zeros((inputs, len(low))), np.zeros(inputs)
    state, _ = env.reset(seed=seed)
    for step in range(0, steps, 32):
        spread = max(0.15, 0.6 - step / steps)
        noises = rng.normal(size=(32, len(low)))
        batch = []
        for noise in noises:
            action = middle + reach * (state @ actor + spread * noise)
            action = np.minimum(np.maximum(action, low), high).astype(np.float32)
            after, reward, terminated, truncated, _ = env.step(action)
            batch.append((state, reward, after, terminated))
            state = after
            if terminated or truncated:
                state, _ = env.reset()
        states, rewards, afters, stops = map(np.array, zip(*batch, strict=True))
        targets = rewards + gamma * np.where(stops, 0, afters @ critic)
        errors = targets - states @ critic
        critic += 0.03 * states.T @ errors
        advantages = errors / (errors.std() + 1e-8)
        actor += rate * states.T @ (noises * advantages[:, None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=0.005)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    gym.register("Tank-v0", lambda **_: Tank(), max_episode_steps=30)
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("Tank-v0"))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
