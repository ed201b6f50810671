"""A study's folder: its plan, and a file for each run that has ended."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reddog_agents.runs.folders import names_in
from reddog_agents.runs.record import Record, reading, versions, write_json
from reddog_agents.wording import slug
from reddog_env.games import Game, make_game
from reddog_env.grading import grade_in
from reddog_experiments.benchmark.studies.plan import Entrant

PLAN, RUNS, LOCK = "study.json", "runs", ".lock"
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
    inputs: dict[str, str] = field(default_factory=dict)
    """A digest of each of the user's files that the runs read."""
    unfit: list[Path] = field(default_factory=list)
    """Files that are damaged, or not of this plan. Each is among the errors too."""
    budget: int = 0
    """The steps that each run was asked to play."""


@contextmanager
def open_study(folder: Path, entrants: list[Entrant]) -> Iterator[None]:
    """Start a study in a new folder, or resume the same study, and keep other commands out."""
    names = set(names_in(folder)) - {LOCK} if folder.exists() else set()
    if names and PLAN not in names:
        raise FileExistsError(f"{folder} is in use, and holds no study: name a new or empty --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise FileExistsError(
            f"another study is running in {folder}: wait for it, or name a new --out"
        ) from None
    with lock:
        _write_plan(folder, entrants)
        yield


def _write_plan(folder: Path, entrants: list[Entrant]) -> None:
    described = json.loads(json.dumps([entrant.to_dict() for entrant in entrants], default=repr))
    if (folder / PLAN).exists():
        with reading(folder / PLAN, PLAN_VERSION) as stored:
            change = version_change(stored["versions"], versions())
            change = change or _plan_change(stored["entrants"], described)
        if change:
            raise ValueError(f"{folder} holds another study ({change}): name a new --out")
    random_regrets = {
        game: grade_in(game, "random").regret for game in {one.game for one in entrants}
    }
    for entrant, fields in zip(entrants, described, strict=True):
        fields["random_regret"] = random_regrets[entrant.game]
    plan = {"format_version": PLAN_VERSION, "versions": versions(), "entrants": described}
    write_json(folder / PLAN, plan)
    (folder / RUNS).mkdir(exist_ok=True)


def _plan_change(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> str | None:
    """How two plans differ, if they do. Added seeds are fine: earlier runs stay valid."""
    if len(before) != len(now):
        return "its games or agents differ"
    for old, new in zip(before, now, strict=True):
        grown = old | {"seeds": max(old["seeds"], new["seeds"])}
        differing = [key for key in old if key != "random_regret" and grown[key] != new.get(key)]
        if differing:
            return f"{new['agent']} differs in {', '.join(differing)}"
    return None


def version_change(planned: dict[str, str], found: dict[str, str]) -> str | None:
    """Name a package whose version differs. Python's, and tags such as +cpu, do not count."""
    for name, version in found.items():
        if name != "python" and version.partition("+")[0] != planned[name].partition("+")[0]:
            return f"it began with {name} {planned[name]}, and this is {version}"
    return None


def run_file(folder: Path, index: int, agent: str, seed: int) -> Path:
    """The file of one run. `index` is the entrant's position in the plan."""
    return folder / RUNS / f"{index}-{slug(agent)}-{seed}.json"


def read_results(folder: Path) -> list[Results]:
    if not (folder / PLAN).is_file():
        raise FileNotFoundError(f"{folder} holds no study: it has no {PLAN}")
    with reading(folder / PLAN, PLAN_VERSION) as stored:
        return [
            _results(folder, index, planned, stored["versions"])
            for index, planned in enumerate(stored["entrants"])
        ]


def _results(
    folder: Path, index: int, planned: dict[str, Any], packages: dict[str, str]
) -> Results:
    results = Results(
        planned["agent"],
        make_game(planned["game"], **planned["options"]),
        range(planned["first_seed"], planned["first_seed"] + planned["seeds"]),
        planned["random_regret"],
        budget=planned["steps"],
    )
    for seed in results.seeds:
        path = run_file(folder, index, results.agent, seed)
        if not path.exists():
            continue
        try:
            with reading(path) as stored:
                if "error" in stored:
                    results.errors[seed] = str(stored["error"])
                    continue
                difference = _run_difference(stored, planned | {"seed": seed}, packages)
                if difference:
                    raise ValueError(f"{path} is not a run of this study: {difference}")
                results.inputs |= stored.get("inputs", {})
                results.records.append(Record.from_dict(stored))
        except ValueError as error:
            results.errors[seed] = str(error)
            results.unfit.append(path)
    return results


def _run_difference(
    stored: dict[str, Any], planned: dict[str, Any], packages: dict[str, str]
) -> str | None:
    """Why a stored run is not the planned one, or None if it is."""
    shown = {key: stored[key] for key in ("game", "options", "algorithm", "settings", "seed")}
    shown |= stored.get("planned", {})  # The first release's records lack it.
    differing = [key for key in shown if shown[key] != planned.get(key)]
    if differing:
        return f"it differs in {', '.join(differing)}"
    if stored["interrupted"] or not stored["curve"]:
        return "it was cut short"
    return version_change(packages, stored["versions"])
