"""What the coach says differently in each of the games that come with the package."""

from decimal import Decimal

from reddog_env.core.amounts import amount
from reddog_env.core.arrays import State
from reddog_env.core.dispatch import ByClass
from reddog_env.games import Bankroll, Counter, Game, HandPaytables, InBetweenRules, RedDog, Shoe
from reddog_experiments.teaching.coach.commentary import Commentary, Draws

ANTE_TOLERANCE = 0.00501
"""Antes are shown to two places, and may be typed as they are shown."""


@ByClass
def commentary(game: Game) -> Commentary:
    return Commentary(game)


@commentary.register(RedDog)
class RedDogCommentary(Commentary):
    def rules(self, best: float) -> list[str]:
        return [
            "You win if the third card falls strictly between the first two.",
            "Before it comes you may raise. Ante and raise win or lose together.",
        ]

    def no_third(self, spread: int) -> str:
        return "No rank lies between consecutive cards: a push."

    def wins(self, first: int, second: int, third: int) -> bool:
        """By the cards and not by the payoff, since a paytable may pay a win 0:1."""
        return first == second == third or min(first, second) < third < max(first, second)


@commentary.register(HandPaytables)
class PaytablesCommentary(RedDogCommentary):
    edge_name = "Best play"

    def edge(self, best: float) -> list[str]:
        return ["Play money only. Each hand draws a new paytable, and with it a new edge."]


@commentary.register(Shoe)
class ShoeCommentary(RedDogCommentary):
    edge_applies_to = "a shoe's first hand"


@commentary.register(Counter)
class CounterCommentary(ShoeCommentary):
    """Counts in chips, of which the smallest ante is one. `ante` is the one on the table."""

    game: Counter
    edge_name, house_has_edge = "Best play", "The house has the edge in a fresh shoe."
    typing_hint = "Type a share of the ante, such as 1/2."

    def __init__(self, game: Counter, ante: float = 1) -> None:
        super().__init__(game)
        self.ante = ante

    def at(self, state: State) -> Commentary:
        if self.game.before_deal(state):
            return AnteCommentary(self.game)
        return CounterCommentary(self.game, float(self.game.ante_in(state)))

    def rules(self, best: float) -> list[str]:
        return [
            "Choose your ante before each deal: most when the unseen cards favour you.",
            "Then you may raise. You win if the third card falls between the first two.",
        ]

    def largest_offer(self, largest: float) -> str:
        return "1 times the ante"

    def stake(self, raised: float) -> float:
        return self.ante * raised


class AnteCommentary(Commentary):
    """For choosing the ante. The key gives it as a share: 0 is the least, and 1 the most."""

    game: Counter
    by_default = "1"
    typing_hint = "Type the chips as a plain number."

    def __init__(self, game: Counter) -> None:
        super().__init__(game)
        self.bet = "ante"

    def as_typed(self, raised: float) -> str:
        return self.size(raised)

    def parse(self, typed: str, largest: float) -> float:
        ante = float(typed)
        nearest = float(min(self.game.actions.raises, key=lambda one: abs(self.stake(one) - ante)))
        if not abs(self.stake(nearest) - ante) <= ANTE_TOLERANCE:
            raise ValueError(f"an ante of {typed} is not on offer")
        return nearest

    def stake(self, raised: float) -> float:
        return float(self.game.ante_for(raised))

    def choice(self, raised: float) -> str:
        return f"an ante of {self.size(raised)}"


