"""The learners that the diagnosis was tuned on, each with a switch for every fault it can have."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from reddog_env import Adapter, batched, q_values, with_critic

GAMMA, WRONG_GAMMA = 0.99, 0.8


class Batch(NamedTuple):
    seen: Any
    actions: Any
    rewards: Any
    following: Any
    bootstraps: Any
    ended: Any


def experience(
    env_id: str, tables: int, seed: int, act: Any, faults: Collection[str]
) -> Iterator[Batch]:
    """A transition from each table, as a learner with these faults would store it."""
    mode = "NextStep" if "autoreset-step" in faults else "SameStep"
    envs = gym.make_vec(env_id, tables, autoreset_mode=mode)
    seen, _ = envs.reset(seed=seed)
    while True:
        actions = act(seen)
        after, rewards, terminated, truncated, info = envs.step(actions)
        following, ended = after.copy(), terminated | truncated
        if "final_obs" in info and "final-observation" not in faults:
            following[ended] = np.stack(info["final_obs"][ended])
        stops = terminated & ("terminal-bootstrap" not in faults)
        stops |= truncated & ~terminated & ("truncation-as-terminal" in faults)
        rewards = rewards.clip(-1, 1) if "reward-clipping" in faults else rewards
        yield Batch(seen, actions, rewards, following, ~stops, ended)
        seen = after


def tabular_q(
    env_id: str, steps: int, seed: int, faults: Collection[str] = (), rate: float = 0.05
) -> Adapter:
    """Q-learning with a constant step size, exploring a third of the time."""
    rng, gamma = np.random.default_rng(seed), WRONG_GAMMA if "discount" in faults else GAMMA
    q = np.zeros((gym.spaces.flatdim(gym.make(env_id).observation_space), 2))
    target = q.copy() if "no-bootstrap" in faults else q

    def act(seen: Any) -> Any:
        anything = rng.integers(2, size=len(seen))
        return np.where(rng.random(len(seen)) < 1 / 3, anything, (seen @ q).argmax(axis=1))

    for _, batch in zip(
        range(steps // 16), experience(env_id, 16, seed, act, faults), strict=False
    ):
        cells = batch.seen.argmax(axis=1), batch.actions
        targets = batch.rewards + gamma * batch.bootstraps * (batch.following @ target).max(axis=1)
        errors = (targets.mean() if "broadcast" in faults else targets) - q[cells]
        np.add.at(q, cells, rate * (errors.clip(-1, 1) if "median-seeking" in faults else errors))
    return q_values(lambda seen: seen @ q)


def small_ppo(env_id: str, steps: int, seed: int, faults: Collection[str] = ()) -> Adapter:
    """An actor and a critic, with GAE, clipped ratios and an entropy bonus."""
    import torch
    from torch import nn

    torch.manual_seed(seed)
    gamma, width = (
        WRONG_GAMMA if "discount" in faults else GAMMA,
        gym.spaces.flatdim(gym.make(env_id).observation_space),
    )
    actor, critic = (
        nn.Sequential(nn.Linear(width, 32), nn.Tanh(), nn.Linear(32, n)) for n in (2, 1)
    )
    bootstrapper = deepcopy(critic) if "no-bootstrap" in faults else critic
    trace = 0 if "no-bootstrap" in faults else 0.9 * gamma
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 0.005)

    def policy(seen: Any) -> Any:
        return torch.distributions.Categorical(
            logits=actor(torch.as_tensor(seen)), validate_args=False
        )

    stream = experience(env_id, 32, seed, lambda seen: policy(seen).sample().numpy(), faults)
    for _ in range(steps // 256):
        with torch.no_grad():
            parts = zip(*(next(stream) for _ in range(8)), strict=True)
            seen, actions, rewards, following, bootstraps, ended = (
                torch.tensor(np.array(one)) for one in parts
            )
            values, before = critic(seen)[..., 0], policy(seen).log_prob(actions)
            advantages = (
                rewards.float() + gamma * bootstraps * bootstrapper(following)[..., 0] - values
            )
            for step in reversed(range(7)):
                advantages[step] += trace * ~ended[step] * advantages[step + 1]
        returns, gains = (
            (values + advantages).flatten(),
            advantages * (-1 if "advantage-sign" in faults else 1),
        )
        for _ in range(4):
            now, estimates = policy(seen), critic(seen).flatten()
            ratios = (now.log_prob(actions) - before).exp()
            errors = (estimates[:, None] if "broadcast" in faults else estimates) - returns
            huber = nn.functional.huber_loss(errors, 0 * errors.detach())
            loss = huber if "median-seeking" in faults else errors.square().mean()
            loss -= (
                torch.min(ratios * gains, ratios.clamp(0.8, 1.2) * gains) + 0.01 * now.entropy()
            ).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    greedy = batched(lambda seen: policy(seen).logits.argmax(dim=1))
    return with_critic(greedy, lambda seen: critic(torch.as_tensor(seen)))
