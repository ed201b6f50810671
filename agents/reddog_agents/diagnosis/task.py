"""What a short run on a script's own env shows, beside random play."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import numpy as np

from reddog_agents.diagnosis.probe.recorder import REAL_STEP
from reddog_agents.diagnosis.training import LONG_ENOUGH, Steps, training_rows, until_new_envs
from reddog_env.core.arrays import Floats

ENDLESS = 512_000
"""Steps. No warm-up lasts this long, so a run that gets here is judged as if it had ended."""
OFTEN, SURELY_FOUND, LITTLE_PROGRESS = 0.1, 10, 0.2


@dataclass(frozen=True)
class Task:
    """Whether the script learns its real task, and which shortcuts can matter there."""

    env_id: str
    steps: int
    random_return: float | None
    late_return: float | None
    """Each return is a mean over episodes under one time limit, or None if no episode ended."""
    learns: bool
    """By the end it clearly beats random play."""
    is_over: bool
    """The run was long, and more time would not help: it ended by itself, or seemed endless."""
    acts_at_random: bool
    """For the whole of a long run, which the script ended by itself."""
    missed_reward: bool
    """Random play finds a reward that the script never saw."""
    ends_episodes: bool
    """It resets now and then, and always when an episode has terminated."""
    often_truncated: bool
    random_rewards: bool
    """An action's outcome is noisy, by its reward or by its move."""
    sparse_rewards: bool
    large_rewards: bool
    """Some are beyond 1 in size."""
    terminal_seen_mid_episode: bool
    """True for continuous observations too, since a network carries values over to them."""

    @property
    def solves(self) -> bool:
        """Whether its return is at least half of what Gymnasium counts as solving the task."""
        goal = self._goal
        if goal is None or self.late_return is None:
            return False
        return self.learns and self.late_return >= min(goal, goal / 2)

    @property
    def falls_short(self) -> bool:
        """Whether its whole run took it only a little of the way from random play to solving."""
        goal, late, chance = self._goal, self.late_return, self.random_return
        if goal is None or late is None or chance is None:
            return False
        return self.is_over and late - chance < LITTLE_PROGRESS * (goal - chance)

    @property
    def failed_checks(self) -> dict[str, str]:
        """The checks that it fails here, whatever the probes show, each with the evidence."""
        failed = {}
        if self.missed_reward and not self.learns:
            failed["explores"] = f"on {self.env_id} it never got a reward that random play finds"
        if self.acts_at_random:
            failed["learns"] = f"on {self.env_id} it acted at random for its whole run"
        return failed

    @property
    def ends_far_below_chance(self) -> bool:
        """Too short a training may leave an agent no better than random play, but not far worse."""
        late, chance = self.late_return, self.random_return
        if late is None or chance is None:
            return False
        return self.is_over and not self.sparse_rewards and late < chance - max(abs(chance) / 3, 1)

    @property
    def _goal(self) -> float | None:
        return gym.registry[self.env_id].reward_threshold if self.env_id in gym.registry else None


