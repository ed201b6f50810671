"""Plants one fault at a time in games, keys and grading, and counts those that the tests find.

Cosmic Ray makes the mutants. Its own runner would start Python and import torch for each one, so
each is tested in a fork of this process instead. No file is changed.
"""

import argparse
import gc
import importlib
import os
import random
import resource
import signal
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.machinery import SourceFileLoader
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import NamedTuple

import coverage
import psutil
import pytest
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / "reddog_env" / name for name in ("games", "keys", "grading")]
TESTS = [
    "tests/env/games",
    "tests/env/keys",
    "tests/env/grading",
    "tests/env/policies/test_memory.py",
    "tests/env/test_toy_game.py",
    "tests/env/test_vector.py",
]
SLOW_IMPORTS = [
    "hypothesis.strategies",
    "sb3_contrib",
    "scipy.stats",
    "torch._dynamo",
    "typer",
]
PYTEST = ["-x", "-p", "no:cacheprovider", "--tb=no", "-m", "not end_to_end"]
PATIENCE = 12
"""A mutant that passes this many seconds of tests counts as a survivor."""
SPARE_MEMORY = 2**30


class Mutant(NamedTuple):
    path: Path
    line: int
    operator: str
    occurrence: int

    def source(self):
        operator = get_operator(self.operator)()
        return mutate_code(self.path.read_text("utf-8"), operator, self.occurrence)


def all_mutants():
    """All that Cosmic Ray's standard operators make, except in type annotations."""
    operators = {name: get_operator(name) for name in sorted(operator_names())}
    operators = {name: kind() for name, kind in operators.items() if not kind.arguments()}
    for path in sorted(path for folder in FOLDERS for path in folder.rglob("*.py")):
        nodes = list(ast_nodes(get_ast(path.read_text("utf-8"))))
        for name, operator in operators.items():
            places = [(node, at) for node in nodes for at, _ in operator.mutation_positions(node)]
            for occurrence, (node, (line, _)) in enumerate(places):
                if not in_annotation(node):
                    yield Mutant(path, line, name, occurrence)


def in_annotation(node):
    while node.parent:
        before = node.get_previous_sibling()
        if before == "->" or (before == ":" and node.parent.type in ("annassign", "tfpdef")):
            return True
        node = node.parent
    return False


def in_fork(function, *arguments):
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def survey():
    """Run the tests with no mutant. Return each one's time, and by file and line those that ran."""
    tracer = coverage.Coverage(data_file=None, include=[f"{folder}/*" for folder in FOLDERS])
    seconds = {}

    class Tracing:
        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_protocol(self, item):
            tracer.switch_context(item.nodeid)
            start = process_time()
            outcome = yield
            seconds[item.nodeid] = process_time() - start
            return outcome

    with tracer.collect():
        if pytest.main([*PYTEST, "-q", "--tb=short", *TESTS], [Tracing()]):
            sys.exit("The tests must pass before any fault is planted.")
    lines = tracer.get_data()
    return seconds, {Path(file): lines.contexts_by_lineno(file) for file in lines.measured_files()}


def tests_for(mutant, seconds, by_line):
    """Those that run its line, quickest first. A test's cases count their time together."""
    covering = seconds.keys() & by_line.get(mutant.line, [])
    # A line that runs on import, or whose result is cached, matters to tests that do not run it.
    others = seconds.keys() & set().union(*by_line.values()) if len(covering) < 10 else set()
    spent, rank = Counter(), {}
    for test in sorted(covering | others, key=seconds.get):
        function = test.partition("[")[0]
        spent[function] += seconds[test]
        rank[test] = test not in covering, spent[function]
    return sorted(rank, key=rank.get)


def passes(mutant, tests, seconds):
    """Whether the tests pass with the mutant in its module's place."""
    source, get_code = mutant.source(), SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda loader, name: (
        compile(source, loader.path, "exec")
        if Path(loader.path) == mutant.path
        else get_code(loader, name)
    )
    limit = psutil.Process().memory_info().vms + SPARE_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    class Limits:
        def pytest_collection(self):
            signal.setitimer(signal.ITIMER_PROF, 20)

        def pytest_runtest_setup(self, item):
            if process_time() > PATIENCE:
                pytest.exit("survived", returncode=0)
            signal.setitimer(signal.ITIMER_PROF, 4 + 4 * seconds[item.nodeid])

    # Most mutants die at once, which saves collecting the other tests.
    batches = (tests[:3], tests[3:30], tests[30:])
    return not any(pytest.main([*PYTEST, *batch], [Limits()]) for batch in batches if batch)


def survives(mutant, tests, seconds):
    try:
        return in_fork(passes, mutant, tests, seconds)
    except BrokenProcessPool:  # It crashed, or ran out of time in an endless loop.
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--count", type=int, default=200)
    options = parser.parse_args()
    os.chdir(ROOT)
    os.environ.update(OMP_NUM_THREADS="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    population = list(all_mutants())
    sample = sorted(random.Random(options.seed).sample(population, options.count))
    for name in SLOW_IMPORTS:
        importlib.import_module(name)
    sys.dont_write_bytecode = False  # Or each fork would compile the project again.
    gc.freeze()  # Or each fork would copy every page that the collector looks at.
    seconds, covered = in_fork(survey)
    # Without this check, a fault in the runner would pass for a kill.
    unchanged = Mutant(sample[0].path, 0, "core/NoOp", 0)
    if not survives(unchanged, sorted(seconds, key=seconds.get)[:40], seconds):
        sys.exit("The tests fail in a fork, even with no fault planted.")
    killed = defaultdict(list)
    for mutant in sample:
        tests = tests_for(mutant, seconds, covered[mutant.path])
        survived = survives(mutant, tests, seconds)
        killed[mutant.path.relative_to(ROOT).parts[1]].append(not survived)
        if survived:
            changed = mutant.source().splitlines()[mutant.line - 1].strip()
            print(f"{mutant.path.relative_to(ROOT)}:{mutant.line} {mutant.operator}\n    {changed}")
    for folder, outcomes in killed.items():
        print(f"{folder}: {sum(outcomes)} of {len(outcomes)}")
    total = sum(map(sum, killed.values()))
    print(
        f"Killed {total} of {len(sample)} ({total / len(sample):.1%}), "
        f"drawn from {len(population):,} with seed {options.seed}."
    )


if __name__ == "__main__":
    main()
