"""How `reddog diagnose` judges correct scripts and their harmful mutants, in Markdown.

A mutant has one mechanical change to a script's learning code. It is harmful if it runs and, on
each of two seeds, gains under half of what the correct script gains over a policy that has learned
nothing. Expected SARSA's mutants, and the first 26 of each other learner, were used to tune
the diagnosis.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import NamedTuple

from learners.mutation import FLOORS, harmful, path_of
from reddog_agents.diagnosis.scripts import diagnose_script

TUNING = ["expected_sarsa"]
HELD_OUT = [learner for learner in FLOORS if learner not in TUNING]
SETTINGS = ["", "--gamma 0.95", "--gamma 0.99", "--steps 32000"]
CORRECT, SEEN = "correct", 26


class Case(NamedTuple):
    learner: str
    change: str
    source: str
    seed: int
    settings: str = ""


class Result(NamedTuple):
    learner: str
    label: str
    correct: bool
    verdict: str
    evidence: list[str]


def cases_of(learner: str, args: argparse.Namespace) -> list[Case]:
    first, seen = (0, 0) if args.tuning else (2000, SEEN)
    source = path_of(learner).read_text()
    settings = enumerate(islice(cycle(SETTINGS), args.correct), first)
    found = harmful(learner, seen + args.mutants, args.cache)[seen:] if args.mutants else []
    return [
        *(Case(learner, CORRECT, source, seed, words) for seed, words in settings),
        *(Case(*mutant, seed) for seed, mutant in enumerate(found, first)),
    ]


def judge(case: Case) -> Result:
    words = f"--seed {case.seed} {case.settings}".split()
    with TemporaryDirectory() as folder:
        script = Path(folder) / "train.py"
        script.write_text(case.source)
        try:
            found = diagnose_script(script, *words, seed=case.seed, jobs=1)
            verdict: str = found.verdict
            evidence = [
                f"{c.name} ({c.result}): {c.evidence}" for c in found.checks if c.result != "pass"
            ]
            evidence += [f"notes: {found.notes}", str(found.task)]
        except Exception as error:  # A mutant can crash on the probe alone.
            verdict, evidence = "error", repr(error)[-300:].splitlines()
    label = f"{case.change}, {' '.join(words)}"
    return Result(case.learner, label, case.change == CORRECT, verdict, evidence)


def table_row(name: str, results: list[Result]) -> str:
    cells = [name]
    for correct, verdicts in (False, ("healthy", "faulty")), (True, ("faulty", "inconclusive")):
        counts = Counter(result.verdict for result in results if result.correct == correct)
        total = counts.total()
        cells += [str(total), *(f"{counts[v]} ({counts[v] / max(total, 1):.0%})" for v in verdicts)]
    return f"| {' | '.join(cells)} |"


def report(results: list[Result]) -> str:
    lines = [
        "| Learner | Harmful mutants | Healthy | Faulty | Correct runs | Faulty | Inconclusive |",
        "|---" * 7 + "|",
    ]
    for learner in sorted({result.learner for result in results}):
        lines.append(table_row(learner, [r for r in results if r.learner == learner]))
    lines += [table_row("All", results), "", "Misses:", ""]
    for result in sorted(results):
        if result.verdict != ("healthy" if result.correct else "faulty"):
            lines.append(f"- {result.learner}, {result.label}: {result.verdict}")
            lines += [f"  - {line}" for line in result.evidence]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the tuning learner, seeds from 0")
    parser.add_argument("--learners", nargs="+", choices=FLOORS, help="only these learners")
    parser.add_argument("--mutants", type=int, default=42, help="the most of each learner")
    parser.add_argument("--correct", type=int, default=2, help="correct runs of each learner")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(gettempdir()) / "mutant-labels",
        help="keeps the mutants' returns, and this run's results so far",
    )
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    learners = args.learners or (TUNING if args.tuning else HELD_OUT)
    results: list[Result] = []
    with ProcessPoolExecutor(args.jobs) as pool:
        cases = [case for some in pool.map(partial(cases_of, args=args), learners) for case in some]
        cases.sort(key=lambda case: case.seed)  # Partial results then cover every learner.
        for result in pool.map(judge, cases):
            results.append(result)
            print(f"{len(results)}/{len(cases)}", *result[:2], result.verdict, file=sys.stderr)
            (args.cache / "results.md").write_text(report(results))
            (args.cache / "results.json").write_text(json.dumps([r._asdict() for r in results]))
    print(report(results), end="")


if __name__ == "__main__":
    main()
