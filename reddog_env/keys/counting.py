"""What counting cards is worth, and how much of that a policy wins."""

from dataclasses import dataclass
from typing import Self

from reddog_env.keys.moments import Moments

MAX_RELATIVE_ERROR = 1 / 3
"""A counting gain with a larger relative error than this is no yardstick for a policy."""


@dataclass(frozen=True, kw_only=True)
class Counting:
    """A shoe's further figures, all estimates."""

    hands_per_shoe: float
    regret_per_hand: float
    stderr_per_hand: float
    gain: float
    """What perfect counting wins in a shoe over the best policy that sees only the spread."""
    gain_stderr: float
    share: float | None
    """How much of that gain the policy wins; None if the gain is too small to measure."""
    share_stderr: float | None

    @classmethod
    def of(cls, played: Moments) -> Self:
        per_hand, stderr_per_hand = played.ratio("regret", "hands")
        gain, gain_stderr = played.mean("gain"), played.stderr(gain=1)
        measured = gain_stderr < MAX_RELATIVE_ERROR * gain
        lost, lost_stderr = played.ratio("regret", "gain") if measured else (None, None)
        return cls(
            hands_per_shoe=played.mean("hands"),
            regret_per_hand=per_hand,
            stderr_per_hand=stderr_per_hand,
            gain=gain,
            gain_stderr=gain_stderr,
            share=None if lost is None else 1 - lost,
            share_stderr=lost_stderr,
        )
