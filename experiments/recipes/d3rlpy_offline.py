"""d3rlpy's Double DQN, offline, from a log of random play. See docs/libraries.md."""

from typing import Any

import d3rlpy
import gymnasium as gym
import numpy as np

import reddog_env

GAMMA = 0.99
ENVS = 500
UPDATES = 1000
BATCH = 2048


def log_random_play(envs: Any, steps: int, seed: int) -> list[Any]:
    envs.action_space.seed(seed)
    seen, _ = envs.reset(seed=seed)
    rows = []
    for _ in range(max(steps // envs.num_envs, 1)):
        actions = envs.action_space.sample()
        following, rewards, terminated, truncated, _ = envs.step(actions)
        rows.append((seen, actions[:, None], rewards[:, None], following, terminated[:, None]))
        ended = terminated | truncated
        seen = envs.reset(options={"reset_mask": ended})[0] if ended.any() else following
    return [np.concatenate(column, dtype=np.float32) for column in zip(*rows, strict=True)]


def train(env_id: str, steps: int, seed: int) -> Any:
    d3rlpy.seed(seed)
    rng = np.random.default_rng(seed)
    envs = gym.make_vec(env_id, ENVS, autoreset_mode="Disabled")  # So no dummy steps are logged.
    seen, actions, rewards, following, terminals = log_random_play(envs, steps, seed)
    choices = gym.spaces.flatdim(envs.single_action_space)
    envs.close()

    # d3rlpy's Huber loss is squared only for errors below 1, so shrink the rewards to fit.
    scale = float(abs(rewards).max()) or 1.0
    dqn = d3rlpy.algos.DoubleDQNConfig(
        gamma=GAMMA,
        batch_size=BATCH,
        learning_rate=0.005,
        target_update_interval=10,
        encoder_factory=d3rlpy.models.VectorEncoderFactory([64]),
        optim_factory=d3rlpy.optimizers.AdamFactory(
            lr_scheduler_factory=d3rlpy.optimizers.CosineAnnealingLRFactory(UPDATES)
        ),
    ).create()
    dqn.create_impl(seen.shape[1:], choices)

    # `fit` would gather each batch row by row, which takes far longer than the update.
    for rows in rng.integers(len(seen), size=(UPDATES, BATCH)):
        batch = d3rlpy.dataset.TransitionMiniBatch(
            observations=seen[rows],
            actions=actions[rows],
            rewards=rewards[rows] / scale,
            next_observations=following[rows],
            next_actions=actions[rows],  # DQN does not read these.
            terminals=terminals[rows],
            intervals=np.ones((BATCH, 1), np.float32),
            transitions=[],
        )
        dqn.update(batch)

    def values(batch: Any) -> Any:  # `predict` gives only actions.
        columns = [dqn.predict_value(batch, np.full(len(batch), one)) for one in range(choices)]
        return scale * np.column_stack(columns)

    return reddog_env.q_values(values)


if __name__ == "__main__":
    policy = train("RedDogFlat-v0", steps=1_000_000, seed=1000)
    grade = reddog_env.grade(policy, "RedDogFlat-v0", gamma=GAMMA)
    print(f"regret {grade.regret:.4f}, bias {grade.critic_bias:+.4f}, rmse {grade.critic_rmse:.4f}")
