"""What the coach says, at the table and afterwards. Each game's own words are in per_game.py."""

from textwrap import TextWrapper

from typer import style

from reddog_env.core.amounts import plural
from reddog_env.core.rules import spread
from reddog_env.display.blocks import Grid, Row, plain_text
from reddog_env.rendering.captions import RANK_NAMES
from reddog_env.rendering.text import WIDTH
from reddog_experiments.teaching.coach.session import Decision, PlayedHand, Session

NEW_SHOE = style("That was the end of the shoe: this hand is from a new one.", "cyan")


def after(session: Session, hand: PlayedHand, coached: bool) -> list[str]:
    """The verdict on a hand and the reasons for it; or, with no coach, only the running total."""
    total = session.words.running_total(session.total)
    if not coached:
        return [total.rjust(WIDTH)] if total else []
    made = [decision for decision in hand.decisions if decision.had_choice]
    mistake, win = any(decision.mistake for decision in made), hand.settled.win
    verdict = "a mistake" if mistake else "a good decision" if made else "no decision to make"
    if made and win:
        verdict += f", {'and' if (win < 0) == mistake else 'though'} it"
        verdict += " won" if win > 0 else " lost"
    heading = f"Hand {hand.number}: {verdict}.".ljust(WIDTH - len(total))
    colour = "yellow" if mistake else "green" if made else None
    reasons = [line for decision in hand.decisions for line in _reasons(hand, decision)]
    indented = TextWrapper(WIDTH, initial_indent="  ", subsequent_indent="  ").fill
    return [style(heading, colour, bold=True) + total, *map(indented, reasons)]


def _reasons(hand: PlayedHand, decision: Decision) -> list[str]:
    words, (first, second, *_) = decision.words, hand.settled
    chosen, best, worst = decision.chosen, decision.best, decision.worst
    lines = []
    if not decision.before_deal:
        if not words.game.draws_third(spread(first, second)):
            return [words.no_third(spread(first, second))]
        lines.append(words.chances(first, second, hand.draws))
    comparison = f" with {words.choice(chosen.raised)}" if decision.had_choice else ""
    if decision.had_choice and worst.cost:
        other = best if decision.mistake else worst
        comparison += f"; {words.value(other.value)} with {words.choice(other.raised)}"
    lines += words.appraisal(hand.expected_win, chosen.value, comparison)
    if decision.mistake:
        lost = f"{words.cost(chosen.cost)} {words.cost_unit}"
        lines.append(f"The best play was {words.choice(best.raised)}: the mistake cost {lost}.")
        lines += words.lesson(chosen.raised, best.raised)
    elif chosen.cost:
        lines.append(f"Close enough: the very best was {words.choice(best.raised)}.")
    return lines


def review(session: Session) -> list[str]:
    """The advice that was held back, a line for each decision."""
    rows = [Row(_row(hand, decision)) for hand, decision in session.choices_made]
    if not rows:
        return ["There was no decision to review."]
    bet = session.game.bet.capitalize() if len(session.game.decisions) == 1 else "Chosen"
    headings = ["Hand", "Cards", "Winners", "Pays", bet, "Best", "Expected", "Cost", "Result"]
    table = plain_text([Grid(headings, rows)]).strip("\n")
    return [style(f"The decisions, in {session.words.review_unit}", bold=True), table]


def _row(hand: PlayedHand, decision: Decision) -> list[str]:
    words, chosen, (first, second, third, _, win, _) = decision.words, decision.chosen, hand.settled
    cards, result = ["the ante", "", ""], ""
    if not decision.before_deal:
        cards = [
            f"{RANK_NAMES[first]} {RANK_NAMES[second]}, then {RANK_NAMES[third]:>2}",
            f"{words.winners(first, second, hand.draws)} of {sum(hand.draws.values())}",
            words.pays(first, second, hand.draws),
        ]
        result = words.gain(hand.reward, win)
    sizes = [words.size(one.raised) for one in (chosen, decision.best if chosen.cost else chosen)]
    expected = words.expected(hand.expected_win, chosen.value)
    return [str(hand.number), *cards, *sizes, f"{expected:+.3f}", words.cost(chosen.cost), result]


def summary(session: Session) -> list[str]:
    """Split the result into the edge, the player's mistakes, and luck.

    The first two are expected values from the answer key, and luck is the rest. However the player
    plays, and whenever they stop, luck averages to zero.
    """
    words, made = session.words, session.choices_made
    house, about_house = words.house(session.values)
    result, about_result = words.result(session.values, session.total)
    lost = -sum(decision.chosen.cost for _, decision in made)
    good = [hand.settled.win for hand, decision in made if not decision.mistake]
    bad = [hand.settled.win for hand, decision in made if decision.mistake]
    # Luck is found after the rounding, so the parts add up as they are printed.
    house, lost, result = (round(words.scale * part, 2) for part in (house, lost, result))
    hands = plural(len(session.hands), "hand")
    return [
        style(f"Summary of {hands}, in {words.summary_unit}", bold=True),
        _part(words.edge_name, house, about_house),
        _part("Mistakes", lost, f"{len(bad):,} in {plural(len(made), 'decision')}"),
        _part("Luck", result - house - lost, "how the cards fell; it averages to zero"),
        style(_part("Result", result, about_result), bold=True),
        "",
        *([f"Good decisions: {_outcomes(good)}. Mistakes: {_outcomes(bad)}."] if made else []),
        *words.edge(session.edge),
    ]


def _part(name: str, size: float, note: str) -> str:
    figure = f"{size:+.2f}" if round(size, 2) else "0.00"
    return f"  {name:<10} {figure:>9}   {note}".rstrip()


def _outcomes(wins: list[float]) -> str:
    even = f", {wins.count(0):,} even" if 0 in wins else ""
    return f"{sum(win > 0 for win in wins):,} won, {sum(win < 0 for win in wins):,} lost{even}"
