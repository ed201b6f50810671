"""Tables of actions, values or probabilities, and functions that give their rows, as policies."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray

from reddog_env.core.actions import Choices, WholeFloats
from reddog_env.core.arrays import State, as_array, unbatch
from reddog_env.games import Game
from reddog_env.keys import listed_key_of
from reddog_env.policies.arrays import Lookup, by_parts
from reddog_env.policies.base import Adapter, Memory, Policy, adapter_of, observe
from reddog_env.policies.functions import checked, chosen, greedy
from reddog_env.policies.labelled.lookups import actions_by_label, in_action_order, rows_by_label


def q_values(source: object) -> Adapter:
    """A policy that plays greedily on action values, which are then graded too.

    Args:
        source: A function from a batch of observations to `(batch, actions)` values; an array
            indexed by the observation, with actions last; or a dict or DataFrame with a row for
            each observation. A `Dict` observation indexes by its parts in the documented order.
    """
    return _from_rows("q_values", source, greedy, batched=True)


def stochastic(function: object, *, batched: bool = False) -> Adapter:
    """Each action's probability.

    Args:
        function: From an observation to its probabilities; or an array, dict or DataFrame of
            them, laid out as a Q-table is.
        batched: Whether the function takes a batch of observations.
    """
    return _from_rows("stochastic", function, _drawing, batched)


def action_table(actions: object) -> Adapter:
    """An array, or a labelled table, that holds an action for each observation."""

    def bind(game: Game) -> Policy:
        look_up: Lookup | None = actions_by_label(actions, game)
        if not look_up:
            array = WholeFloats(game.actions, patience=0)(as_array(actions))
            has_axis = game.actions.continuous and array.shape[-1:] == (1,)
            look_up = _by_position(array, game, action_axes=has_axis)
        shape = (-1, *(game.actions.space().shape or ()))
        return Policy(lambda state: chosen(game, look_up(state).reshape(shape), state), Memory.NONE)

    return Adapter(bind)


def row_lookup(table: object, game: Game) -> Lookup:
    """A function from a batch of states to their rows, with a column for each action."""
    return rows_by_label(table, game) or _by_position(as_array(table), game, action_axes=1)


def _from_rows(
    name: str, source: Any, play: Callable[[Lookup, Game, Memory], Policy], batched: bool
) -> Adapter:
    """`play` makes a policy from the rows that `source`, a table or a function, gives."""
    if isinstance(source, Adapter) and not callable(source):
        raise TypeError(f"{name}() goes innermost among adapters, as in memoryless({name}(...))")

    def ask(game: Game, state: State) -> Any:
        batch = observe(game, state)
        if batched:
            return in_action_order(source(batch), game)
        # Each answer is copied at once, since the function may write the next one over it.
        return [as_array(in_action_order([source(one)], game))[0] for one in unbatch(batch)]

    def bind(game: Game) -> Policy:
        if game.actions.continuous:
            raise ValueError(
                f"{game.id} has continuous actions, which {name}() cannot list: grade a function "
                "that gives an action, a model through reddog_env.sampled, or a critic through "
                "reddog_env.with_critic"
            )
        if callable(source):
            return play(partial(ask, game), game, Memory.UNKNOWN)
        return play(row_lookup(source, game), game, Memory.NONE)

    return adapter_of(source, bind) if callable(source) else Adapter(bind)


def _drawing(rows: Lookup, game: Game, memory: Memory) -> Policy:
    def choose(state: State) -> Choices:
        raises = game.actions.raises
        return Choices(raises, checked(rows(state), (len(state["spread"]), len(raises))))

    return Policy(choose, memory)


def _by_position(array: NDArray[Any], game: Game, action_axes: int) -> Lookup:
    """An array has a row for each of `key.observations`, or an axis for each part of one."""
    has_rows = array.ndim == 1 + action_axes and not game.by_spread_alone
    if not (has_rows and (key := listed_key_of(game))):
        return by_parts(array, game, action_axes)
    if len(array) != len(key.states["spread"]):
        raise ValueError(
            f"the array has {len(array):,} rows, but key.observations has "
            f"{len(key.states['spread']):,} in {game}"
        )
    return lambda state: array[key.rows(state)]
