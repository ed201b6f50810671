"""Keeps the games that a test registers away from the other tests."""

from contextlib import contextmanager
from unittest.mock import patch

import gymnasium as gym

from reddog_env import games


@contextmanager
def passing_games():
    before = set(games.IDS)
    with patch.dict(games.IDS):
        try:
            yield
        finally:
            for env_id in set(games.IDS) - before:
                del gym.registry[env_id]
