"""What a model was trained to see: a game's observations, perhaps flattened, normalised or stacked.

This is the one check on models, whether they come from Python or from a file. It goes by a model's
spaces and the last observations that it kept, and by the wrappers of its env if it has one.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from reddog_env.core.arrays import Observations, State
from reddog_env.games import IDS, Game, make_game
from reddog_env.policies.base import observe
from reddog_env.policies.models.normalizing import kept_originals, normalizer_of
from reddog_env.unwrapping import Change, Unwrapped

_AS_A_FUNCTION = "grade a function that applies it and calls the model"
_NORMALIZED = (
    "load its statistics too: Algorithm.load(file, env=VecNormalize.load(statistics, envs)) in "
    "Python, or --vec-normalize FILE --trust on the command line"
)


class View:
    """Turns states into a model's observations. `found` describes the model's env, if it has one.

    Making one raises ValueError, with a remedy, if what the model must be shown is in doubt.
    """

    def __init__(self, model: Any, game: Game, found: Unwrapped | None = None) -> None:
        if found and (changed := found.first(Change.ACTIONS | Change.OBSERVATIONS)):
            raise ValueError(f"in the model's env, {changed}: {_AS_A_FUNCTION}")
        actions = getattr(model, "action_space", None)
        if actions not in (None, game.actions.space()):
            raise _mismatch("action_space", actions, game)
        self.game, self.space = game, getattr(model, "observation_space", game.observation_space())
        self.flattened, self.frames = _layout(self.space, game)
        self.stacked: Any = None
        """The last frames end to end, as `VecFrameStack` keeps them. None before an episode."""
        if found:
            self._check_wrappers(found)
        self._before = self._after = _unchanged  # What is done before and after stacking.
        normalizer = normalizer_of(model, found)
        if normalizer and normalizer.norm_obs:
            self._use_statistics(model, normalizer, is_attached=bool(found))
        elif getattr(model, "_last_obs", None) is not None:
            self._check_last(model._last_obs)
        elif not normalizer and kept_originals(model):
            raise ValueError(f"the model trained behind VecNormalize; {_NORMALIZED}")
        elif not found and self.frames > 1 and _is_a_games_own(self.space):
            raise _mismatch("observation_space", self.space, game)

    def __call__(self, state: State) -> Observations:
        seen = self._before((_flatten if self.flattened else observe)(self.game, state))
        if self.frames > 1:
            past = np.tile(0 * seen, self.frames) if self.stacked is None else self.stacked
            seen = self.stacked = np.hstack([past[:, seen.shape[1] :], seen])
        return self._after(seen)

    def _check_wrappers(self, found: Unwrapped) -> None:
        if len(found.stacks) > 1 or len(found.normalizers) > 1:
            raise ValueError(f"the model's env stacks or normalises twice: {_AS_A_FUNCTION}")
        if max(found.stacks, default=1) != self.frames:
            raise _mismatch("observation_space", self.space, self.game)
        # Flattened into floats, a game of several parts may have its flat variant's space.
        if found.first(Change.FLATTENS) and not (self.flattened or self.game.by_spread_alone):
            raise ValueError(f"{found.first(Change.FLATTENS)}: {_AS_A_FUNCTION}")

    def _use_statistics(self, model: object, normalizer: Any, is_attached: bool) -> None:
        """Normalise as this `VecNormalize` does, unless it cannot be the one from training."""
        space, last = normalizer.observation_space, getattr(model, "_last_obs", None)
        if space == self.space:
            self._after = normalizer.normalize_obs
        elif self.frames > 1 and space.shape == (spaces.flatdim(self.space) // self.frames,):
            self._before = normalizer.normalize_obs
        else:
            raise ValueError(f"the statistics are of {space}, not of this model's observations")
        if not is_attached and self.frames == 1 and last is not None and self._could_show(last):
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

    def _check_last(self, last: Observations) -> None:
        """A trained model keeps its last observations, which this view must be able to show."""
        if self.frames > 1:
            frames = last.reshape(len(last), self.frames, -1)
            if self.game.single_step and frames[:, :-1].any():
                raise ValueError(
                    f"its frames were not stacked as VecFrameStack does: {_AS_A_FUNCTION}"
                )
            last = frames[frames.any(axis=2)]
        if not self._could_show(last):
            raise ValueError(
                f"the model was trained on observations that {self.game.id} with these options "
                "does not show. Name the game that it was trained on; or, if it trained behind "
                f"VecNormalize, {_NORMALIZED}"
            )

    def _could_show(self, batch: Observations) -> bool:
        """Whether these could be single frames that were not normalised."""
        if self.flattened:
            box = _flattened_space(self.game)
            is_whole = box.dtype != np.int64 or (batch == np.round(batch)).all()
            return bool(is_whole and ((batch >= 0) & (batch <= box.high)).all())
        if self.game.flat:
            # Shares may have had another scale in training, such as that of a shoe with more decks.
            batch = np.where((batch > 0) & (batch < 1), 0, batch)
        try:
            self.game.state_of(batch)
        except ValueError:
            return False
        return True


def _unchanged(seen: Observations) -> Observations:
    return seen


def _layout(space: spaces.Space[Any], game: Game) -> tuple[bool, int]:
    """Whether this is the space of Gymnasium's flattening and not the game's own; its frames."""
    if space == game.observation_space():
        return False, 1
    for flattened, box in ((False, game.observation_space()), (True, _flattened_space(game))):
        if isinstance(space, spaces.Box) and isinstance(box, spaces.Box):
            frames = space.low.size // box.low.size
            low, high = (np.repeat(bound, max(frames, 1)) for bound in (box.low, box.high))
            # In a game of one hand the two layouts are the same, so any type of number will do.
            kind = (space if game.by_spread_alone else box).dtype.type
            if space == spaces.Box(low, high, dtype=kind):
                return flattened, frames
    raise _mismatch("observation_space", space, game)


def _flattened_space(game: Game) -> Any:
    return spaces.flatten_space(replace(game, flat=False).observation_space())


def _flatten(game: Game, state: State) -> Observations:
    """Gymnasium's `FlattenObservation`, which sorts the parts by name and codes numbers one-hot."""
    parts = [
        state[name][:, None] == np.arange(space.n) if hasattr(space, "n") else state[name]
        for name, (space, *_) in sorted(game.features().items())
    ]
    return np.hstack(parts).astype(np.result_type(np.int64, *parts))


def _is_a_games_own(space: spaces.Space[Any]) -> bool:
    return any(make_game(one).observation_space() == space for one in IDS)


def _mismatch(name: str, its: object, game: Game) -> ValueError:
    own = game.actions.space() if name == "action_space" else game.observation_space()
    return ValueError(
        f"the model's {name} is {its}, but that of {game.id} with these options is {own}: name "
        f"the id and options that it was trained on. If a wrapper changed them, {_AS_A_FUNCTION}"
    )
