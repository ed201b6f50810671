"""Hands a second on one core, beside other card-game environments and two floors.

Run it with `make bench`. The peers play other games, so the ratios compare engines, not tasks.
Every case is timed in turn, several times over, and its best round counts: a busy machine can
slow a round down, but cannot speed it up.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
import numpy as np
from rich.console import Console
from rich.table import Table

from reddog_env.games import IDS

ROUNDS, SECONDS = 25, 0.05
BIG, SMALL = 16384, 64

Play = Callable[[], int]
"""Plays for a moment, and returns the number of hands played."""


class Empty(gym.Env[int, int]):
    """The floor for a single env: it does nothing."""

    observation_space = gym.spaces.Discrete(13)  # type: ignore[assignment]
    action_space = gym.spaces.Discrete(5)  # type: ignore[assignment]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        return 0, 0.0, True, False, {}


def single(env_id: str) -> Play:
    """A step is a hand: in Blackjack, action 0 sticks, which ends the hand at once."""
    env = gym.make(env_id)
    env.reset(seed=0)
    action = 0 if isinstance(env.action_space, gym.spaces.Discrete) else env.action_space.sample()

    def play() -> int:
        for _ in range(200):
            if env.step(action)[2]:
                env.reset()
        return 200

    return play


def batched(env_id: str, size: int) -> Play:
    envs = gym.make_vec(env_id, size, autoreset_mode="SameStep")
    envs.reset(seed=0)
    actions = envs.action_space.sample()
    return lambda: len(envs.step(actions)[1])


def one_draw(size: int) -> Play:
    """The floor for a batch: one random integer a hand."""
    rng = np.random.default_rng(0)
    return lambda: len(rng.integers(16575, size=size))


def envpool_blackjack(size: int) -> Play:
    import envpool

    envs = envpool.make_gymnasium("Blackjack-v1", num_envs=size, num_threads=1)
    envs.reset()
    stick = np.zeros(size, np.int32)
    return lambda: int(envs.step(stick)[2].sum())


def pgx_fused(size: int) -> Play:
    """Pgx at its quickest: the deal and a fixed policy's two moves compiled into one call."""
    import jax
    import pgx

    game = pgx.make("kuhn_poker")

    def hands(key: Any) -> Any:
        key, deal = jax.random.split(key)
        state = jax.vmap(game.init)(jax.random.split(deal, size))
        for _ in range(2):
            state = jax.vmap(game.step)(state, state.legal_action_mask.argmax(axis=1))
        return key, state

    jitted, key = jax.jit(hands), jax.random.PRNGKey(0)

    def play() -> int:
        nonlocal key
        key, state = jitted(key)
        return int(np.asarray(state.terminated).sum())

    return play


def pgx_steps(size: int) -> Play:
    """Pgx as its own training examples drive it: a jitted step that resets finished hands."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    game = pgx.make("kuhn_poker")

    def step(key: Any, state: Any) -> Any:
        key, act, deal = jax.random.split(key, 3)
        actions = act_randomly(act, state.legal_action_mask)
        return key, jax.vmap(auto_reset(game.step, game.init))(
            state, actions, jax.random.split(deal, size)
        )

    jitted, key = jax.jit(step), jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(game.init))(jax.random.split(key, size))

    def play() -> int:
        nonlocal key, state
        key, state = jitted(key, state)
        return int(np.asarray(state.terminated).sum())

    return play


def openspiel_blackjack() -> Play:
    import random

    import pyspiel

    game = pyspiel.load_game("blackjack")

    def play() -> int:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(
                random.choice(state.legal_actions()) if state.is_chance_node() else 1
            )
        return 1

    return play


def cases() -> dict[str, Play]:
    gym.register("Empty-v0", Empty)  # type: ignore[arg-type]
    gym.register("Bare-v0", Empty, order_enforce=False, disable_env_checker=True)  # type: ignore[arg-type]
    plays = {env_id: single(env_id) for env_id in IDS}
    for size in (SMALL, BIG):
        plays[f"RedDog-v0 × {size}"] = batched("RedDog-v0", size)
    for env_id in ("RedDogShoe-v0", "RedDogBankroll-v0"):
        plays[f"{env_id} × {BIG}"] = batched(env_id, BIG)
    plays["Blackjack-v1"] = single("Blackjack-v1")
    plays["empty env"] = single("Empty-v0")
    plays["empty env, no wrappers"] = single("Bare-v0")
    plays["one draw"] = one_draw(BIG)
    peers: list[tuple[str, str, Callable[[], Play]]] = [
        *(("envpool", f"EnvPool × {n}", partial(envpool_blackjack, n)) for n in (SMALL, 1024, BIG)),
        ("pgx", "Pgx", partial(pgx_steps, BIG)),
        ("pgx", "Pgx, whole hands fused", partial(pgx_fused, BIG)),
        ("pyspiel", "OpenSpiel", openspiel_blackjack),
    ]
    return plays | {name: make() for module, name, make in peers if find_spec(module)}


def rate(play: Play) -> float:
    hands, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < SECONDS:
        hands += play()
    return hands / seconds


TARGETS = [
    ("RedDog-v0", "Blackjack-v1", 40),
    ("RedDog-v0", "empty env", 0.5),
    *((env_id, "Blackjack-v1", 10) for env_id in IDS if env_id != "RedDog-v0"),
    (f"RedDog-v0 × {BIG}", "EnvPool at its best", 100),
    (f"RedDog-v0 × {BIG}", "Pgx", 15),
    (f"RedDog-v0 × {BIG}", "one draw", 0.25),
    (f"RedDog-v0 × {SMALL}", "EnvPool at its best", 5),
    (f"RedDogShoe-v0 × {BIG}", "EnvPool at its best", 10),
    (f"RedDogBankroll-v0 × {BIG}", "EnvPool at its best", 10),
]


def report(rates: dict[str, float]) -> None:
    speeds = Table("Case", "Hands a second")
    for name, speed in rates.items():
        speeds.add_row(name, f"{speed:,.0f}")
    if pools := [speed for name, speed in rates.items() if name.startswith("EnvPool")]:
        rates = rates | {"EnvPool at its best": max(pools)}
    ratios = Table("Case", "Against", "Ratio", "Target", "")
    for ours, theirs, target in TARGETS:
        if theirs in rates:
            ratio = rates[ours] / rates[theirs]
            verdict = "met" if ratio >= target else "MISSED"
            ratios.add_row(ours, theirs, f"{ratio:.3g}", f"{target:g}", verdict)
        else:
            ratios.add_row(ours, theirs, "", f"{target:g}", "not installed")
    Console().print(speeds, ratios)


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    plays = cases()
    rounds = [{name: rate(play) for name, play in plays.items()} for _ in range(ROUNDS)]
    report({name: max(speeds[name] for speeds in rounds) for name in plays})


if __name__ == "__main__":
    main()
