"""`reddog play`: the game in the terminal, with a coach."""

from typing import Annotated

import typer

from reddog_env.policies import bind
from reddog_experiments.arguments import GameFlags, Opener, blaming, shared_game
from reddog_experiments.cli.common import IgnoreWrappers, Statistics, Trust, option, with_game_flags
from reddog_experiments.cli.grade import POLICY_HELP
from reddog_experiments.teaching.coach.per_game import commentary
from reddog_experiments.teaching.coach.players import Agent, Person
from reddog_experiments.teaching.coach.session import Session

DEALS_WATCHED = 20


@with_game_flags()
def play(
    flags: GameFlags,
    seed: Annotated[
        int | None, option("S", "The same seed deals the same cards. Default: fresh.")
    ] = None,
    deals: Annotated[int | None, option("N", "Stop after this many hands.", min=1)] = None,
    coach: Annotated[
        bool,
        typer.Option(help="Advise after each decision, or only at the end.", show_default=False),
    ] = True,
    watch: Annotated[
        str | None,
        option("POLICY", f"Watch a policy play {DEALS_WATCHED} hands, or one visit: {POLICY_HELP}"),
    ] = None,
    trust: Trust = False,
    statistics: Statistics = None,
    ignore_wrappers: IgnoreWrappers = False,
) -> None:
    """Play for play money, with a coach that tells luck from skill."""
    if watch is None:
        return Person().play(Session(flags.game(), seed, deals), coach)
    opener = Opener(flags, shared_game([watch], flags), trust, statistics, ignore_wrappers)
    with blaming(f"--watch {watch}"):
        policy, game = opener.open(watch)
        agent = Agent(watch, bind(policy, game), seed)
    if deals is None and not commentary(game).one_episode:
        deals = DEALS_WATCHED
    return agent.play(Session(game, seed, deals), coach)
