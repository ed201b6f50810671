"""How often `diagnose` is right, on learners and seeds that it was not tuned on, in Markdown."""

import argparse
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import torch

from planted.held_out import LEARNERS
from reddog_agents import diagnose
from reddog_env import PolicyLike

STEPS, GAMMA = 20_000, 0.99
SEED_GAP = 10  # A diagnosis also trains on the seeds just after its own.


class Case(NamedTuple):
    group: str
    learner: str
    faults: tuple[str, ...] = ()
    settings: dict[str, Any] | None = None
    steps: int = STEPS

    @property
    def planted(self) -> str:
        return " + ".join(self.faults) or "none"

    @property
    def label(self) -> str:
        settings = (f"{name}={value}" for name, value in (self.settings or {}).items())
        return ", ".join([self.learner, *settings])


class Result(NamedTuple):
    case: Case
    seed: int
    verdict: str
    named: tuple[str, ...]
    own_seconds: float
    training_seconds: float

    @property
    def first(self) -> str:
        return self.named[0] if self.verdict == "faulty" else self.verdict

    @property
    def answer(self) -> str:
        return " + ".join(self.named) if self.verdict == "faulty" else self.verdict

    @property
    def is_right(self) -> bool:
        """The planted faults lead the list; an undertrained learner need only not be blamed."""
        if faults := self.case.faults:
            return self.verdict == "faulty" and set(self.named[: len(faults)]) == set(faults)
        return self.verdict != "faulty" if self.case.steps < STEPS else self.verdict == "healthy"


def cases(learners: Iterable[str]) -> Iterator[Case]:
    for name in learners:
        learner = LEARNERS[name]
        yield from (Case("correct", name, (), settings) for settings in ({}, *learner.variants))
        yield from (Case("single", name, (fault,)) for fault in learner.faults)
        yield from (Case("pair", name, pair) for pair in learner.pairs)
        yield Case("bare", name, (), {"bare": True})
        yield from (Case("bare", name, (fault,), {"bare": True}) for fault in learner.bare_faults)
        yield from (Case("undertrained", name, steps=STEPS // part) for part in (10, 100))


def run(case: Case, seed: int) -> Result:
    torch.set_num_threads(1)
    learner, trainings = LEARNERS[case.learner], []

    def train(env_id: str, steps: int, seed: int) -> PolicyLike:
        began = time.process_time()
        trained = learner.train(env_id, steps, seed, case.faults, **(case.settings or {}))
        trainings.append(time.process_time() - began)
        return trained

    began = time.process_time()
    # Two of the planted faults are known trade-offs, which are otherwise only notes.
    options: dict[str, Any] = {"continuous": learner.continuous, "strict": True, "here": True}
    found = diagnose(train, steps=case.steps, seed=seed, gamma=GAMMA, **options)
    own = time.process_time() - began - sum(trainings)
    return Result(case, seed, found.verdict, tuple(found.faults), own, sum(trainings))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")


def share(happened: Iterable[bool]) -> str:
    trials = list(happened)
    return f"{sum(trials)} of {len(trials)} ({sum(trials) / len(trials):.1%})"


def among(results: Iterable[Result], *groups: str) -> list[Result]:
    return [result for result in results if result.case.group in groups]


def rates(results: list[Result]) -> list[str]:
    correct = among(results, "correct")
    return [
        share(result.is_right for result in among(results, "single")),
        share(result.verdict == "faulty" for result in correct),
        share(result.verdict == "inconclusive" for result in correct),
        f"{max(result.own_seconds for result in results):.2f} s",
    ]


def confusion(results: list[Result]) -> None:
    counts = Counter((result.case.planted, result.first) for result in results)
    faults = sorted(
        {name for pair in counts for name in pair} - {"none", "healthy", "inconclusive"}
    )
    answers = [*faults, "healthy", "inconclusive"]
    rows = ([row, *(counts[row, answer] or "" for answer in answers)] for row in [*faults, "none"])
    table("Planted against named first", ["Planted", *answers], rows)


def outcomes(title: str, results: list[Result]) -> None:
    answers: dict[tuple[str, str, int], Counter[str]] = {}
    for result in results:
        row = result.case.label, result.case.planted, result.case.steps
        answers.setdefault(row, Counter())[result.answer] += 1
    rows = (
        [*row, ", ".join(f"{answer} ({count})" for answer, count in counts.most_common())]
        for row, counts in answers.items()
    )
    table(title, ["Learner", "Planted", "Steps", "Answers"], rows)
    print(f"\nRight: {share(result.is_right for result in results)}")


def report(results: list[Result]) -> None:
    confusion(among(results, "single", "correct"))
    measures = "Named first", "Correct, called faulty", "Correct, inconclusive", "Longest own time"
    targets = "at least 95%", "at most 2%", "at most 10%", "under 2 s"
    measured = zip(measures, targets, rates(results), strict=True)
    table("Targets", ["Measure", "Target", "Result"], measured)
    names = dict.fromkeys(result.case.learner for result in results)
    rows = ([name, *rates([r for r in results if r.case.learner == name])] for name in names)
    table("By learner", ["Learner", *measures], rows)
    outcomes("Two faults at once", among(results, "pair"))
    outcomes("Bare policies", among(results, "bare"))
    outcomes("Undertrained (right unless called faulty)", among(results, "undertrained"))
    misses = (
        [r.case.label, r.case.planted, r.case.steps, r.seed, r.answer]
        for r in results
        if not r.is_right
    )
    table("Misses", ["Learner", "Planted", "Steps", "Seed", "Answer"], misses)
    seconds = sum(result.own_seconds + result.training_seconds for result in results)
    print(f"\n{len(results)} diagnoses took {seconds / 60:.1f} minutes of CPU.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="how many for each case")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    args = parser.parse_args()
    if min(args.seeds, args.jobs) < 1 or args.first_seed < 0:
        parser.error("--seeds and --jobs must be at least 1, and --first-seed at least 0")
    seeds = [args.first_seed + SEED_GAP * index for index in range(args.seeds)]
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        jobs = [pool.submit(run, case, seed) for seed in seeds for case in cases(args.learners)]
        report([job.result() for job in jobs])


if __name__ == "__main__":
    main()
