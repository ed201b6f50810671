"""Chooses the format for a run's policy, and opens each format without running any code."""

import io
import json
import math
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from reddog_agents.importing import is_sb3
from reddog_agents.runs.formats.archives import members_of, reading_archive
from reddog_agents.runs.formats.decisions_npz import Decisions, load_decisions
from reddog_agents.runs.formats.policy_npz import load_table, read_table, save_table
from reddog_agents.runs.playing import is_q_network
from reddog_env import Game, Grade, PolicyLike
from reddog_env.games import make_game
from reddog_env.grading import grade_in
from reddog_env.keys import listed_key_of
from reddog_env.policies import Memory, bind
from reddog_env.policies.memory import probed
from reddog_env.policies.models.origins import noted_game

MODEL, NETWORK, TABLE, DECISIONS = NAMES = "model.zip", "network.npz", "policy.npz", "decisions.npz"
MAX_OBSERVATIONS = 1_000_000


def encode_policy(
    policy: Any, game: Game, grade: Grade, decisions: Decisions | None
) -> dict[str, bytes]:
    """A file name and its contents: the most complete format that fits the policy."""
    file = io.BytesIO()
    if is_sb3(policy):
        # The last observations of thousands of envs would outweigh the network.
        bulk = ["_last_obs", "_last_original_obs", "_last_episode_starts", "_last_lstm_states"]
        policy.save(file, exclude=bulk)
        return {MODEL: file.getvalue()}
    if is_q_network(policy, game):
        from reddog_agents.runs.formats.network_npz import save_network

        save_network(file, policy, game)
        return {NETWORK: file.getvalue()}
    key = listed_key_of(game) if grade.exact else None
    if key:
        save_table(file, policy, game, key.states)
        return {TABLE: file.getvalue()}
    # The policy may fail on an observation that no deal gives, so its decisions are the fallback.
    with suppress(Exception):
        if _save_full_table(file, policy, game, grade):
            return {TABLE: file.getvalue()}
    if not decisions:
        raise ValueError("it fits no table, and its decisions were not recorded")
    file = io.BytesIO()
    decisions.save(file, game)
    return {DECISIONS: file.getvalue()}


def _save_full_table(file: io.BytesIO, policy: PolicyLike, game: Game, grade: Grade) -> bool:
    """Tabulate the policy on every observation, and say whether the table gets the same grade."""
    sizes = {name: getattr(one.space, "n", math.inf) for name, one in game.features().items()}
    if listed_key_of(game) or math.prod(sizes.values()) > MAX_OBSERVATIONS:
        return False
    if probed(bind(policy, game), game).memory is not Memory.NONE:
        return False
    grid = np.indices(list(map(int, sizes.values()))).reshape(len(sizes), -1)
    save_table(file, policy, game, dict(zip(sizes, grid, strict=True)))
    again = grade_in(game, read_table(io.BytesIO(file.getvalue()), TABLE), grade.episodes)
    return math.isclose(again.regret, grade.regret, rel_tol=1e-9)


def find_policy_file(folder: Path) -> Path | None:
    return next((folder / name for name in NAMES if (folder / name).is_file()), None)


def saved_game(path: Path) -> Game | None:
    """The game that a policy's file names, wherever the file has been moved."""
    members = members_of(path)
    if {"policy.pth", "data"} <= set(members):
        with reading_archive(path), zipfile.ZipFile(path) as archive:
            return noted_game(json.loads(archive.read("data")))
    for kind in ("network", "decisions", "table"):
        if f"{kind}.json.npy" in members:
            with reading_archive(path), np.load(path, allow_pickle=False) as stored:
                about = json.loads(stored[f"{kind}.json"].item())
                return make_game(about["game"], **about["options"])
    return None


def open_saved(
    path: Path, game: Game, trust: bool, statistics: Path | None = None
) -> PolicyLike | None:
    """The policy in a file that a run saved, or None if it is another kind of file.

    The kinds are told apart by their contents: a model saved as ppo_lr0.001 gets no suffix.
    """
    members = members_of(path)
    if "policy.pth" in members or (path.suffix.lower() == ".zip" and not members):
        from reddog_agents.sb3.loading import load_model

        return load_model(path, game, trust, statistics)
    if "network.json.npy" in members:
        from reddog_agents.runs.formats.network_npz import load_network

        return load_network(path)
    if "decisions.json.npy" in members:
        return load_decisions(path)
    return load_table(path) if "format_version.npy" in members else None
