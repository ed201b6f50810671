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
from reddog_agents.runs.formats.archives import Arrays, members_of, reading_archive
from reddog_agents.runs.formats.decisions_npz import Decisions, encode_decisions, load_decisions
from reddog_agents.runs.formats.policy_npz import encode_table, load_table, table_policy, tabulate
from reddog_agents.runs.playing import is_q_network
from reddog_env import Game, Grade, PolicyLike
from reddog_env.games import make_game
from reddog_env.grading import grade_in
from reddog_env.keys import listed_key_of
from reddog_env.policies import Memory, bind
from reddog_env.policies.memory import probed
from reddog_env.policies.models.origins import noted_game

NETWORK, TABLE, DECISIONS, MODEL = NAMES = "network.npz", "policy.npz", "decisions.npz", "model.zip"
"""A run's policy is the first of these that its folder holds."""
MAX_OBSERVATIONS = 1_000_000


def is_network(policy: Any, game: Game) -> bool:
    """Whether the policy's weights are enough to play it again."""
    if not is_sb3(policy):
        return is_q_network(policy, game)
    # A model's file holds neither VecNormalize's statistics nor a `predict` of the user's.
    normalizer, module = policy.get_vec_normalize_env(), getattr(policy.predict, "__module__", "")
    is_stock = module.startswith(("stable_baselines3.", "sb3_contrib."))
    return is_stock and not (normalizer and normalizer.norm_obs)


def encode_policy(policy: Any, game: Game, grade: Grade, decisions: Decisions) -> dict[str, bytes]:
    """File names and contents: any weights, and the most complete format that gives the grade."""
    if is_q_network(policy, game):
        from reddog_agents.runs.formats.network_npz import encode_network

        return {NETWORK: encode_network(policy, game)}
    files = {MODEL: _encode_model(policy)} if is_sb3(policy) else {}
    if is_network(policy, game):
        return files
    if grade.exact and (key := listed_key_of(game)):
        return files | {TABLE: encode_table(tabulate(policy, game, key.states), game)}
    # The policy may fail on an observation that no deal gives, so its decisions are the fallback.
    with suppress(Exception):
        if table := _full_table(policy, game, grade):
            return files | {TABLE: encode_table(table, game)}
    return files | {DECISIONS: encode_decisions(decisions, game)}


def _encode_model(model: Any) -> bytes:
    from reddog_agents.sb3.vec_env import RedDogVecEnv

    # The last observations of thousands of envs would outweigh the network. Behind a wrapper they
    # are kept, since they tell the grader what the model was shown.
    bulk = ["_last_obs", "_last_original_obs", "_last_episode_starts", "_last_lstm_states"]
    model.save(file := io.BytesIO(), exclude=bulk if isinstance(model.env, RedDogVecEnv) else [])
    return file.getvalue()


def _full_table(policy: PolicyLike, game: Game, grade: Grade) -> Arrays | None:
    """The policy's answers to every observation, if they get the same grade as the policy."""
    sizes = {name: getattr(one.space, "n", math.inf) for name, one in game.features().items()}
    if listed_key_of(game) or math.prod(sizes.values()) > MAX_OBSERVATIONS:
        return None
    if probed(bind(policy, game), game).memory is not Memory.NONE:
        return None
    grid = np.indices(list(map(int, sizes.values()))).reshape(len(sizes), -1)
    table = tabulate(policy, game, dict(zip(sizes, grid, strict=True)))
    again = grade_in(game, table_policy(table, TABLE), grade.episodes)
    return table if math.isclose(again.regret, grade.regret, rel_tol=1e-9) else None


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
