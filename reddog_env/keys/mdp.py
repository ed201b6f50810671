"""A game as the arrays that planners take."""

from typing import Any, NamedTuple

import numpy as np

from reddog_env.core.arrays import Floats, Ints

MAX_DENSE = 2**25
MAX_MOVES = 2**25


class MDP(NamedTuple):
    """States are in the order of `key.observations`, and then one more, in which episodes end."""

    P: Any
    """`P[a][s, t]` is the chance of `t` after `a` in `s`. It is one array, or, where that would
    take over 256 MB, a sparse matrix for each action."""
    R: Floats
    """`R[s, a]` is the expected reward."""
    start: Floats


def build_mdp(following: Ints, chances: Floats, rewards: Floats, start: Floats) -> MDP:
    """`following[s, a]` lists the states that may come next, and `chances[s, a]` their chances."""
    end, actions = rewards.shape
    size, sources = end + 1, np.arange(end).repeat(following.shape[-1])
    moves = [
        (np.append(chances[:, a], 1), (np.append(sources, end), np.append(following[:, a], end)))
        for a in range(actions)
    ]
    if actions * size**2 <= MAX_DENSE:
        transitions = np.zeros((actions, size, size))
        for matrix, (weights, cells) in zip(transitions, moves, strict=True):
            np.add.at(matrix, cells, weights)
    else:
        from scipy.sparse import csr_matrix

        transitions = np.empty(actions, object)
        for action, move in enumerate(moves):
            transitions[action] = csr_matrix(move, (size, size))
    return MDP(transitions, np.vstack([rewards, np.zeros(actions)]), np.append(start, 0))
