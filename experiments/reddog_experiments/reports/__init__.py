"""Reports on a study, built from its saved records alone."""

from pathlib import Path

from reddog_experiments.reports.exports import write_results, write_scores
from reddog_experiments.reports.page import write_page
from reddog_experiments.reports.standings import Board, boards_of
from reddog_experiments.studies.store import read_results

__all__ = ["Board", "write_report"]


def write_report(folder: Path) -> list[Board]:
    """Write report.html, results.csv and scores.json, and return the leaderboards."""
    study = read_results(folder)
    boards = boards_of(study)
    write_results(folder / "results.csv", study)
    write_scores(folder / "scores.json", study)
    write_page(folder / "report.html", folder.resolve().name, boards)
    return boards
