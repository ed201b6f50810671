"""The class report as one self-contained HTML page."""

from importlib.resources import files
from pathlib import Path

import jinja2

from reddog_agents import wording
from reddog_agents.files import write_file
from reddog_env.display import grades as grade_cells
from reddog_experiments.ranking.entries import CONTESTS, HANDS, Entry, play_contests, ranks

MARK = '<meta name="generator" content="reddog class report">'


def check_report(path: Path) -> None:
    """Refuse to overwrite anything but an earlier class report."""
    if path.is_dir():
        raise IsADirectoryError(f"--report must name a file, and {path} is a folder")
    if path.exists():
        with path.open("rb") as file:
            if MARK.encode() not in file.read(1000):
                raise FileExistsError(f"{path} exists, and is no class report: name another file")


def write_report(path: Path, entries: list[Entry], unread: int, names: bool, seed: int) -> None:
    """Write the page of `entries`, which come best first. Without `names` it holds none."""
    game, places = entries[0].game, ranks(entries)
    if not game.single_step or any(entry.game != game for entry in entries):
        raise ValueError("--report needs every policy graded in the same one-hand game")
    luck = play_contests(entries, seed)
    source = (files(__package__) / "report.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        mark=MARK,
        game=game,
        grades=[entry.grade for entry in entries],
        names=[wording.printable(entry.name) for entry in entries] if names else None,
        places=places,
        unread=unread,
        spreads=list(zip(*(entry.grade.spreads for entry in entries), strict=True)),
        luck=luck,
        best_won=luck.share_won_by([at for at, place in enumerate(places) if place == 1]),
        hands=HANDS,
        contests=CONTESTS,
        seed=seed,
        words=wording,
        cells=grade_cells,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, page)
