"""A graded class: its ranking, and a page to project."""

from reddog_experiments.ranking.entries import Entry, ranks
from reddog_experiments.ranking.page import check_report, write_report

__all__ = ["Entry", "check_report", "ranks", "write_report"]
