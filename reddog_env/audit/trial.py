"""Finds out what an unknown wrapper changes, by playing a copy of it around the bare game.

The copy's inner env is a spy, which notes what reaches the game and what the game answers. The
user's own env is never stepped.
"""

import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper

from reddog_env.audit.findings import PLAYING_METHODS, Change, Env, Finding
from reddog_env.core.arrays import Action, Actions, Bools, Observation, as_array
from reddog_env.env import RedDogEnv
from reddog_env.games import Game

Answer = tuple[Any, ...]
"""What `reset` or `step` returns."""

TRIAL_STEPS = 5000
_SAME_ACTION_SHARE = 0.25
"""Of episodes, those played with one action throughout, which may last longer than random ones."""


def try_copy(layer: Env, inside: list[Env], game: Game | None, steps: int) -> Finding:
    """What `layer` changes in about so many steps.

    `inside` lists the layers under it, and is empty for a subclass of the env itself.
    """
    name, trial, quiet = type(layer).__name__, None, io.StringIO()
    if game is None:
        return Finding(name, Change.UNKNOWN, "the game under it is not known")
    if not set(PLAYING_METHODS).isdisjoint(vars(layer)):
        return Finding(name, Change.UNKNOWN, "one of its methods was replaced")
    with redirect_stdout(quiet), redirect_stderr(quiet), warnings.catch_warnings(action="ignore"):
        try:
            spy = _Spy(_stand_in(layer, inside[0], game) if inside else _bare_env(game, None))
            twin = (
                _Beside(spy, deepcopy(layer))
                if isinstance(layer, RedDogEnv)
                else _copy_around(spy, layer, inside)
            )
            trial = _Trial(twin, spy, game)
            trial.play(max(steps // getattr(layer, "num_envs", 1), 2 * game.length))
        except Exception as error:  # The user's code may raise anything.
            seen = trial.changes if trial else Change.NOTHING
            return Finding(name, seen | Change.UNKNOWN, f"a copy of it failed with {error!r:.120}")
    return Finding(name, trial.changes)


def _stand_in(layer: Any, inner: Any, game: Game) -> Any:
    """An env of the same kind and spaces as `inner`, with nothing of the user's in it."""
    seen = getattr(inner, "single_observation_space", inner.observation_space)
    make = partial(_bare_env, game, seen)
    if isinstance(layer, gym.Wrapper):
        return make()
    if isinstance(layer, VectorWrapper):
        mode = inner.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        return SyncVectorEnv([make] * layer.num_envs, autoreset_mode=mode)
    from stable_baselines3.common.vec_env import DummyVecEnv

    envs = DummyVecEnv([make] * layer.num_envs)
    envs.seed(0)
    return envs


def _bare_env(game: Game, seen: spaces.Space[Any] | None) -> gym.Env[Any, Any]:
    # Loggers often read the "episode" that a monitor beneath them puts in the info.
    env = gym.wrappers.RecordEpisodeStatistics[Any, Any](RedDogEnv(game.id, **game.options))
    if seen is None or seen == env.observation_space:
        return env
    if seen == spaces.flatten_space(env.observation_space):
        return gym.wrappers.FlattenObservation(env)
    noise = deepcopy(seen)
    noise.seed(0)
    return gym.wrappers.TransformObservation(env, lambda _: noise.sample(), seen)


class _Spy:
    """Passes everything on to `env`, and notes each call that plays."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self.calls: list[tuple[str, Any]] = []
        """Each call's name, and its action or keywords."""
        self.answer: Any = None
        """A copy of the last one, which the wrapper cannot write into."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def reset(self, **keywords: object) -> Answer:
        self.calls.append(("reset", keywords))
        return self._noted(self._env.reset(**keywords))

    def step(self, action: Action) -> Answer:
        self.step_async(action)
        return self.step_wait()

    def step_async(self, action: Action) -> None:
        self.calls.append(("step", deepcopy(action)))

    def step_wait(self) -> Answer:
        return self._noted(self._env.step(self.calls[-1][1]))

    def _noted(self, answer: Answer) -> Answer:
        self.answer = deepcopy(_without_info(answer))
        return answer


def _copy_around(spy: _Spy, layer: Env, inside: list[Env]) -> Any:
    """Made from its attributes, since `deepcopy` cannot rebuild a `VecEnvWrapper`."""
    twin = object.__new__(type(layer))
    stand_ins = {id(one): spy for one in inside} | {id(layer): twin}
    if len(inside) > 1:
        stand_ins[id(inside[-1])] = spy.unwrapped
    methods = vars(layer).get("class_attributes")  # A `VecEnvWrapper` lists its class's.
    vars(twin).update(deepcopy(vars(layer), stand_ins | {id(methods): methods}))
    return twin


class _Beside(gym.Wrapper[Any, Any, Any, Any]):
    """Lets a subclass of the env be tried as a wrapper is: it plays in step with the spy."""

    def __init__(self, spy: Any, subclass: RedDogEnv) -> None:
        super().__init__(subclass)
        self._spy, self._subclass, subclass.render_mode = spy, subclass, None

    def reset(self, **keywords: Any) -> Answer:
        self._spy.reset(**keywords)
        return self.env.reset(**keywords)

    def step(self, action: Action) -> Answer:
        *_, expected = self._spy.step(action)
        outcome = self.env.step(action)
        if outcome[-1]["raise"] != expected["raise"]:
            self._spy.calls.clear()  # The action did not reach its game.
        return outcome

    def action_masks(self) -> Bools:
        return self._subclass.action_masks()


class _Trial:
    """Plays the copy at random, and compares its outside with what the spy saw."""

    def __init__(self, twin: Any, spy: _Spy, game: Game) -> None:
        self.twin, self.spy, self.game = twin, spy, game
        self.changes = Change.NOTHING
        self._seeds: list[str] = []
        self._is_gymnasiums = isinstance(twin, gym.Wrapper | VectorWrapper)
        mode = spy.metadata.get("autoreset_mode")
        self._needs_resets = isinstance(twin, gym.Wrapper) or mode is AutoresetMode.DISABLED

    def play(self, steps: int) -> None:
        rng, actions = np.random.default_rng(0), deepcopy(self.twin.action_space)
        actions.seed(0)
        sample: Callable[[], Any] = actions.sample
        if not self._is_gymnasiums:  # Stable-Baselines3's space is that of one table.
            sample = partial(_sample_batch, actions, self.twin.num_envs)
        self._reset(**{"seed": 0} if self._is_gymnasiums else {})
        action, repeats = sample(), False
        for _ in range(steps):
            if Change.ACTIONS in self.changes:  # Nothing can be graded behind it.
                return
            if self._step(action):
                repeats = rng.random() < _SAME_ACTION_SHARE
                action = sample()
                if self._needs_resets:
                    self._reset()
            elif not repeats:
                action = sample()
        # A wrapper that seeds the first episode does no harm, but one that seeds them all does.
        self._note(Change.EPISODES, len(set(self._seeds)) < len(self._seeds) - 1)

    def _reset(self, **keywords: int) -> None:
        self.spy.calls.clear()
        seen, *_ = _without_info(self.twin.reset(**keywords))
        names = [name for name, _ in self.spy.calls]
        self._note(Change.ACTIONS, "step" in names)
        self._note(Change.EPISODES, names != ["reset"])
        for given in (given for name, given in self.spy.calls if name == "reset"):
            self._note(Change.EPISODES, bool((given.get("options") or {}).get("cards")))
            self._seeds += [] if given.get("seed") is None else [repr(given["seed"])]
        self._compare_observations(seen)

    def _step(self, action: Action) -> bool:
        """Whether an episode ended."""
        self._compare_masks()
        self.spy.calls.clear()
        seen, reward, *ends = _without_info(self.twin.step(deepcopy(action)))
        _, paid, *ended = self.spy.answer
        calls = self.spy.calls
        passed_on = [name for name, _ in calls] == ["step"] and _same(action, calls[0][1])
        self._note(Change.ACTIONS, not passed_on)
        self._note(Change.REWARDS, not _same(reward, paid))
        # Gymnasium gives `terminated` and `truncated`, and Stable-Baselines3 only `done`.
        over, was_over = ends[0] | ends[-1], ended[0] | ended[-1]
        self._note(Change.EPISODES, not (_same(ends[0], ended[0]) and _same(over, was_over)))
        self._compare_observations(seen)
        return bool(np.count_nonzero(over | was_over))

    def _compare_observations(self, seen: Observation) -> None:
        shown = self.spy.answer[0]
        if Change.FLATTENS in self.changes or not _same(seen, shown):
            is_single = isinstance(self.twin, gym.Wrapper)
            flattens = is_single and _same(seen, spaces.flatten(self.spy.observation_space, shown))
            self.changes |= Change.FLATTENS if flattens else Change.OBSERVATIONS

    def _compare_masks(self) -> None:
        """Where only one action differs from the others, any mask gives the same play."""
        if self.game.actions.continuous or isinstance(self.twin, VectorWrapper):
            return
        if not self._is_gymnasiums:
            shown, true = (
                np.array(one.env_method("action_masks")) for one in (self.twin, self.spy)
            )
        elif hasattr(type(self.twin), "action_masks"):
            shown, true = self.twin.action_masks(), self.spy.unwrapped.action_masks()
        else:
            return
        self._note(Change.MASKS, bool(np.any((as_array(shown) != true)[true.sum(axis=-1) > 1])))

    def _note(self, change: Change, happened: bool) -> None:
        if happened:
            self.changes |= change


def _sample_batch(space: spaces.Space[Any], size: int) -> Actions:
    return np.array([space.sample() for _ in range(size)])


def _without_info(answer: Answer) -> Answer:
    """Stable-Baselines3's `reset` gives the observations alone."""
    return answer[:-1] if isinstance(answer, tuple) else (answer,)


def _same(one: Observation, other: Observation) -> bool:
    """Equal but for their type, or for rounding to float32."""
    if isinstance(one, int | float | np.generic) and type(one) is type(other) and one == other:
        return True  # The usual case, and many times quicker.
    if isinstance(one, dict) or isinstance(other, dict):
        both = isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys()
        return both and all(_same(part, other[name]) for name, part in one.items())
    first, second = (as_array(each).astype(np.float32) for each in (one, other))
    return first.shape == second.shape and bool((first == second).all())
