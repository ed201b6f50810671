"""Plays a policy at a batch of tables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import ALL, Bools, Floats, Ints, State, as_state, concatenate, select
from reddog_env.core.streams import Numbers, Streams, split_seed
from reddog_env.games import Game
from reddog_env.policies.base import Memory, Policy, RecordedEpisodes, Recording


class Turn(NamedTuple):
    """One decision at each table that is still playing, and what came of it."""

    rows: Ints
    state: State
    choices: Choices
    raised: Floats
    rewards: Floats
    over: Bools
    following: State


def rollout(policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator) -> Iterator[Turn]:
    """One episode for each seed, side by side. `rng` makes the policy's random choices."""
    recorded = None
    if isinstance(policy, Recording):
        recorded = policy.episodes(seeds)
    elif policy.memory is Memory.NONE or policy.per_table or game.single_step:
        policy.reset()
    else:
        recorded = _in_turn(policy, game, seeds, rng)
    tables, rows = game.tables(Streams(seeds)), np.arange(len(seeds))
    tables.start(ALL)
    state, step = tables.state(), 0
    while len(rows):
        if recorded:
            places = recorded.starts[rows] + step
            choices = recorded.choices.select(places)
        elif policy.per_table:  # Its memory has a row for each table, finished or not.
            choices = policy.choose(tables.state()).select(rows)
        else:
            choices = policy.choose_afresh(state)
        raised = recorded.raised[places] if recorded else choices.draw(rng)
        *_, rewards, over = tables.play(rows, raised.copy())
        following = tables.state(rows)
        yield Turn(rows, state, choices, raised, rewards, over, following)
        rows, state, step = rows[~over], select(following, ~over), step + 1


def by_episode(turns: Iterable[Turn]) -> Turn:
    """All the turns as one batch, one whole episode after another."""
    rows, states, choices, raised, rewards, over, following = zip(*turns, strict=True)
    order = np.concatenate(rows).argsort(kind="stable")
    return Turn(
        rows=np.concatenate(rows)[order],
        state=select(concatenate(states), order),
        choices=Choices.concatenate(choices).select(order),
        raised=np.concatenate(raised)[order],
        rewards=np.concatenate(rewards)[order],
        over=np.concatenate(over)[order],
        following=select(concatenate(following), order),
    )


def sample_play(policy: Policy, game: Game, episodes: int, seed: int = 0) -> Turn:
    """Some episodes as one batch, one whole episode after another."""
    seeds, rng = split_seed(seed, episodes), np.random.default_rng(seed)
    return by_episode(rollout(policy, game, seeds, rng))


def _in_turn(
    policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator
) -> RecordedEpisodes:
    """Play one whole episode after another, as a policy with a single memory needs."""
    table, act_one = game.table(), policy.act_one
    starts, made, weighed = [], list[float](), list[Choices]()
    for seed in seeds.tolist():
        starts.append(len(made))
        policy.reset()
        table.seed(seed)
        seen, over = table.start(()), False
        while not over:
            if act_one:
                made.append(act_one(game.flatten(seen) if game.flat else seen))
            else:
                state = {name: np.array([part]) for name, part in as_state(seen).items()}
                weighed.append(policy.choose(state))
                made.append(weighed[-1].draw(rng).item())
            *_, over, seen = table.play(made[-1])
    raised = np.array(made)
    choices = Choices.concatenate(weighed) if weighed else Choices.certain(raised)
    return RecordedEpisodes(np.array(starts), raised, choices)
