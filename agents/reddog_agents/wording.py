"""Figures and games in words, the same in the terminal, in pictures and in pages."""

import re
from itertools import groupby
from typing import Any

from reddog_env import Game, Grade
from reddog_env.display.wording import with_error


def describe(game: Game) -> str:
    """The id, and the options that are not the defaults."""
    defaults = type(game)().options
    changed = [f"{k}={_option(v)}" for k, v in game.options.items() if v != defaults[k]]
    return f"{game.id} ({', '.join(changed)})" if changed else game.id


def _option(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def count(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"


def hands_in(steps: Any, game: Game) -> Any:
    """A hand takes one step for each kind of decision. `steps` is a number or an array."""
    return steps // len(game.decisions)


def runs_of(spreads: list[int]) -> str:
    """1-3, 6"""
    runs = [
        [one for _, one in run] for _, run in groupby(enumerate(spreads), lambda p: p[1] - p[0])
    ]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def slug(name: str) -> str:
    """A user's name for something, fit to be part of a file's name."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60]


def printable(text: str) -> str:
    """A user's text, less the control codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def wrong_spreads(grade: Grade) -> list[int]:
    """A bet between the steps can cost less than nothing, and is then no mistake."""
    return [row.spread for row in grade.spreads if row.cost > 0]


def share_won(grade: Grade) -> float | None:
    """Of the best value. None unless that is positive; a counting gain is the better yardstick."""
    if grade.optimal_value <= 0 or grade.counting:
        return None
    return grade.value / grade.optimal_value


def percent(share: float) -> str:
    """Only the whole is shown as 100%."""
    shown = f"{share:.2%}"
    if shown == "100.00%" and share != 1:
        return "over 99.99%" if share < 1 else "over 100%"
    return shown


def share_cell(share: float | None) -> str:
    return "" if share is None else percent(share) if share > 0 else "none"


def verdict(grade: Grade, game: Game) -> str:
    kind = "exact" if grade.exact else "estimated"
    regret = f"the {kind} regret is {with_error(grade.regret, grade.stderr)} ({game.value_unit})"
    if grade.regret < 0:
        despite = "" if grade.is_optimal else ", despite its mistakes"
        return f"Its {game.bet}s between the steps beat the best on them{despite}: {regret}."
    if grade.is_optimal:
        if grade.exact:
            return "Optimal: the exact regret is 0."
        return f"No mistake in {grade.episodes:,} {game.episode}s: the estimated regret is 0."
    if not grade.regret:
        return f"Not optimal, but gamma={grade.gamma:g} discounts its mistakes away: {regret}."
    return f"Not optimal: {regret}."