@commentary.register(Bankroll)
class BankrollCommentary(RedDogCommentary):
    """The key's values are chances of the goal, and each covers the rest of the visit."""

    game: Bankroll
    scale, places = 100, 2
    one_episode = True

    def __init__(self, game: Bankroll) -> None:
        super().__init__(game)
        self.cost_unit, self.review_unit = "points", "chips; costs are in points"
        self.summary_unit = "percentage points of the goal's chance"
        self._fair = game.chips / game.goal  # The chance of the goal in a game with no edge.

    def rules(self, best: float) -> list[str]:
        return [*super().rules(best), f"The best play reaches the goal {best:.2%} of the time."]

    def parse(self, typed: str, largest: float) -> float:
        if not 0 <= int(typed) <= largest:
            raise ValueError(f"{typed} is not on offer")
        return int(typed)

    def expected(self, expected_win: float, value: float) -> float:
        return expected_win

    def value(self, value: float) -> str:
        return f"{value:.2%}"

    def appraisal(self, expected_win: float, value: float, comparison: str) -> list[str]:
        chips = f"{self.expectation}: {expected_win:+.3f} chips"
        if not comparison:
            return [f"{chips}."]
        chance = f"Chance of the goal: {self.value(value)}{comparison}."
        return [f"{chips}, but here only the goal counts.", chance]

    def gain(self, reward: float, win: float) -> str:
        return f"{win:+g}"

    def running_total(self, total: float) -> str:
        return ""  # The table shows the chips.

    def house(self, values: list[float]) -> tuple[float, str]:
        best = values[0]
        note = f"a fair game gives {self._fair:.2%}; the best play here, {best:.2%}"
        return best - self._fair, note

    def result(self, values: list[float], total: float) -> tuple[float, str]:
        chance = values[-1]
        ending = {1.0: "goal reached", 0.0: "goal missed"}.get(chance, "left unfinished")
        return chance - self._fair, f"{ending}: from a fair {self._fair:.2%} to {chance:.2%}"


@commentary.register(InBetweenRules)
class InBetweenCommentary(Commentary):
    """Shows growth in points, 100 times the reward. Unlike percentages, points add up."""

    game: InBetweenRules
    scale = 100
    expectation = "Expected growth"
    edge_name = "Your edge"
    tolerance = 0.015  # Nobody can type Kelly's bet exactly.
    typing_hint = "Type a share of the pot, such as 50% or 0.5."

    def __init__(self, game: InBetweenRules) -> None:
        super().__init__(game)
        self.cost_unit = "points"
        self.review_unit = "points of growth (a point is about 1% of your chips)"
        self.summary_unit = self.review_unit

    def rules(self, best: float) -> list[str]:
        pot, post = self.size(float(self.game.pot)), amount(float(self.game.post))
        return [
            "Bet that the third card falls strictly between the first two, or pass.",
            f"If it matches either card (the post), you lose {post} times your bet.",
            f"You start with {_chips(0)} chips, and the pot is always {pot} of what you hold.",
            "Make them grow. A point of growth is about 1% more chips.",
        ]

    def edge(self, best: float) -> list[str]:
        if not best:
            return ["Play money only. No bet on offer makes the chips grow in the long run."]
        return [
            "Play money only. You have the edge, since you may pass on any hand.",
            f"On average the best play grows the chips by {self.scale * best:.3g} points a hand.",
        ]

    def as_typed(self, raised: float) -> str:
        is_whole_percent = round(raised, 2) == round(raised, 9)
        return self.size(raised) if is_whole_percent else super().as_typed(raised)

    def size(self, raised: float) -> str:
        return f"{amount(100 * raised)}%"

    def chances(self, first: int, second: int, draws: Draws) -> str:
        left, winners = sum(draws.values()), self.winners(first, second, draws)
        posts = draws[first] + draws[second]
        return (
            f"Of the {left:,} {'cards left' if self.game.decks else 'ranks'}, {winners:,} would "
            f"win, {left - winners - posts:,} lose, and {posts:,} hit the post."
        )

    def lesson(self, raised: float, best: float) -> list[str]:
        if not best:
            return []
        if raised < best:
            return ["The odds were good, and deserved a larger bet."]
        return ["The odds were good, but a loss hurts growth more than an equal win helps."]

    def gain(self, reward: float, win: float) -> str:
        return f"{self.scale * reward:+.2f}" if reward else "0"

    def running_total(self, total: float) -> str:
        return f"Chips: {_chips(total)}"

    def result(self, values: list[float], total: float) -> tuple[float, str]:
        return total, f"from {_chips(0)} chips to {_chips(total)}"


def _chips(growth: float) -> str:
    """What 100 chips have become. A long session would overflow a float."""
    chips = 100 * Decimal(growth).exp()
    return amount(float(chips)) if 1 <= chips < 10**9 else f"{chips:.3g}"
