"""What the coach says at the table."""

from textwrap import fill

from typer import style

from reddog_env.games import Bankroll, Game, Shoe
from reddog_env.keys import HandKey
from reddog_env.keys.odds import hand_odds
from reddog_env.rendering.text import WIDTH
from reddog_env.rules import CONSECUTIVE, PAIR
from reddog_env.wording import amount, odds
from reddog_env.wording import plural as count
from reddog_experiments.coach.ledger import best_chance
from reddog_experiments.coach.session import Choice, Played

NEW_SHOE = style("That was the end of the shoe: this hand is from a new one.", "cyan")


def welcome(game: Game) -> list[str]:
    lines = [
        "You win if the third card falls strictly between the first two.",
        "Before it comes you may raise. Ante and raise win or lose together.",
    ]
    if isinstance(game, Bankroll):
        lines.append(f"The best play reaches the goal {best_chance(game, []):.2%} of the time.")
    return [*lines, *house_edge(game)]


def house_edge(game: Game) -> list[str]:
    edge = float(HandKey(game).house_edge)
    hand = "a shoe's first hand" if isinstance(game, Shoe) else "each hand"
    if edge > 0:
        fact = f"On average even the best play loses {edge:.3%} of the ante on {hand}."
        return ["Play money only. The house has the edge.", fact]
    fact = f"On average the best play wins {abs(edge):.3%} of the ante on {hand}."
    return [f"Play money only. These rules {'favour the player' if edge else 'are fair'}.", fact]


def after(game: Game, hand: Played, coached: bool) -> list[str]:
    score = _score(game, hand)
    if not coached:
        return [score.rjust(WIDTH)] if score else []
    colour = "yellow" if hand.cost else "green" if hand.decided else None
    verdict = f"Hand {hand.number}: {_verdict(hand)}".ljust(WIDTH - len(score))
    reasons = [_odds(game, hand), *_worth(game, hand)]
    return [style(verdict, colour, bold=True) + score, *map(_indented, reasons)]


def payout(game: Game, hand: Played) -> str:
    return odds(game.trips if hand.spread == PAIR else game.payout(hand.spread))


def expected_win(game: Game, hand: Played) -> float:
    """From this hand alone, in antes or chips."""
    if isinstance(game, Bankroll):
        return (game.ante + hand.chosen.raised) * float(hand_odds(game)[hand.spread].edge)
    return hand.chosen.worth


def cost(game: Game, hand: Played) -> str:
    """In the units of the summary. Only a right decision costs 0."""
    lost, places = (100 * hand.cost, 2) if isinstance(game, Bankroll) else (hand.cost, 3)
    return f"{lost:.{places}f}" if round(lost, places) else f"{lost:.1g}"


def _indented(line: str) -> str:
    return fill(line, WIDTH, initial_indent="  ", subsequent_indent="  ")


def _score(game: Game, hand: Played) -> str:
    if isinstance(game, Bankroll):
        return ""  # The table shows the chips.
    if not round(hand.total, 9):
        return "So far: even"
    return f"So far: {'up' if hand.total > 0 else 'down'} {count(abs(hand.total), 'ante')}"


def _verdict(hand: Played) -> str:
    win = hand.settled.win
    if not hand.decided:
        return "no decision to make."
    decision = "a mistake" if hand.cost else "a good decision"
    if not win:
        return f"{decision}."
    deserved = (win < 0) == bool(hand.cost)
    return f"{decision}, {'and' if deserved else 'though'} it {'won' if win > 0 else 'lost'}."


def _odds(game: Game, hand: Played) -> str:
    if hand.spread == CONSECUTIVE:
        return "No rank lies between consecutive cards: a push."
    cards = "cards left" if game.decks else "ranks"
    share = f"{hand.winners:,} of the {hand.left:,} {cards}"
    return f"{share} would win ({hand.winners / hand.left:.1%}), paying {payout(game, hand)}."


def _worth(game: Game, hand: Played) -> list[str]:
    if hand.spread == CONSECUTIVE:
        return []
    unit = "chips" if isinstance(game, Bankroll) else "antes"
    expected = f"Expected value: {expected_win(game, hand):+.3f} {unit}"
    if not hand.decided:
        return [f"{expected}."]
    if isinstance(game, Bankroll):
        chances = _compared(hand, f"{hand.chosen.worth:.2%}", ".2%")
        return [
            f"{expected}, but here only the goal counts.",
            f"Chance of the goal: {chances}",
            _moral(game, hand, "points"),
        ]
    return [_compared(hand, expected, "+.3f"), _moral(game, hand, unit)]


def _compared(hand: Played, worth: str, form: str) -> str:
    """A mistake beside the best raise, and a good decision beside the worst."""
    other = hand.best if hand.cost else hand.worst
    chosen = f"{worth} with {_named(hand.chosen)}"
    if hand.best == hand.worst:
        return f"{chosen}."
    return f"{chosen}; {other.worth:{form}} with {_named(other)}."


def _moral(game: Game, hand: Played, unit: str) -> str:
    if hand.cost:
        return f"The best play was {_named(hand.best)}: the mistake cost {cost(game, hand)} {unit}."
    if hand.best == hand.worst:
        return "Every raise was as good as any other."
    return "No other choice was worth more."


def _named(choice: Choice) -> str:
    if 0.99 < choice.raised < 1:  # Rounded, this mistake would read the same as the best play.
        return "almost 1"
    return f"a raise of {amount(choice.raised)}" if choice.raised else "no raise"
