"""Grades any policy against the answer key.

`grade` adapts the policy, finds its game, binds the two and probes for a memory. It then computes
the grade, or else estimates it by playing.
"""

from typing import Any

from reddog_env.core import checks
from reddog_env.core.streams import check_seed
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.grading.estimating import estimate
from reddog_env.grading.ledger import CriticErrors, Ledger
from reddog_env.grading.results import Evaluation, Grade, Mistake, Progress, SpreadGrade
from reddog_env.keys import ExactKey, key_of, listed_key_of
from reddog_env.policies import Adapter, Memory, Policy, PolicyLike, adapt, bind
from reddog_env.policies.base import OnEpisodes
from reddog_env.policies.memory import probed
from reddog_env.unwrapping import Change, EnvLike, Unwrapped, unwrap

MAX_EPISODES = 10_000_000
_BY_ID = "name the game by its id, to grade the policy in that game without wrappers"


def grade(
    policy: PolicyLike,
    env_id: EnvLike | None = None,
    *,
    gamma: float = 1,
    episodes: int | None = None,
    seed: int = 0,
    ignore_wrappers: bool = False,
    **options: object,
) -> Grade:
    """A policy's regret: how much less it wins, in expectation, than the optimal policy.

    The grade is computed exactly, unless the game deals through a shoe, or the policy has a memory
    or answers differently when asked again. Then it is estimated by playing, and says so.

    Args:
        policy: A function from one observation to one action, an object with Stable-Baselines3's
            `predict` (played greedily), a built-in name such as "seven", or an adapter such as
            `table`. One with a `reset()` method must be wrapped in `stateful` or `memoryless`.
        env_id: The game's id, or an env of that game. By default it is the game that the policy
            was trained on, if it has an env or a `game` attribute, and otherwise "RedDog-v0".
        gamma: The discount. The first step's reward is not discounted.
        episodes: How many to play, where the grade is an estimate.
        seed: Chooses those episodes.
        ignore_wrappers: Declares that wrappers which are not recognised change nothing.
        options: The game's options, such as `decks=6`.
    """
    adapter = adapt(policy, ignore_wrappers=ignore_wrappers)
    game = game_of(env_id, options, adapter, ignore_wrappers)
    return grade_in(game, adapter, episodes, seed, gamma=gamma)


def evaluate(
    policy: PolicyLike,
    env_id: EnvLike | None = None,
    *,
    gamma: float = 1,
    ignore_wrappers: bool = False,
    **options: object,
) -> Evaluation:
    """A policy's exact V, Q, state visits and gradient.

    The policy must have no memory, and the game's states must be few enough to list.

    Args:
        policy: Anything that `grade` takes.
        env_id: The game's id, or an env of that game; by default, as for `grade`.
        gamma: The discount. The first step's reward is not discounted.
        ignore_wrappers: As for `grade`.
        options: The game's options.
    """
    adapter = adapt(policy, ignore_wrappers=ignore_wrappers)
    game = game_of(env_id, options, adapter, ignore_wrappers)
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


def grade_in(
    game: Game,
    policy: PolicyLike,
    episodes: int | None = None,
    seed: int = 0,
    progress: Progress = lambda share: None,
    gamma: float = 1,
    keep: OnEpisodes | None = None,
) -> Grade:
    """`grade`, for a `Game`. If it is estimated, `keep` is called with the episodes played."""
    if episodes is not None:
        episodes = checks.whole("episodes", episodes, 2, MAX_EPISODES)
    seed, exact_key = check_seed(seed), listed_key_of(game, gamma)
    bound = bind(policy, game, gamma)
    # Probing allows an exact grade, or play in batches. A function of one observation gains neither
    # in a shoe, unless it has a critic, which is graded only for a policy without a memory.
    if exact_key or bound.values.critic or not bound.act_one:
        bound = probed(bound, game)
    if exact_key and bound.memory is Memory.NONE:
        return compute(bound, exact_key, progress)
    return estimate(bound, key_of(game, gamma), episodes, seed, progress, keep)


def compute(policy: Policy, key: ExactKey, progress: Progress) -> Grade:
    """The exact grade of a policy without a memory, in a game whose states can be listed."""
    ledger, errors, regret = Ledger(key), CriticErrors(policy, key), 0.0
    numbers = key.game.paytable_numbers
    by_paytable = dict.fromkeys(numbers, 0.0)
    for stage in key.walk(policy.choose_afresh, valued=bool(errors.values.critic)):
        # `met` is how often each state comes up, and `visits` is the same with the discount.
        regrets = ledger.add(stage.states, stage.choices, stage.met, stage.visits)
        # These add up to best - value, but unlike that difference they are exactly 0 when optimal.
        lost = float(stage.visits @ regrets)
        regret += lost
        if numbers:  # A stage has one paytable, which episodes draw with a chance of 1 in so many.
            by_paytable[int(stage.states["paytable"][0])] += lost * len(numbers)
        ledger.keep_costliest()
        errors.add_q_values(stage.states, stage.met)
        if stage.own_values is not None:
            errors.add_critic(stage.states, stage.own_values, stage.met)
        value = stage.value
        progress(stage.progress)
    return Grade(
        value=value if regret else float(key.value),  # Rounding must not set the two apart.
        optimal_value=float(key.value),
        regret=regret,
        exact=True,
        stderr=0.0,
        by_paytable=by_paytable or None,
        **ledger.fields(1),
        **errors.fields(exact=True),
    )


def game_of(
    env: EnvLike | None, options: dict[str, Any], policy: Adapter, ignore_wrappers: bool = False
) -> Game:
    """The game that `env` names, or else the one that the policy was trained on."""
    if isinstance(env, str):
        return make_game(env, **options)
    if env is not None and options:
        raise ValueError(f"an env brings its own options: leave out {', '.join(options)}")
    if env is not None and env is not policy.env:
        found = unwrap(env).ignoring_unknown() if ignore_wrappers else unwrap(env)
        if policy.wrappers and (found.normalizers or found.stacks):
            raise ValueError("attach this env to the model instead: Algorithm.load(file, env=env)")
        # A model is given flattened observations if its spaces ask for them, so that is allowed.
        allowed = Change.FLATTENS if policy.wrappers else Change.NOTHING
        return _unchanged_game(found, refused=~allowed)
    game = policy.game or make_game(DEFAULT_ID)
    if policy.env is not None and policy.wrappers:
        # Changes to what the model sees and does are checked when it is bound.
        game = _unchanged_game(policy.wrappers, refused=Change.TRUNCATES)
    return make_game(game.id, **game.options | options) if options else game


def _unchanged_game(found: Unwrapped, refused: Change) -> Game:
    """The one game that an env plays, unless a wrapper makes a `refused` change."""
    changed, unknown = found.first(refused & ~Change.UNKNOWN), found.first(Change.UNKNOWN)
    if len(found.games) > 1:
        raise ValueError(f"these envs play different games: {_BY_ID}")
    if changed:
        raise ValueError(f"{changed}, so this env does not play the plain game: {_BY_ID}")
    if unknown and (unknown.problem or found.games):
        raise ValueError(str(unknown))
    if not found.games:
        raise TypeError(f"no Red Dog game can be found in this env: {_BY_ID}")
    return next(iter(found.games))
