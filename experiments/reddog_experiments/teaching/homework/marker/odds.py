"""The odds assignment: three functions, called with paytables and shoes drawn at random."""

from __future__ import annotations

import random
import traceback
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, SupportsFloat

from reddog_experiments.teaching.homework.marker.assignment import Assignment, Functions, Part

SPREADS, SHOES = range(1, 12), range(2, 13)
TOLERANCE = 1e-4


class Case(NamedTuple):
    spread: int
    amount: float
    payouts: tuple[float, ...]
    decks: int

    @property
    def cards(self) -> tuple[int, int]:
        """How many of the cards left win, and how many lose."""
        winning = 4 * self.decks * self.spread
        return winning, 52 * self.decks - 2 - winning


class Call(NamedTuple):
    """One call of a student's function."""

    function: str
    case: Case
    answer: float | str
    """The number that it returned, or else what it did."""


class OddsAssignment(Assignment):
    functions: ClassVar = {
        "expected_value": "spread, amount, payouts, decks",
        "best_raise": "spread, payouts, decks",
        "fair_payout": "spread, decks",
    }
    templates = "odds"

    def run(self, functions: Functions, seed: int) -> dict[str, Any]:
        calls = [
            Call(name, case, _answer(functions.get(name), _arguments(name, case)))
            for case in _cases(random.Random(seed))
            for name in self.functions
        ]
        return {"calls": calls}

    def work_of(self, result: dict[str, Any]) -> list[Call]:
        return [
            Call(name, Case(spread, amount, tuple(payouts), decks), answer)
            for name, (spread, amount, payouts, decks), answer in result["calls"]
        ]


def _cases(rng: random.Random) -> Iterator[Case]:
    """The simplest come first, because feedback works through the first wrong answer."""
    for is_nearly_fair in (False, True, True, True):
        for decks in (1, *rng.sample(SHOES, 2)):
            payouts: list[float] = [*rng.sample(range(1, 13), len(SPREADS))]
            if is_nearly_fair:  # Then a count that is a card or two out changes the best raise.
                cards = (Case(spread, 0, (), decks).cards for spread in SPREADS)
                payouts = [round(lose / win * rng.uniform(0.93, 1.07), 2) for win, lose in cards]
            for spread in rng.sample(SPREADS, len(SPREADS)):
                for amount in (0, rng.choice((0.25, 0.5, 0.75)), 1):
                    yield Case(spread, amount, tuple(payouts), decks)


def _arguments(function: str, case: Case) -> list[object]:
    return [getattr(case, name) for name in OddsAssignment.functions[function].split(", ")]


def _answer(function: Callable[..., object] | None, arguments: list[object]) -> float | str:
    """An error, or a missing function, costs only the parts that need this call."""
    if function is None:
        return "could not be called, since the file has no function of that name"
    try:
        answer = function(*arguments)
        if isinstance(answer, SupportsFloat):
            return float(answer)
    except OSError:  # It may be the machine's fault, which the marker must see.
        raise
    except Exception as error:
        _, *frames = traceback.extract_tb(error.__traceback__)
        lines = [one.lineno for one in frames if one.filename == frames[0].filename]
        place = f" at line {lines[-1]}" if lines else ""
        return f"raised {error!r:.200}{place}"
    if answer is None:
        return "returned None. Give the answer with `return`: printing it is not enough"
    return f"returned {answer!r:.60}, which is not a number"


def _worked(function: str, case: Case) -> tuple[list[float], str]:
    """The right answers, of which a tie has two, and the steps that lead to them."""
    win, lose = case.cards
    left, payout, stake = win + lose, case.payouts[case.spread - 1], 1 + case.amount
    edge = (win * payout - lose) / left
    counted = (
        f"Of the {left} cards left, {win} win (the spread is {case.spread}, and each rank has "
        f"{4 * case.decks} cards) and {lose} lose."
    )
    if function == "fair_payout":
        return [lose / win], f"{counted} The bet breaks even at {lose}/{win} = {lose / win:.6g}."
    paid = (
        f"{counted} This spread pays {payout:g} to 1, so each ante staked wins on average "
        f"{win}/{left} * {payout:g} - {lose}/{left} = {edge:.6g}."
    )
    if function == "expected_value":
        staked = f"You stake the ante and the raise, 1 + {case.amount:g} = {stake:g}"
        return [stake * edge], f"{paid} {staked}, for an expected value of {stake * edge:.6g}."
    if abs(edge) < TOLERANCE:
        return [0, 1], f"{paid} The bet is fair, so 0 and 1 are both right."
    side = "above" if edge > 0 else "below"
    return [int(edge > 0)], f"{paid} That is {side} 0, so the best raise is {int(edge > 0)}."


def _judge(
    function: str, covers: Callable[[Case], bool] = lambda case: True
) -> Callable[[list[Call]], str]:
    def judge(calls: list[Call]) -> str:
        for name, case, answer in calls:
            if name != function or not covers(case):
                continue
            right, steps = _worked(name, case)
            if isinstance(answer, str) or not any(abs(answer - one) <= TOLERANCE for one in right):
                arguments = ", ".join(map(repr, _arguments(name, case)))
                did = answer if isinstance(answer, str) else f"returned {answer:.6g}"
                is_near = not isinstance(answer, str) and abs(answer - right[0]) < 0.01
                near = f" Do not round: it must be within {TOLERANCE}." * is_near
                return f"Your {name}({arguments}) {did}. {steps}{near}"
        return ""

    return judge


ODDS = OddsAssignment(
    name="odds",
    title="The odds of Red Dog",
    file="odds.py",
    parts=(
        Part(
            "no raise",
            2,
            "`expected_value` is right for one deck and no raise.",
            _judge("expected_value", lambda case: case.decks == 1 and not case.amount),
            "Print your own counts and payout for this call, and compare them.",
        ),
        Part(
            "raises",
            2,
            "`expected_value` is right for one deck and any raise.",
            _judge("expected_value", lambda case: case.decks == 1 and case.amount > 0),
            "The raise wins or loses together with the ante.",
        ),
        Part(
            "shoes",
            2,
            "`expected_value` is right for several decks.",
            _judge("expected_value", lambda case: case.decks > 1),
            "Only two cards have left the shoe, however many decks it holds.",
        ),
        Part(
            "best raise",
            2,
            "`best_raise` is right for any paytable and shoe.",
            _judge("best_raise"),
            "Work the answer out from `payouts` and `decks`: no fixed rule fits them all.",
        ),
        Part(
            "fair payout",
            2,
            "`fair_payout` is right for any shoe.",
            _judge("fair_payout"),
            "Odds of x to 1 are the profit on a win, without the stake that you get back.",
        ),
    ),
)
