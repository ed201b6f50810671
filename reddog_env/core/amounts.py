"""Stakes, counts and payouts, as they are written on a paytable."""

from fractions import Fraction


def amount(number: float) -> str:
    if 0 < abs(number) < 0.01:
        return f"{number:.1g}"
    return f"{number:,.2f}".rstrip("0").rstrip(".")


def plural(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if amount(number) == '1' else 's'}"


def odds(payout: Fraction) -> str:
    if payout.denominator <= 10 and payout.denominator != 8:  # Eighths read better as decimals.
        return f"{payout.numerator}:{payout.denominator}"
    return f"{float(payout):.6g}:1"
