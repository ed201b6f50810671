"""Plays a policy at a batch of tables."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import ALL, Floats, Ints, State, as_state, concatenate, select
from reddog_env.core.streams import Numbers, Streams, split_seed
from reddog_env.games import Game
from reddog_env.policies.base import Memory, Policy, RecordedEpisodes, Recording


class Turn(NamedTuple):
    """One decision at each table that is still playing."""

    rows: Ints
    state: State
    choices: Choices


OnEpisodes = Callable[[Numbers, RecordedEpisodes], None]
"""Called with the seeds of some episodes that were played, and the decisions in them."""


def rollout(
    policy: Policy,
    game: Game,
    seeds: Numbers,
    rng: np.random.Generator,
    keep: OnEpisodes | None = None,
) -> Iterator[Turn]:
    """One episode for each seed. `rng` makes the policy's random choices."""
    if isinstance(policy, Recording):
        return _replay(game, seeds, *policy.episodes(seeds))
    if policy.memory is Memory.NONE or policy.per_table or game.single_step:
        return _side_by_side(policy, game, seeds, rng, keep)
    episodes = _in_turn(policy, game, seeds, rng)
    if keep:
        keep(seeds, episodes)
    return _replay(game, seeds, *episodes)


def record(
    policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator
) -> RecordedEpisodes:
    """The decisions of a whole `rollout`."""
    if isinstance(policy, Recording):
        return policy.episodes(seeds)
    kept: list[RecordedEpisodes] = []
    for _ in rollout(policy, game, seeds, rng, lambda _, episodes: kept.append(episodes)):
        pass
    return kept[0]


def sample_play(policy: Policy, game: Game, episodes: int) -> tuple[State, Choices]:
    """The states and choices of some episodes, one whole episode after another."""
    return by_episode(rollout(policy, game, split_seed(0, episodes), np.random.default_rng(0)))


def by_episode(turns: Iterable[Turn]) -> tuple[State, Choices]:
    rows, states, choices = zip(*turns, strict=True)
    order = np.concatenate(rows).argsort(kind="stable")
    return select(concatenate(states), order), Choices.concatenate(choices).select(order)


def _side_by_side(
    policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator, keep: OnEpisodes | None
) -> Iterator[Turn]:
    tables, rows = game.tables(Streams(seeds)), np.arange(len(seeds))
    tables.start(ALL)
    policy.reset()
    steps = []
    while len(rows):
        state = tables.state(rows)
        # The policy's memory has a row for each table, so finished tables stay in the batch.
        if policy.per_table:
            choices = policy.choose(tables.state()).select(rows)
        else:
            choices = policy.choose_afresh(state)
        yield Turn(rows, state, choices)
        raised = choices.draw(rng)
        if keep:
            steps.append((rows, raised.copy(), choices))
        rows = rows[~tables.play(rows, raised)[-1]]
    if keep:
        played, raises, weighed = zip(*steps, strict=True)
        episodes = np.concatenate(played)
        order, lengths = episodes.argsort(kind="stable"), np.bincount(episodes)
        made = np.concatenate(raises)[order], Choices.concatenate(weighed).select(order)
        keep(seeds, RecordedEpisodes(lengths.cumsum() - lengths, *made))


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


def _replay(
    game: Game, seeds: Numbers, places: Ints, raised: Floats, choices: Choices
) -> Iterator[Turn]:
    """Replay recorded episodes as one batch. Each episode's steps begin at `places`."""
    tables, rows = game.tables(Streams(seeds)), np.arange(len(seeds))
    tables.start(ALL)
    while len(rows):
        yield Turn(rows, tables.state(rows), choices.select(places[rows]))
        over = tables.play(rows, raised[places[rows]])[-1]
        rows, places = rows[~over], places + 1
