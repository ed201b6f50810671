"""Finds the game that a policy is to be graded in."""

from typing import Any

from reddog_env.audit import Audit, Change, EnvLike, audit
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.policies import Adapter

_BY_ID = "name the game by its id, to grade the policy in the game as it is"


def game_of(env: EnvLike | None, options: dict[str, Any], policy: Adapter) -> Game:
    """The game that `env` names, or else that of the env that the policy's model is attached to."""
    if isinstance(env, str):
        return make_game(env, **options)
    its_env, attached = policy.attachment or (None, None)
    if env is None and not (attached and attached.games):
        return make_game(DEFAULT_ID, **options)
    if env is not None and options:
        raise ValueError(f"an env brings its own options: leave out {', '.join(options)}")
    if attached and (env is None or env is its_env):
        # What the model itself sees and does is checked when it is bound.
        game = _unchanged_game(attached, Change.EPISODES | Change.TRUNCATES)
        return make_game(game.id, **game.options | options)
    assert env is not None
    found = audit(env)
    # A model's spaces say whether it wants its observations flattened, and it is shown them so.
    return _unchanged_game(found, ~Change.FLATTENS if policy.attachment else ~Change.NOTHING)


def _unchanged_game(found: Audit, refused: Change) -> Game:
    game, finding = found.only_game(_BY_ID), found.first(refused)
    if finding:
        raise ValueError(f"{finding}, so this env is not the key's game: {_BY_ID}")
    return game
