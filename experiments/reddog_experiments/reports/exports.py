"""A study's results for other tools: a spreadsheet, and rliable."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reddog_agents.runs import Record, write_json
from reddog_agents.wording import describe
from reddog_experiments.reports.statistics import settled_at
from reddog_experiments.studies.store import Results

SCORES_VERSION = 1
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
        "regret_paid": record.curve[-1].regret_paid,
        "counting_share": grade.counting and grade.counting.share,
    }


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_scores(path: Path, study: list[Results]) -> None:
    entered = [results for results in study if results.records]
    agents = {
        one.agent: [other for other in entered if other.agent == one.agent] for one in entered
    }
    matrices = {agent: _matrix(its_games) for agent, its_games in agents.items()}
    write_json(path, {"format_version": SCORES_VERSION, "agents": matrices})


def _matrix(games: list[Results]) -> dict[str, Any]:
    """Seeds × games with no gaps, scaled so that random play is 0 and the best play is 1."""
    columns = [
        {run.seed: 1 - run.grade.regret / (one.random_regret or 1) for run in one.records}
        for one in games
    ]
    seeds = [seed for seed in columns[0] if all(seed in column for column in columns)]
    scores = [[column[seed] for column in columns] for seed in seeds]
    return {"tasks": [describe(one.game) for one in games], "seeds": seeds, "scores": scores}
