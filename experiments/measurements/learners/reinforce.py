"""REINFORCE with a linear policy and a linear baseline, on CartPole."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def discounted(rewards: list[float], gamma: float) -> list[float]:
    returns, total = [], 0.0
    for reward in reversed(rewards):
        total = reward + gamma * total
        returns.append(total)
    return returns[::-1]


def train(env: gym.Env[Any, Any], seed: int, steps: int, rate: float, gamma: float) -> None:
    rng = np.random.default_rng(seed)
    inputs, actions = (
        gym.spaces.flatdim(env.observation_space),
        gym.spaces.flatdim(env.action_space),
    )
    weights = np.zeros((inputs, actions))
    seen, chosen, returns, taken = [], [], [], 0
    env.reset(seed=seed)
    while taken < steps:
        state, _ = env.reset()
        rewards, done = [], False
        while not done:
            action = int((state @ weights + rng.gumbel(size=actions)).argmax())
            seen.append(state)
            chosen.append(action)
            state, reward, terminated, truncated, _ = env.step(action)
            rewards.append(float(reward))
            done = terminated or truncated
        returns.extend(discounted(rewards, gamma))
        taken += len(rewards)
        if len(returns) >= 200:
            weights += rate * gradient(weights, np.array(seen), chosen, np.array(returns))
            seen, chosen, returns = [], [], []


def gradient(weights: Array, states: Array, chosen: list[int], returns: Array) -> Array:
    features = np.column_stack([states, np.ones(len(states))])
    baseline = features @ np.linalg.lstsq(features, returns, rcond=None)[0]
    advantages = returns - baseline
    advantages /= advantages.std() + 1e-8
    logits = states @ weights
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    score = np.eye(weights.shape[1])[chosen] - odds / odds.sum(axis=1, keepdims=True)
    scale = (states**2).mean(axis=0) + 0.01  # Small inputs get larger steps.
    slope: Array = states.T @ (score * advantages[:, None]) / len(states)
    return slope / np.sqrt(scale)[:, None]  # type: ignore[no-any-return]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=2.0)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
