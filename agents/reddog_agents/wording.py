"""Figures and games in words, the same in the terminal, in pictures and in pages."""

import re
from itertools import groupby
from typing import Any

from reddog_env import Game, Grade
from reddog_env.wording import with_error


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


def verdict(grade: Grade, game: Game) -> str:
    if grade.is_optimal:
        if grade.exact:
            return "Optimal: the exact regret is 0."
        return f"No mistake in {grade.episodes:,} episodes: the estimated regret is 0."
    kind = "exact" if grade.exact else "estimated"
    regret = with_error(grade.regret, grade.stderr)
    return f"Not optimal: the {kind} regret is {regret} ({game.value_unit})."
