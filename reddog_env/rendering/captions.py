"""What the table says, in text and in pictures alike. Pillow's font has little beyond ASCII."""

from reddog_env.core.rules import RANKS
from reddog_env.games import Game
from reddog_env.rendering.scene import Scene, Settled

RANK_NAMES = dict(zip(RANKS, [*map(str, range(2, 11)), *"JQKA"], strict=True))
BEFORE_DEAL = "Choose the ante"


def result(game: Game, hand: Settled) -> str:
    if not hand.win:
        return "Push" if game.base_stake or hand.raised else "Nothing at stake"
    return f"{'Won' if hand.win > 0 else 'Lost'} {game.money(abs(hand.win))}"


def verdict(game: Game, hand: Settled) -> str:
    return f"{game.reason(*hand[:3])}: {result(game, hand).lower()}"


def winners(scene: Scene) -> range:
    """The ranks that would win the waiting hand."""
    if scene.waiting is None:
        return range(0)
    low, high = sorted(scene.waiting)
    return range(low, low + 1) if low == high else range(low + 1, high)


def ending(scene: Scene) -> str | None:
    """Why an episode of many hands is over, if it is."""
    return scene.game.ending(scene.state) if scene.over else None
