"""A study's folder: its plan, and a file for each run that has ended."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reddog_agents.runs import FORMAT_VERSION, Record, reading, versions, write_json
from reddog_agents.wording import slug
from reddog_env.games import Game, make_game
from reddog_env.grading import grade_in
from reddog_experiments.studies.plan import Entrant

PLAN, RUNS = "study.json", "runs"
PLAN_VERSION = 1


@dataclass
class Results:
    """What is stored for one agent on one game."""

    agent: str
    game: Game
    seeds: range
    random_regret: float
    records: list[Record] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)


def open_study(folder: Path, entrants: list[Entrant]) -> None:
    """Start a study in a new folder, or confirm that the folder holds this very study."""
    described = json.loads(json.dumps([entrant.to_dict() for entrant in entrants], default=repr))
    if (folder / PLAN).exists():
        with reading(folder / PLAN, PLAN_VERSION) as stored:
            change = version_change(stored["versions"]) or _change(stored["entrants"], described)
        if change:
            raise ValueError(f"{folder} holds another study ({change}): name a new --out")
    elif folder.exists() and any(one.suffix != ".tmp" for one in folder.iterdir()):
        raise FileExistsError(f"{folder} is in use, and holds no study: name a new or empty --out")
    floors = {game: grade_in(game, "random").regret for game in {one.game for one in entrants}}
    for entrant, fields in zip(entrants, described, strict=True):
        fields["random_regret"] = floors[entrant.game]
    folder.mkdir(parents=True, exist_ok=True)
    plan = {"format_version": PLAN_VERSION, "versions": versions(), "entrants": described}
    write_json(folder / PLAN, plan)
    (folder / RUNS).mkdir(exist_ok=True)


def version_change(planned: dict[str, str]) -> str | None:
    """Python itself, and a build's tag such as +cpu, may differ."""
    for name, here in versions().items():
        if name != "python" and here.partition("+")[0] != planned[name].partition("+")[0]:
            return f"it began with {name} {planned[name]}, and this is {here}"
    return None


def _change(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> str | None:
    """More seeds are no change, since they leave the earlier ones' results as they are."""
    if len(before) != len(now):
        return "its games or agents differ"
    for old, new in zip(before, now, strict=True):
        grown = old | {"seeds": max(old["seeds"], new["seeds"])}
        if differing := [key for key in new if grown[key] != new[key]]:
            return f"{new['agent']} differs in {', '.join(differing)}"
    return None


def run_file(folder: Path, place: int, agent: str, seed: int) -> Path:
    """`place` is the entrant's, in the plan."""
    return folder / RUNS / f"{place}-{slug(agent)}-{seed}.json"


def failure(error: str, trace: str = "") -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "error": error, "traceback": trace}


def read_results(folder: Path) -> list[Results]:
    if not (folder / PLAN).is_file():
        raise FileNotFoundError(f"{folder} holds no study: it has no {PLAN}")
    with reading(folder / PLAN, PLAN_VERSION) as stored:
        study = [
            Results(
                one["agent"],
                make_game(one["game"], **one["options"]),
                range(one["first_seed"], one["first_seed"] + one["seeds"]),
                one["random_regret"],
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
