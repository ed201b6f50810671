"""Numbers in words, the same in the terminal, in pictures and in pages."""

import math
from fractions import Fraction


def amount(number: float) -> str:
    if 0 < abs(number) < 0.01:
        return f"{number:.1g}"
    return f"{number:,.2f}".rstrip("0").rstrip(".")


def plural(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if amount(number) == '1' else 's'}"


def odds(payout: Fraction) -> str:
    if payout.denominator <= 10:
        return f"{payout.numerator}:{payout.denominator}"
    return f"{float(payout):.5g}:1"


def figure(number: float) -> str:
    """Only 0 is shown as 0, and a small figure gets more places."""
    if not number:
        return "0"
    if abs(number) < 1e-4:
        return f"{number:.1e}"
    return f"{number:.6f}" if abs(number) < 0.01 else f"{number:.5f}"


def with_error(number: float, stderr: float) -> str:
    if not stderr:
        return figure(number)
    places = max(5, -math.floor(math.log10(stderr)))
    return f"{number:.{places}f} ± {stderr:.{places}f}"
