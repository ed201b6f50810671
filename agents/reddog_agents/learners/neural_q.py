"""A network that learns what each action is worth, from raw observations and rewards.

It plays whole episodes at random, and regresses on what came of each action. Later hands are only
noise, so it looks just `horizon` steps ahead: one for a raise, and two for an ante.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from reddog_agents.learners.memories import MEMORIES
from reddog_env import checks


class QNetwork(nn.Module):
    """Rates a situation by one number, and scales that for each action.

    The number is what the memory answers to a query that is made from the observation. Sizes are
    multiplied in, not added, since that is what a sum of layers learns worst.
    """

    def __init__(self, inputs: int, actions: int, memory: str, width: int, horizon: int) -> None:
        super().__init__()
        self.usual = nn.Buffer(torch.zeros(inputs))
        self.memory = MEMORIES[checks.known("memory", memory, MEMORIES)](inputs, width)
        self.present, self.gain = nn.Linear(inputs, width), nn.Linear(width, 1)
        self.query = nn.Linear(inputs, width + 3)
        self.outlook = nn.Sequential(nn.Linear(width, 64), nn.SiLU(), nn.Linear(64, 1))
        self.by_action = nn.Parameter(torch.ones(horizon, actions))
        self.cuts, self.damping = [width, 1, 1, 1], width**-0.5
        nn.init.zeros_(self.gain.weight)

    def forward(self, seen: Tensor, held: Any = None) -> tuple[Tensor, Any]:
        """By (step, table, steps ahead, action), the reward to expect; and what is remembered."""
        seen = seen - self.usual
        past, held = self.memory(seen, held)
        known = (past + self.present(seen)) * self.damping
        known = known * self.gain(known).exp()
        query, weight, base, size = self.query(seen).split(self.cuts, -1)
        ratings = ((1 + weight) * (query * known).sum(-1, keepdim=True) + base) * size.exp()
        if len(self.by_action) > 1:
            ratings = torch.cat([ratings, self.outlook(known)], -1)
        return ratings[..., None] * self.by_action, held


class QPolicy:
    """Plays the network greedily, through Stable-Baselines3's `predict`."""

    def __init__(self, observation_space: Any, action_space: Any, **settings: Any) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.settings = settings
        self.network = QNetwork(spaces.flatdim(observation_space), int(action_space.n), **settings)

    def encode(self, seen: Any) -> Tensor:
        """A batch as rows of numbers from 0 to 1: one-hot for what is discrete."""
        if not isinstance(seen, dict):
            return torch.as_tensor(seen)
        parts = [
            np.eye(part.n, dtype=np.float32)[seen[name]]
            if hasattr(part, "n")
            else seen[name] / part.high
            for name, part in self.observation_space.items()
        ]
        return torch.as_tensor(np.concatenate(parts, -1, dtype=np.float32))

    @torch.no_grad()
    def values(self, seen: Any, held: Any = None) -> tuple[Any, Any]:
        rewards, held = self.network(self.encode(seen)[None], held)
        return rewards[0].sum(1).numpy(), held

    def predict(
        self, seen: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        values, state = self.values(seen, state)
        return values.argmax(1), state


def neural_q(
    envs: Any,
    steps: int,
    seed: int,
    memory: str = "sum",
    horizon: int = 1,
    width: int = 16,
    batch_size: int = 512,
    learning_rate: float = 0.03,
) -> Iterator[QPolicy]:
    """`batch_size` is in episodes. The learning rate rises briefly, and then falls to 0."""
    torch.manual_seed(seed)
    both_spaces = envs.single_observation_space, envs.single_action_space
    policy = QPolicy(*both_spaces, memory=memory, width=width, horizon=horizon)
    optimizer = torch.optim.Adam(policy.network.parameters(), fused=True)
    rng, played = np.random.default_rng(seed), 0
    envs.reset(seed=seed)
    while True:
        episodes = _play(envs, policy, rng)
        if not played:  # Inputs that average 0 keep a running sum from drifting.
            policy.network.usual += episodes[0][episodes[-1]].mean(0)
        share = min(played / steps, 1)
        optimizer.param_groups[0]["lr"] = learning_rate * min(1 - share, 0.1 + 50 * share)
        played += episodes[-1].numel()
        for batch in zip(*(part.split(batch_size, 1) for part in episodes), strict=True):
            optimizer.zero_grad()
            _loss(policy.network, *batch).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
        yield policy


def _play(envs: Any, policy: QPolicy, rng: np.random.Generator) -> list[Tensor]:
    """An episode at each table: observations, actions, rewards, and which steps belong to it."""
    seen, playing, steps = envs.reset()[0], np.ones(envs.num_envs, bool), []
    while playing.any():
        actions = rng.integers(policy.action_space.n, size=envs.num_envs)
        following, rewards, over, *_ = envs.step(actions)
        steps.append((policy.encode(seen), actions, rewards.astype(np.float32), playing))
        seen, playing = following, playing & ~over
    return [
        torch.stack([torch.as_tensor(one) for one in part]) for part in zip(*steps, strict=True)
    ]


def _loss(
    network: QNetwork, seen: Tensor, actions: Tensor, rewards: Tensor, real: Tensor
) -> Tensor:
    expected, _ = network(seen)
    # The reward one step further on is the best that the network itself expects there.
    best_next = (expected[..., 0, :].detach().amax(-1) * real).roll(-1, 0)
    best_next[-1] = 0
    targets = torch.stack([rewards, best_next], -1)[..., : expected.shape[-2]]
    taken = expected.take_along_dim(actions[..., None, None], -1)[..., 0]
    return ((taken - targets).square().sum(-1) * real).mean()
