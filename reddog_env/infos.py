"""The infos of a vector env, which describe the hands that a step has settled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reddog_env.core.arrays import Bools, Floats, Ints, Rows
from reddog_env.core.rules import NO_DEAL

Info = dict[str, Any]
"""In Gymnasium's layout for a batch: an array for each key, and a mask under `_key`."""


@dataclass(slots=True)
class Hands:
    """For each table, the deal just settled and the raise that was made."""

    deals: Ints
    raised: Floats

    def without(self, rows: Rows | Bools) -> "Hands":
        deals, raised = self.deals.copy(), self.raised.copy()
        deals[rows], raised[rows] = NO_DEAL, 0
        return Hands(deals, raised)


def info_of(dealt: Ints, hands: Hands | None, mask: Bools) -> Info:
    """The info about `hands`, or all zeros if there are none. `dealt` has each deal's cards."""
    masks = mask[None].repeat(4, 0)
    if hands is None:
        return _info(np.zeros((len(mask), 3), np.int64), np.zeros(len(mask)), masks)
    return _info(dealt.take(hands.deals, 0), hands.raised.copy(), masks)


def final_infos(dealt: Ints, deals: Ints, raised: Floats) -> Info:
    """The info of a step that ended a hand at every table and dealt the next, in fewer calls."""
    size = len(deals)
    # Spare rows: a larger block avoids page faults in the rest of the step (see `Streams`).
    block, masks = np.empty((14, size), np.int64), np.empty((10, size), bool)
    cards = block[:4].reshape(size, 4)
    # The deals are known to be in range, and to check them NumPy would copy `cards`.
    dealt.take(deals, 0, cards, "clip")
    block[4:8].fill(0)
    masks.fill(True)
    info = _info(block[4:7].T, block[7].view(np.float64), masks)
    info["final_obs"], info["_final_obs"] = np.zeros(size, object), masks[8]
    info["final_info"], info["_final_info"] = _info(cards, raised, masks[4:]), masks[9]
    return info


def _info(cards: Ints, raised: Floats, masks: Bools) -> Info:
    """Each key gets a row of `masks` to itself, since a wrapper may write into one."""
    return {
        "first": cards[:, 0],
        "_first": masks[0],
        "second": cards[:, 1],
        "_second": masks[1],
        "third": cards[:, 2],
        "_third": masks[2],
        "raise": raised,
        "_raise": masks[3],
    }
