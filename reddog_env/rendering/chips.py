"""Stacks of chips."""

from functools import cache
from math import cos, pi, sin

from PIL import Image

from reddog_env.rendering.paint import PAPER, Sheet, put

WIDTH, DEPTH, THICKNESS = 48, 26, 5
PITCH = WIDTH + 2

Colours = tuple[str, str]
"""A chip's top and its side."""
RED_CHIP, BLUE_CHIP = ("#d8353c", "#961f26"), ("#3b78d8", "#24509b")
GOLD_CHIP = "#eab53c", "#a97a18"


def stack(frame: Image.Image, x: int, y: int, chips: int, colours: Colours, most: int = 8) -> None:
    """Pile chips up from (x, y), in as many piles of `most` as it takes."""
    left = x - PITCH * ((chips - 1) // most) // 2
    for chip in range(chips):
        pile, level = divmod(chip, most)
        put(frame, _chip(colours, level % 2), left + pile * PITCH, y - level * THICKNESS)


@cache
def _chip(colours: Colours, turned: int) -> Image.Image:
    top, side = colours
    sheet = Sheet(PITCH, DEPTH + 2 * THICKNESS + 4)
    sheet.oval((0, THICKNESS + 1), (WIDTH + 1, DEPTH), "#00000070")
    sheet.oval((0, THICKNESS), (WIDTH, DEPTH), side)
    sheet.box((0, THICKNESS / 2), (WIDTH, THICKNESS), 0, side)
    sheet.oval((0, 0), (WIDTH, DEPTH), top)
    for mark in range(6):
        angles = [(mark + turned / 2) * pi / 3 + offset for offset in (-0.17, 0, 0.17)]
        rim = [(WIDTH / 2 * cos(angle), DEPTH / 2 * sin(angle)) for angle in angles]
        sheet.shape(rim + [(0.76 * x, 0.76 * y) for x, y in reversed(rim)], PAPER)
        if rim[1][1] > 1:
            sheet.shape(rim + [(x, y + THICKNESS - 0.5) for x, y in reversed(rim)], "#d5d0c4")
    sheet.oval((0, 0), (0.56 * WIDTH, 0.56 * DEPTH), top, PAPER)
    return sheet.finish()
