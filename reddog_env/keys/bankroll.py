"""The bankroll game's answer key, by backward induction over (hands left, chips, spread)."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Bools, Floats, Ints, State
from reddog_env.games import Bankroll
from reddog_env.keys.base import MAX_MOVES, MDP, ExactKey, Returns, Stage, build_mdp
from reddog_env.keys.odds import Odds, hand_odds, outcome_table

TIE = 1e-13
"""Raises whose values differ by less than this fraction differ only by rounding."""
STAGE_SIZE = 2**18
"""About how many action values a stage of a walk holds."""


class BankrollKey(ExactKey):
    """`chances[hands_left, chips]` is V* before the deal: the best chance of reaching the goal.

    `q_table[hands_left, chips, spread, raise]` is Q*. Chips at or past the goal count as the goal.
    With `gamma` below 1, a goal that comes later counts for less.
    """

    game: Bankroll
    situation = ("spread", "chips", "hands_left")
    looks_ahead = True

    def __init__(self, game: Bankroll, gamma: float = 1, odds: tuple[Odds, ...] = ()) -> None:
        super().__init__(game, gamma)
        odds = odds or hand_odds(game)
        self._spread_chances = np.array([one.probability for one in odds], float)
        # By outcome, chips, spread and raise, as are the arrays below.
        wins, chances = (one.T[:, None, :, None] for one in outcome_table(odds))
        chips, spread = np.ogrid[: game.goal + 1, : len(odds)]
        largest = game.max_raise({"chips": chips, "spread": spread})
        stakes = game.ante + np.minimum(game.actions.raises, largest[..., None])
        playing = ~game.won_and_over(chips, game.hands)[1]
        self.moves = np.rint(stakes * wins).astype(np.int32) * playing[..., None]
        self._playing: Bools = playing[:, 0]
        self.outcome_chances = chances
        # A visit that has ended keeps its chips.
        self.next_chips = np.minimum(chips[..., None] + self.moves, game.goal)
        self.q_table = np.zeros((game.hands + 1, *stakes.shape))
        self.chances = np.zeros((game.hands + 1, game.goal + 1))
        self.chances[:, -1] = 1
        for left in range(1, game.hands + 1):
            self.q_table[left] = q = self._back_up(self.chances[left - 1])
            self.chances[left, :-1] = q.max(axis=-1)[:-1] @ self._spread_chances

    @property
    def value(self) -> float:
        return float(self.chances[self.game.hands, self.game.chips])

    @cached_property
    def states(self) -> State:
        return self._states(slice(0, None))

    def values(self, state: State) -> Floats:
        chips = np.minimum(state["chips"], self.game.goal)
        values: Floats = self.q_table[state["hands_left"], chips, state["spread"]]
        return values

    def raise_values(self, state: State, raises: Floats) -> Floats:
        values = self.values(state)  # Action `a` raises `a` chips.
        actions = np.broadcast_to(raises, (*values.shape[:-1], raises.shape[-1])).astype(np.int64)
        return np.take_along_axis(values, actions, axis=-1)

    def cost(self, state: State, raises: Floats) -> Floats:
        chips = np.minimum(state["chips"], self.game.goal)
        _, holdings, spreads, actions = self.q_table.shape
        row = np.asarray((state["hands_left"] * holdings + chips) * spreads + state["spread"])
        best = self._best.take(row)[..., None]
        lost = best - self.q_table.take(row[..., None] * actions + raises.astype(np.int64))
        cost: Floats = lost * (lost > TIE * best)
        return cost

    def value_before_deal(self, state: State) -> float:
        return float(self.chances[state["hands_left"], min(state["chips"], self.game.goal)])

    def walk(self, policy: Callable[[State], Choices], valued: bool = False) -> Iterator[Stage]:
        if not valued:
            return self._stages(policy)
        stages = list(self._stages(policy))  # V is computed backwards, from the whole policy.
        v, _ = self.own_values(Choices.concatenate([one.choices for one in reversed(stages)]))
        return (one._replace(own_values=v[self.rows(one.states)]) for one in stages)

    def _stages(self, policy: Callable[[State], Choices]) -> Iterator[Stage]:
        """From the first hand to the last, which is from the last rows of `states` to the first."""
        holding, hands, value = self._start(), self.game.hands, 0.0
        span = max(STAGE_SIZE // self.q_table[0].size, 1)
        for first in range(hands, 0, -span):
            last = max(first - span + 1, 1)
            reachable = self._reachable[last : first + 1]
            if not reachable.any():
                return
            states = self._states(slice(last, first + 1))
            choices = policy(states)
            chosen, held = self._policy_array(choices, reachable), np.zeros(reachable.shape)
            for hand in reversed(range(len(reachable))):
                held[hand], holding = holding, self._chips_after_hand(holding, chosen[hand])
                value += self.gamma ** (hands - last - hand) * float(holding[-1])
                holding[-1] = 0  # The goal pays once.
            met = np.outer(held[reachable], self._spread_chances).ravel()
            visits = met * self.gamma ** (hands - states["hands_left"])
            yield Stage(states, choices, met, visits, value, 1 - (last - 1) / hands)

    def rows(self, state: State) -> Ints:
        moment = state["hands_left"], np.minimum(state["chips"], self.game.goal)
        return np.where(self._reachable[moment], self._places[moment] + state["spread"], -1)

    def own_values(self, choices: Choices) -> tuple[Floats, Floats]:
        policy, q = self._policy_array(choices, self._reachable), np.zeros(self.q_table.shape)
        later = self.chances[0]
        for left in range(1, self.game.hands + 1):
            q[left] = self._back_up(later)
            later = np.einsum("csa,csa,s->c", policy[left], q[left], self._spread_chances)
        listed = q[self._reachable].reshape(-1, q.shape[-1])
        return (policy[self._reachable].reshape(listed.shape) * listed).sum(axis=1), listed

    def returns(self, choices: Choices) -> Returns:
        holding = self._start()
        for policy in self._policy_array(choices, self._reachable)[:0:-1]:
            holding = self._chips_after_hand(holding, policy)
        return Returns(np.array([0.0, 1.0]), np.array([1 - holding[-1], holding[-1]]))

    def mdp(self) -> MDP:
        spread, chips, left = (self.states[name] for name in self.situation)
        spreads, end = np.arange(len(self._spread_chances)), len(spread)
        moves = end * self.next_chips[:, 0, 0].size * len(spreads)
        if moves > MAX_MOVES:
            raise ValueError(f"this game has {moves:,} transitions; the limit is {MAX_MOVES:,}")
        # By state, raise and outcome; and then, in a last axis, by the next spread.
        after = np.moveaxis(self.next_chips[:, chips, spread], 0, -1)
        chances = np.moveaxis(self.outcome_chances[:, 0, spread], 0, -1) * np.ones(after.shape)
        moment = left[:, None, None] - 1, after
        following = np.where(
            self._reachable[moment][..., None], self._places[moment][..., None] + spreads, end
        )
        rewards = (chances * (after == self.game.goal)).sum(axis=-1)
        start = (left == self.game.hands) * self._spread_chances[spread]
        flat = (*rewards.shape, -1)
        weights = chances[..., None] * self._spread_chances
        return build_mdp(following.reshape(flat), weights.reshape(flat), rewards, start)

    def _states(self, hands: slice) -> State:
        hands_left, chips = self._reachable[hands].nonzero()
        spreads = len(self._spread_chances)
        return {
            "spread": np.tile(np.arange(spreads), len(chips)),
            "chips": chips.repeat(spreads),
            "hands_left": hands_left.repeat(spreads) + hands.start,
        }

    @cached_property
    def _best(self) -> Floats:
        """By hands left, chips and spread: the best raise's value."""
        best: Floats = self.q_table.max(axis=-1)
        return best

    @cached_property
    def _reachable(self) -> Bools:
        """By hands left and chips: whether any policy can face a decision there."""
        reachable, holding = np.zeros(self.chances.shape, bool), self._start()
        any_raise = np.full(self.q_table.shape[1:], 1 / self.q_table.shape[-1])
        for left in range(self.game.hands, 0, -1):
            reachable[left] = self._playing & (holding > 0)
            holding = self._chips_after_hand(holding, any_raise)
        return reachable

    @cached_property
    def _places(self) -> Ints:
        """By hands left and chips: the index in `states` of the row for spread 0."""
        ranks: Ints = self._reachable.cumsum().reshape(self._reachable.shape) - 1
        return ranks * len(self._spread_chances)

    def _policy_array(self, choices: Choices, reachable: Bools) -> Floats:
        """Probabilities by hands left, chips, spread and raise; 0 where there is no decision."""
        policy = np.zeros((*reachable.shape, *self.q_table.shape[2:]))
        probabilities = self.game.actions.probabilities(choices)
        policy[reachable] = probabilities.reshape(-1, *self.q_table.shape[2:])
        return policy

    def _start(self) -> Floats:
        holding = np.zeros(self.game.goal + 1)
        holding[self.game.chips] = 1
        return holding

    def _back_up(self, later: Floats) -> Floats:
        """One Bellman backup: a hand's Q-values, from the value of each chip count after it."""
        discounted = np.append(self.gamma * later[:-1], 1)  # The goal pays in this very step.
        values: Floats = (self.outcome_chances * discounted.take(self.next_chips)).sum(axis=0)
        return values

    def _chips_after_hand(self, holding: Floats, policy: Floats) -> Floats:
        """The distribution of chips after a hand, given the one before it."""
        visits = np.outer(holding * self._playing, self._spread_chances)
        flows = self.outcome_chances * (visits[..., None] * policy)
        moved = np.bincount(self.next_chips.ravel(), flows.ravel(), len(holding))
        after: Floats = moved + holding * ~self._playing
        return after
