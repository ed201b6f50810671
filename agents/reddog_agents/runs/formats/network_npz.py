"""network.npz: the weights of a `neural-q` policy, with its game and settings."""

from pathlib import Path
from typing import Any

import torch

from reddog_agents.learners.neural_q import QPolicy
from reddog_agents.runs.formats.archives import read_arrays, write_arrays
from reddog_agents.runs.playing import Playable
from reddog_env import Game
from reddog_env.games import make_game

FORMAT_VERSION = 1


def encode_network(policy: QPolicy, game: Game) -> bytes:
    weights = {name: one.numpy() for name, one in policy.network.state_dict().items()}
    return write_arrays("network", FORMAT_VERSION, game, weights, settings=policy.settings)


def load_network(path: Path) -> Playable:
    with read_arrays(path, "network", FORMAT_VERSION) as (about, weights):
        game = make_game(about["game"], **about["options"])
        both_spaces: tuple[Any, Any] = game.observation_space(), game.actions.space()
        # A tiny file could ask for a network that fills the memory. On "meta" it takes none.
        with torch.device("meta"):
            policy = QPolicy(*both_spaces, **about["settings"])
        tensors = {name: torch.tensor(one, dtype=torch.float32) for name, one in weights.items()}
        try:
            policy.network.load_state_dict(tensors, assign=True)
        except RuntimeError:
            raise ValueError(f"the weights in {path} do not fit its network") from None
    return Playable(policy, game, 0)
