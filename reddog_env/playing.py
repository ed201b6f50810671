"""Sits a policy at a batch of tables."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reddog_env.arrays import ALL, Floats, Ints, State
from reddog_env.games import Game
from reddog_env.policies import Policy
from reddog_env.streams import Numbers, Streams, spread_out


class Turn(NamedTuple):
    """One decision at each table that is still playing."""

    rows: Ints
    state: State
    probabilities: Floats


def play(policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator) -> Iterator[Turn]:
    """One episode for each seed, side by side. `rng` makes the policy's random choices."""
    tables, rows = game.tables(Streams(seeds)), np.arange(len(seeds))
    tables.start(ALL)
    if policy.forget:
        policy.forget()
    while len(rows):
        state = tables.state(rows)
        # A memory has a place for every table, so finished tables must stay in its batch.
        if policy.forget:
            probabilities = policy.probabilities(tables.state())[rows]
        else:
            probabilities = policy.probabilities(state)
        yield Turn(rows, state, probabilities)
        over = tables.play(rows, game.actions.raises[draw(probabilities, rng)])[-1]
        rows = rows[~over]


def sample_play(policy: Policy, game: Game, episodes: int) -> tuple[State, Floats]:
    """The states and answers of some episodes, one whole episode after another."""
    turns = list(play(policy, game, spread_out(0, episodes), np.random.default_rng(0)))
    rows, states, answers = zip(*turns, strict=True)
    order = np.concatenate(rows).argsort(kind="stable")
    joined = {name: np.concatenate([one[name] for one in states])[order] for name in states[0]}
    return joined, np.concatenate(answers)[order]


def draw(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """A choice from each row."""
    passed = probabilities.cumsum(axis=1)[:, :-1] <= rng.random((len(probabilities), 1))
    choices: Ints = passed.sum(axis=1)
    return choices
