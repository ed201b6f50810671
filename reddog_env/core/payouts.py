"""Numbered paytables, whose payouts lie between half and one and a half times the fair odds.

Only whole numbers and BLAKE2 are used, so a number gives the same paytable on any machine.
"""

import math
from fractions import Fraction
from functools import cache
from hashlib import blake2b

from reddog_env.core.rules import SPREADS

_PRIME = 2_654_435_761
"""Multiplying by it scatters neighbouring numbers."""


@cache
def possible_payouts(parts: int) -> tuple[range, ...]:
    """For each spread, the payouts that a paytable may have, in units of `1 / parts`."""
    # With one deck, 4 * spread of the other 50 cards win.
    fair = [parts * Fraction(50 - 4 * spread, 4 * spread) for spread in SPREADS]
    return tuple(range(math.floor(odds / 2), math.ceil(odds * 3 / 2) + 1) for odds in fair)


def numbered_payouts(number: int, parts: int) -> list[int]:
    """One of `possible_payouts` for each spread. No paytable repeats until all have been used.

    The number is split into a digit for each spread, and each digit is shifted by a hash of the
    payouts before it. Each step can be undone, so two numbers cannot give the same paytable.
    """
    rest = number * _PRIME
    payouts: list[int] = []
    for choices in possible_payouts(parts):
        rest, digit = divmod(rest, len(choices))
        shift = int.from_bytes(blake2b(repr(payouts).encode(), digest_size=8).digest(), "big")
        payouts.append(choices[(digit + shift) % len(choices)])
    return payouts
