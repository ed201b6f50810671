"""Each game's rules in JAX, using the lookup tables of the NumPy game and its answer key."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from reddog_env.core.arrays import Floats, Ints
from reddog_env.core.rules import CONSECUTIVE, MAY_RAISE, SPREAD_TABLE, deal_of
from reddog_env.games import Bankroll, Game, Shoe
from reddog_env.jax.env import Env, Parts, Played, look_up
from reddog_env.keys import OneHandKey
from reddog_env.keys.odds import hand_odds, outcome_table

BITS = 32


class Dealer:
    """Deals from a fresh shuffle with one random integer a step, since drawing them is slow.

    The integers are divided into an interval for each spread, in proportion to its probability,
    which picks the next hand. Each interval is subdivided to pick the current hand's outcome.
    """

    def __init__(self, game: Game) -> None:
        odds = hand_odds(game)
        self.wins, self.chances = outcome_table(odds)
        self.spread_chances = np.array([one.probability for one in odds], float)
        starts = self.spread_chances.cumsum() - self.spread_chances
        within = self.chances.cumsum(axis=1)[:, None, :-1] * self.spread_chances[:, None]
        self._spread_ends = _thresholds(starts[1:])
        self._outcome_ends = _thresholds(starts[:, None] + within)
        self._last_outcome = np.array([len(one.outcomes) - 1 for one in odds])

    def spread(self, number: Array) -> Array:
        return jnp.asarray(sum(number >= end for end in self._spread_ends), jnp.int32)

    def outcome(self, number: Array, spread: Array) -> Array:
        ends = look_up(self._outcome_ends, spread, self.spread(number))
        return jnp.minimum((number >= ends).sum(), look_up(self._last_outcome, spread))


def _thresholds(chances: Floats) -> np.ndarray:
    return np.asarray(np.minimum(np.rint(chances * 2**BITS), 2**BITS - 1), np.uint32)


def _draw(key: Array, *shape: int) -> Array:
    return jax.random.bits(key, shape, jnp.uint32)


def _action(game: Game, raised: Array) -> Array:
    return jnp.rint(raised / game.actions.raises[1]).astype(jnp.int32)


class FreshShuffleEnv(Env):
    """Deals each hand from a fresh shuffle.

    A lookup table that depends on the payouts has a row for each paytable. Here there is one
    row, and paytables.py adds more.
    """

    @cached_property
    def _dealer(self) -> Dealer:
        return Dealer(self._plain)

    def _keys(self) -> Iterator[Any]:
        """The answer key of each paytable."""
        yield self._key

    def _row(self, parts: Mapping[str, Any]) -> Any:
        return 0


class HandEnv(FreshShuffleEnv):
    """Red Dog or In-Between, with discrete actions."""

    @cached_property
    def _wins(self) -> Floats:
        """The net win for each unit staked, indexed by paytable, spread and outcome."""
        return np.stack([outcome_table(key.odds)[0] for key in self._keys()])

    @cached_property
    def _costs(self) -> Floats:
        """The regret of each decision, indexed by paytable, spread and action."""
        return np.stack([key.costs(key.states) for key in self._keys()])

    def _start(self, key: Array) -> Parts:
        return {"spread": self._dealer.spread(_draw(key))}

    def _play(self, key: Array, parts: Parts, raised: Array) -> Played:
        spread, number = parts["spread"], _draw(key)
        win = look_up(self._wins, self._row(parts), spread, self._dealer.outcome(number, spread))
        fresh = {"spread": self._dealer.spread(number)}
        last = {"spread": jnp.int32(CONSECUTIVE)}
        return Played(self._reward(spread, raised, win), jnp.bool(True), last, fresh, fresh)

    def _reward(self, spread: Array, raised: Array, win: Array) -> Array:
        stake = self.game.base_stake + raised * look_up(MAY_RAISE, spread)
        return jnp.asarray(self.game.utility(stake * win))  # type: ignore[type-var]

    def _cost(self, parts: Parts, raised: Array) -> Array:
        return look_up(self._costs, self._row(parts), parts["spread"], _action(self.game, raised))

    def _regret(self, policy: Array) -> Array:
        weights = self._dealer.spread_chances[:, None] * self._costs / len(self._costs)
        return jnp.sum(policy * weights.reshape(policy.shape))


class ContinuousHandEnv(HandEnv):
    """Red Dog or In-Between, with a `Box` of actions."""

    _key: OneHandKey

    def _cost(self, parts: Parts, raised: Array) -> Array:
        spread = parts["spread"]
        wins, best = look_up(self._dealer.wins, spread), look_up(self._key.best_raises, spread)
        lost = self._reward(spread, best, wins) - self._reward(spread, raised, wins)
        return (lost * look_up(self._dealer.chances, spread)).sum()

    def _regret(self, policy: Array) -> Array:
        costs = jax.vmap(self._cost)({"spread": jnp.arange(len(policy))}, policy)
        return (costs * self._dealer.spread_chances).sum()


class BankrollEnv(FreshShuffleEnv):
    game: Bankroll

    @cached_property
    def _moves(self) -> Ints:
        """The chips won, indexed by paytable, outcome, chips, spread and action."""
        return np.stack([key.moves for key in self._keys()])

    @cached_property
    def _costs(self) -> Floats:
        """The regret of each decision, by paytable, hands left, chips, spread and action."""
        hands_left, chips, spread = np.ogrid[: self.game.hands + 1, : self.game.goal + 1, :13]
        states = {"hands_left": hands_left, "chips": chips, "spread": spread}
        return np.stack([key.costs(states) for key in self._keys()])

    def _start(self, key: Array) -> Parts:
        return self._first_hand(_draw(key))

    def _first_hand(self, number: Array) -> Parts:
        start = {"chips": jnp.int32(self.game.chips), "hands_left": jnp.int32(self.game.hands)}
        return {"spread": self._dealer.spread(number)} | start

    def _play(self, key: Array, parts: Parts, raised: Array) -> Played:
        spread, chips, number = parts["spread"], parts["chips"], _draw(key)
        outcome, fresh = self._dealer.outcome(number, spread), self._first_hand(number)
        action = _action(self.game, raised)
        chips += look_up(self._moves, self._row(parts), outcome, chips, spread, action)
        last = {"spread": spread, "chips": chips, "hands_left": parts["hands_left"] - 1}
        won, over = self.game.won_and_over(chips, last["hands_left"])
        return Played(won, over, last, last | {"spread": fresh["spread"]}, fresh)

    def _cost(self, parts: Parts, raised: Array) -> Array:
        state = self._row(parts), parts["hands_left"], parts["chips"], parts["spread"]
        return look_up(self._costs, *state, _action(self.game, raised))

    def _regret(self, policy: Array) -> Array:
        states = self._exact_key.states
        indices = self._row(states), states["hands_left"], states["chips"], states["spread"]
        by_hand = jnp.zeros(self._costs.shape, policy.dtype).at[indices].set(policy)
        next_chips = np.stack([key.next_chips for key in self._keys()])
        tables = map(jnp.asarray, (self._costs, next_chips))
        return jax.vmap(self._visit_regret)(by_hand, *tables).mean()

    def _visit_regret(self, policy: Array, costs: Array, next_chips: Array) -> Array:
        """Backward induction: each decision's regret plus the expected regret of later ones."""
        outcome_chances = self._dealer.chances.T[:, None, :, None]

        def back_up(later: Array, hand: tuple[Array, Array]) -> tuple[Array, None]:
            chosen, cost = hand
            to_come = (later[next_chips] * outcome_chances).sum(axis=0)
            by_spread = (chosen * (cost + to_come)).sum(axis=-1)
            return (by_spread * self._dealer.spread_chances).sum(axis=-1), None

        nothing = jnp.zeros(self.game.goal + 1, policy.dtype)
        regrets, _ = jax.lax.scan(back_up, nothing, (policy, costs))
        return regrets[self.game.chips]


