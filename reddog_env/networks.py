"""Reads action distributions and Q-values out of Stable-Baselines3's networks. Loads torch."""

from collections.abc import Callable
from copy import copy
from itertools import count
from typing import Any

import numpy as np
import torch
from torch.distributions import Normal

from reddog_env.arrays import Floats, State
from reddog_env.games import Game
from reddog_env.policies import chosen, mix

# A squashed Gaussian's mean has no closed form. On this grid of standard scores the trapezoid rule
# is right to rounding for standard deviations up to e², the most that SAC allows.
_SCORES = torch.linspace(-9, 9, 601, dtype=torch.float64)
_WEIGHTS = torch.softmax(-(_SCORES**2) / 2, dim=0)


class Network:
    """A stock model, or its bare policy. `observe` turns states into its observations."""

    def __init__(self, model: Any, game: Game, observe: Callable[[State], Any]) -> None:
        self.policy, self.game, self.observe = getattr(model, "policy", model), game, observe
        self.exploration: float = getattr(model, "exploration_rate", 0.0)
        self.has_q_values = hasattr(self.policy, "q_net")
        self.is_recurrent = hasattr(self.policy, "lstm_actor")
        self.width: int = max(max(one.shape, default=1) for one in self.policy.parameters())

    @torch.no_grad()
    def q_values(self, state: State) -> Floats:
        return _array(self.policy.q_net(self._tensors(state)))

    @torch.no_grad()
    def sampling(self, state: State) -> Floats:
        """The probabilities with which the model samples its raises."""
        distribution = self._distribution(state)
        if isinstance(distribution, Normal):
            mean = _mean_action(distribution, self.policy.squash_output)
            return mix(self.game, ((mean + 1) / 2).clip(0, 1))
        if distribution is not None:
            return _array(torch.softmax(distribution.logits.double(), dim=1))
        actions, _ = self.policy.predict(self.observe(state), deterministic=True)
        best = chosen(self.game, actions, state)
        return (1 - self.exploration) * best + self.exploration / len(self.game.actions.raises)

    def _distribution(self, state: State) -> Any:
        """None for a policy that has only a best action."""
        self.policy.set_training_mode(False)
        if hasattr(self.policy, "get_distribution"):
            wrapper = self.policy.get_distribution(self._tensors(state))
            if hasattr(wrapper, "apply_masking"):
                wrapper.apply_masking(self.game.action_masks(state))
            return wrapper.distribution
        if hasattr(actor := getattr(self.policy, "actor", None), "action_dist") and actor:
            actor(self._tensors(state), deterministic=True)
            return actor.action_dist.distribution
        return None

    def _tensors(self, state: State) -> Any:
        return self.policy.obs_to_tensor(self.observe(state))[0]


def repeatable(predict: Callable[[State], Floats], policy: Any) -> Callable[[State], Floats]:
    """Gives `predict` random numbers of its own, so that a sampled grade comes out the same."""
    calls = count()

    def seeded(state: State) -> Floats:
        noise = policy.action_dist
        with torch.random.fork_rng():
            torch.manual_seed(next(calls))
            try:
                if policy.use_sde:  # gSDE keeps its noise from training: draw ours on a copy.
                    policy.action_dist = copy(noise)
                    policy.reset_noise(len(state["spread"]))
                return predict(state)
            finally:
                policy.action_dist = noise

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


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.cpu().numpy().astype(np.float64)
