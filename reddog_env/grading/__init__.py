"""Grades any policy against the answer key."""

from reddog_env.audit import EnvLike
from reddog_env.core import checks
from reddog_env.core.streams import check_seed
from reddog_env.games import Game
from reddog_env.grading.estimating import estimate
from reddog_env.grading.evaluation import Evaluation, evaluate
from reddog_env.grading.exact import compute
from reddog_env.grading.probing import probed
from reddog_env.grading.results import Grade, Mistake, Progress, SpreadGrade
from reddog_env.grading.subjects import game_of
from reddog_env.keys import key_of, listed_key_of
from reddog_env.policies import Memory, PolicyLike, adapt, bind
from reddog_env.policies.rollouts import OnEpisodes

MAX_EPISODES = 10_000_000


def grade(
    policy: PolicyLike,
    env_id: EnvLike | None = None,
    *,
    gamma: float = 1,
    episodes: int | None = None,
    seed: int = 0,
    **options: object,
) -> Grade:
    """How far a policy falls short of the best one.

    The grade is computed exactly, unless the game deals through a shoe, or the policy has a memory
    or answers differently when asked again. Then it is estimated by playing, and says so.

    Args:
        policy: A function from one observation to one action, an object with Stable-Baselines3's
            `predict` (played greedily), a built-in name such as "seven", or an adapter such as
            `table` or `stateful`. Its `reset()`, if it has one, is called before each episode.
        env_id: The game's id, or an env of that game. By default it is the game of the env that
            a model is attached to, or else "RedDog-v0".
        gamma: The discount. The first step's reward is not discounted.
        episodes: How many to play, where the grade is an estimate.
        seed: Chooses those episodes.
        options: The game's options, such as `decks=6`.
    """
    adapter = adapt(policy)
    return grade_in(game_of(env_id, options, adapter), adapter, episodes, seed, gamma=gamma)


def grade_in(
    game: Game,
    policy: PolicyLike,
    episodes: int | None = None,
    seed: int = 0,
    progress: Progress = lambda share: None,
    gamma: float = 1,
    keep: OnEpisodes | None = None,
) -> Grade:
    """`grade`, in a game that is already made. `keep` is shown the episodes of an estimate."""
    if episodes is not None:
        episodes = checks.whole("episodes", episodes, 2, MAX_EPISODES)
    seed, listed = check_seed(seed), listed_key_of(game, gamma)
    bound = bind(policy, game, gamma)
    # Skip the probe for a function that would be played one episode at a time in any case.
    only_played = bound.act_one and not (listed or bound.values.critic)
    if bound.memory is Memory.OUT_OF_REACH or not only_played:
        bound = probed(bound, game)
    if listed and bound.memory is Memory.NONE:
        return compute(bound, listed, progress)
    return estimate(bound, key_of(game, gamma), episodes, seed, progress, keep)
