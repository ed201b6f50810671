"""The answer key to a game of many paytables: the plain game's key, once for each paytable."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, Ints, Observation, State, concatenate, select
from reddog_env.games import Paytables
from reddog_env.keys.bankroll import BankrollKey
from reddog_env.keys.base import MDP, ExactKey, Returns, Stage
from reddog_env.keys.hand import HandKey
from reddog_env.keys.odds import hand_odds, with_payouts

MAX_STATES = 20_000_000
"""The most that can be listed in one batch. A grade takes the paytables one at a time."""
KEPT_BYTES = 2**29


class PaytablesKey(ExactKey):
    """`key_for(number)` is one paytable's own key. States are listed paytable by paytable."""

    game: Paytables
    plain: ClassVar[type[HandKey | BankrollKey]]

    def __init__(self, game: Paytables, gamma: float = 1) -> None:
        super().__init__(game, gamma)
        self._kept: dict[int, HandKey | BankrollKey] = {}
        self._values: dict[int, float] = {}

    def key_for(self, number: int) -> HandKey | BankrollKey:
        if number in self._kept:
            return self._kept[number]
        game = self.game
        if number not in game.paytable_numbers:
            raise ValueError(f"paytable {number} is not one of {game}")
        plain = game.in_force(game.state_for(number - game.first_paytable))
        odds = with_payouts(hand_odds(game.most_generous), plain.payout)
        key = self.plain(plain, self.gamma, odds)  # type: ignore[arg-type]
        self._values[number] = float(key.value)
        if len(self._kept) * 2 * np.asarray(key.q_table, float).nbytes < KEPT_BYTES:
            self._kept[number] = key
        return key

    @property
    def value(self) -> float:
        for number in set(self.game.paytable_numbers) - self._values.keys():
            self.key_for(number)
        return float(np.mean([self._values[number] for number in self.game.paytable_numbers]))

    @cached_property
    def states(self) -> State:
        if self._starts[-1] > MAX_STATES:
            raise ValueError(
                f"{self.game} has {self._starts[-1]:,} states, and at most {MAX_STATES:,} can be "
                "listed: use fewer paytables"
            )
        numbers = self.game.paytable_numbers
        return concatenate([self._with_paytable(one, self.key_for(one).states) for one in numbers])

    def raise_values(self, state: State, raises: Floats) -> Floats:
        return self._ask(state, raises, lambda key: key.raise_values)

    def cost(self, state: State, raises: Floats) -> Floats:
        return self._ask(state, raises, lambda key: key.cost)

    def value_before_deal(self, state: State) -> float:
        return self.key_for(int(state["paytable"])).value_before_deal(state)

    def walk(self, policy: Callable[[State], Choices], valued: bool = False) -> Iterator[Stage]:
        share, earlier = 1 / self.game.num_paytables, 0.0
        for done, number in enumerate(self.game.paytable_numbers):
            shown = partial(self._with_paytable, number)
            for stage in self.key_for(number).walk(lambda state: policy(shown(state)), valued):  # noqa: B023
                yield stage._replace(
                    states=shown(stage.states),
                    met=share * stage.met,
                    visits=share * stage.visits,
                    value=earlier + share * stage.value,
                    progress=share * (done + stage.progress),
                )
            earlier += share * stage.value

    def rows(self, state: State) -> Ints:
        found = np.empty(len(state["spread"]), np.int64)
        for number, places in _groups(state["paytable"]):
            rows = self.key_for(number).rows(select(state, places))
            start = self._starts[number - self.game.first_paytable]
            found[places] = np.where(rows < 0, rows, start + rows)
        return found

    def own_values(self, choices: Choices) -> tuple[Floats, Floats]:
        v, q = zip(*(key.own_values(its) for key, its in self._split(choices)), strict=True)
        return np.concatenate(v), np.concatenate(q)

    def returns(self, choices: Choices) -> Returns:
        each = zip(*(key.returns(its) for key, its in self._split(choices)), strict=True)
        returns, chances = map(np.concatenate, each)
        values, groups = np.unique(returns, return_inverse=True)
        return Returns(values, np.bincount(groups, chances) / self.game.num_paytables)

    def mdp(self) -> MDP:
        raise ValueError("each paytable is an MDP of its own: use key.key_for(number).mdp()")

    def _read(self, observation: Observation) -> State:
        state = super()._read(observation)
        payouts = state["payouts"].reshape(-1, state["payouts"].shape[-1])
        numbers = np.array([self._numbers.get(row.tobytes(), -1) for row in payouts], np.int64)
        if (numbers < 0).any():
            raise ValueError(
                f"the payouts {payouts[numbers.argmin()].tolist()} are not among those of "
                f"{self.game}: solve it with the num_paytables and first_paytable that were played"
            )
        return state | {"paytable": numbers.reshape(state["spread"].shape)}

    def _ask(
        self,
        state: State,
        raises: Floats,
        method: Callable[[ExactKey], Callable[[State, Floats], Floats]],
    ) -> Floats:
        """Each state goes to the key of its own paytable."""
        numbers = np.ravel(state["paytable"])
        if len(numbers) and (numbers == numbers[0]).all():
            return method(self.key_for(int(numbers[0])))(state, raises)
        answers = np.empty((len(numbers), raises.shape[-1]))
        raises = np.broadcast_to(raises, answers.shape)
        needed = {name: state[name] for name in self.plain.situation}
        for number, places in _groups(numbers):
            answers[places] = method(self.key_for(number))(select(needed, places), raises[places])
        return answers

    def _with_paytable(self, number: int, states: State) -> State:
        rows = np.full(len(states["spread"]), number - self.game.first_paytable)
        return states | self.game.state_for(rows)

    def _split(self, choices: Choices) -> Iterator[tuple[ExactKey, Choices]]:
        for row, number in enumerate(self.game.paytable_numbers):
            yield self.key_for(number), choices.select(slice(*self._starts[row : row + 2]))

    @cached_property
    def _starts(self) -> Ints:
        """Where each paytable's states begin, and where the last one's end."""
        sizes = [len(self.key_for(one).states["spread"]) for one in self.game.paytable_numbers]
        return np.cumsum([0, *sizes])

    @cached_property
    def _numbers(self) -> dict[bytes, int]:
        rows = (row.tobytes() for row in self.game.all_payouts)
        return dict(zip(rows, self.game.paytable_numbers, strict=True))


class HandPaytablesKey(PaytablesKey):
    plain, situation = HandKey, ("paytable", *HandKey.situation)


class BankrollPaytablesKey(PaytablesKey):
    plain, situation, looks_ahead = BankrollKey, ("paytable", *BankrollKey.situation), True


def _groups(numbers: Ints) -> Iterator[tuple[int, Ints]]:
    """Each number that occurs, with the places where it does."""
    order = numbers.argsort()
    distinct, starts = np.unique(numbers[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)
