"""Writes the tables of docs/leaderboard.md from the stored study.

Given the folder of a new `reddog benchmark full`, it first stores that in place of the old one.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_LZMA, ZipFile

from reddog_env.display.blocks import Grid
from reddog_experiments.benchmark.reports.standings import Board, boards_of
from reddog_experiments.benchmark.reports.verdicts import Verdict
from reddog_experiments.benchmark.studies.store import read_results

STUDY = Path(__file__).with_suffix(".zip")
PAGE = Path(__file__).parents[2] / "docs/leaderboard.md"
START = "<!-- All that follows is written by experiments/measurements/leaderboard.py. -->\n"


def store(folder: Path) -> None:
    with ZipFile(STUDY, "w", ZIP_LZMA) as archive:
        for file in [folder / "study.json", *sorted(folder.glob("runs/*.json"))]:
            archive.write(file, file.relative_to(folder))


def stored_boards() -> list[Board]:
    with TemporaryDirectory() as folder, ZipFile(STUDY) as archive:
        archive.extractall(folder)
        return boards_of(read_results(Path(folder)))


def tables(boards: list[Board]) -> str:
    return "".join(map(table, boards))


def table(board: Board) -> str:
    if board.problems:
        raise ValueError(f"the study is incomplete: {board.problems[0]}")
    verdict = Verdict(board.standings, board.by_hands).headline() * (len(board.standings) > 1)
    grids = "".join(map(markdown, board.grids()))
    return f"\n### {board.game}\n\n{f'{board.units} {verdict}'.strip()}\n{grids}"


def markdown(grid: Grid) -> str:
    rows = [grid.headings, ["---", *["--:"] * (len(grid.headings) - 1)]]
    rows += [[f"`{row.cells[0]}`", *row.cells[1:]] for row in grid.rows]
    # Times depend on the machine and its load. Every other figure is the same on each run.
    rows = [
        [cell for cell, name in zip(row, rows[0], strict=True) if name != "Time"] for row in rows
    ]
    return "\n" + "".join(f"|{'|'.join(row)}|\n" for row in rows)


if __name__ == "__main__":
    for given in sys.argv[1:]:
        store(Path(given))
    written, _ = PAGE.read_text("utf-8").split(START)
    PAGE.write_text(written + START + tables(stored_boards()), "utf-8")
