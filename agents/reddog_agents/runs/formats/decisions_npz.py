"""decisions.npz: what a policy did in the episodes that graded it.

It is saved when only the learner's code can play the policy, and reproduces the grade.
"""

from pathlib import Path
from typing import NoReturn

import numpy as np

from reddog_agents.runs.formats.archives import read_arrays, write_arrays
from reddog_agents.runs.formats.policy_npz import are_raises
from reddog_env import Adapter, Game
from reddog_env.core.actions import Choices
from reddog_env.core.streams import Numbers
from reddog_env.games import make_game
from reddog_env.policies import Memory
from reddog_env.policies.base import RecordedEpisodes, Recording
from reddog_env.policies.functions import checked

FORMAT_VERSION = 1
NOTE = "the run holds no policy, only the decisions that it made in its graded episodes"
_REMEDY = "train it again in Python, and use the run.policy that reddog_agents.train returns"

Decisions = list[tuple[Numbers, RecordedEpisodes]]
"""Batches of episodes: their seeds, and what was done in them."""


def encode_decisions(decisions: Decisions, game: Game) -> bytes:
    seeds, recorded = zip(*decisions, strict=True)
    starts, raised, choices = zip(*recorded, strict=True)
    offsets = np.cumsum([0, *map(len, raised[:-1])])
    arrays = Choices.concatenate(choices)._asdict() | {
        "seeds": np.concatenate(seeds),
        "starts": np.concatenate([one + at for one, at in zip(starts, offsets, strict=True)]),
        "raised": np.concatenate(raised),
    }
    return write_arrays("decisions", FORMAT_VERSION, game, arrays)


class Replay(Adapter):
    """Stored decisions, which can be graded on their own episodes and do nothing else."""


def load_decisions(path: Path) -> Replay:
    with read_arrays(path, "decisions", FORMAT_VERSION) as (about, arrays):
        played = make_game(about["game"], **about["options"])
        starts = dict(zip(arrays["seeds"].tolist(), arrays["starts"].tolist(), strict=True))
        raised, raises = arrays["raised"], arrays["raises"]
        choices = Choices(raises, checked(arrays["chances"], (len(raised), raises.shape[-1])))
        if not (are_raises(raised, played) and are_raises(raises, played)):
            raise ValueError(f"{path} is damaged: it holds a {played.bet} that is not allowed")

    def refuse(*_: object) -> NoReturn:
        raise ValueError(
            f"{NOTE} of {played}. Grade it with no other episodes, seed or options; "
            f"for anything else, {_REMEDY}"
        )

    def episodes(seeds: Numbers) -> RecordedEpisodes:
        if not starts.keys() >= set(seeds.tolist()):
            refuse()
        places = np.array([starts[seed] for seed in seeds.tolist()])
        return RecordedEpisodes(places, raised, choices)

    recording = Recording(refuse, Memory.EPISODE, per_table=True, episodes=episodes)
    return Replay(lambda game: recording if game == played else refuse())
