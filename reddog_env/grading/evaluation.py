"""A policy's own values, visits, gradient and returns, all exact."""

from dataclasses import dataclass, field

from reddog_env.audit import EnvLike
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, Observations
from reddog_env.core.dispatch import html_of
from reddog_env.games import Game
from reddog_env.grading.probing import probed
from reddog_env.grading.subjects import game_of
from reddog_env.keys import listed_key_of
from reddog_env.keys.base import Returns
from reddog_env.policies import Memory, PolicyLike, adapt, bind


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """Each array has a row for each of `observations`, and some have a column for each action."""

    value: float
    """The expected discounted return."""
    observations: Observations = field(repr=False)
    v: Floats = field(repr=False)
    visits: Floats = field(repr=False)
    """How often an episode meets each state, with each step discounted."""
    returns: Returns = field(repr=False)
    """The undiscounted return's values, and their probabilities."""
    _game: Game = field(repr=False)
    _choices: Choices = field(repr=False)
    _q: Floats = field(repr=False)

    def __repr__(self) -> str:
        return f"Evaluation({self._game.id}, value={self.value:.6g}, states=<{len(self.v)}>)"

    def _repr_html_(self) -> str:
        return html_of(self)

    @property
    def probabilities(self) -> Floats:
        return self._game.actions.probabilities(self._choices)

    @property
    def q(self) -> Floats:
        """The worth of each action, with this policy playing on after it."""
        if self._game.actions.continuous:
            raise ValueError("continuous actions have no row of values: use key.q(seen, action)")
        return self._q

    @property
    def gradient(self) -> Floats:
        """Of `value`, by each state's softmax logits: the policy gradient theorem, term by term."""
        advantages = self.q - self.v[:, None]
        return self.visits[:, None] * self.probabilities * advantages


def evaluate(
    policy: PolicyLike, env_id: EnvLike | None = None, *, gamma: float = 1, **options: object
) -> Evaluation:
    """All that the key knows of a policy without a memory, in a game whose states can be listed.

    Args:
        policy: Anything that `grade` takes.
        env_id: The game's id, or an env of that game; by default, as for `grade`.
        gamma: The discount. The first step's reward is not discounted.
        options: The game's options.
    """
    adapter = adapt(policy)
    game = game_of(env_id, options, adapter)
    key = listed_key_of(game, gamma)
    if not key:
        raise ValueError(f"{game.id} has too many states to list: reddog_env.grade estimates there")
    bound = probed(bind(adapter, game, gamma), game)
    if bound.memory is not Memory.NONE:
        raise ValueError(
            "the policy has a memory or is random, so it has no one answer for each state: give "
            "its probabilities through reddog_env.stochastic, or let reddog_env.grade estimate"
        )
    choices = bound.choose_afresh(key.states)
    value, visits = key.visits(choices)
    v, q = key.own_values(choices)
    return Evaluation(
        value=value,
        observations=key.observations,
        v=v,
        visits=visits,
        returns=key.returns(choices),
        _game=game,
        _choices=choices,
        _q=q,
    )
