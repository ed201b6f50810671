"""What the coach says when the player leaves.

It splits the result into the edge, the player's mistakes, and luck. The first two are expected
values from the answer key, and luck is the rest. However the player plays, and whenever they stop,
luck averages to nothing.
"""

from typing import NamedTuple

from typer import style

from reddog_env.core.amounts import plural
from reddog_env.games import Game
from reddog_env.rendering.captions import RANK_NAMES
from reddog_experiments.coach import advice
from reddog_experiments.coach.per_game import commentary
from reddog_experiments.coach.session import Decision, PlayedHand, Session


class Parts(NamedTuple):
    house: float
    mistakes: float
    result: float

    @property
    def luck(self) -> float:
        return self.result - self.house - self.mistakes


def review(game: Game, hands: list[PlayedHand]) -> list[str]:
    """The advice that was held back, a line for each decision."""
    rows = [_row(game, hand, decision) for hand, decision in _decisions(hands)]
    if not rows:
        return ["There was no decision to review."]
    bet = game.bet.capitalize() if len(game.decisions) == 1 else "Chosen"
    headings = ["Hand", "Cards", "Winners", "Pays", bet, "Best", "Expected", "Cost", "Result"]
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    heading, *lines = ("  ".join(map(str.rjust, row, widths)) for row in (headings, *rows))
    return [style(f"The decisions, in {commentary(game).review_unit}", bold=True), heading, *lines]


def closing(session: Session) -> list[str]:
    words, hands = commentary(session.game), session.hands
    made = [decision for _, decision in _decisions(hands)]
    values_before_deal = [session.first_value, *(hand.next_value for hand in hands)]
    house, about_house = words.house(values_before_deal)
    result, about_result = words.result(values_before_deal, session.total)
    lost = -sum(decision.chosen.cost for decision in made)
    about_lost = f"{sum(one.mistake for one in made):,} in {plural(len(made), 'decision')}"
    # Luck is found after the rounding, so the parts add up as they are printed.
    parts = Parts(*(round(words.scale * part, 2) for part in (house, lost, result)))
    return [
        style(f"Summary of {plural(len(hands), 'hand')}, in {words.summary_unit}", bold=True),
        _part(words.edge_name, parts.house, about_house),
        _part("Mistakes", parts.mistakes, about_lost),
        _part("Luck", parts.luck, "how the cards fell; it averages to zero"),
        style(_part("Result", parts.result, about_result), bold=True),
        "",
        *_by_verdict(hands),
        *words.edge(session.edge),
    ]


def _decisions(hands: list[PlayedHand]) -> list[tuple[PlayedHand, Decision]]:
    return [
        (hand, decision) for hand in hands for decision in hand.decisions if decision.had_choice
    ]


def _row(game: Game, hand: PlayedHand, decision: Decision) -> list[str]:
    words, (first, second, third, _, win, _) = decision.words, hand.settled
    best = decision.best if decision.chosen.cost else decision.chosen
    cards, result = ["the ante", "", ""], ""
    if not decision.before_deal:
        cards = [
            f"{RANK_NAMES[first]} {RANK_NAMES[second]}, then {RANK_NAMES[third]:>2}",
            f"{words.winners(first, second, hand.draws)} of {sum(hand.draws.values())}",
            words.pays(first, second, hand.draws),
        ]
        result = words.gain(hand.reward, win)
    return [
        str(hand.number),
        *cards,
        words.size(decision.chosen.raised),
        words.size(best.raised),
        f"{advice.expected(game, hand, decision):+.3f}",
        advice.cost(words, decision),
        result,
    ]


def _part(name: str, size: float, note: str) -> str:
    figure = f"{size:+.2f}" if round(size, 2) else "0.00"
    return f"  {name:<10} {figure:>9}   {note}".rstrip()


def _by_verdict(hands: list[PlayedHand]) -> list[str]:
    wins: dict[bool, list[float]] = {False: [], True: []}
    for hand, decision in _decisions(hands):
        wins[decision.mistake].append(hand.settled.win)
    line = f"Good decisions: {_outcomes(wins[False])}. Mistakes: {_outcomes(wins[True])}."
    return [line] if any(wins.values()) else []


def _outcomes(wins: list[float]) -> str:
    even = f", {wins.count(0):,} even" if 0 in wins else ""
    return f"{sum(win > 0 for win in wins):,} won, {sum(win < 0 for win in wins):,} lost{even}"
