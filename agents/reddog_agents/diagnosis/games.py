"""Gives the probe's tables env ids, for a function `train(env_id, steps, seed)`.

Each table is a `Game`, so that our vector envs, regret recorders and policy adapters accept it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, cast

import gymnasium as gym
import numpy as np

from reddog_agents.diagnosis.probe.choices import CHOICES, LOPSIDED, Dealer, lopsided, tables_for
from reddog_agents.diagnosis.probe.env import ProbeEnv
from reddog_agents.diagnosis.probe.log import Log
from reddog_agents.diagnosis.probe.values import HANDS, ValueDealer
from reddog_env.core.actions import Slider, Steps
from reddog_env.core.arrays import ALL, Bools, Floats, Ints, Observations, Rows, State, unbatch
from reddog_env.core.dealing import Cards
from reddog_env.core.streams import Streams
from reddog_env.games import RedDog, make_game, register_unlisted
from reddog_env.games.base import Outcomes, Table, Tables
from reddog_env.games.features import Feature, one_hot
from reddog_env.keys import Key, register_key
from reddog_env.keys.counting import Moments
from reddog_env.meter import Metered


@dataclass(frozen=True, kw_only=True)
class ProbeGame(RedDog):
    """All the choices at one table. The observation is the number of the dealer's hand."""

    name, stem, time_limit, length = "probe", "ProbeChecklist", Dealer.time_limit, 2
    continuous: bool = False

    @property
    def id(self) -> str:
        return f"{self.stem}{'Continuous' * self.continuous}{'' if self.flat else 'Discrete'}-v0"

    @property
    def importing_id(self) -> str:
        """With this id, `gym.make` first imports this module, as a new worker process needs."""
        return f"{__name__}:{self.id}"

    @property
    def choices(self) -> tuple[str, ...]:
        return tables_for(len(CHOICES) + 1, self.continuous)[0]

    @property
    def size(self) -> int:
        return 2 * len(self.choices) + 2

    @cached_property
    def actions(self) -> Steps | Slider:
        return Slider() if self.continuous else Steps(1)

    @classmethod
    def option_names(cls) -> list[str]:
        return []

    def dealer(self, seed: int | str) -> Dealer:
        return Dealer(self.choices, seed)

    def showing(self, hands: int | Ints) -> State:
        return {"hand": hands, "spread": 0 * hands}

    def features(self) -> dict[str, Feature]:
        return {"hand": one_hot(self.size)}

    def observe(self, state: State) -> Observations:
        return self.flatten(state) if self.flat else state["hand"]

    def state_of(self, observations: Observations) -> State:
        return self.showing(np.argmax(observations, -1) if self.flat else np.asarray(observations))

    def max_raise(self, state: State) -> Floats:
        return np.ones(np.shape(state["hand"]))

    def table(self) -> Table:
        raise TypeError(f"{self.id} has no cards: make its env with gym.make")

    def tables(self, streams: Streams) -> Tables:
        return _Dealers(self, streams)


class _LopsidedSlider(Slider):
    low, high = lopsided(Slider.low, Slider.high)


class LopsidedGame(ProbeGame):
    stem, choices, actions = "ProbeLopsided", LOPSIDED, _LopsidedSlider()


class ValueGame(ProbeGame):
    stem, time_limit, size = "ProbeValues", ValueDealer.time_limit, len(HANDS)
    largest_reward = max(hand.pays for hand in HANDS.values())

    def dealer(self, seed: int | str) -> Dealer:
        return ValueDealer(seed)


class SingleEnv(ProbeEnv, gym.Env[Any, Any], Metered):
    """What `gym.make` gives."""

    game: ProbeGame

    def __init__(self, env_id: str, render_mode: str | None = None) -> None:
        self.game = game = cast(ProbeGame, make_game(env_id))
        self.observation_space, self.action_space = game.observation_space(), game.actions.space()
        self.render_mode = render_mode
        shown = unbatch(game.observe(game.showing(np.arange(game.size))))
        self.set_table(game.dealer(str(self.np_random.random())), shown, Log(site=1))
        self._seed = ""  # A seed that `reset` is given decides the deals alone, as in any env.

    def step(self, action: object) -> tuple[Any, float, bool, bool, Any]:
        if self._meter:
            self._meter.charge(self.state(), min(max(self._position(action), 0), 1))
        return super().step(action)

    def state(self) -> State:
        return self.game.showing(self._dealer.hand)

    def action_masks(self) -> Bools:
        return self.game.action_masks(self.state())


class _Dealers(Tables):
    """What `gym.make_vec` and `RedDogVecEnv` play."""

    def __init__(self, game: ProbeGame, streams: Streams) -> None:
        self.game, self.streams, self.log = game, streams, Log()
        self.dealers = np.array([game.dealer(row) for row in range(len(streams))])
        self.deals = np.zeros(len(streams), np.int64)

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        for dealer, seed in zip(self.dealers[rows], self.streams.next(rows).tolist(), strict=True):
            dealer.rng.seed(seed)
            dealer.start()

    def step(self, starting: Bools, raised: Floats) -> Outcomes:
        """Only a vector env calls this, so a callback's grading is not taken for training."""
        for dealer, one in zip(self.dealers[~starting], raised[~starting].tolist(), strict=True):
            self.log.note(dealer.hand, one)
        return super().step(starting, raised)

    def play(self, rows: Rows, raised: Floats) -> Outcomes:
        rewards, ends = np.zeros(len(raised)), np.zeros(len(raised), bool)
        for row, (dealer, one) in enumerate(zip(self.dealers[rows], raised.tolist(), strict=True)):
            rewards[row], ends[row] = dealer.play(one)
        return self.deals[rows].copy(), raised, rewards, ends

    def state(self, rows: Rows = ALL) -> State:
        return self.game.showing(np.array([one.hand for one in self.dealers[rows]], np.int64))


class _NoKey(Key):
    """Regret is not measured on a probe. It reads 0, so that code that records it still runs."""

    looks_ahead = True

    def cost(self, state: State, raises: Floats) -> Floats:
        return np.zeros(np.broadcast_shapes((*np.shape(state["hand"]), 1), np.shape(raises)))

    raise_values = cost

    def value_before_deal(self, state: State) -> float:
        return 0.0

    def optimal_value(self, played: Moments) -> float:
        return 0.0


_KINDS: list[type[ProbeGame]] = [ProbeGame, LopsidedGame, ValueGame]
for _kind, _continuous, _flat in product(_KINDS, (False, True), (False, True)):
    _game = _kind(continuous=_continuous, flat=_flat)
    register_key(_kind, _NoKey)
    for _id in (_game.id, _game.importing_id):
        register_unlisted(_game, _id, f"{__name__}:SingleEnv")
