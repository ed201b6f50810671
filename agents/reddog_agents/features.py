"""Features that some presets add. They come from the observation alone: none knows the odds.

Saved models name these classes, so their names and arguments are fixed.
"""

from typing import Any

import torch
from gymnasium import Space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class ShoeFeatures(BaseFeaturesExtractor):
    """The spread, and the shoe's surplus of cards between the two on the table.

    The surplus appears twice: once for all spreads, and once in the spread's own slot.
    """

    def __init__(self, observation_space: Space[Any], scale: float = 10) -> None:
        super().__init__(observation_space, features_dim=27)
        self.scale = scale

    def forward(self, observations: torch.Tensor | dict[str, torch.Tensor]) -> torch.Tensor:
        if isinstance(observations, dict):
            parts = [observations[name].flatten(1) for name in ("spread", "low", "high", "unseen")]
        else:
            parts = list(torch.split(observations, 13, dim=1))
        spread, low, high, unseen = parts
        between = (low.cumsum(1) - low) * (1 - high.cumsum(1))
        shares = unseen / unseen.sum(1, keepdim=True).clamp(min=1e-9)
        surplus = (between * (shares - 1 / 13)).sum(1, keepdim=True)
        surplus *= self.scale
        return torch.cat([spread, surplus, spread * surplus], dim=1)


class BankrollFeatures(BaseFeaturesExtractor):
    """The spread, with chips and hands left in a thermometer encoding of `notches` levels.

    Unlike a one-hot code, this lets a network generalize to neighbouring states.
    """

    def __init__(
        self, observation_space: Space[Any], goal: int, hands: int, notches: tuple[int, int]
    ) -> None:
        super().__init__(observation_space, features_dim=13 + sum(notches))
        self.goal, self.hands, self.notches = goal, hands, notches

    def forward(self, observations: torch.Tensor | dict[str, torch.Tensor]) -> torch.Tensor:
        if isinstance(observations, dict):
            spread = observations["spread"].flatten(1)
            chips = _number(observations["chips"]) / self.goal
            hands_left = _number(observations["hands_left"]) / self.hands
        else:
            spread, chips, hands_left = torch.split(observations, [13, 1, 1], dim=1)
        levels = _thermometer(chips, self.notches[0]), _thermometer(hands_left, self.notches[1])
        return torch.cat([spread * 2, *levels], dim=1)


class PaytableFeatures(BaseFeaturesExtractor):
    """The spread, and the payout for that spread in a slot of its own.

    No slot is shared between spreads, so each spread's break-even payout has to be learned.
    """

    def __init__(self, observation_space: Space[Any]) -> None:
        super().__init__(observation_space, features_dim=13 + 11)

    def forward(self, observations: torch.Tensor | dict[str, torch.Tensor]) -> torch.Tensor:
        if isinstance(observations, dict):
            spread = observations["spread"].flatten(1)
        else:
            spread = observations[:, :13]
        payouts = 4 * _payouts(observations, self._observation_space)
        return torch.cat([spread, spread[:, 1:12] * payouts], dim=1)


class BankrollPaytableFeatures(BankrollFeatures):
    """`BankrollFeatures`, the payout for the spread in a slot of its own, and all the payouts."""

    def __init__(
        self, observation_space: Space[Any], goal: int, hands: int, notches: tuple[int, int]
    ) -> None:
        super().__init__(observation_space, goal, hands, notches)
        self._features_dim += 2 * 11

    def forward(self, observations: torch.Tensor | dict[str, torch.Tensor]) -> torch.Tensor:
        rest = observations if isinstance(observations, dict) else observations[:, :-11]
        plain = super().forward(rest)
        payouts = _payouts(observations, self._observation_space)
        return torch.cat([plain, 2 * plain[:, 1:12] * payouts, payouts], dim=1)


def _payouts(observations: torch.Tensor | dict[str, torch.Tensor], space: Any) -> torch.Tensor:
    """Each payout, with the bounds of its observation space scaled to -1 and 1."""
    if isinstance(observations, dict):
        payouts = observations["payouts"]
        return 2 * payouts / payouts.new_tensor(space["payouts"].high) - 1
    return 2 * observations[:, -11:] - 1


def _number(one_hot: torch.Tensor) -> torch.Tensor:
    codes = one_hot.flatten(1)
    return codes @ torch.arange(codes.shape[1], device=codes.device, dtype=codes.dtype)[:, None]


def _thermometer(level: torch.Tensor, notches: int) -> torch.Tensor:
    return (level * notches - torch.arange(0.5, notches, device=level.device)).clamp_(-0.5, 0.5)
