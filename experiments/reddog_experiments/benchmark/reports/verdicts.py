"""A leaderboard in sentences: who won, if anyone did, by how much, and what to bear in mind."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any

import numpy as np

from reddog_agents.training.monitoring import CURVE_EPISODES
from reddog_agents.wording import count, hands_in
from reddog_env.display.blocks import figure
from reddog_experiments.benchmark.reports.agents import help_given
from reddog_experiments.benchmark.reports.comparing import FEWEST_SEEDS, Gap, Scores
from reddog_experiments.benchmark.reports.standings import Board, Pick, Standing
from reddog_experiments.benchmark.reports.statistics import (
    SAME_BUDGET,
    checks_near,
    hands_to_optimal,
    iqm,
)


class Verdict:
    """The leader against each rival, on hands to optimal play or else on regret.

    A run that was stopped says nothing about later hands, so each pair is compared only over the
    hands that both were given.
    """

    def __init__(self, ranked: list[Standing], by_hands: bool) -> None:
        self.by_hands = by_hands
        # An agent with no learning curve has no known hands to optimal play.
        known = [one for one in ranked if (one.record.is_watched if by_hands else one.is_counted)]
        known = known or ranked
        self.left_out = [one.agent for one in ranked if one not in known]
        self.leader = known[0] if by_hands else max(known, key=lambda one: _beaten(one, known))
        self.budgets = {one: _shared(self.leader, one) for one in known if one is not self.leader}
        self.gaps = {rival: behind for rival in self.budgets if (behind := self._gap(rival))}
        self.too_short = [rival for rival in self.budgets if self._is_too_short(rival)]
        self.close = [rival.agent for rival, behind in self.gaps.items() if not behind.is_clear]
        is_open = self.close or self.too_short or self.leader.results.errors
        self.is_won = bool(self.gaps) and not is_open

    def _gap(self, rival: Standing) -> Gap | None:
        """Runs are not checked at the same steps, so the rival has the benefit of any doubt."""
        budget = self.budgets[rival]
        if self.by_hands:
            return Gap(_leaders_hands(self.leader, budget), _rivals_hands(rival, budget), True)
        if self.leader.regrets_at(budget) and rival.regrets_at(budget):
            return Gap(_regrets(self.leader, budget, max), _regrets(rival, budget, min), False)
        return None

    def _is_too_short(self, rival: Standing) -> bool:
        """Whether one of the two was stopped before they could be told apart."""
        if rival not in self.gaps:
            return True
        if self.gaps[rival].is_clear or not self._is_unequal(rival):
            return False
        if self.by_hands:
            return math.inf in _leaders_hands(self.leader, self.budgets[rival]).most
        return self.gaps[rival].seeds_to_settle is None

    def _is_unequal(self, rival: Standing) -> bool:
        return max(self.leader.budget, rival.budget) > SAME_BUDGET * self.budgets[rival]

    def headline(self) -> str:
        reason = "no learning curve" if self.by_hands else "no count of its hands"
        note = f" Left out, with {reason}: {', '.join(self.left_out)}."
        return self._outcome() + (note if self.left_out else "")

    def _outcome(self) -> str:
        leader, name = self.leader, self.leader.agent
        measure, score = "final regret", f"regret {figure(leader.regret.value)}"
        if self.by_hands:
            measure = "hands to optimal play"
            score = f"a median of {count(leader.hands_to_optimal or 0)} hands"
        elif any(map(self._is_unequal, self.budgets)):
            measure = "regret at equal hands"
            if budget := max((self.budgets[rival] for rival in self.gaps), default=0):
                regret = figure(float(iqm(leader.regrets_at(budget))))
                score = f"regret {regret} after {self._hands_in(budget)} hands"
        no_winner = f"No clear winner on {measure}. {name} has {score}, but"
        if failed := len(leader.results.errors):
            runs = f"{failed} of {failed + leader.runs}"
            return f"{no_winner} only if its runs that failed are left out: {runs}."
        if unknown := [rival.agent for rival in self.budgets if rival not in self.gaps]:
            return f"{no_winner} it cannot be compared with {', '.join(unknown)} at equal hands."
        if self.too_short:
            rivals = ", ".join(rival.agent for rival in self.too_short)
            return f"{no_winner} the budget that it shares with {rivals} is too short to tell."
        if not self.gaps:
            return f"{name} has no rival here. It has {score}{' to optimal play' * self.by_hands}."
        if self.is_won:
            return f"{name} wins on {measure}, with {score}."
        if all(behind.on_every_seed for behind in self.gaps.values()):
            lead = self._on_every_seed(min(behind.smallest for behind in self.gaps.values()))
            return (
                f"{name} leads on {measure}, with {score}: it is {lead}. So few seeds "
                f"cannot rule out luck; {FEWEST_SEEDS} for each agent would settle it."
            )
        return f"{no_winner} its lead over {', '.join(self.close)} could be luck."

    def on_rival(self, rival: Standing) -> str:
        """How far the rival is behind, and how sure that is."""
        hands = self._hands_in(self.budgets[rival])
        if rival not in self.gaps:
            pair = f"{rival.agent} and {self.leader.agent}"
            return f"One of {pair} has no policy that is known to be from the first {hands} hands."
        if rival in self.too_short:
            return (
                f"{rival.agent} shares a budget of only {hands} hands with {self.leader.agent}, "
                "which is too short to compare them. Give both the same steps."
            )
        behind = self.gaps[rival]
        said = f"{rival.agent} {self._typical_gap(rival, behind, hands)}"
        if behind.low is not None and behind.high is not None:
            low, high = self._size(behind.low, ROUND_FLOOR), self._size(behind.high, ROUND_CEILING)
            span = f"{low} or more" if behind.high == math.inf else f"{low} to {high}"
            said += f" (95% interval{' of the ratio' * self.by_hands}: {span})"
        elif behind.on_every_seed:
            return f"{said}; {self.leader.agent} is {self._on_every_seed(behind.smallest)}."
        if behind.is_clear:
            return f"{said}."
        if behind.seeds_to_settle is None:
            return f"{said}. This study shows no lead over it."
        return f"{said}. About {behind.seeds_to_settle:,} seeds each would settle it."

    def _typical_gap(self, rival: Standing, behind: Gap, hands: str) -> str:
        size = self._size(abs(behind.typical))
        if not self.by_hands:
            more = f"{size} {'less' if behind.typical < 0 else 'more'}"
            return f"typically has {more if behind.typical else 'the same'} regret at {hands} hands"
        unfinished = np.isinf(_rivals_hands(rival, self.budgets[rival]).most).sum()
        if 2 * unfinished >= rival.runs:
            return f"is not optimal after {hands} hands on {unfinished} of {rival.runs} seeds"
        return f"needs {'at least ' * behind.is_bound}{size} times as many hands"

    def _hands_in(self, steps: int) -> str:
        return count(hands_in(steps, self.leader.results.game))

    def _on_every_seed(self, smallest: float) -> str:
        least = self._size(smallest, ROUND_FLOOR)
        if not self.by_hands:
            return f"ahead on every seed, by {least} or more"
        return "faster on every seed" + f", by {least} times or more" * (smallest >= 1.1)

    def _size(self, number: float, rounding: str = ROUND_HALF_EVEN) -> str:
        """A regret, or a ratio to two digits. Round a bound outwards, so that it stays true."""
        if not self.by_hands:
            return figure(number)
        return f"{float(Context(2, rounding).create_decimal(f'{number:.12g}')):,g}"

    def to_dict(self) -> dict[str, Any]:
        gaps = {
            rival.agent: vars(behind) | ({"high": None} if behind.high == math.inf else {})
            for rival, behind in self.gaps.items()
        }
        return {
            "measure": "hands_to_optimal" if self.by_hands else "regret",
            "leader": self.leader.agent,
            "winner": self.leader.agent if self.is_won else None,
            "headline": self.headline(),
            "gaps": gaps,
            "shared_steps": {rival.agent: budget for rival, budget in self.budgets.items()},
            "too_short": [rival.agent for rival in self.too_short],
        }


def conclusion(board: Board) -> list[str]:
    """The verdict, then each rival's gap, and then whatever makes the comparison unequal."""
    if not board.standings:
        return []
    verdict = Verdict(board.standings, board.by_hands)
    sentences = [verdict.headline(), *map(verdict.on_rival, verdict.budgets)]
    helped = {one: told for one in board.standings if (told := help_given(one.record))}
    sentences += [f"{one.agent} {told}." for one, told in helped.items()]
    others = [one for one in board.standings if one not in helped]
    has_contest = len(others) > 1 and not (board.by_hands and others[0].hands_to_optimal is None)
    if verdict.leader in helped and has_contest:
        headline = Verdict(others, board.by_hands).headline()
        sentences.append(f"Of the agents with no such help: {headline}")
    sentences += [
        f"{one.agent} makes its own envs, so its regret while training is unknown."
        for one in board.standings
        if not one.record.is_watched
    ]
    return sentences


