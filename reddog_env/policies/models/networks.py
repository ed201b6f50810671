"""Reads action distributions and Q-values out of Stable-Baselines3's networks. Loads torch."""

from collections.abc import Callable
from copy import copy
from itertools import count
from typing import Any, cast

import numpy as np
import torch
from gymnasium.spaces import flatdim
from stable_baselines3.common.type_aliases import PyTorchObs
from torch.distributions import Categorical, Normal

from reddog_env.core.actions import Choices, Slider
from reddog_env.core.arrays import Floats, State
from reddog_env.games import Game
from reddog_env.policies.base import Values, in_chunks
from reddog_env.policies.functions import chosen

CHUNK = 2**21
"""The most activations in one layer for one call, which limits the memory used."""
REACH = 9
"""Beyond this many standard deviations, a Gaussian's mass is lost in rounding."""


class Network:
    """A stock model, or its bare policy. `observe` turns states into its observations."""

    def __init__(self, model: object, game: Game, observe: Callable[[State], Any]) -> None:
        self.policy: Any = getattr(model, "policy", model)
        self.game, self.observe = game, observe
        self.exploration: float = getattr(model, "exploration_rate", 0.0)
        self.gamma: float | None = getattr(model, "gamma", None)
        self.is_recurrent = hasattr(self.policy, "lstm_actor")
        widths = [max(one.shape, default=1) for one in self.policy.parameters()]
        self.chunk: int = max(CHUNK // max(flatdim(self.policy.observation_space), *widths), 1)
        """How many states it is asked about at a time."""

    @property
    def heads(self) -> dict[str, Callable[[Any], torch.Tensor]]:
        """What gives its Q-values or its state values, if anything does, by field of `Values`."""
        if hasattr(self.policy, "quantile_net"):
            return {"q": lambda seen: self.policy.quantile_net(seen).mean(dim=1)}
        if hasattr(self.policy, "q_net"):
            return {"q": self.policy.q_net}
        if hasattr(self.policy, "predict_values"):
            return {"critic": lambda seen: self.policy.predict_values(seen)[:, 0]}
        return {"critic": self._critic_at_best_action} if hasattr(self.policy, "critic") else {}

    def values(self, scale: float) -> Values:
        """Its learned values, which `scale` turns into the game's rewards."""
        note = f"Its values are multiplied by {scale:.3g}, to undo VecNormalize." * (scale != 1)
        q, critic = (self._reader(self.heads.get(name), scale) for name in ("q", "critic"))
        return Values(q, critic, self.gamma, note)

    def _critic_at_best_action(self, seen: PyTorchObs) -> torch.Tensor:
        """For SAC, TD3 and the like: the critics' mean value of the actor's best action."""
        answers = self.policy.critic(seen, self.policy._predict(seen, deterministic=True))
        joined = torch.cat(answers, dim=1) if isinstance(answers, tuple) else answers
        return joined.flatten(1).mean(dim=1)

    def _reader(self, head: Any, scale: float) -> Callable[[State], Floats] | None:
        @torch.no_grad()
        def values(state: State) -> Floats:
            self.policy.set_training_mode(False)
            return scale * _array(head(self._tensors(state)))

        return in_chunks(values, self.chunk, np.concatenate) if head else None

    @torch.no_grad()
    def sampling(self, state: State) -> Choices:
        """The raises that the model samples, and their chances."""
        distribution, actions = self._distribution(state), self.game.actions
        if isinstance(distribution, Normal):
            mean, scale = _array(distribution.loc), _array(distribution.scale)
            return _squashed(mean, scale) if self.policy.squash_output else _clipped(mean, scale)
        if distribution is not None:
            chances = distribution.logits.cpu().double().softmax(dim=1)
            return Choices(actions.raises, _array(chances))
        predicted, _ = self.policy.predict(self.observe(state), deterministic=True)
        best = chosen(self.game, predicted, state)
        if actions.continuous:
            return best
        greedy = (1 - self.exploration) * actions.probabilities(best)
        return Choices(actions.raises, greedy + self.exploration / len(actions.raises))

    def _distribution(self, state: State) -> Normal | Categorical | None:
        """None for a policy that has only a best action."""
        self.policy.set_training_mode(False)
        if hasattr(self.policy, "get_distribution"):
            wrapper = self.policy.get_distribution(self._tensors(state))
            if hasattr(wrapper, "apply_masking"):
                wrapper.apply_masking(self.game.action_masks(state))
            return cast(Normal | Categorical, wrapper.distribution)
        actor = getattr(self.policy, "actor", None)
        if actor and hasattr(actor, "action_dist"):
            actor(self._tensors(state), deterministic=True)
            return cast(Normal, actor.action_dist.distribution)
        return None

    def _tensors(self, state: State) -> PyTorchObs:
        seen: PyTorchObs = self.policy.obs_to_tensor(self.observe(state))[0]
        return seen


def repeatable(predict: Callable[[State], Choices], policy: Any) -> Callable[[State], Choices]:
    """Gives `predict` random numbers of its own, so that a sampled grade comes out the same."""
    calls = count()

    def seeded(state: State) -> Choices:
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


def _squashed(mean: Floats, scale: Floats) -> Choices:
    """tanh of a Gaussian. The trapezoid rule is right to rounding at any scale that SAC has."""
    scores = np.linspace(-REACH, REACH, 601)
    chances = np.tile(np.exp(-(scores**2) / 2), (len(mean), 1))
    return Choices((np.tanh(mean + scale * scores) + 1) / 2, chances / chances[0].sum())


def _clipped(mean: Floats, scale: Floats) -> Choices:
    """A Gaussian cut to -1 and 1: a point mass at each end, and quadrature points between them."""
    low, high = (((end - mean) / scale).clip(-REACH, REACH) for end in (-1, 1))
    shares, weights = Slider().uniform()
    scores = low + (high - low) * shares
    between = (high - low) * weights * np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    # Beyond REACH the mass is 0, not 1e-19, so that a sure model can be graded optimal.
    below, above = (
        _array(torch.special.ndtr(torch.tensor(end))) * (end > -REACH) for end in (low, -high)
    )
    raises = np.hstack([0 * mean, ((mean + scale * scores + 1) / 2).clip(0, 1), 0 * mean + 1])
    chances = np.hstack([below, between, above])
    return Choices(raises, chances / chances.sum(axis=1, keepdims=True))


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.cpu().numpy().astype(np.float64)
