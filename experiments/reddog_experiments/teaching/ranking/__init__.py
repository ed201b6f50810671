"""Ranks a class by regret, simulates how winnings would rank it, and writes the class page."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import gymnasium
import jinja2
import numpy as np

from reddog_agents.files import write_file
from reddog_env import Game, Grade
from reddog_env.core.arrays import Ints
from reddog_env.core.rules import PAIR
from reddog_env.display import blocks
from reddog_env.display import grades as grade_cells

HANDS, CONTESTS = 100, 200


@dataclass(frozen=True)
class Entry:
    """One graded student or policy."""

    name: str
    game: Game
    grade: Grade

    def to_dict(self) -> dict[str, Any]:
        about = {"policy": self.name, "env": self.game.id, "options": self.game.options}
        return about | self.grade.to_dict()


def ranks(entries: list[Entry]) -> list[int]:
    """Each entry's rank by regret. Regrets that differ only by rounding share a rank."""
    regrets = [entry.grade.regret for entry in entries]
    return [1 + sum(other < own - 1e-9 * abs(own) for other in regrets) for own in regrets]


@dataclass(frozen=True)
class Contests:
    """The results of simulated contests, in which students are ranked by their winnings."""

    places: Ints
    """Each student's place in each contest. Equal winnings share a place."""

    def usual_places(self, student: int) -> list[int]:
        """The 5th and 95th percentiles of a student's place."""
        usual = np.quantile(self.places[student], (0.05, 0.95), method="nearest")
        return list(map(int, usual))

    def share_won_by(self, students: list[int]) -> float:
        """The share of contests in which one of these students has or shares first place."""
        return float((self.places[students] == 1).any(axis=0).mean())


def play_contests(entries: list[Entry], seed: int) -> Contests:
    """Rank the students by their winnings many times, dealing each student separate hands."""
    game = entries[0].game
    env: Any = gymnasium.make_vec(game.id, HANDS * CONTESTS, **game.options)
    env.reset(seed=seed)
    totals = np.zeros((len(entries), CONTESTS))
    for student, entry in enumerate(entries):
        raises = np.zeros(PAIR + 1)
        for row in entry.grade.spreads:
            raises[row.spread] = row.chosen
        env.reset()
        rewards = env.step_raises(raises[env.state()["spread"]])[1]
        totals[student] = rewards.reshape(CONTESTS, HANDS).sum(axis=1).round(9)
    env.close()
    return Contests(np.array([1 + (totals > own).sum(axis=0) for own in totals]))


def write_report(path: Path, entries: list[Entry], unread: int, names: bool, seed: int) -> None:
    """Write the class page, from `entries` sorted best first. `names=False` omits the names."""
    game, places = entries[0].game, ranks(entries)
    if not game.by_spread_alone or any(entry.game != game for entry in entries):
        raise ValueError("--report needs every policy graded in the same one-hand game")
    luck = play_contests(entries, seed)
    spreads = list(zip(*(entry.grade.spreads for entry in entries), strict=True))
    source = (files(__package__) / "report.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        game=game,
        grades=[entry.grade for entry in entries],
        # A file's name may hold bytes that are not text.
        names=[entry.name.encode(errors="replace").decode() for entry in entries]
        if names
        else None,
        places=places,
        unread=unread,
        spreads=spreads,
        costs=[sum(row.cost for row in rows) / len(rows) for rows in spreads],
        luck=luck,
        best_won=luck.share_won_by([at for at, place in enumerate(places) if place == 1]),
        hands=HANDS,
        contests=CONTESTS,
        seed=seed,
        cells=grade_cells,
        blocks=blocks,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, page)