def as_dict(board: Board) -> dict[str, Any]:
    """A leaderboard and its verdict, for `--json`."""
    return {
        "env": board.game.id,
        "options": board.game.options,
        "problems": board.problems,
        "leaderboard": [standing.to_dict() for standing in board.standings],
        "verdict": Verdict(board.standings, board.by_hands).to_dict() if board.standings else None,
    }


def _shared(one: Standing, other: Standing) -> int:
    return min(one.budget, other.budget)


def _beaten(one: Standing, rivals: list[Standing]) -> int:
    """How many rivals have more regret than `one`, each over the hands that both were given."""
    pairs = [[who.regrets_at(_shared(one, rival)) for who in (one, rival)] for rival in rivals]
    return sum(bool(iqm(ours) < iqm(theirs)) for ours, theirs in pairs if ours and theirs)


def _regrets(standing: Standing, budget: int, pick: Pick) -> Scores:
    regrets = np.array(standing.regrets_at(budget, pick))
    stderr = float(np.median([record.grade.stderr for record in standing.results.records]))
    if not standing.ends_at(budget):  # A check plays fewer episodes than the final grade.
        stderr *= math.sqrt((standing.record.grade.episodes or 0) / CURVE_EPISODES)
    return Scores(regrets, regrets, stderr)


def _leaders_hands(leader: Standing, budget: int) -> Scores:
    """A leader that errs again after `budget` had not finished by then."""
    limit = math.inf if leader.ends_at(budget) else budget
    hands = map(hands_to_optimal, leader.results.records)
    return _bounds([None if one is None or one > limit else one for one in hands], budget)


def _rivals_hands(rival: Standing, budget: int) -> Scores:
    hands = []
    for record in rival.results.records:
        near = (hands_to_optimal(record, one.steps) for one in checks_near(record, budget))
        hands.append(min((min(one, budget) for one in near if one is not None), default=None))
    return _bounds(hands, budget)


def _bounds(hands: list[int | None], budget: int) -> Scores:
    """A run that was not optimal within `budget` needs more. In these games a step is a hand."""
    bounds = [(budget, math.inf) if one is None else (one, one) for one in hands]
    return Scores(*np.maximum(np.transpose(bounds), 1.0))
