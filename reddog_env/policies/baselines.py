"""The policies that go by name."""

import numpy as np

from reddog_env.actions import Choices
from reddog_env.arrays import State
from reddog_env.games import Game
from reddog_env.keys import key_of
from reddog_env.policies.base import Adapter, Policy
from reddog_env.policies.tabular import table
from reddog_env.rules import SPREADS


def _optimal(game: Game) -> Policy:
    key = key_of(game)
    return Policy(lambda state: Choices.certain(key.best_raise(state)), pure=True)


def _random(game: Game) -> Policy:
    raises, chances = game.actions.uniform()

    def choose(state: State) -> Choices:
        return Choices(raises, np.tile(chances, (len(state["spread"]), 1)))

    return Policy(choose, pure=True)


BUILT_IN = {
    "optimal": Adapter(_optimal),
    "seven": table({spread: int(spread >= 7) for spread in SPREADS}),
    "never": table(dict.fromkeys(SPREADS, 0)),
    "always": table(dict.fromkeys(SPREADS, 1)),
    "random": Adapter(_random),
}
