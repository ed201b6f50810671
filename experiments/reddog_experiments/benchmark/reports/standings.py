"""Leaderboards: a standing for each agent on each game."""

import math
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from reddog_agents.runs.record import Record
from reddog_agents.wording import count, hands_in, printable
from reddog_env import Game
from reddog_env.core.amounts import amount
from reddog_env.display.blocks import Grid, Row, figure
from reddog_env.display.grades import column, share_cell, share_won
from reddog_env.keys import key_of
from reddog_experiments.benchmark.reports import statistics
from reddog_experiments.benchmark.studies.store import Results

COLUMNS = {
    "Optimal seeds": "Seeds that ended with no mistake, and the Clopper–Pearson 95% interval for "
    "their share.",
    "Regret": "The regret of greedy play at the end of the agent's own budget: the interquartile "
    "mean over seeds. Below it is its 95% bootstrap interval, or the seeds' range if there are "
    f"under {statistics.MIN_SEEDS}. "
    "Regret is negative only where a continuous bet beats the best of a game's discrete bets.",
    "Sampled regret": "The same mean, when a network samples its actions as it does in training.",
    "Hands to optimal": "Hands until the policy was optimal at every later check: the median over "
    "all seeds, including any that never became optimal. Below it are the hands that 95% of the "
    "seeds needed (all of them, with 20 or fewer), or how many seeds did not become optimal.",
    "Value won": "The median share of the best play's value.",
    "Goal": "The median chance of reaching the goal.",
    "Gain won": "The median share of the counting gain: 0% is the best play by spread alone.",
    "Regret paid": "The summed regret of the decisions made in training, exploration included "
    "(interquartile mean). To keep budgets equal, it covers only the first hands, as many as every "
    "agent played. It is blank if a run has no check near that point.",
    "Hands": "All the hands that the agent played in training.",
    "Time": "The median time of a run on one core, including the grading for its curve.",
}

Pick = Callable[[list[float]], float]
EARLIER: Pick = itemgetter(0)


class Cell(NamedTuple):
    figure: str = ""
    note: str = ""
    """An interval or a range, which the page prints below the figure."""


