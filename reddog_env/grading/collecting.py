"""Logs a policy's play, as data for off-policy evaluation and offline RL."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reddog_env.core import checks
from reddog_env.core.arrays import Bools, Floats, Ints, Observations
from reddog_env.core.streams import check_seed
from reddog_env.games import Game
from reddog_env.grading import game_of
from reddog_env.keys import listed_key_of
from reddog_env.policies import Memory, Policy, PolicyLike, adapt, bind
from reddog_env.policies.memory import probed
from reddog_env.policies.rollouts import sample_play
from reddog_env.unwrapping import EnvLike

MAX_STEPS = 50_000_000
REPEATED_EPISODES = 32
"""A policy with a memory plays these twice, which shows whether it is random."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """Arrays with an entry for each step, one whole episode after another."""

    episodes: Ints
    """The number of each step's episode, from 0."""
    observations: Observations
    states: Ints | None
    """Rows of `key.observations`, or None if the game's states cannot be listed."""
    actions: NDArray[Any]
    probabilities: Floats
    """The policy's probability of the action that it took."""
    rewards: Floats
    next_observations: Observations
    terminated: Bools

    def __repr__(self) -> str:
        return f"Dataset(episodes=<{self.episodes[-1] + 1}>, steps=<{len(self.rewards)}>)"


def collect(
    policy: PolicyLike,
    env_id: EnvLike | None = None,
    *,
    episodes: int,
    seed: int = 0,
    ignore_wrappers: bool = False,
    **options: object,
) -> Dataset:
    """Play some episodes, and log each step with the probability of its action.

    Args:
        policy: Anything that `grade` takes. One that is random must give its probabilities,
            through `stochastic` or `sampled`.
        env_id: The game's id, or an env of that game; by default, as for `grade`.
        episodes: How many to play.
        seed: Chooses the cards, and the policy's random actions.
        ignore_wrappers: As for `grade`.
        options: The game's options.
    """
    adapter = adapt(policy, ignore_wrappers=ignore_wrappers)
    game = game_of(env_id, options, adapter, ignore_wrappers)
    episodes = checks.whole("episodes", episodes, 1, MAX_STEPS // game.length)
    seed, bound = check_seed(seed), probed(bind(adapter, game), game)
    if _hides_probabilities(bound, game):
        raise ValueError(
            "the policy answers differently when it is asked again, so the probabilities of its "
            "actions are unknown. If it has a memory, wrap it in reddog_env.stateful. If it is "
            "random, it must have discrete actions and no memory, and give its probabilities "
            "through reddog_env.stochastic or reddog_env.sampled"
        )
    played, key = sample_play(bound, game, episodes, seed), listed_key_of(game)
    if game.actions.continuous:
        if (played.choices.chances.max(axis=1) < 1).any():
            raise ValueError(
                f"a random action of {game.id} has a density, and no probability: collect from a "
                "policy that is not random, or in a game with discrete actions"
            )
    elif len(odd := np.setdiff1d(played.raised.round(12), game.actions.raises.round(12))):
        raise ValueError(f"the policy's {game.bet} of {odd[0]:g} is not an action of {game}")
    return Dataset(
        episodes=played.rows,
        observations=game.observe(played.state),
        states=key.rows(played.state).copy() if key else None,
        actions=game.actions.action_for(played.raised),
        probabilities=played.choices.mean(1.0 * (played.choices.raises == played.raised[:, None])),
        rewards=played.rewards,
        next_observations=game.observe(played.following),
        terminated=played.over,
    )


def _hides_probabilities(policy: Policy, game: Game) -> bool:
    if policy.memory is not Memory.EPISODE or policy.samples:
        return policy.memory is Memory.UNKNOWN or policy.samples
    first, again = (sample_play(policy, game, REPEATED_EPISODES) for _ in range(2))
    return not np.array_equal(first.raised, again.raised)
