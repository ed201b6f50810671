"""The strip below the table: the chips or the counts, in the games that have them."""

from math import ceil

from PIL import Image

from reddog_env.drawing import chips, words
from reddog_env.drawing.felt import HEIGHT, MIDDLE, TABLE_HEIGHT, WIDTH
from reddog_env.drawing.paint import CREAM, GOLD, MINT, NIGHT, SLATE, label, plate, put
from reddog_env.games import Bankroll, Memory, Shoe
from reddog_env.scene import Scene

Y = (TABLE_HEIGHT + HEIGHT) // 2
MARGIN = 42
CORNER_X = WIDTH - MARGIN - 100
GROOVE = "#2b2f39"
BAR_WIDTH, COLUMN_HEIGHT = 400, 32


def draw(frame: Image.Image, scene: Scene) -> None:
    game = scene.game
    if isinstance(game, Bankroll):
        _bankroll(frame, scene, game)
    elif isinstance(game, Memory):
        _caption(frame, "From memory", words.dealing(game), align=0)
    elif isinstance(game, Shoe):
        _counts(frame, scene, game)
    else:
        _caption(frame, "One hand", words.dealing(game), align=0)
    if ending := words.ending(scene):
        put(frame, plate(200, 40, 20, GOLD), CORNER_X, Y)
        put(frame, label(ending, 18, NIGHT, bold=True, within=180), CORNER_X, Y)


def _bankroll(frame: Image.Image, scene: Scene, game: Bankroll) -> None:
    held = scene.state["chips"]
    share = min(held / game.goal, 1)
    hands = words.count(scene.state["hands_left"], "hand")
    _caption(frame, f"{hands} left", words.dealing(game), align=0)
    left, right = MIDDLE - BAR_WIDTH // 2, MIDDLE + BAR_WIDTH // 2
    put(frame, label(words.count(held, "chip"), 22, GOLD, bold=True), left, Y - 13, align=0)
    put(frame, label(f"Goal {game.goal:,}", 17, CREAM), right, Y - 12, align=1)
    put(frame, plate(BAR_WIDTH, 12, 6, GROOVE), MIDDLE, Y + 15)
    if held:
        put(frame, plate(max(int(BAR_WIDTH * share), 12), 12, 6, GOLD), left, Y + 15, align=0)
    if not scene.over:
        chips.stack(frame, CORNER_X, Y + 10, ceil(24 * share), chips.RED_CHIP, most=6)


def _counts(frame: Image.Image, scene: Scene, game: Shoe) -> None:
    unseen, winners = scene.state["unseen"].tolist(), words.winners(scene)
    _caption(frame, f"{words.count(sum(unseen), 'card')} unseen", words.dealing(game), align=0)
    winning = 0
    for (rank, name), left in zip(words.RANK_NAMES.items(), unseen, strict=True):
        x, colour = MIDDLE + 32 * (rank - 8), MINT if rank in winners else SLATE
        put(frame, label(str(left), 14, CREAM), x, Y - 29)
        put(frame, plate(24, COLUMN_HEIGHT, 0, GROOVE), x, Y - 2)
        if height := ceil(COLUMN_HEIGHT * left / (4 * game.decks)):
            put(frame, plate(24, height, 0, colour), x, Y + 14 - height / 2)
        put(frame, label(name, 14, colour, bold=True), x, Y + 26)
        winning += left * (rank in winners)
    if winners:
        chance = f"{winning / sum(unseen):.0%} to win"
        _caption(frame, chance, f"{winning:,} of {words.count(sum(unseen), 'card')}", align=1)


def _caption(frame: Image.Image, title: str, detail: str, align: int) -> None:
    x = WIDTH - MARGIN if align else MARGIN
    put(frame, label(title, 20, CREAM, bold=True, within=210), x, Y - 13, align)
    put(frame, label(detail, 14, SLATE, within=210), x, Y + 13, align)