class Standing:
    """One agent's figures on one game, over its seeds. `--json` prints these attributes."""

    def __init__(self, results: Results, common_steps: int) -> None:
        """`common_steps` is the number of steps that every run on the leaderboard played."""
        records, self.results = results.records, results
        grades = [record.grade for record in records]
        self.agent, self.runs = results.agent, len(records)
        self.optimal = sum(grade.is_optimal for grade in grades)
        self.optimal_share = statistics.share(self.optimal, self.runs)

        regrets = [grade.regret for grade in grades]
        self.regret = statistics.iqm_with_interval(regrets)
        self.regret_range = min(regrets), max(regrets)
        self.sampled_regret = _iqm([r.sampled_grade.regret for r in records if r.sampled_grade])
        self.median_value = median(grade.value for grade in grades)
        self.median_value_share = _median([share_won(grade) for grade in grades])
        self.median_counting_share = _median([g.counting.share for g in grades if g.counting])

        hands = [statistics.hands_to_optimal(record) for record in records]
        self.hands_to_optimal, self.hands_to_optimal_95 = statistics.median_and_95th(hands)
        self.steps = round(median(record.steps for record in records))
        self.budget = max(results.budget, min(record.steps for record in records))
        self.regret_at: dict[int, float | None] = {}  # By common budget, in steps.
        watched = [record for record in records if record.is_watched]
        self.regret_paid = _iqm([_regret_paid_by(one, one.steps) for one in watched])
        self.common_steps = common_steps
        self.common_regret_paid = _iqm([_regret_paid_by(one, common_steps) for one in watched])
        self.seconds = median(record.seconds for record in records)

        costs = np.array([[row.cost for row in grade.spreads] for grade in grades])
        self.wrong_by_spread: list[int] = (costs > 0).sum(axis=0).tolist()
        self.regret_by_spread: list[float] = costs.mean(axis=0).tolist()

    @property
    def record(self) -> Record:
        """The first run, for the facts that all the runs share."""
        return self.results.records[0]

    @property
    def is_counted(self) -> bool:
        """False if a run played in no env of ours in its own process."""
        return all(record.steps for record in self.results.records)

    def ends_at(self, budget: int) -> bool:
        """Whether the agent was asked for no more steps than this, and played about as many."""
        played = max(record.steps for record in self.results.records)
        return self.results.budget <= budget and played <= statistics.SAME_BUDGET * budget

    def regrets_at(self, budget: int, pick: Pick = EARLIER) -> list[float]:
        """Each seed's regret after `budget` steps. Empty unless it is known for every seed.

        Where a budget lies between two checks, `pick` chooses among their regrets.
        """
        if not self.is_counted or budget > self.budget:
            return []
        if self.ends_at(budget):
            return [record.grade.regret for record in self.results.records]
        near = [statistics.checks_near(record, budget) for record in self.results.records]
        return [pick([one.regret for one in checks]) for checks in near] if all(near) else []

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value._asdict() if isinstance(value, statistics.Estimate) else value
            for name, value in vars(self).items()
            if name != "results"
        }

    def cell(self, heading: str) -> Cell:
        """The agent's entry in one of the `COLUMNS`: blank if the column does not apply."""
        game, paid = self.results.game, self.common_regret_paid
        is_games_column = heading == column(key_of(game))
        match heading:
            case "Optimal seeds":
                _, low, high = self.optimal_share
                return Cell(f"{self.optimal}/{self.runs}", f"{low:.0%}–{high:.0%}")
            case "Regret":
                return Cell(figure(self.regret.value), self._regret_note())
            case "Sampled regret" if self.sampled_regret is not None:
                return Cell(figure(self.sampled_regret))
            case "Hands to optimal" if game.single_step and self.record.is_watched:
                hands = self.hands_to_optimal
                return Cell("never" if hands is None else count(hands), self._hands_note())
            case "Value won" if is_games_column:
                return Cell(share_cell(self.median_value_share))
            case "Goal" if is_games_column:
                return Cell(f"{self.median_value:.2%}")
            case "Gain won" if self.median_counting_share is not None:
                return Cell(f"{self.median_counting_share:.1%}")
            case "Regret paid" if paid is not None:
                return Cell(amount(paid) if paid < 10 else count(paid))
            case "Hands" if self.is_counted:
                return Cell(count(hands_in(self.steps, game)))
            case "Time":
                return Cell(f"{self.seconds:.1f} s")
        return Cell()

    def _regret_note(self) -> str:
        _, low, high = self.regret
        label = ""
        if low is None or high is None:
            label, (low, high) = "range ", self.regret_range
        return "" if low == high else f"{label}{figure(low)} to {figure(high)}"

    def _hands_note(self) -> str:
        if self.hands_to_optimal_95 is None:
            return f"{self.runs - self.optimal} did not"
        return f"{'95%' if self.runs > 20 else 'all'}: {count(self.hands_to_optimal_95)}"

    def spread_cells(self) -> list[tuple[float, str]]:
        """For each spread, the cell's shade from 0 (no mistakes) to 1, and its text."""
        if self.results.game.single_step:
            return [(n / self.runs, f"{n}/{self.runs}" if n else "·") for n in self.wrong_by_spread]
        costs = [max(cost, 0) for cost in self.regret_by_spread]
        shares = [cost and cost / sum(costs) for cost in costs]
        return [(share, f"{share:.0%}" if share else "·") for share in shares]


