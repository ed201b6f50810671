"""Logs a policy's play, as data for off-policy evaluation and offline RL."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reddog_env.core import checks
from reddog_env.core.arrays import ALL, Bools, Floats, Ints, Observations, concatenate, select
from reddog_env.core.streams import Streams, check_seed, split_seed
from reddog_env.games import Game
from reddog_env.grading import game_of
from reddog_env.keys import listed_key_of
from reddog_env.policies import Memory, PolicyLike, adapt, bind
from reddog_env.policies.base import RecordedEpisodes
from reddog_env.policies.memory import probed
from reddog_env.policies.rollouts import record
from reddog_env.unwrapping import EnvLike

MAX_STEPS = 50_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """Arrays with an entry for each step, one whole episode after another."""

    episodes: Ints = field(repr=False)
    """The number of each step's episode, from 0."""
    observations: Observations = field(repr=False)
    states: Ints | None = field(repr=False)
    """Rows of `key.observations`, or None if the game's states cannot be listed."""
    actions: NDArray[Any] = field(repr=False)
    probabilities: Floats = field(repr=False)
    """The policy's probability of the action that it took."""
    rewards: Floats = field(repr=False)
    next_observations: Observations = field(repr=False)
    terminated: Bools = field(repr=False)

    def __repr__(self) -> str:
        return f"Dataset(episodes=<{self.episodes[-1] + 1}>, steps=<{len(self.rewards)}>)"


def collect(
    policy: PolicyLike,
    env_id: EnvLike | None = None,
    *,
    episodes: int,
    seed: int = 0,
    **options: object,
) -> Dataset:
    """Play some episodes, and log each step with the probability of its action.

    Args:
        policy: Anything that `grade` takes. One that is random must give its probabilities,
            through `stochastic` or `sampled`.
        env_id: The game's id, or an env of that game; by default, as for `grade`.
        episodes: How many to play.
        seed: Chooses the cards, and the policy's random actions.
        options: The game's options.
    """
    adapter = adapt(policy)
    game = game_of(env_id, options, adapter)
    episodes = checks.whole("episodes", episodes, 1, MAX_STEPS // game.length)
    seeds, rng = split_seed(check_seed(seed), episodes), np.random.default_rng(seed)
    bound = probed(bind(adapter, game), game)
    if bound.memory is Memory.UNKNOWN:
        raise ValueError(
            "the policy answers differently when it is asked again, so the probabilities of its "
            "actions are unknown: give them through reddog_env.stochastic, or, if it has a "
            "memory, wrap it in reddog_env.stateful"
        )
    played = record(bound, game, seeds, rng)
    if game.actions.continuous and (played.choices.chances.max(axis=1) < 1).any():
        raise ValueError(
            f"a random action of {game.id} has a density, and no probability: collect from a "
            "policy that is not random, or in a game with discrete actions"
        )
    return _replayed(game, Streams(seeds), played)


def _replayed(game: Game, streams: Streams, played: RecordedEpisodes) -> Dataset:
    """The same cards and raises again, to see what each step led to."""
    tables, rows, places = game.tables(streams), np.arange(len(streams)), played.starts
    tables.start(ALL)
    before, after, steps = [], [], []
    while len(rows):
        before.append(tables.state(rows))
        _, _, rewards, over = tables.play(rows, played.raised[places[rows]])
        after.append(tables.state(rows))
        steps.append({"episodes": rows, "rewards": rewards, "terminated": over})
        rows, places = rows[~over], places + 1
    order = concatenate(steps)["episodes"].argsort(kind="stable")
    states, following, log = (select(concatenate(one), order) for one in (before, after, steps))
    key, choices = listed_key_of(game), played.choices
    return Dataset(
        observations=game.observe(states),
        states=key.rows(states).copy() if key else None,
        actions=game.actions.action_for(played.raised),
        probabilities=choices.mean(1.0 * (choices.raises == played.raised[:, None])),
        next_observations=game.observe(following),
        **log,
    )
