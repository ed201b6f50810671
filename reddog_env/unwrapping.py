"""Finds which game an env plays, and what its wrappers change, without running any of them.

A wrapper is recognised by the library classes that define its `step`, `reset` and similar methods.
So a subclass that overrides none of them is recognised too. Classes are compared by name, so that
Stable-Baselines3 need not be imported.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import gymnasium as gym
from gymnasium.vector import AsyncVectorEnv, VectorEnv, VectorWrapper

from reddog_env.games import Game


class VecEnv(Protocol):
    """Stable-Baselines3's kind of vector env."""

    def get_attr(self, attr_name: str, indices: None = None) -> list[Any]: ...


Env: TypeAlias = gym.Env[Any, Any] | VectorEnv | VecEnv
EnvLike: TypeAlias = str | Env
"""An id, an env or a vector env."""


class Change(Flag):
    """What a wrapper does to the game."""

    NOTHING = 0
    ACTIONS = auto()
    OBSERVATIONS = auto()
    REWARDS = auto()
    TRUNCATES = auto()
    """A time limit that some episodes reach."""
    FLATTENS = auto()
    """`FlattenObservation`. Like the next two, the grader can apply it again for a model."""
    NORMALIZES = auto()
    STACKS = auto()
    UNKNOWN = auto()


_DESCRIPTIONS = {
    Change.ACTIONS: "the actions",
    Change.OBSERVATIONS | Change.FLATTENS | Change.NORMALIZES | Change.STACKS: "the observations",
    Change.REWARDS: "the rewards",
    Change.TRUNCATES: "when episodes end, by a time limit",
}
_PLAYING_METHODS = "step", "step_async", "step_wait", "reset", "action_masks", "env_method"
_OUR_PACKAGES = "reddog_env", "reddog_agents"
_LIBRARIES = "gymnasium", "stable_baselines3"
_PASS_THROUGH_WRAPPERS = (
    *("Wrapper", "VectorWrapper", "VecEnv", "VecEnvWrapper", "OrderEnforcing", "PassiveEnvChecker"),
    *("Monitor", "VecMonitor", "RecordEpisodeStatistics", "RecordVideo", "VecVideoRecorder"),
    *("HumanRendering", "RenderCollection", "VecCheckNan", "Autoreset", "DictInfoToList"),
    *("ArrayConversion", "NumpyToTorch"),
)
_CHANGES = {
    **dict.fromkeys(_PASS_THROUGH_WRAPPERS, Change.NOTHING),
    **dict.fromkeys(("ActionWrapper", "VectorActionWrapper"), Change.ACTIONS),
    **dict.fromkeys(("ObservationWrapper", "VectorObservationWrapper"), Change.OBSERVATIONS),
    **dict.fromkeys(("RewardWrapper", "VectorRewardWrapper", "NormalizeReward"), Change.REWARDS),
    "TimeLimit": Change.TRUNCATES,
    "VecNormalize": Change.NORMALIZES,
    "VecFrameStack": Change.STACKS,
}
"""For each library class that defines a playing method, what that method changes."""


class Layer(NamedTuple):
    """A wrapper, or an env class, that changes the game or may do so."""

    name: str
    changes: Change
    problem: str = ""
    """For an `UNKNOWN` layer that is not simply an unrecognised class: the cause and remedy."""

    def __str__(self) -> str:
        changed = [words for kinds, words in _DESCRIPTIONS.items() if kinds & self.changes]
        if changed:
            return f"{self.name} changes {' and '.join(changed)}"
        return self.problem or (
            f"{self.name} is not recognised, and may change the game: if it changes no action, "
            "observation, reward or ending, pass ignore_wrappers=True"
        )


@dataclass
class Unwrapped:
    """What `unwrap` finds. Lists run from the innermost layer outwards."""

    games: set[Game] = field(default_factory=set)
    """Empty if the env is not one of ours, or cannot be asked."""
    layers: list[Layer] = field(default_factory=list)
    normalizers: list[Any] = field(default_factory=list)
    """Its `VecNormalize` wrappers."""
    stacks: list[int] = field(default_factory=list)
    """How many frames each `VecFrameStack` keeps."""

    def first(self, changes: Change) -> Layer | None:
        """The innermost layer that makes any of these changes, naming only those."""
        found = (one._replace(changes=one.changes & changes) for one in self.layers)
        return next((one for one in found if one.changes), None)

    def ignoring_unknown(self) -> Self:
        known = [one._replace(changes=one.changes & ~Change.UNKNOWN) for one in self.layers]
        return replace(self, layers=known)


def unwrap(env: Any) -> Unwrapped:
    """Look through every layer of an env, and through each env of a vector env."""
    kinds = {kind.__name__ for kind in type(env).__mro__}
    if not (isinstance(env, gym.Wrapper | VectorWrapper) or "VecEnvWrapper" in kinds):
        return _unwrap_base(env)
    inner = vars(env)["venv"] if "VecEnvWrapper" in kinds else env.env
    found = unwrap(inner)
    same_spaces = _spaces(env) == _spaces(inner)
    limit = vars(env).get("_max_episode_steps")
    changes = _changes(type(env), found.games, same_spaces, limit) | _patched(env)
    found.layers.append(Layer(type(env).__name__, changes))
    if changes & Change.NORMALIZES:
        found.normalizers.append(env)
    if changes & Change.STACKS:
        found.stacks.append(env.stacked_obs.n_stack)
    return found


