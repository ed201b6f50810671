"""Record the README's animation, a short tour of three games."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

import reddog_env

OUT = Path(__file__).parents[2] / "docs" / "images" / "table.gif"
MILLISECONDS = 1800

# The cards are stacked, to show much in few hands. The raises are the answer key's.
TOUR: list[tuple[str, dict[str, Any], list[int], int]] = [
    ("RedDog-v0", {}, [3, 13, 9], 1),
    ("RedDog-v0", {}, [7, 10, 11], 1),
    ("RedDogShoe-v0", {}, [4, 12, 8, 5, 5, 5, 6, 14], 2),
    ("RedDogBankroll-v0", {"hands": 5}, [2, 11, 6, 8, 10, 9], 2),
]


def frames() -> Iterator[Any]:
    for env_id, options, cards, steps in TOUR:
        key = reddog_env.solve(env_id, **options)
        env = gym.make(env_id, render_mode="rgb_array", **options)
        observation, _ = env.reset(seed=0, options={"cards": cards})
        yield env.render()
        for _ in range(steps):
            observation, *_ = env.step(key.best_action(observation))
            yield env.render()


def palette_of(film: list[Any]) -> Image.Image:
    """Half for the commonest colours, to keep the felt smooth, and half to reach the rare ones."""
    strip = Image.fromarray(np.vstack(film))
    colours: list[int] = []
    for method in (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE):
        colours += strip.quantize(127, method).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours)
    return palette


def main() -> None:
    film = list(frames())
    # With one palette and no dithering, a frame stores only what changed.
    palette = palette_of(film)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in film
    )
    first.save(OUT, save_all=True, append_images=rest, duration=MILLISECONDS, loop=0)


if __name__ == "__main__":
    main()
