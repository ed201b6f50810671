"""What counting cards is worth, by decks and penetration: the table in docs/counting.md."""

from typing import Any

import gymnasium as gym
import numpy as np

import reddog_env

HANDS, TABLES, STEPS = 10_000_000, 2000, 500
SHOES = [(1, 0.5), (1, 0.75), (1, 0.9), (1, 1.0), (2, 0.75), (6, 0.75), (6, 0.9), (8, 0.75)]


def share_in_the_players_favour(decks: int, penetration: float) -> tuple[float, float]:
    """The share of hands that favour the player before the deal, and their mean value."""
    envs: Any = gym.make_vec(
        "RedDogShoe-v0", TABLES, autoreset_mode="SameStep", decks=decks, penetration=penetration
    )
    seen, _ = envs.reset(seed=0)
    key, worths = reddog_env.ShoeKey(envs.game), []
    for _ in range(STEPS):
        unseen = seen["unseen"] + np.eye(13)[seen["low"]] + np.eye(13)[seen["high"]]
        worths.append(key.hand_values(unseen))
        seen = envs.step(np.zeros(TABLES, int))[0]
    good = np.array(worths) > 1e-12
    return float(good.mean()), float(np.array(worths)[good].mean())


def row(decks: int, penetration: float) -> str:
    shoes = round(HANDS / (18 * decks * penetration))
    best = reddog_env.grade(
        "optimal", "RedDogShoe-v0", episodes=shoes, decks=decks, penetration=penetration
    )
    assert best.counting
    hands = best.counting.hands_per_shoe
    share, worth = share_in_the_players_favour(decks, penetration)
    cells = [
        str(decks),
        f"{penetration:.0%}",
        f"{best.counting.gain / hands:.3%} ± {best.counting.gain_stderr / hands:.3%}",
        f"{best.value / hands:+.2%} ± {best.value_stderr / hands:.2%}",
        f"{share:.0%}",
        f"{worth:+.1%}",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    for shoe in SHOES:
        print(row(*shoe), flush=True)
