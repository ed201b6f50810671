"""Reports on a study, from its saved records alone: a page, a spreadsheet, and rliable's scores."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from reddog_agents.files import write_file
from reddog_agents.runs.record import Record, write_json
from reddog_agents.wording import describe, escape_formula
from reddog_experiments.reports.page import write_page
from reddog_experiments.reports.standings import Board, boards_of
from reddog_experiments.reports.statistics import hands_to_optimal
from reddog_experiments.studies.store import Results, read_results

SCORES_VERSION = 1
COLUMNS = (
    *("env", "agent", "seed", "steps", "seconds", "value", "regret", "is_optimal", "exact"),
    *("stderr", "sampled_regret", "hands_to_optimal", "regret_paid", "counting_share", "q_error"),
    *("options", "error"),
)

Scores = dict[int, float]
"""A score for each seed, scaled so that random play is 0 and the best play is 1."""


def write_report(folder: Path) -> list[Board]:
    """Write report.html, results.csv and scores.json, and return the leaderboards."""
    study = read_results(folder)
    boards = boards_of(study)
    write_results(folder / "results.csv", study)
    write_scores(folder / "scores.json", study)
    write_page(folder / "report.html", folder.resolve().name, boards)
    return boards


def write_results(path: Path, study: list[Results]) -> None:
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, COLUMNS)
    writer.writeheader()
    for results in study:
        game = results.game
        about = {"env": game.id, "agent": results.agent, "options": json.dumps(game.options)}
        failed = [{"seed": seed, "error": error} for seed, error in results.errors.items()]
        for figures in (*map(_figures, results.records), *failed):
            row = about | figures
            writer.writerow({name: escape_formula(cell) for name, cell in row.items()})
    write_file(path, sheet.getvalue())


def _figures(record: Record) -> dict[str, Any]:
    grade = record.grade
    return {name: getattr(grade, name) for name in COLUMNS if hasattr(grade, name)} | {
        "seed": record.seed,
        "steps": record.steps,
        "seconds": round(record.seconds, 3),
        "sampled_regret": record.sampled_grade and record.sampled_grade.regret,
        "hands_to_optimal": hands_to_optimal(record),
        "regret_paid": record.curve[-1].regret_paid,
        "counting_share": grade.counting and grade.counting.share,
    }


def write_scores(path: Path, study: list[Results]) -> None:
    """Write rliable's score matrices, over the games that all agents played and for each game."""
    tasks: dict[str, dict[str, Scores]] = {}
    for results in study:
        if results.records:
            tasks.setdefault(describe(results.game), {})[results.agent] = {
                run.seed: 1 - run.grade.regret / (results.random_regret or 1)
                for run in results.records
            }
    agents = dict.fromkeys(agent for played in tasks.values() for agent in played)
    common = [task for task, played in tasks.items() if played.keys() == agents.keys()]
    matrices = {agent: _matrix({task: tasks[task][agent] for task in common}) for agent in agents}
    by_task = {
        task: {agent: _matrix({task: scores}) for agent, scores in played.items()}
        for task, played in tasks.items()
    }
    write_json(path, {"format_version": SCORES_VERSION, "agents": matrices, "by_task": by_task})


def _matrix(tasks: dict[str, Scores]) -> dict[str, Any]:
    """Scores as seeds × tasks, for the seeds that every task has."""
    columns = list(tasks.values())
    seeds = sorted({seed for one in columns for seed in one if all(seed in c for c in columns)})
    scores = [[column[seed] for column in columns] for seed in seeds]
    return {"tasks": list(tasks), "seeds": seeds, "scores": scores}
