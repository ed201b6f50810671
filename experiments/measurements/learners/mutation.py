"""Makes mutants of the learners in this folder, and finds those that learn clearly worse."""

import ast
import copy
import hashlib
import io
import json
import random
import signal
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple, SupportsFloat
from unittest.mock import patch

import gymnasium as gym

# The return of a policy that has learned nothing: it never reaches the goal, or acts at random.
FLOORS = {
    "expected_sarsa": -100,
    "q_learning": -200,
    "double_q": -100,
    "reinforce": 22,
    "dqn": -100,
    "ppo": 22,
    "actor_critic": 3,
}
SEEDS, CPU_SECONDS = (0, 1), 5
OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.Pow: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
}
PAIRS = [
    *(("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("sum", "mean")),
    *(("state", "after"), ("states", "afters"), ("starts", "ends"), ("low", "high")),
]
NAMES = dict(PAIRS) | {second: first for first, second in PAIRS}


class Mutant(NamedTuple):
    learner: str
    change: str
    source: str


def path_of(learner: str) -> Path:
    return Path(__file__).with_name(f"{learner}.py")


def changed(node: ast.AST, **fields: object) -> ast.AST:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in OPERATORS:
        yield changed(node, op=OPERATORS[type(node.op)]())
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
        yield from (node.left, node.right)
    if isinstance(node, ast.Compare) and type(node.ops[0]) in OPERATORS:
        yield changed(node, ops=[OPERATORS[type(node.ops[0])]()])
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.If | ast.IfExp):
        yield changed(node, test=ast.UnaryOp(ast.Not(), node.test))
    if isinstance(node, ast.Name) and node.id in NAMES:
        yield changed(node, id=NAMES[node.id])
    if isinstance(node, ast.Attribute) and node.attr in NAMES:
        yield changed(node, attr=NAMES[node.attr])
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        for i, part in enumerate(parts):
            if not isinstance(part, ast.Slice):
                moved = [*parts[:i], ast.BinOp(part, ast.Sub(), ast.Constant(1)), *parts[i + 1 :]]
                yield changed(node, slice=ast.Tuple(moved) if len(moved) > 1 else moved[0])
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Return) and node.value:
        yield changed(node, value=ast.UnaryOp(ast.USub(), node.value))
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        yield ast.Pass()


class Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def learning_code(tree: ast.Module) -> list[ast.AST]:
    parts = [part for part in tree.body if isinstance(part, ast.FunctionDef | ast.ClassDef)]
    return [node for part in parts if part.name not in ("main", "Tank") for node in ast.walk(part)]


def mutants(learner: str) -> Iterator[Mutant]:
    """Every mutant with one change, in a fixed random order."""
    text = path_of(learner).read_text()
    nodes = learning_code(ast.parse(text))
    sites = [(i, j) for i, node in enumerate(nodes) for j, _ in enumerate(replacements(node))]
    random.Random(0).shuffle(sites)
    seen = {ast.unparse(ast.parse(text))}
    for i, j in sites:
        tree = ast.parse(text)
        old = learning_code(tree)[i]
        new = list(replacements(old))[j]
        before, after = (ast.unparse(node).splitlines()[0] for node in (old, new))
        source = ast.unparse(Replace(old, new).visit(tree))
        if source not in seen:
            seen.add(source)
            yield Mutant(learner, f"line {vars(old)['lineno']}: `{before}` to `{after}`", source)


class Scorer(gym.Wrapper[Any, Any, Any, Any]):
    """Scores each step by its episode's return. A step outside a whole episode gets the floor."""

    def __init__(self, env: gym.Env[Any, Any], floor: float, scores: list[float]) -> None:
        super().__init__(env)
        self.floor, self.scores = floor, scores
        self.rewards: list[float] = []
        self.ended = False

    def reset(self, **settings: Any) -> tuple[Any, dict[str, Any]]:
        self.scores += [self.floor] * len(self.rewards)
        self.rewards, self.ended = [], False
        return self.env.reset(**settings)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        outcome = self.env.step(action)
        if self.ended:
            self.scores.append(self.floor)
            return outcome
        self.rewards.append(float(outcome[1]))
        if outcome[2] or outcome[3]:
            self.scores += [max(self.floor, sum(self.rewards))] * len(self.rewards)
            self.rewards, self.ended = [], True
        return outcome


def too_slow(*_: object) -> None:
    raise TimeoutError


def train(learner: str, source: str, seed: int) -> float | None:
    """The gain over the floor in the last quarter of training, or None if it does not run."""
    scores: list[float] = []
    make, floor = gym.make, FLOORS[learner]
    signal.signal(signal.SIGPROF, too_slow)
    with (
        patch("gymnasium.make", lambda *a, **k: Scorer(make(*a, **k), floor, scores)),
        patch("sys.argv", [learner, "--seed", str(seed)]),
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        try:
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            exec(source, {"__name__": "__main__"})
        except Exception:
            return None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    last = scores[len(scores) * 3 // 4 :]
    return sum(last) / len(last) - floor if len(scores) >= 10_000 else None


def gain(learner: str, source: str, seed: int, cache: Path) -> float | None:
    file = cache / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}-{seed}.json"
    if not file.exists():
        file.write_text(json.dumps(train(learner, source, seed)))
    found: float | None = json.loads(file.read_text())
    return found


def harmful(learner: str, count: int, cache: Path) -> list[Mutant]:
    """The first mutants that run, and always gain under half of the correct script's least."""
    correct = [gain(learner, path_of(learner).read_text(), seed, cache) or 0 for seed in SEEDS]
    if min(correct) < 10:
        raise RuntimeError(f"The correct {learner} did not learn its task: it gained {correct}.")
    found: list[Mutant] = []
    for mutant in mutants(learner):
        gains = (gain(learner, mutant.source, seed, cache) for seed in SEEDS)
        if all(each is not None and each < min(correct) / 2 for each in gains):
            found.append(mutant)
        if len(found) == count:
            break
    return found
