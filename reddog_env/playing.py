"""Sits a policy at a batch of tables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from reddog_env.arrays import ALL, Floats, Ints, State, as_state
from reddog_env.games import Game
from reddog_env.policies import Policy, is_single_step, mix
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


def play_in_turn(
    policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator
) -> Iterator[Turn]:
    """The turns that `play` gives, but the policy plays each episode out before the next begins.

    That is all that a memory of its own can follow. The episodes are then replayed side by side.
    """
    table, raise_on = game.table(), policy.raise_on
    answers: list[Any] = []
    starts = []
    for seed in seeds.tolist():
        starts.append(len(answers))
        if policy.forget:
            policy.forget()
        table.seed(seed)
        seen, over = table.start(()), False
        while not over:
            if raise_on:
                raised = raise_on(game.flatten(seen) if game.flat else seen)
                answers.append(raised)
            else:
                state = {name: np.array([part]) for name, part in as_state(seen).items()}
                chances = policy.probabilities(state)
                raised = float(game.actions.raises[draw(chances, rng)[0]])
                answers.append((raised, *chances[0]))
            *_, over, seen = table.play(raised)
    return _replay(game, seeds, np.array(starts), np.array(answers))


def _replay(game: Game, seeds: Numbers, places: Ints, answers: Floats) -> Iterator[Turn]:
    tables, rows = game.tables(Streams(seeds)), np.arange(len(seeds))
    tables.start(ALL)
    while len(rows):
        given = answers[places[rows]]
        raised, chances = (
            (given, mix(game, given)) if given.ndim == 1 else (given[:, 0], given[:, 1:])
        )
        yield Turn(rows, tables.state(rows), chances)
        rows, places = rows[~tables.play(rows, raised.copy())[-1]], places + 1


def rollout(policy: Policy, game: Game, seeds: Numbers, rng: np.random.Generator) -> Iterator[Turn]:
    """Side by side if that can do no harm, and otherwise in turn."""
    together = policy.pure or policy.side_by_side or is_single_step(game)
    return (play if together else play_in_turn)(policy, game, seeds, rng)


def sample_play(policy: Policy, game: Game, episodes: int) -> tuple[State, Floats]:
    """The states and answers of some episodes, one whole episode after another."""
    return in_order(rollout(policy, game, spread_out(0, episodes), np.random.default_rng(0)))


def in_order(turns: Iterator[Turn]) -> tuple[State, Floats]:
    rows, states, answers = zip(*turns, strict=True)
    order = np.concatenate(rows).argsort(kind="stable")
    joined = {name: np.concatenate([one[name] for one in states])[order] for name in states[0]}
    return joined, np.concatenate(answers)[order]


def draw(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """A choice from each row."""
    passed = probabilities.cumsum(axis=1)[:, :-1] <= rng.random((len(probabilities), 1))
    choices: Ints = passed.sum(axis=1)
    return choices