def _unwrap_base(env: Any) -> Unwrapped:
    """For what lies under the wrappers: a single env, or a vector env."""
    name, definers = type(env).__name__, _definers(type(env)) - {"VecEnv"}
    if definers in ({"AsyncVectorEnv"}, {"SubprocVecEnv"}):
        return _unwrap_workers(env)
    game = getattr(env, "game", None)
    games = {game} if isinstance(game, Game) else set()
    is_known = definers in ({"SyncVectorEnv"}, {"DummyVecEnv"}) or (games and not definers)
    changes = _patched(env) if is_known else Change.UNKNOWN
    if games and _truncates(getattr(env, "max_episode_steps", None), games):
        changes |= Change.TRUNCATES
    inside = [unwrap(one) for one in getattr(env, "envs", ())]
    return _merged([*inside, Unwrapped(games, [Layer(name, changes)])])


def _unwrap_workers(envs: Any) -> Unwrapped:
    """For envs in other processes. An error would kill a worker, so each request must be safe.

    That rules out `spec`, which cannot be pickled if a wrapper was given a lambda. `str(env)` names
    the same classes, as in "<Monitor<RedDogEnv<RedDog-v0>>>".
    """
    name = type(envs).__name__
    if envs.closed:
        problem = (
            f"the {name} is closed, so its wrappers cannot be checked: grade before close(), or "
            "name the game and pass ignore_wrappers=True"
        )
        return Unwrapped(layers=[Layer(name, Change.UNKNOWN, problem)])
    call = envs.call if isinstance(envs, AsyncVectorEnv) else envs.env_method

    def attribute(attribute: str) -> Sequence[Any]:
        shared = all(call("has_wrapper_attr", attribute))
        return envs.get_attr(attribute) if shared else [None] * envs.num_envs

    classes, found = [*_subclasses(gym.Env)], []
    columns = map(attribute, ("game", "_max_episode_steps", "observation_space", "action_space"))
    for text, game, limit, *spaces in zip(call("__str__"), *columns, strict=True):
        chain = re.fullmatch(r"((?:<\w+)+?)(?: instance>|<[^<>]+-v\d+>>)>*", text)
        if not (chain and isinstance(game, Game)):
            return Unwrapped(layers=[Layer(text, Change.UNKNOWN)])
        names, layers = chain[1].split("<")[:0:-1], []
        same_spaces = spaces == [game.observation_space(), game.actions.space()]
        if limit is None or names.count("TimeLimit") > 1:
            limit = 1  # It cannot be read, so assume the strictest.
        for one in names:
            # Classes that share a name cannot be told apart, so all of them count.
            kinds = [kind for kind in classes if kind.__name__ == one]
            changes = Change.NOTHING if kinds else Change.UNKNOWN
            for kind in kinds:
                changes |= _changes(kind, {game}, same_spaces, limit)
            layers.append(Layer(one, changes))
        found.append(Unwrapped({game}, layers))
    return _merged(found)


def _changes(kind: type, games: set[Game], same_spaces: bool, limit: int | None) -> Change:
    """What a wrapper of this class changes. `limit` is its time limit, if it is one."""
    changes = Change.NOTHING
    for definer in _definers(kind):
        changes |= _CHANGES.get(definer, Change.UNKNOWN)
    if not _truncates(limit, games):
        changes &= ~Change.TRUNCATES
    name = kind.__name__ if _package(kind) in _LIBRARIES else None
    converts = name in ("FlattenObservation", "DtypeObservation", "RescaleAction")
    if name == "ClipAction" or (converts and same_spaces):  # The continuous games clip too.
        return Change.NOTHING
    return Change.FLATTENS if name == "FlattenObservation" else changes


def _truncates(limit: int | None, games: set[Game]) -> bool:
    return limit is not None and any(one.time_limit != limit < one.most_steps for one in games)


def _definers(kind: type) -> set[str]:
    """The classes that define its playing methods: ours are left out, and a user's is "?"."""
    owners = (
        next((one for one in kind.__mro__ if method in vars(one)), None)
        for method in _PLAYING_METHODS
    )
    others = [one for one in owners if one and _package(one) not in _OUR_PACKAGES]
    return {one.__name__ if _package(one) in _LIBRARIES else "?" for one in others}


def _patched(env: Env) -> Change:
    """A playing method can also be replaced on the instance."""
    is_patched = getattr(env, "__dict__", {}).keys() & _PLAYING_METHODS
    return Change.UNKNOWN if is_patched else Change.NOTHING


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _spaces(env: Any) -> tuple[object, object]:
    return env.observation_space, env.action_space


def _subclasses(kind: type[object]) -> Iterator[type]:
    for child in kind.__subclasses__():
        yield child
        yield from _subclasses(child)


def _merged(parts: Sequence[Unwrapped]) -> Unwrapped:
    layers = dict.fromkeys(layer for one in parts for layer in one.layers)
    return Unwrapped({game for one in parts for game in one.games}, list(layers))
