"""The policies that go by name."""

import numpy as np

from reddog_env.games import Game
from reddog_env.keys import key_of
from reddog_env.policies import Adapter, Policy, table
from reddog_env.rules import SPREADS


def _optimal(game: Game) -> Policy:
    key, certain = key_of(game), np.eye(len(game.actions.raises))
    return Policy(lambda state: certain[key.costs(state).argmin(axis=-1)], pure=True)


def _random(game: Game) -> Policy:
    count = len(game.actions.raises)
    return Policy(lambda state: np.full((len(state["spread"]), count), 1 / count), pure=True)


BUILT_IN = {
    "optimal": Adapter(_optimal),
    "seven": table({spread: int(spread >= 7) for spread in SPREADS}),
    "never": table(dict.fromkeys(SPREADS, 0)),
    "always": table(dict.fromkeys(SPREADS, 1)),
    "random": Adapter(_random),
}
