"""What counting cards is worth, by decks, penetration and antes: the tables in docs/counting.md.

The best ante is the least or the most, so a shoe's value and its winnings are both linear in
`max_ante`. One pass with a fixed ante therefore gives every range of antes.
"""

from collections import defaultdict

import numpy as np

from reddog_env import ShoeKey
from reddog_env.core.arrays import Floats, State
from reddog_env.core.streams import Streams, split_seed
from reddog_env.games import Shoe
from reddog_env.keys.counting import Moments
from reddog_env.keys.shoe import ROUNDING

HANDS, TABLES, SEED = 2_000_000, 4096, 1000
SHOES = [(1, 0.5), (1, 0.75), (1, 0.9), (1, 1.0), (2, 0.75), (6, 0.75), (6, 0.9), (8, 0.75)]
MAX_ANTES = 4, 8, 20, 100
DEVIATIONS = 2
"""Winnings are more than luck once their mean is this many standard deviations above zero."""


def play_shoes(key: ShoeKey, shoes_so_far: int) -> dict[str, Floats]:
    """A perfect counter's sums for each of a batch of shoes, at an ante of 1."""
    tables = key.game.tables(Streams(split_seed(SEED, TABLES, shoes_so_far)))
    rows, sums = np.arange(TABLES), defaultdict[str, Floats](lambda: np.zeros(TABLES))
    tables.start(rows)
    while len(rows):
        state = tables.state(rows)
        unseen = state["unseen"].copy()
        for card in ("low", "high"):
            unseen[np.arange(len(rows)), state[card]] += 1
        value = key.hand_values(unseen)
        good = value > ROUNDING
        *_, won, over = tables.play(rows, key.best_raise(state))
        figures: State = {"value": value, "won": won, "good": good}
        figures |= {"good_value": good * value, "good_won": good * won}
        for name, figure in (key.tally(state) | figures).items():
            sums[name][rows] += figure
        rows = rows[~over]
    return sums


def measure(decks: int, penetration: float) -> Moments:
    key, played = ShoeKey(Shoe(decks=decks, penetration=penetration)), Moments()  # type: ignore[arg-type]
    while not played.count or played.total("hands") < HANDS:
        played.add(play_shoes(key, played.count))
    return played


def fixed_ante(played: Moments) -> list[str]:
    return [
        "{:.3%} ± {:.4%}".format(*played.ratio("gain", "hands")),
        "{:+.3%} ± {:.3%}".format(*played.ratio("value", "hands")),
        f"{played.ratio('good', 'hands')[0]:.0%}",
        f"{played.ratio('good_value', 'good')[0]:+.1%}",
    ]


def chosen_antes(played: Moments) -> list[str]:
    ratio, stderr = played.ratio("value", "good_value")
    return [f"{1 - ratio:.2f} ± {stderr:.2f}", *(winnings(played, most) for most in MAX_ANTES)]


def winnings(played: Moments, max_ante: int) -> str:
    """The best value of a hand, and if it is a gain, the hands until that is more than luck."""
    hands, extra = played.mean("hands"), max_ante - 1
    value = played.mean("value") + extra * played.mean("good_value")
    stderr = played.stderr(value=1, good_value=extra)
    cell = f"{value / hands:+.2%} ± {stderr / hands:.2%}"
    if value <= DEVIATIONS * stderr:
        return cell
    variance = played.count * played.stderr(won=1, good_won=extra) ** 2
    needed = hands * DEVIATIONS**2 * variance / value**2
    return f"**{cell}** ({float(f'{needed:.2g}'):,.0f})"


def main() -> None:
    measured = {shoe: measure(*shoe) for shoe in SHOES}
    for cells in (fixed_ante, chosen_antes):
        for (decks, penetration), played in measured.items():
            print(f"| {decks} | {penetration:.0%} | {' | '.join(cells(played))} |")
        print()


if __name__ == "__main__":
    main()