def read_task(path: Path, steps: int, has_ended: bool) -> Task:
    """From the first `steps` of a recorder's log. `has_ended` if the script ran to its end."""
    whole = np.fromfile(path, REAL_STEP, steps)
    first = until_new_envs(whole)
    trains = training_rows(first)
    is_same_task = first["task"] == first["task"][trains][0]
    log, is_late = first[trains & is_same_task], np.arange(len(first)) > 0.75 * len(first)
    random_path = Path(f"{path}.{log['task'][0]}")
    about = json.loads(Path(f"{random_path}.json").read_text(encoding="utf-8"))
    random = np.fromfile(random_path, REAL_STEP)

    episodes, random_episodes = _episodes(log), _episodes(random)
    cut = _cut_lengths(episodes)
    # Returns compare only under one time limit, and the script may have its own, or none.
    limit = min(_time_limit(episodes), _time_limit(random_episodes))
    random = np.concatenate([random[:1], *(one[:limit] for one in random_episodes)])
    chance, returns = _returns(random_episodes, limit), _returns(episodes, limit)
    ends = np.cumsum([len(one) for one in episodes])
    late = returns[np.searchsorted(ends, 0.75 * ends[-1]) :] if episodes else returns
    # Exploration may hide what it has learned, which its evaluation then shows.
    evaluated = _returns(_episodes(first[~trains & is_same_task & is_late]), limit)
    if _beats(evaluated, chance) and not _beats(late, chance):
        late = evaluated

    both = np.concatenate([log, random])
    # Where each step costs, standing still until the time limit can beat random play.
    idle = np.median(random["reward"]) * min(max(cut, default=0), limit)
    learns = _beats(late, chance) and bool(idle >= 0 or late.mean() > 0.9 * idle)
    # A run that we cut short may have been about to change its ways.
    is_endless = steps >= ENDLESS and len(log) >= LONG_ENOUGH  # Evaluation may take most steps.
    is_over = is_endless or (has_ended and steps >= LONG_ENOUGH)
    is_random = all(_is_uniform(one, about["bins"]) for one in (whole[-steps // 4 :], whole[-500:]))
    is_missed = _expected_finds(random, whole) >= SURELY_FOUND
    overruns = any(one["terminated"][:-1].any() for one in episodes)
    outcomes = np.unique(both[["move", "after", "reward"]])
    return Task(
        env_id=about["id"],
        steps=len(log),
        random_return=_mean(chance),
        late_return=_mean(late),
        learns=learns,
        is_over=is_over,
        acts_at_random=is_over and is_random and not learns,
        missed_reward=is_missed and (has_ended or steps >= ENDLESS),
        ends_episodes=len(episodes) > 1 and not overruns,
        often_truncated=len(cut) > OFTEN * len(episodes),
        random_rewards=len(outcomes) > 1.01 * len(np.unique(both["move"])),
        sparse_rewards=bool(np.mean(random["reward"] != 0) < 0.05),
        large_rewards=bool(np.abs(both["reward"]).max() > 1),
        terminal_seen_mid_episode=about["is_float"]
        or bool(np.isin(both["after"][both["terminated"]], random["before"]).any()),
    )


def _episodes(log: Steps) -> list[Steps]:
    """Those that are over, in the order of their ends."""
    order = np.argsort(log["env"], kind="stable")
    envs = np.split(order, np.flatnonzero(np.diff(log["env"][order])) + 1)
    found = []
    for rows in envs:
        *over, last = np.split(rows, np.flatnonzero(log["first"][rows][1:]) + 1)
        found += [*over, last] if log["terminated"][last].any() else over
    return [log[rows] for rows in sorted(found, key=lambda rows: rows[-1])]


def _cut_lengths(episodes: list[Steps]) -> list[int]:
    return [len(one) for one in episodes if not one["terminated"][-1]]


def _time_limit(episodes: list[Steps]) -> int:
    """The length at which they are cut short, if most of them are."""
    is_limited = len(_cut_lengths(episodes)) > len(episodes) / 2
    return max(map(len, episodes)) if is_limited else sys.maxsize


def _returns(episodes: list[Steps], limit: int) -> Floats:
    return np.array([one["reward"][:limit].sum(dtype=float) for one in episodes])


def _mean(returns: Floats) -> float | None:
    return float(returns.mean()) if len(returns) else None


def _beats(returns: Floats, chance: Floats) -> bool:
    """By more than luck explains, and by enough to matter."""
    if not (len(returns) and len(chance)):
        return False
    luck = 4 * chance.std() * (1 / len(returns) + 1 / len(chance)) ** 0.5
    enough = min(abs(chance.mean()) / 2, chance.std())
    return bool(returns.mean() - chance.mean() > max(luck, enough))


def _is_uniform(log: Steps, bins: int) -> bool:
    """Whether the actions pass chi-squared tests, as a whole and by observation."""
    for hands in (np.zeros(len(log), int), np.unique(log["hand"], return_inverse=True)[1]):
        counts = np.zeros((hands.max() + 1, bins))
        np.add.at(counts, (hands, log["position"]), 1)
        expected, freedom = counts.mean(axis=1, keepdims=True), len(counts) * (bins - 1)
        if ((counts - expected) ** 2 / expected).sum() > freedom + 5 * (2 * freedom) ** 0.5 + 10:
            return False
    return True


def _expected_finds(random: Steps, log: Steps) -> float:
    """How often random play, in as many steps, would be paid far more than `log` ever was."""
    finds = np.sum(random["reward"] > log["reward"].max() + np.ptp(random["reward"]) / 4)
    return float(finds * len(log) / len(random)) if finds >= 3 else 0
