"""The terminal coach: it judges each decision by its odds, whatever the third card did."""

from reddog_env import Game
from reddog_experiments.coach import advice, summary
from reddog_experiments.coach.players import Agent, Person, Player
from reddog_experiments.coach.screen import Screen
from reddog_experiments.coach.session import Sitting

__all__ = ["Agent", "Person", "Screen", "sit_down"]


def sit_down(
    game: Game, player: Player, screen: Screen, seed: int | None, deals: int | None, coached: bool
) -> None:
    """Play until the visit or the `deals` are over, or the player leaves. Then sum up."""
    sitting = Sitting(game, seed, deals)
    try:
        _play(sitting, player, screen, coached)
    except (EOFError, KeyboardInterrupt):
        screen.say("")
    if not coached:
        screen.say(*summary.review(game, sitting.hands), "")
    screen.say(*summary.closing(game, sitting.hands))


def _play(sitting: Sitting, player: Player, screen: Screen, coached: bool) -> None:
    screen.show(sitting.scene, [*advice.welcome(sitting.game), ""])
    while not sitting.over:
        hand = sitting.play(player.choose(sitting))
        remarks = advice.after(sitting.game, hand, coached)
        screen.show(sitting.scene, [*remarks, advice.NEW_SHOE if sitting.reshuffled else ""])
    player.linger()
