"""A batch's infos, in Gymnasium's layout: an array for each key, and a mask under `_key`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reddog_env.core.arrays import Bools, Floats, Ints, Rows
from reddog_env.core.rules import NO_CARD, NO_DEAL, CardRules

Info = dict[str, Any]


@dataclass(slots=True)
class Hands:
    """For each table, the deal just settled and the raise that stood."""

    deals: Ints
    raised: Floats

    def without(self, rows: Rows | Bools) -> "Hands":
        deals, raised = self.deals.copy(), self.raised.copy()
        deals[rows], raised[rows] = NO_DEAL, 0
        return Hands(deals, raised)


def card_table(rules: CardRules) -> Ints:
    """`cards_dealt`, padded: NumPy copies rows of four numbers much faster than rows of three."""
    return np.array([(*cards, NO_CARD) for cards in rules.cards_dealt])


def infos_of(dealt: Ints, *parts: tuple[Hands | None, Bools]) -> list[Info]:
    """An info for each pair of hands (None for no hands) and mask. `dealt` is a `card_table`.

    Their numbers lie side by side in one new block, which spares a large batch page faults
    (docs/performance.md says how).
    """
    size = len(parts[0][1])
    block, infos = np.empty((len(parts), 5 * size), np.int64), []
    for place, (hands, mask) in enumerate(parts):
        cards = block[place, size:].reshape(size, 4)
        raised = block[place, :size].view(np.float64)
        if hands:
            # The deals have passed `look_up`, and to check them again NumPy would copy `cards`.
            dealt.take(hands.deals, 0, cards, "clip")
            raised[:] = hands.raised
        else:
            block[place] = 0
        infos.append(_info(cards, raised, mask[None].repeat(4, 0)))
    return infos


def final_infos(dealt: Ints, deals: Ints, raised: Floats) -> Info:
    """The info of a step that ended a hand at every table and dealt the next, in fewer calls."""
    size = len(deals)
    block, masks = np.empty((10, size), np.int64), np.empty((10, size), bool)
    cards = block[:4].reshape(size, 4)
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
