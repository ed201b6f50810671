"""Tianshou's Double DQN. See docs/libraries.md."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Batch, VectorReplayBuffer
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import reddog_env

GAMMA = 0.99
LEARNING_RATE = 0.01
EPSILON = 0.5
UPDATES = 300
UPDATE_EVERY = 8  # Steps of every env.
BATCH = 2048


def train(env_id: str, steps: int, seed: int) -> Any:
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (Tianshou draws from NumPy's global generator.)
    n = max(steps // (UPDATES * UPDATE_EVERY), 1)
    envs = gym.make_vec(env_id, n, autoreset_mode="Disabled")  # So there are no dummy steps.
    width, actions = gym.spaces.flatdim(envs.single_observation_space), envs.single_action_space
    net = Net(state_shape=width, action_shape=gym.spaces.flatdim(actions), hidden_sizes=[64])
    policy = DiscreteQLearningPolicy(model=net, action_space=actions, eps_training=EPSILON)
    optimizer = AdamOptimizerFactory(lr=LEARNING_RATE).with_lr_scheduler_factory(
        LRSchedulerFactoryLinear(
            max_epochs=1, epoch_num_steps=UPDATES, collection_step_num_env_steps=1
        )
    )
    dqn = DQN(policy=policy, optim=optimizer, gamma=GAMMA, target_update_freq=10)
    replay = VectorReplayBuffer(n * UPDATES * UPDATE_EVERY, n)

    # Tianshou's `Collector` does its bookkeeping episode by episode: too slow for single hands.
    seen, _ = envs.reset(seed=seed)
    with policy_within_training_step(policy):
        for turn in range(1, UPDATES * UPDATE_EVERY + 1):
            step = Batch(obs=seen, info={})
            step.act = policy.add_exploration_noise(policy(step).act, step)
            step.obs_next, step.rew, step.terminated, step.truncated, _ = envs.step(step.act)
            replay.add(step)
            if turn % UPDATE_EVERY == 0:
                dqn.update(replay, BATCH)
            ended = step.terminated | step.truncated
            seen = envs.reset(options={"reset_mask": ended})[0] if ended.any() else step.obs_next

    envs.close()
    return reddog_env.q_values(lambda batch: net(batch)[0])


if __name__ == "__main__":
    policy = train("RedDogFlat-v0", steps=480_000, seed=1000)
    grade = reddog_env.grade(policy, "RedDogFlat-v0", gamma=GAMMA)
    print(f"regret {grade.regret:.4f}, bias {grade.critic_bias:+.4f}, rmse {grade.critic_rmse:.4f}")