class ShoeEnv(Env):
    """The shoe game. Cards are numbered by rank minus 2, as in the observations."""

    game: Shoe

    def _start(self, key: Array) -> Parts:
        return _deal_two(jnp.full(13, 4 * self.game.decks, jnp.int32), _draw(key, 3))

    def _play(self, key: Array, parts: Parts, raised: Array) -> Played:
        # Only one of the two hands that may follow is kept, so they can share their numbers.
        numbers, spread = _draw(key, 3), parts["spread"]
        third, without = _deal_one(parts["unseen"], numbers[2])
        unseen = jnp.where(spread == CONSECUTIVE, parts["unseen"], without)
        reward = (1 + raised * look_up(MAY_RAISE, spread)) * self._payoffs(parts)[third]
        over, last = unseen.sum() <= self.game.cut, parts | {"unseen": unseen}
        return Played(reward, over, last, _deal_two(unseen, numbers), self._start(key))

    def _cost(self, parts: Parts, raised: Array) -> Array:
        edge = (self._payoffs(parts) * parts["unseen"]).sum() / parts["unseen"].sum()
        return abs(((edge > 0) - raised) * edge) * look_up(MAY_RAISE, parts["spread"])

    def _payoffs(self, parts: Parts) -> Array:
        """The net win for each unit staked, for each rank of the third card."""
        return look_up(self.game.payoffs.reshape(13, 13, 13), parts["low"], parts["high"])


def _deal_one(unseen: Array, number: Array) -> tuple[Array, Array]:
    """Draw a card. Returns the card, and the counts that remain."""
    place = (number % unseen.sum().astype(jnp.uint32)).astype(jnp.int32)
    card = (unseen.cumsum() <= place).sum(dtype=jnp.int32)
    return card, unseen - (jnp.arange(13) == card)


def _deal_two(unseen: Array, numbers: Array) -> Parts:
    first, unseen = _deal_one(unseen, numbers[0])
    second, unseen = _deal_one(unseen, numbers[1])
    low, high = jnp.minimum(first, second), jnp.maximum(first, second)
    spread = look_up(SPREAD_TABLE.astype(np.int32), deal_of(low, high, 0))
    return {"spread": spread, "low": low, "high": high, "unseen": unseen}
