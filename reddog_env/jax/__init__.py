"""The games in JAX, with gymnax's interface and an exact regret inside `jit`.

It needs the extra `reddog-env[jax]`, so nothing else imports it.
"""

from reddog_env import games
from reddog_env.jax.env import Env, Params
from reddog_env.jax.paytables import BankrollPaytablesEnv, HandPaytablesEnv
from reddog_env.jax.rules import BankrollEnv, ContinuousHandEnv, HandEnv, ShoeEnv

__all__ = ["Env", "Params", "make"]

_ENVS: dict[type[games.Game], type[Env]] = {
    games.Hand: HandEnv,
    games.ContinuousHand: ContinuousHandEnv,
    games.InBetween: HandEnv,
    games.ContinuousInBetween: ContinuousHandEnv,
    games.Bankroll: BankrollEnv,
    games.Shoe: ShoeEnv,
    games.HandPaytables: HandPaytablesEnv,
    games.BankrollPaytables: BankrollPaytablesEnv,
}


def make(
    env_id: str = games.DEFAULT_ID, *, legacy: bool = False, **options: object
) -> tuple[Env, Params]:
    """An env and its parameters, as `gymnax.make` gives them.

    Args:
        env_id: The id of any game but the memory and counter games, plain or flat.
        legacy: Whether `step` gives gymnax 0.0.9's five values, as Rejax and PureJaxRL expect.
        options: The game's options, such as `decks=6`.
    """
    game = games.make_game(env_id, **options)
    if type(game) not in _ENVS:
        ids = [one for one, (kind, flat) in games.IDS.items() if kind in _ENVS and not flat]
        raise ValueError(f"{game.id} is not available in JAX: use {', '.join(ids)}, flat or not")
    env = _ENVS[type(game)](game, legacy)
    return env, env.default_params
