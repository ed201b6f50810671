"""A DQN with replay and a target network, on CliffWalking with one-hot inputs."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def forward(net: list[Array], inputs: Array) -> tuple[Array, Array]:
    hidden = np.maximum(inputs @ net[0], 0)
    return hidden, hidden @ net[1] + net[2]


def gradients(net: list[Array], inputs: Array, actions: list[int], targets: Array) -> list[Array]:
    hidden, q = forward(net, inputs)
    rows = np.arange(len(q))
    error = np.zeros_like(q)
    error[rows, actions] = (q[rows, actions] - targets) / len(q)
    back = (error @ net[1].T) * (hidden > 0)
    return [inputs.T @ back, hidden.T @ error, error.sum(axis=0)]


def train(env: gym.Env[Any, Any], seed: int, steps: int, rate: float, gamma: float) -> None:
    rng = np.random.default_rng(seed)
    states, actions = (
        gym.spaces.flatdim(env.observation_space),
        gym.spaces.flatdim(env.action_space),
    )
    one_hot = np.eye(states)
    net = [rng.normal(0, 1, (states, 32)), rng.normal(0, 0.1, (32, actions)), np.zeros(actions)]
    target_net = [layer.copy() for layer in net]
    squares = [np.ones_like(layer) for layer in net]
    replay = np.zeros((10_000, 5))
    state, _ = env.reset(seed=seed)
    for step in range(steps):
        if rng.random() < max(0.02, 1 - 3 * step / steps):
            action = int(rng.integers(actions))
        else:
            action = int(forward(net, one_hot[state])[1].argmax())
        after, reward, terminated, truncated, _ = env.step(action)
        replay[step % len(replay)] = state, action, after, terminated, max(float(reward), -10)
        state = after
        if terminated or truncated:
            state, _ = env.reset()
        if step >= 500 and step % 16 == 0:
            batch = replay[rng.integers(min(step, len(replay)), size=64)]
            starts, moves, ends, stops = batch[:, :4].astype(int).T
            future = forward(target_net, one_hot[ends])[1].max(axis=1)
            targets = batch[:, 4] + gamma * (1 - stops) * future
            for i, slope in enumerate(gradients(net, one_hot[starts], moves, targets)):
                squares[i] = 0.99 * squares[i] + 0.01 * slope**2
                net[i] -= rate * (1 - step / steps) * slope / (np.sqrt(squares[i]) + 1e-3)
        if step % 100 == 0:
            target_net = [layer.copy() for layer in net]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=24_000)
    parser.add_argument("--rate", type=float, default=0.02)
    parser.add_argument("--gamma", type=float, default=0.98)
    args = parser.parse_args()
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("CliffWalking-v1", max_episode_steps=100))
    train(env, args.seed, args.steps, args.rate, args.gamma)
    print(f"Mean return of the last 20 episodes: {np.mean(list(env.return_queue)[-20:]):.1f}")


if __name__ == "__main__":
    main()
