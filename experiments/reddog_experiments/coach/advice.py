"""What the coach says at the table. The words that differ from game to game are in per_game.py."""

from textwrap import fill

from typer import style

from reddog_env.core.rules import spread
from reddog_env.games import Game
from reddog_env.rendering.text import WIDTH
from reddog_experiments.coach.commentary import Commentary
from reddog_experiments.coach.per_game import commentary
from reddog_experiments.coach.session import Decision, PlayedHand, Session

NEW_SHOE = style("That was the end of the shoe: this hand is from a new one.", "cyan")


def welcome(session: Session) -> list[str]:
    words = commentary(session.game)
    return [*words.rules(session.first_value), *words.edge(session.edge)]


def after(game: Game, hand: PlayedHand, coached: bool) -> list[str]:
    score = commentary(game).score(hand.total)
    if not coached:
        return [score.rjust(WIDTH)] if score else []
    made = [decision for decision in hand.decisions if decision.had_choice]
    mistake = any(decision.mistake for decision in made)
    colour = "yellow" if mistake else "green" if made else None
    verdict = _verdict(mistake, hand.settled.win) if made else "no decision to make."
    heading = f"Hand {hand.number}: {verdict}".ljust(WIDTH - len(score))
    return [style(heading, colour, bold=True) + score, *map(_indented, _reasons(game, hand))]


def expected(game: Game, hand: PlayedHand, decision: Decision) -> float:
    """From this hand alone, in the units of the review."""
    first, second, _, raised, _, ante = hand.settled
    payoffs = sum(n * game.payoff(first, second, third) for third, n in hand.draws.items())
    mean_win = (ante + raised) * float(payoffs / sum(hand.draws.values()))
    return commentary(game).expected(decision.chosen.worth, mean_win)


def cost(words: Commentary, decision: Decision) -> str:
    """In the units of the summary. Only the best decision costs 0."""
    lost = words.scale * decision.chosen.cost
    return f"{lost:.{words.places}f}" if round(lost, words.places) else f"{lost:.1g}"


def _indented(line: str) -> str:
    return fill(line, WIDTH, initial_indent="  ", subsequent_indent="  ")


def _verdict(mistake: bool, win: float) -> str:
    decision = "a mistake" if mistake else "a good decision"
    if not win:
        return f"{decision}."
    deserved = (win < 0) == mistake
    return f"{decision}, {'and' if deserved else 'though'} it {'won' if win > 0 else 'lost'}."


def _reasons(game: Game, hand: PlayedHand) -> list[str]:
    words, (first, second, *_) = commentary(game), hand.settled
    lines = [_on_ante(decision) for decision in hand.decisions if decision.before_deal]
    if not game.draws_third(spread(first, second)):
        return [*lines, words.no_third(spread(first, second))]
    lines.append(words.chances(first, second, hand.draws))
    for decision in (one for one in hand.decisions if not one.before_deal):
        words = decision.words
        comparison = _comparison(words, decision) if decision.had_choice else ""
        lines += words.appraisal(expected(game, hand, decision), decision.chosen.worth, comparison)
        lines += _conclusion(words, decision) if decision.had_choice else []
    return lines


def _on_ante(decision: Decision) -> str:
    words, chosen = decision.words, decision.chosen
    ante, worth = f"Ante {words.size(chosen.raised)}", f"worth {words.worth(chosen.worth)}"
    if not decision.worst.cost:
        return f"{ante} was as good as any: {worth}."
    other = decision.best if decision.mistake else decision.worst
    figures = f"{worth}, against {words.worth(other.worth)} for {words.size(other.raised)}"
    if decision.mistake:
        return f"{ante} was a mistake: {figures}. It cost {cost(words, decision)}."
    return f"{ante} was right: {figures}."


def _comparison(words: Commentary, decision: Decision) -> str:
    """A mistake beside the best raise, and a good decision beside the worst."""
    chosen = f" with {words.choice(decision.chosen.raised)}"
    if not decision.worst.cost:
        return chosen
    other = decision.best if decision.mistake else decision.worst
    return f"{chosen}; {words.worth(other.worth)} with {words.choice(other.raised)}"


def _conclusion(words: Commentary, decision: Decision) -> list[str]:
    best = words.choice(decision.best.raised)
    if decision.mistake:
        lost = f"{cost(words, decision)} {words.cost_unit}"
        lesson = words.lesson(decision.chosen.raised, decision.best.raised)
        return [f"The best play was {best}: the mistake cost {lost}.", *lesson]
    if decision.chosen.cost:
        return [f"Close enough: the very best was {best}."]
    if not decision.worst.cost:
        return [f"Every {words.game.bet} was as good as any other."]
    return ["No other choice was worth more."]
