"""The policy of `neural-q` outside its training: played by users, and kept as network.npz."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from reddog_agents.learners.neural_q import QPolicy
from reddog_agents.runs.formats.archives import read_arrays, write_arrays
from reddog_agents.runs.playing import Playable
from reddog_env import Adapter, Game
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State
from reddog_env.core.streams import split_seed
from reddog_env.games import make_game
from reddog_env.policies import Memory, Policy, bind
from reddog_env.policies.models.views import observe
from reddog_env.policies.rollouts import rollout

FORMAT_VERSION = 1


class PlayableNetwork(Playable):
    """Its memory is the `state` that `predict` returns, with a row for each table."""

    def __init__(self, source: QPolicy, game: Game, seed: int) -> None:
        super().__init__(source, game, seed)
        Adapter.__init__(self, self._bind)

    def _bind(self, game: Game) -> Policy:
        """A memory would show in its `state`, so without one it need not be probed."""
        policy = bind(self._source, game)
        return policy if policy.memory.is_certain else replace(policy, memory=Memory.NONE)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """Always greedy. `episode_start` clears the memory of the tables where it is true."""
        batch, is_single = self._batch(observation)
        seen, tables = observe(self._game, batch), len(batch["spread"])
        starts = np.asarray(episode_start, bool).reshape(-1)
        if len(starts) not in (1, tables):
            raise ValueError(f"episode_start has {len(starts)} entries for {tables} observations")
        actions, held = self._source.predict(seen, None if starts.all() else _fit(state, tables))
        if state is not None and starts.any() and not starts.all():
            first, fresh = self._source.predict(seen)
            actions, held = np.where(starts, first, actions), _merged(starts, fresh, held)
        return actions[0] if is_single else actions, held

    def beliefs(self, episodes: int) -> Iterator[tuple[State, Floats]]:
        """The states of some episodes that it plays, and what it takes each action to be worth."""
        game, values, held = self._game, np.empty(0), None

        def choose(state: State) -> Choices:
            nonlocal values, held
            values, held = self._source.values(observe(game, state), held)
            return Choices.certain(game.actions.raises[values.argmax(axis=1)])

        seeds, rng = split_seed(0, episodes), np.random.default_rng(0)
        for rows, state, _ in rollout(Policy(choose, Memory.PER_TABLE), game, seeds, rng):
            yield state, values[rows]


# What a memory holds is a tensor or a tuple of them, and the last axis but one runs over tables.


def _fit(held: Any, tables: int) -> Any:
    first = held[0] if isinstance(held, tuple) else held
    if first is not None and first.shape[-2] != tables:
        raise ValueError(f"state remembers {first.shape[-2]} tables, and {tables} were observed")
    return held


def _merged(starts: Any, fresh: Any, held: Any) -> Any:
    if isinstance(held, tuple):
        return tuple(_merged(starts, *pair) for pair in zip(fresh, held, strict=True))
    return held if held is None else torch.where(torch.tensor(starts)[:, None], fresh, held)


def save_network(file: IO[bytes], policy: Any, game: Game) -> None:
    weights = {name: one.numpy() for name, one in policy.network.state_dict().items()}
    about = {"game": game.id, "options": game.options, "settings": policy.settings}
    write_arrays(file, "network", FORMAT_VERSION, about, weights)


def load_network(path: Path) -> PlayableNetwork:
    with read_arrays(path, "network", FORMAT_VERSION) as (about, weights):
        game = make_game(about["game"], **about["options"])
        both_spaces = game.observation_space(), game.actions.space()
        # A tiny file could ask for a network that fills the memory. This one takes none.
        with torch.device("meta"):
            outline = QPolicy(*both_spaces, **about["settings"]).network.state_dict()
        if _shapes(outline) != _shapes(weights):
            raise ValueError(f"the weights in {path} do not fit the network that it describes")
        policy = QPolicy(*both_spaces, **about["settings"])
        policy.network.load_state_dict({name: torch.tensor(one) for name, one in weights.items()})
    return PlayableNetwork(policy, game, 0)


def _shapes(arrays: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(one.shape) for name, one in arrays.items()}
