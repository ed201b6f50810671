"""How a game is explained to the person who plays it. The figures come from the answer key."""

from fractions import Fraction

from reddog_env.core.amounts import amount, odds, plural
from reddog_env.core.arrays import State
from reddog_env.games import Game
from reddog_env.policies.labelled.labels import read_raise
from reddog_env.rendering.captions import money

MOST_LISTED = 6

Draws = dict[int, int]
"""For each rank, how many such cards could come third."""


class Commentary:
    """The defaults suit a game whose rewards are winnings, added up hand by hand."""

    scale = 1
    """Multiplies the answer key's values before they are shown."""
    places = 3
    """The decimals of a cost."""
    tolerance = 0.0
    """How far a raise may miss a best raise above 0, and not be called a mistake."""
    one_episode = False
    """Whether the player leaves when an episode ends."""
    by_default = "none"
    """The word for the smallest action, which Enter takes."""
    expectation, edge_name, typing_hint = "Expected value", "House edge", ""
    house_has_edge, edge_applies_to = "The house has the edge.", "each hand"

    def __init__(self, game: Game) -> None:
        self.game, self.bet = game, game.bet
        self.cost_unit = self.review_unit = self.summary_unit = f"{game.unit}s"

    def at(self, state: State) -> "Commentary":
        """The words for the decision that one state calls for."""
        return self

    # Before the first hand

    def rules(self, best: float) -> list[str]:
        """`best` is the key's value before the first deal."""
        return [f"Two cards lie face up. Before the third comes you may {self.game.bet}."]

    def edge(self, best: float) -> list[str]:
        """Whom the rules favour, given the value of `game.single_hand`."""
        rules = f"These rules {'favour the player' if best else 'are fair'}."
        heading = self.house_has_edge if best < 0 else rules
        play = "even the best play loses" if best < 0 else "the best play wins"
        share = f"{abs(best):.3%} of the {self.game.single_hand.unit} on {self.edge_applies_to}"
        return [f"Play money only. {heading}", f"On average {play} {share}."]

    # Raises

    def on_offer(self, largest: float) -> str:
        """The raises that a person may type."""
        actions, most = self.game.actions, self.largest_offer(largest)
        *lesser, _ = dict.fromkeys(self.as_typed(one) for one in actions.raises if one <= largest)
        if actions.continuous:
            return f"anything from {lesser[0]} to {most}"
        if len(lesser) >= MOST_LISTED:
            return ", ".join([*lesser[:3], "...", most])
        return f"{', '.join(lesser)} or {most}" if lesser else most

    def as_typed(self, raised: float) -> str:
        return str(Fraction(raised).limit_denominator())

    def largest_offer(self, largest: float) -> str:
        return money(self.game, self.stake(largest))

    def parse(self, typed: str, largest: float) -> float:
        """The raise that a person typed. Raises ValueError where the env would cut or ignore it."""
        raised, actions = float(read_raise(typed)), self.game.actions
        if not (0 <= raised <= largest and (actions.continuous or raised in actions.raises)):
            raise ValueError(f"{typed} is not on offer")
        return raised

    def stake(self, raised: float) -> float:
        """What a raise puts on the table, in the game's unit."""
        return raised

    def size(self, raised: float) -> str:
        return amount(self.stake(raised))

    def choice(self, raised: float) -> str:
        if not raised:
            return f"no {self.game.bet}"
        if raised < 1 and self.size(raised) == self.size(1):
            return f"almost {self.size(1)}"  # Or a mistake would read the same as the best play.
        return f"a {self.game.bet} of {self.size(raised)}"

    # After each hand

    def no_third(self, spread: int) -> str:
        return f"{self.game.offer(spread)}."

    def chances(self, first: int, second: int, draws: Draws) -> str:
        winners, left = self.winners(first, second, draws), sum(draws.values())
        share = f"{winners:,} of the {left:,} {'cards left' if self.game.decks else 'ranks'}"
        return (
            f"{share} would win ({winners / left:.1%}), paying {self.pays(first, second, draws)}."
        )

    def winners(self, first: int, second: int, draws: Draws) -> int:
        return sum(n for third, n in draws.items() if self.wins(first, second, third))

    def wins(self, first: int, second: int, third: int) -> bool:
        return self.game.payoff(first, second, third) > 0

    def pays(self, first: int, second: int, draws: Draws) -> str:
        return odds(max(Fraction(0), *(self.game.payoff(first, second, third) for third in draws)))

    def expected(self, expected_win: float, value: float) -> float:
        """What to expect of one hand, in `review_unit`. `value` is the Q-value of the raise."""
        return self.scale * value

    def value(self, value: float) -> str:
        return f"{self.scale * value:+.3f}"

    def cost(self, cost: float) -> str:
        """Only the best decision is shown as costing 0."""
        lost = self.scale * cost
        return f"{lost:.{self.places}f}" if round(lost, self.places) else f"{lost:.1g}"

    def appraisal(self, expected_win: float, value: float, comparison: str) -> list[str]:
        """`comparison` sets the raise beside another. It is empty if there was no choice."""
        return [f"{self.expectation}: {self.value(value)} {self.cost_unit}{comparison}."]

    def lesson(self, raised: float, best: float) -> list[str]:
        """Why a mistake was one, where the figures alone do not show it."""
        return []

    def gain(self, reward: float, win: float) -> str:
        return f"{reward:+g}"

    def running_total(self, total: float) -> str:
        if not round(total, 6):  # A continuous action has only single precision.
            return "So far: even"
        return f"So far: {'up' if total > 0 else 'down'} {plural(abs(total), self.game.unit)}"

    # The summary. `values` has the key's value before each hand, and after the last.

    def house(self, values: list[float]) -> tuple[float, str]:
        """The part of the result that the rules account for, and a note on it."""
        return sum(values[:-1]), "what the best play expects"

    def result(self, values: list[float], total: float) -> tuple[float, str]:
        return total, ""
