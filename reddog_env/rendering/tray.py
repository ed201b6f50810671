"""The strip below the table: the chips or the counts, in the games that have them."""

from math import ceil

from PIL import Image

from reddog_env.core.amounts import plural
from reddog_env.rendering import captions, emblems
from reddog_env.rendering.felt import HEIGHT, MIDDLE, TABLE_HEIGHT, WIDTH
from reddog_env.rendering.paint import CREAM, GOLD, MINT, NIGHT, SLATE, label, plate, put
from reddog_env.rendering.scene import Scene

Y = (TABLE_HEIGHT + HEIGHT) // 2
MARGIN = 42
CORNER_X = WIDTH - MARGIN - 100
GROOVE = "#2b2f39"
BAR_WIDTH, COLUMN_HEIGHT = 400, 32


def draw(frame: Image.Image, scene: Scene) -> None:
    status = captions.status(scene.game, scene.state)
    _caption(frame, status.caption, captions.dealing(scene.game), align=0)
    if status.gauge:
        _gauge(frame, *status.gauge, scene.over)
    if status.counts is not None:
        _counts(frame, status.counts.tolist(), captions.winners(scene), scene.game.decks or 1)
    ending = captions.ending(scene.game, scene.state) if scene.over else None
    if ending:
        put(frame, plate(200, 40, 20, GOLD), CORNER_X, Y)
        put(frame, label(ending, 18, NIGHT, bold=True, within=180), CORNER_X, Y)


def _gauge(frame: Image.Image, held: int, goal: int, over: bool) -> None:
    share = min(held / goal, 1)
    left, right = MIDDLE - BAR_WIDTH // 2, MIDDLE + BAR_WIDTH // 2
    put(frame, label(plural(held, "chip"), 22, GOLD, bold=True), left, Y - 13, align=0)
    put(frame, label(f"Goal {goal:,}", 17, CREAM), right, Y - 12, align=1)
    put(frame, plate(BAR_WIDTH, 12, 6, GROOVE), MIDDLE, Y + 15)
    if held:
        put(frame, plate(max(int(BAR_WIDTH * share), 12), 12, 6, GOLD), left, Y + 15, align=0)
    if not over:
        emblems.stack(frame, CORNER_X, Y + 10, ceil(24 * share), emblems.RED_CHIP, most=6)


def _counts(frame: Image.Image, unseen: list[int], winners: range, decks: int) -> None:
    winning = 0
    for (rank, name), left in zip(captions.RANK_NAMES.items(), unseen, strict=True):
        x, colour = MIDDLE + 32 * (rank - 8), MINT if rank in winners else SLATE
        put(frame, label(str(left), 14, CREAM), x, Y - 29)
        put(frame, plate(24, COLUMN_HEIGHT, 0, GROOVE), x, Y - 2)
        height = ceil(COLUMN_HEIGHT * left / (4 * decks))
        if height:
            put(frame, plate(24, height, 0, colour), x, Y + 14 - height / 2)
        put(frame, label(name, 14, colour, bold=True), x, Y + 26)
        winning += left * (rank in winners)
    if winners:
        chance = f"{winning / sum(unseen):.0%} to win"
        _caption(frame, chance, f"{winning:,} of {plural(sum(unseen), 'card')}", align=1)


def _caption(frame: Image.Image, title: str, detail: str, align: int) -> None:
    x = WIDTH - MARGIN if align else MARGIN
    put(frame, label(title, 20, CREAM, bold=True, within=210), x, Y - 13, align)
    put(frame, label(detail, 14, SLATE, within=210), x, Y + 13, align)
