"""What the coach says when the player leaves."""

from collections import Counter

from typer import style

from reddog_env.games import Bankroll, Game, Shoe
from reddog_env.rendering.captions import RANK_NAMES
from reddog_env.wording import amount
from reddog_env.wording import plural as count
from reddog_experiments.coach import advice
from reddog_experiments.coach.ledger import best_chance, fair_chance, split
from reddog_experiments.coach.session import Played


def review(game: Game, hands: list[Played]) -> list[str]:
    """The advice that was held back, a line for each decision."""
    rows = [_row(game, hand) for hand in hands if hand.decided]
    if not rows:
        return ["There was no decision to review."]
    headings = ["Hand", "Cards", "Winners", "Pays", "Raise", "Best", "Expected", "Cost", "Result"]
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    heading, *lines = ("  ".join(map(str.rjust, row, widths)) for row in (headings, *rows))
    units = "chips; costs are in points" if isinstance(game, Bankroll) else "antes"
    return [style(f"The decisions, in {units}", bold=True), heading, *lines]


def closing(game: Game, hands: list[Played]) -> list[str]:
    parts = split(game, hands).rounded()
    mistakes, decisions = sum(bool(h.cost) for h in hands), sum(h.decided for h in hands)
    unit = "percentage points of the goal's chance" if isinstance(game, Bankroll) else "antes"
    return [
        style(f"Summary of {count(len(hands), 'hand')}, in {unit}", bold=True),
        _part("House edge", parts.house, _about_house(game, parts.house)),
        _part("Mistakes", parts.mistakes, f"{mistakes:,} in {count(decisions, 'decision')}"),
        _part("Luck", parts.luck, "how the cards fell; it averages to zero"),
        style(_part("Result", parts.result, _about_result(game, hands)), bold=True),
        "",
        *_tally(hands),
        *advice.house_edge(game),
    ]


def _row(game: Game, hand: Played) -> list[str]:
    first, second, third, raised, win = hand.settled
    return [
        str(hand.number),
        f"{RANK_NAMES[first]} {RANK_NAMES[second]}, then {RANK_NAMES[third]:>2}",
        f"{hand.winners} of {hand.left}",
        advice.payout(game, hand),
        amount(raised),
        amount(hand.best.raised if hand.cost else raised),
        f"{advice.expected_win(game, hand):+.3f}",
        advice.cost(game, hand),
        f"{win:+g}",
    ]


def _part(name: str, size: float, note: str) -> str:
    figure = f"{size:+.2f}" if round(size, 2) else "0.00"
    return f"  {name:<10} {figure:>9}   {note}".rstrip()


def _about_house(game: Game, house: float) -> str:
    if isinstance(game, Bankroll):
        fair, best = fair_chance(game), best_chance(game, [])
        return f"a fair game gives {fair:.2%}; the best play here, {best:.2%}"
    cards = " in these shoes" if isinstance(game, Shoe) else ""
    if house > 0:
        return f"in your favour, with the best play{cards}"
    return f"what the best play expects{cards}"


def _about_result(game: Game, hands: list[Played]) -> str:
    if not isinstance(game, Bankroll):
        return ""
    chance = best_chance(game, hands)
    ending = {1.0: "goal reached", 0.0: "goal missed"}.get(chance, "left unfinished")
    return f"{ending}: from a fair {fair_chance(game):.2%} to {chance:.2%}"


def _tally(hands: list[Played]) -> list[str]:
    ends = Counter(
        (not hand.cost, hand.settled.win > 0) for hand in hands if hand.decided and hand.settled.win
    )
    good, bad = (f"{ends[ok, True]:,} won, {ends[ok, False]:,} lost" for ok in (True, False))
    return [f"Good decisions: {good}. Mistakes: {bad}."] if ends else []
