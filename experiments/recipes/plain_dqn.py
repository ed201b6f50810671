"""DQN as one plain loop, in CleanRL's manner. See docs/libraries.md."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import reddog_env

GAMMA = 0.99
LEARNING_RATE = 0.003
EPSILON = 0.5
ROUNDS = 2000  # Each is one step of every env, then one update.
BATCH = 2048
TARGET_EVERY = 20


def train(env_id: str, steps: int, seed: int) -> Any:
    torch.manual_seed(seed)
    envs = gym.make_vec(env_id, max(steps // ROUNDS, 1))
    n, width = envs.num_envs, gym.spaces.flatdim(envs.single_observation_space)
    choices = gym.spaces.flatdim(envs.single_action_space)
    net = nn.Sequential(nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, choices))
    target = copy.deepcopy(net)
    optimizer = torch.optim.Adam(net.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps // n)

    replay, stored = torch.empty(steps, 2 * width + 3), 0
    seen = torch.tensor(envs.reset(seed=seed)[0])
    ended = np.zeros(n, bool)
    for step in range(steps // n):
        explores = torch.rand(n) < EPSILON
        actions = torch.where(explores, torch.randint(choices, (n,)), net(seen).argmax(1))
        following, rewards, terminated, truncated, _ = envs.step(actions.numpy())

        # The step after an ending only resets its env: leave it out.
        rows = np.column_stack([seen, following, actions, rewards, terminated])[~ended]
        replay[stored : stored + len(rows)] = torch.tensor(rows)
        stored += len(rows)
        seen, ended = torch.tensor(following), terminated | truncated

        batch = replay[torch.randint(stored, (BATCH,))]
        before, after, action, reward, terminal = torch.split(batch, [width, width, 1, 1, 1], 1)
        with torch.no_grad():  # A time limit is not terminal: the future still counts there.
            goal = reward + GAMMA * (1 - terminal) * target(after).amax(1, keepdim=True)
        loss = (net(before).gather(1, action.long()) - goal).square().mean()  # Not Huber.
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % TARGET_EVERY == 0:
            target.load_state_dict(net.state_dict())

    envs.close()
    return reddog_env.q_values(lambda batch: net(torch.tensor(batch)))


if __name__ == "__main__":
    policy = train("RedDogFlat-v0", steps=4_000_000, seed=1000)
    grade = reddog_env.grade(policy, "RedDogFlat-v0", gamma=GAMMA)
    print(f"regret {grade.regret:.4f}, bias {grade.critic_bias:+.4f}, rmse {grade.critic_rmse:.4f}")
