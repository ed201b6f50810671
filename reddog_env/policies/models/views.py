"""What a model was trained to see: a game's observations, perhaps flattened, normalised or stacked.

This is the one check on models, whether they come from Python or from a file. It goes by the
wrappers of a model's env, or else by its spaces and the last observations that it kept.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from reddog_env.core.arrays import Observations, State
from reddog_env.games import IDS, Game, make_game
from reddog_env.policies.base import Model, observe
from reddog_env.unwrapping import Change, Layer, Unwrapped

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecNormalize

_AS_A_FUNCTION = "grade a function that applies it and calls the model"
_NORMALIZED = (
    "load its statistics too: Algorithm.load(file, env=VecNormalize.load(statistics, envs)) in "
    "Python, or --vec-normalize FILE --trust on the command line"
)


@dataclass
class Stack:
    """`VecFrameStack`: the last few observations end to end, with zeros before the first."""

    frames: int
    stacked: Any = None

    def __call__(self, observations: Observations) -> Observations:
        count, width = observations.shape
        if self.stacked is None:
            self.stacked = np.zeros((count, self.frames * width), observations.dtype)
        self.stacked = np.hstack([self.stacked[:, width:], observations])
        return self.stacked


@dataclass
class View:
    """Turns states into a model's observations: `encode`, and then each of the `wrappers`."""

    encode: Callable[[State], Any]
    space: spaces.Space[Any]
    could_produce: Callable[[Any], bool]
    """Whether `encode` could have given this batch."""
    is_flattened: bool = False
    """Whether `encode` is Gymnasium's flattening, and not the game's own view."""
    wrappers: list[Callable[[Any], Any]] = field(default_factory=list)

    def __call__(self, state: State) -> Observations:
        observations = self.encode(state)
        for wrapper in self.wrappers:
            observations = wrapper(observations)
        return observations

    @property
    def stacks(self) -> list[Stack]:
        return [one for one in self.wrappers if isinstance(one, Stack)]

    def reset(self) -> None:
        for stack in self.stacks:
            stack.stacked = None


def view_of(model: Model, game: Game, found: Unwrapped | None = None) -> View:
    """How `model` must be shown `game`, given the wrappers of its env if it has one.

    Raises ValueError, with a remedy, if that is in doubt.
    """
    if found and (changed := found.first(Change.ACTIONS | Change.OBSERVATIONS)):
        raise ValueError(f"in the model's env, {changed}: {_AS_A_FUNCTION}")
    actions = getattr(model, "action_space", None)
    if actions not in (None, game.actions.space()):
        raise _mismatch("action_space", actions, game.actions.space(), game)
    space = getattr(model, "observation_space", game.observation_space())
    view, frames = _encoding(space, game)
    normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
    if found is None:
        view.wrappers = _inferred_wrappers(view, frames, normalizer)
    else:
        view.wrappers = [
            Stack(one.stacked_obs.n_stack) if "stacked_obs" in vars(one) else one.normalize_obs
            for one in found.vec_wrappers
        ]
        if np.prod([stack.frames for stack in view.stacks]) != frames:
            raise _mismatch("observation_space", space, view.space, game)
        # Flattened into floats, a game of several parts may have its flat variant's space.
        if found.first(Change.FLATTENS) and not (view.is_flattened or game.by_spread_alone):
            raise ValueError(f"{found.first(Change.FLATTENS)}: {_AS_A_FUNCTION}")
    _check_history(model, view, frames, game, normalizer, is_attached=found is not None)
    return view


def lost_history(model: Any) -> list[Layer]:
    """Loading an off-policy model onto an env erases the only sign that it used `VecNormalize`."""
    space = getattr(model, "observation_space", None)
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    if (
        getattr(model, "_last_obs", None) is not None
        or getattr(model, "_last_original_obs", None) is None
        or kept_originals(model)
        or model.get_vec_normalize_env() is not None
        or not any(isinstance(part, spaces.Box) for part in parts)  # No others can be normalised.
    ):
        return []
    problem = (
        "nothing shows whether the model trained behind VecNormalize, since it was loaded onto a "
        "new env: load it without one and name the game, or attach its VecNormalize, or pass "
        "ignore_wrappers=True if it had none"
    )
    return [Layer("VecNormalize", Change.UNKNOWN, problem)]


