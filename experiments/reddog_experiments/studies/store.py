"""A study's folder: its plan, and a file for each run that has ended."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reddog_agents.runs import FORMAT_VERSION, Record, reading, write_json
from reddog_env.games import Game, make_game
from reddog_experiments.studies.plan import Entrant
from reddog_experiments.words import slug

PLAN, RUNS = "study.json", "runs"


@dataclass
class Results:
    """What is stored for one agent on one game."""

    agent: str
    game: Game
    seeds: range
    records: list[Record] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)


def open_study(folder: Path, entrants: list[Entrant]) -> None:
    """Start a study in a new folder, or confirm that the folder holds this very study."""
    planned = json.loads(json.dumps([entrant.to_dict() for entrant in entrants], default=repr))
    if (folder / PLAN).exists():
        with reading(folder / PLAN) as stored:
            if stored["entrants"] != planned:
                change = _difference(stored["entrants"], planned)
                raise ValueError(f"{folder} holds another study ({change}): name a new --out")
    elif folder.exists() and any(one.suffix != ".tmp" for one in folder.iterdir()):
        raise FileExistsError(f"{folder} is in use, and holds no study: name a new or empty --out")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / PLAN, {"format_version": FORMAT_VERSION, "entrants": planned})
    (folder / RUNS).mkdir(exist_ok=True)


def _difference(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> str:
    if [(one["agent"], one["game"]) for one in before] != [
        (one["agent"], one["game"]) for one in now
    ]:
        return "its games or agents differ"
    old, new = next((old, new) for old, new in zip(before, now, strict=True) if old != new)
    return f"{new['agent']} differs in {', '.join(key for key in new if old.get(key) != new[key])}"


def run_file(folder: Path, place: int, agent: str, seed: int) -> Path:
    """`place` is the entrant's, in the plan."""
    return folder / RUNS / f"{place}-{slug(agent)}-{seed}.json"


def failure(error: str, trace: str = "") -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "error": error, "traceback": trace}


def read_results(folder: Path) -> list[Results]:
    if not (folder / PLAN).is_file():
        raise FileNotFoundError(f"{folder} holds no study: it has no {PLAN}")
    with reading(folder / PLAN) as stored:
        study = [
            Results(
                one["agent"],
                make_game(one["game"], **one["options"]),
                range(one["first_seed"], one["first_seed"] + one["seeds"]),
            )
            for one in stored["entrants"]
        ]
    for place, results in enumerate(study):
        for seed in results.seeds:
            if (path := run_file(folder, place, results.agent, seed)).exists():
                with reading(path) as stored:
                    if "error" in stored:
                        results.errors[seed] = stored["error"]
                    else:
                        results.records.append(Record.from_dict(stored))
    return study
