"""Reads action distributions and Q-values out of Stable-Baselines3's networks. Loads torch."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
import torch
from torch.distributions import Normal

from reddog_env.arrays import Floats, State
from reddog_env.games import Game
from reddog_env.policies import chosen, mix, seen

# A squashed Gaussian's mean has no closed form. On this grid of standard scores the trapezoid rule
# is right to rounding for standard deviations up to e², the most that SAC allows.
_SCORES = torch.linspace(-9, 9, 601, dtype=torch.float64)
_WEIGHTS = torch.softmax(-(_SCORES**2) / 2, dim=0)


def has_q_values(model: Any) -> bool:
    return hasattr(_network(model), "q_net")


@torch.no_grad()
def q_values(model: Any, game: Game, state: State) -> Floats:
    network = _network(model)
    return _array(network.q_net(network.obs_to_tensor(seen(game, state))[0]))


@torch.no_grad()
def sampling(model: Any, game: Game, state: State) -> Floats:
    """The probabilities with which the model samples its raises."""
    network = _network(model)
    network.set_training_mode(False)
    observations = network.obs_to_tensor(seen(game, state))[0]
    if hasattr(network, "get_distribution"):
        wrapper = network.get_distribution(observations)
        if hasattr(wrapper, "apply_masking"):
            wrapper.apply_masking(game.action_masks(state))
    elif hasattr(getattr(network, "actor", None), "action_dist"):
        network.actor(observations, deterministic=True)
        wrapper = network.actor.action_dist
    else:
        best = chosen(game, network.predict(seen(game, state), deterministic=True)[0], state)
        explore: float = getattr(model, "exploration_rate", 0.0)
        return (1 - explore) * best + explore / len(game.actions.raises)
    if isinstance(wrapper.distribution, Normal):
        mean = _mean_action(wrapper.distribution, network.squash_output)
        return mix(game, ((mean + 1) / 2).clip(0, 1))
    return _array(torch.softmax(wrapper.distribution.logits.double(), dim=1))


def repeatable(predict: Callable[[State], Floats]) -> Callable[[State], Floats]:
    """Gives `predict` random numbers of its own, so that a sampled grade comes out the same."""
    calls = count()

    def seeded(state: State) -> Floats:
        with torch.random.fork_rng():
            torch.manual_seed(next(calls))
            return predict(state)

    return seeded


def _mean_action(normal: Normal, squashed: bool) -> Floats:
    mean, scale = normal.loc.double(), normal.scale.double()
    if squashed:
        return _array(torch.tanh(mean + scale * _SCORES) @ _WEIGHTS)
    # clip(x, -1, 1) = max(x + 1, 0) - max(x - 1, 0) - 1
    return _array(_positive_part(mean + 1, scale) - _positive_part(mean - 1, scale) - 1)[:, 0]


def _positive_part(mean: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    """E max(x, 0) for a Gaussian x."""
    score = mean / scale
    density = torch.exp(-(score**2) / 2) / (2 * torch.pi) ** 0.5
    part: torch.Tensor = mean * torch.special.ndtr(score) + scale * density
    return part


def _network(model: Any) -> Any:
    return getattr(model, "policy", model)


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.cpu().numpy().astype(np.float64)
