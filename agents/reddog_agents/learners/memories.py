"""Ways to remember an episode. None knows anything of the game.

Each takes observations by (step, table, number) and what it held before them. It gives what it
holds after each step, and what to hand back for the next.
"""

from typing import Any

import torch
from torch import Tensor, nn


class NoMemory(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()

    def forward(self, seen: Tensor, held: Any) -> tuple[Tensor, Any]:
        return seen.new_zeros(1), None


class Sum(nn.Module):
    """The running sum of a learned embedding. Nothing fades, and order does not matter."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, width)

    def forward(self, seen: Tensor, held: Any) -> tuple[Tensor, Any]:
        totals = self.embed(seen).cumsum(0) + (0 if held is None else held)
        return totals, totals[-1]


class Stack(nn.Module):
    """The last few observations, side by side."""

    def __init__(self, inputs: int, width: int, frames: int = 4) -> None:
        super().__init__()
        self.frames, self.read = frames, nn.Linear(frames * inputs, width, bias=False)

    def forward(self, seen: Tensor, held: Any) -> tuple[Tensor, Any]:
        before = seen.new_zeros(self.frames - 1, *seen.shape[1:]) if held is None else held
        steps = torch.cat([before, seen])
        return self.read(steps.unfold(0, self.frames, 1).flatten(2)), steps[len(seen) :]


MEMORIES: dict[str, Any] = {
    "none": NoMemory,
    "stack": Stack,
    "gru": nn.GRU,
    "lstm": nn.LSTM,
    "sum": Sum,
}
