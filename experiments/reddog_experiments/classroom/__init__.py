"""The teaching page: one HTML file that works offline, and takes every number from the solver."""

from reddog_experiments.classroom.building import check, page

__all__ = ["check", "page"]
