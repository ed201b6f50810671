"""Small batches, played one table at a time: for a few tables, NumPy's calls cost too much."""

import numpy as np

from reddog_env.core.arrays import ALL, Bools, Floats, Ints, Observation, Rows, State, indices_of
from reddog_env.core.dealing import Cards
from reddog_env.core.rules import NO_DEAL
from reddog_env.core.streams import Numbers
from reddog_env.games.base import Game, Outcomes


class TableLoop:
    """Does the work of `Tables` in a vector env, with the same cards, by looping over `Table`s."""

    def __init__(self, game: Game, seeds: Numbers) -> None:
        self._tables = [game.table() for _ in seeds]
        self._seen: list[State] = [{}] * len(seeds)
        self.seed(ALL, seeds)

    @property
    def deals(self) -> Ints:
        return np.array([table.deal for table in self._tables])

    def seed(self, rows: Rows, seeds: Numbers) -> None:
        for row, seed in zip(indices_of(rows, len(self._tables)), seeds.tolist(), strict=True):
            self._tables[row].seed(seed)

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        for row in indices_of(rows, len(self._tables)):
            self._seen[row] = self._tables[row].start(cards)

    def step(self, starting: Bools, raised: Floats) -> Outcomes:
        starts, asked = starting.tolist(), raised.tolist()
        outcomes = [
            (NO_DEAL, 0.0, 0.0, False, table.start(())) if starts[row] else table.play(asked[row])
            for row, table in enumerate(self._tables)
        ]
        deals, stood, rewards, over, self._seen[:] = zip(*outcomes, strict=True)
        return np.array(deals, np.int64), np.array(stood), np.array(rewards), np.array(over)

    def state(self, rows: Rows = ALL) -> State:
        return _stack([self._tables[row].state() for row in indices_of(rows, len(self._tables))])

    def seen(self) -> State:
        return _stack(self._seen)

    def observations(self, game: Game, rows: Rows) -> list[Observation]:
        seen = [self._seen[row] for row in indices_of(rows, len(self._tables))]
        return list(map(game.flatten, seen)) if game.flat else seen


def _stack(states: list[State]) -> State:
    kinds = {name: getattr(part, "dtype", np.int64) for name, part in states[0].items()}
    return {name: np.array([state[name] for state in states], kinds[name]) for name in kinds}