class Board:
    """The leaderboard of one game, best first."""

    def __init__(self, game: Game, entered: list[Results]) -> None:
        runs = [run for results in entered for run in results.records]
        self.game, self.exact = game, all(run.grade.exact for run in runs)
        self.common_steps = min((run.steps for run in runs if run.is_watched), default=0)
        standings = [Standing(one, self.common_steps) for one in entered if one.records]
        # Final regret cannot rank agents that end with none, so those are ranked by their hands.
        perfect = sum(one.hands_to_optimal is not None for one in standings)
        self.by_hands = game.single_step and perfect > 1
        self.standings = sorted(standings, key=self._rank)
        self.budgets = _common_budgets([one.budget for one in standings], len(game.decisions))
        for one in standings:
            one.regret_at = {budget: _iqm(one.regrets_at(budget)) for budget in self.budgets}
        self.columns = [name for name in COLUMNS if any(one.cell(name).figure for one in standings)]
        self.problems = [problem for one in entered for problem in _problems(one)]
        self.summed_unit = game.value_unit.removesuffix(f" a {game.episode}")

    def _rank(self, one: Standing) -> tuple[float, ...]:
        hands = math.inf if one.hands_to_optimal is None else one.hands_to_optimal
        return hands if self.by_hands else 0, one.regret.value, -one.optimal_share.value

    def grid(self) -> Grid:
        """The figures without their notes, for the terminal and the manual."""
        rows = [
            Row([printable(one.agent), *(one.cell(name).figure for name in self.columns)])
            for one in self.standings
        ]
        return Grid(["Agent", *self.columns], rows, labels=1)

    def grids(self) -> list[Grid]:
        return [self.grid(), self.equal_hands()] if self.budgets else [self.grid()]

    def equal_hands(self) -> Grid:
        """Regret at common budgets. An agent's cell is blank beyond the hands that it was given."""
        headings = [f"{count(hands_in(budget, self.game))} hands" for budget in self.budgets]
        rows = []
        for one in self.standings:
            cells = ("" if regret is None else figure(regret) for regret in one.regret_at.values())
            rows.append(Row([printable(one.agent), *cells]))
        return Grid(["Regret after", *headings], rows, labels=1)

    @property
    def units(self) -> str:
        regret = f"Regret is {'exact' if self.exact else 'estimated'}, in {self.game.value_unit}."
        hands = count(hands_in(self.common_steps, self.game))
        paid = f" Regret paid is in {self.summed_unit}, over the first {hands} hands."
        return regret + paid if "Regret paid" in self.columns else regret


def boards_of(study: list[Results]) -> list[Board]:
    games = dict.fromkeys(results.game for results in study)
    return [Board(game, [one for one in study if one.game == game]) for game in games]


def _common_budgets(budgets: list[int], steps_a_hand: int) -> list[int]:
    """The shortest budget, and the last four powers of ten that two or more agents were given."""
    if len(budgets) < 2:
        return []
    shortest, shared = min(budgets), sorted(budgets)[-2]
    powers = [steps for n in range(3, 13) if (steps := steps_a_hand * 10**n) <= shared][-4:]
    same = statistics.SAME_BUDGET
    return sorted([shortest, *(one for one in powers if not 1 / same <= one / shortest <= same)])


def _iqm(figures: Sequence[float | None]) -> float | None:
    return float(statistics.iqm(np.array(figures))) if figures and None not in figures else None


def _median(figures: Sequence[float | None]) -> float | None:
    known = [one for one in figures if one is not None]
    return median(known) if known else None


def _regret_paid_by(record: Record, steps: int) -> float | None:
    """Interpolated on the run's curve. None if the checks on either side are too far apart."""
    checks = [(0, 0.0), *((one.steps, one.regret_paid or 0.0) for one in record.curve if one.steps)]
    checked, paid = np.transpose(checks)
    apart = checked[checked >= steps][0] - checked[checked <= steps][-1]
    is_close = apart <= max(steps / 4, record.settings["n_envs"])
    return float(np.interp(steps, checked, paid)) if is_close else None


def _problems(results: Results) -> Iterator[str]:
    """The runs that failed, or that have not been run yet."""
    for error in dict.fromkeys(results.errors.values()):
        seeds = ", ".join(str(seed) for seed, message in results.errors.items() if message == error)
        yield f"{results.agent}, seed {seeds}: {error}"
    if missing := len(results.seeds) - len(results.records) - len(results.errors):
        yield f"{results.agent}: {missing} of {len(results.seeds)} runs are still to come"