def _check_history(
    model: Model,
    view: View,
    frames: int,
    game: Game,
    normalizer: "VecNormalize | None",
    is_attached: bool,
) -> None:
    """Check what the model kept from training, since its present env may be another one."""
    last, space = getattr(model, "_last_obs", None), getattr(model, "observation_space", None)
    if normalizer is not None and normalizer.norm_obs:
        if not is_attached and frames == 1 and last is not None and view.could_produce(last):
            raise ValueError("the model did not train on normalised observations")
        statistics = normalizer.obs_rms
        parts = statistics.values() if isinstance(statistics, dict) else [statistics]
        seen, steps = min(part.count for part in parts), getattr(model, "num_timesteps", 0)
        if seen < steps:
            raise ValueError(
                f"the model trained for {steps:,} steps, but its VecNormalize has seen only "
                f"{int(seen):,} observations; {_NORMALIZED}. If you froze the statistics during "
                f"training, {_AS_A_FUNCTION}"
            )
    elif last is not None:
        _check_last_observations(last, view, frames, game)
    elif normalizer is None and kept_originals(model):
        raise ValueError(f"the model trained behind VecNormalize; {_NORMALIZED}")
    elif (
        not is_attached
        and frames > 1
        and any(make_game(one).observation_space() == space for one in IDS)
    ):
        raise _mismatch("observation_space", space, view.space, game)


def _encoding(space: spaces.Space[Any], game: Game) -> tuple[View, int]:
    """The encoding that has this space, or whose stacked frames have it; and how many frames."""
    plain = replace(game, flat=False)
    own = View(partial(observe, game), game.observation_space(), partial(_could_produce, game))
    if space == own.space:
        return own, 1
    flat_space = spaces.flatten_space(plain.observation_space())
    flattened = View(partial(_flatten, plain), flat_space, partial(_within, flat_space), True)
    for view in (own, flattened):
        box = view.space
        if isinstance(space, spaces.Box) and isinstance(box, spaces.Box):
            frames = space.low.size // box.low.size
            low, high = (np.repeat(bound, max(frames, 1)) for bound in (box.low, box.high))
            # In a game of one hand the two layouts are the same, so any type of number will do.
            kind = (space if game.by_spread_alone else box).dtype.type
            if space == spaces.Box(low, high, dtype=kind):
                return view, frames
    raise _mismatch("observation_space", space, own.space, game)


def _flatten(game: Game, state: State) -> Observations:
    """Gymnasium's `FlattenObservation`, which sorts the parts by name and codes numbers one-hot."""
    parts = [
        state[name][:, None] == np.arange(space.n) if hasattr(space, "n") else state[name]
        for name, (space, _) in sorted(game.features().items())
    ]
    return np.hstack(parts).astype(np.result_type(np.int64, *parts))


def _inferred_wrappers(
    view: View, frames: int, normalizer: "VecNormalize | None"
) -> list[Callable[[Any], Any]]:
    stack: list[Callable[[Any], Any]] = [Stack(frames)] * (frames > 1)
    if normalizer is None or not normalizer.norm_obs:
        return stack
    if normalizer.observation_space == view.space:
        return [normalizer.normalize_obs, *stack]
    if stack and normalizer.observation_space.shape == (frames * spaces.flatdim(view.space),):
        return [*stack, normalizer.normalize_obs]
    raise ValueError(f"the statistics are of {normalizer.observation_space}, not of this model's")


def _check_last_observations(last: Observations, view: View, frames: int, game: Game) -> None:
    """A trained model keeps its last observations, which this view must be able to produce."""
    if frames > 1:
        if game.single_step and last.reshape(len(last), frames, -1)[:, :-1].any():
            raise ValueError(f"its frames were not stacked as VecFrameStack does: {_AS_A_FUNCTION}")
        last = last.reshape(len(last) * frames, -1)
        last = last[last.any(axis=1)]
    if not view.could_produce(last):
        raise ValueError(
            f"the model was trained on observations that {game.id} with these options does not "
            f"show. Name the game that it was trained on; or, if it trained behind VecNormalize, "
            f"{_NORMALIZED}"
        )


def kept_originals(model: object) -> bool:
    """Only `VecNormalize` makes a model without a replay buffer keep original observations."""
    kept = getattr(model, "_last_original_obs", None) is not None
    return kept and not getattr(model, "buffer_size", None)


def _could_produce(game: Game, observations: Observations) -> bool:
    if game.flat:
        # Shares may have had another scale in training, such as that of a shoe with more decks.
        observations = np.where((observations > 0) & (observations < 1), 0, observations)
    try:
        game.state_of(observations)
    except ValueError:
        return False
    return True


def _within(space: spaces.Space[Any], batch: Observations) -> bool:
    highest = space.n - 1 if hasattr(space, "n") else space.high  # type: ignore[attr-defined]
    is_whole = space.dtype != np.int64 or (batch == np.round(batch)).all()
    return bool(is_whole and ((batch >= 0) & (batch <= highest)).all())


def _mismatch(name: str, its: object, games: object, game: Game) -> ValueError:
    return ValueError(
        f"the model's {name} is {its}, but that of {game.id} with these options is {games}: name "
        f"the id and options that it was trained on. If a wrapper changed them, {_AS_A_FUNCTION}"
    )
