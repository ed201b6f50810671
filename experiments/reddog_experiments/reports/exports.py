"""A study's results for other tools: a spreadsheet, and rliable."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reddog_agents.runs import FORMAT_VERSION, Record, write_json
from reddog_env.grading import grade_in
from reddog_experiments.reports.statistics import settled_at
from reddog_experiments.studies.store import Results
from reddog_experiments.words import describe

COLUMNS = (
    *("env", "agent", "seed", "steps", "seconds", "value", "regret", "is_optimal", "exact"),
    *("stderr", "sampled_regret", "hands_to_optimal", "regret_paid", "counting_share", "q_error"),
    *("options", "error"),
)


def write_results(path: Path, study: list[Results]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for results in study:
            writer.writerows({k: _inert(v) for k, v in row.items()} for row in _rows(results))


def _rows(results: Results) -> Iterator[dict[str, Any]]:
    game = results.game
    about = {"env": game.id, "agent": results.agent, "options": json.dumps(game.options)}
    for record in results.records:
        yield about | _figures(record)
    for seed, error in results.errors.items():
        yield about | {"seed": seed, "error": error}


def _figures(record: Record) -> dict[str, Any]:
    grade = record.grade
    return {name: getattr(grade, name) for name in COLUMNS if hasattr(grade, name)} | {
        "seed": record.seed,
        "steps": record.steps,
        "seconds": round(record.seconds, 3),
        "sampled_regret": record.sampled_grade and record.sampled_grade.regret,
        "hands_to_optimal": settled_at(record.curve),
        "regret_paid": record.curve[-1].paid,
        "counting_share": grade.counting and grade.counting.share,
    }


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_scores(path: Path, study: list[Results]) -> None:
    """For each agent a seeds × games matrix, scaled so that random play is 0 and the best is 1."""
    games = list(dict.fromkeys(results.game for results in study))
    floors = {game: grade_in(game, "random").regret for game in games}
    scores: dict[str, dict[int, list[float | None]]] = {}
    for results in study:
        rows, floor = scores.setdefault(results.agent, {}), floors[results.game]
        for record in results.records:
            row = rows.setdefault(record.seed, [None] * len(games))
            row[games.index(results.game)] = 1 - record.grade.regret / floor if floor else 1.0
    matrices = {agent: [rows[seed] for seed in sorted(rows)] for agent, rows in scores.items()}
    tasks = [describe(game) for game in games]
    write_json(path, {"format_version": FORMAT_VERSION, "tasks": tasks, "scores": matrices})
