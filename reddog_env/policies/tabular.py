"""Policies that know only the spread."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reddog_env.core import checks
from reddog_env.core.actions import Choices
from reddog_env.core.rules import PAIR, SPREADS
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Policy


def table(raises: Mapping[int, Any]) -> Adapter:
    """`raises` maps each of spreads 1 to 11 to a share of the largest raise, from 0 to 1."""
    if not isinstance(raises, Mapping) or set(raises) != set(SPREADS):
        raise ValueError(f"a table must map each of spreads 1 to 11 to a raise, not {raises!r}")
    shares = np.zeros(PAIR + 1)
    for spread in SPREADS:
        shares[spread] = checks.fraction(f"the raise at spread {spread}", raises[spread], 0, 1)

    def bind(game: Game) -> Policy:
        raised = game.raises_by_spread(shares)
        return Policy(lambda state: Choices.certain(raised[state["spread"]]), Memory.NONE)

    return Adapter(bind)
