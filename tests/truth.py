"""Red Dog worked out again from physical cards, with nothing borrowed from the product."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import permutations

RANKS = range(2, 15)
STANDARD = (5, 4, 2, 1)


def observed(a, b):
    return 12 if a == b else len(range(min(a, b) + 1, max(a, b)))


def net_win(a, b, c, raised, payouts=STANDARD, trips=11, ante=1):
    between = range(min(a, b) + 1, max(a, b))
    if a == b:
        return ante * trips if c == a else 0
    if not between:
        return 0
    odds = payouts[len(between) - 1] if len(between) <= len(payouts) else payouts[-1]
    return (ante + raised) * (odds if c in between else -1)


@cache
def triples(decks):
    """The chance of each three ranks, from laying out physical cards one by one."""
    if decks is None:
        counts = Counter((a, b, c) for a in RANKS for b in RANKS for c in RANKS)
    elif decks == 1:
        counts = Counter(permutations([rank for rank in RANKS for _suit in "♠♥♦♣"], 3))
    else:
        counts, shoe = Counter(), Counter(dict.fromkeys(RANKS, 4 * decks))
        for a in RANKS:
            second = shoe - Counter([a])
            for b in RANKS:
                for c, left in (second - Counter([b])).items():
                    counts[a, b, c] = shoe[a] * second[b] * left
    total = counts.total()
    return {cards: Fraction(count, total) for cards, count in counts.items()}


def value(raise_at, decks=1, **paytable):
    """Of a policy that maps a spread to a raise in antes."""
    return sum(
        chance * net_win(*cards, raise_at(observed(*cards[:2])), **paytable)
        for cards, chance in triples(decks).items()
    )


def best_value(decks=1, **paytable):
    worth = defaultdict(Counter)
    for cards, chance in triples(decks).items():
        for raised in (0, 1):
            worth[observed(*cards[:2])][raised] += chance * net_win(*cards, raised, **paytable)
    return sum(max(by_raise.values()) for by_raise in worth.values())


@cache
def wins(spread, raised, ante, **paytable):
    """The chance of seeing this spread in one deck, and then of each net win."""
    chances = Counter()
    for cards, chance in _deals_by_spread()[spread]:
        chances[net_win(*cards, raised, ante=ante, **paytable)] += chance
    return chances


@cache
def _deals_by_spread():
    deals = defaultdict(list)
    for cards, chance in triples(1).items():
        deals[observed(*cards[:2])].append((cards, chance))
    return deals


def visit_chance(chips, goal, hands, ante, policy=None, **paytable):
    """By recursion over every deal. `policy` gives each raise's probability; None plays best."""

    def moves(spread, raised):
        return wins(spread, raised, ante, **paytable)

    @cache
    def chance_from(chips, left):
        if chips >= goal or chips < ante or not left:
            return Fraction(chips >= goal)
        total = 0
        for spread in range(13):
            worth = [
                sum(
                    chance * chance_from(chips + win, left - 1)
                    for win, chance in moves(spread, min(raised, chips - ante)).items()
                )
                for raised in range(ante + 1)
            ]
            if policy is None:
                total += max(worth)
            else:
                total += sum(p * w for p, w in zip(policy(spread, chips, left), worth, strict=True))
        return total

    return chance_from(chips, hands)


def growth(a, b, c, bet, pot=0.4, post=2):
    """In-Between: the logarithm of what becomes of one chip."""
    if abs(a - b) <= 1:
        return 0
    won = -post if c in (a, b) else 1 if min(a, b) < c < max(a, b) else -1
    return math.log(1 + pot * bet * won)


@cache
def _float_triples(decks):
    return [(cards, observed(*cards[:2]), float(p)) for cards, p in triples(decks).items()]


def mean_growth(bet_at, decks=1, **rules):
    bets = [float(bet_at(spread)) for spread in range(13)]
    return math.fsum(
        chance * growth(*cards, bets[spread], **rules)
        for cards, spread, chance in _float_triples(decks)
    )
