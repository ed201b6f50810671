"""Writes on a Stable-Baselines3 model which game it trained on, and reads that back.

The note is plain text, so the model's own `save` and `load` keep it, even without this package.
"""

import json
from collections.abc import Mapping
from typing import Any

from reddog_env.games import Game, make_game

ATTRIBUTE = "reddog_game"


def note_game(model: Any, game: Game) -> None:
    note = {"game": game.id, "options": game.options, "start_time": model.start_time}
    setattr(model, ATTRIBUTE, json.dumps(note))


def noted_game(attributes: Mapping[str, Any]) -> Game | None:
    """The game among a model's attributes, unless it has trained again, perhaps on another."""
    if ATTRIBUTE not in attributes:
        return None
    note = json.loads(attributes[ATTRIBUTE])
    is_current = note["start_time"] == attributes["start_time"]  # Each `learn` sets it anew.
    return make_game(note["game"], **note["options"]) if is_current else None
