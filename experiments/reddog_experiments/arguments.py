"""Turns what a user names on the command line into a policy and its game."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import reddog_env
from reddog_agents.importing import explain, is_reference, resolve
from reddog_agents.runs.formats.archives import members_of
from reddog_agents.runs.formats.decisions_npz import NOTE, Replay
from reddog_agents.runs.formats.saved_policies import (
    NAMES,
    find_policy_file,
    open_saved,
    saved_game,
)
from reddog_agents.runs.record import RECORD, read_record
from reddog_agents.wording import printable
from reddog_env.core import checks
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.grading import game_of
from reddog_env.policies import BUILT_IN, Adapter, PolicyLike, adapt
from reddog_env.policies.labelled.labels import plain, read_raise
from reddog_experiments.sheets import Strategy, describe, read_class
from reddog_experiments.sheets.formats import HIDDEN, without_addresses
from reddog_experiments.sheets.forms import NO_HINTS, Hints, kind
from reddog_experiments.sheets.q_tables import read_array, read_strategy_or_values


@dataclass(frozen=True)
class GameFlags:
    """The game's flags as typed. Defaults are left out, so that a saved run's options apply."""

    env_id: str | None
    options: dict[str, Any]

    @classmethod
    def read(cls, typed: dict[str, Any]) -> "GameFlags":
        """`typed` has `env` and each option, and None for those that were not given."""
        options = {name: value for name, value in typed.items() if value is not None}
        if "decks" in options:
            options["decks"] = read_decks(options["decks"])
        if "payouts" in options:
            listed = re.sub(r"\s*:\s*", ":", options["payouts"].strip("()[] "))
            options["payouts"] = re.split(r"\s*,\s*|\s+", listed) if listed else []
        ids = options.pop("env", None)
        return cls(ids and ",".join(map(_import_registering_module, ids.split(","))), options)

    def game(self) -> Game:
        return make_game(self.env_id or DEFAULT_ID, **self.options)

    def over(self, stored: Game) -> Game:
        """A stored game, changed by these flags."""
        names = make_game(self.env_id or stored.id).option_names()
        kept = {name: value for name, value in stored.options.items() if name in names}
        return make_game(self.env_id or stored.id, **kept | self.options)


def _import_registering_module(env_id: str) -> str:
    """As in Gymnasium, `module:Id-v0` imports the module, which registers the id.

    Only the command line may ask for this: a stored id must never run code.
    """
    module, _, plain_id = env_id.rpartition(":")
    if module in ("", "reddog_env"):
        return env_id
    try:
        with redirect_stdout(sys.stderr):  # Keeps the module's output out of --json.
            resolve(f"{module}:__name__")
    except ValueError as error:
        raise ValueError(f"cannot load {env_id}: {explain(error.__cause__ or error)}") from error
    return plain_id


def read_decks(decks: object) -> object:
    """Flags and TOML have no None, so there an infinite shoe is "inf"."""
    if str(decks).lower() in ("inf", "infinite", "none"):
        return None
    return int(decks) if isinstance(decks, str) and decks.isdecimal() else decks


def stored_game(source: str) -> Game | None:
    """The game that a policy's file records, or else the game of its run folder."""
    path = Path(source)
    if source in BUILT_IN:
        return None
    if path.is_file() and (game := saved_game(path)):
        return game
    folder = path.parent if path.name in (*NAMES, RECORD) else path
    return read_record(folder / RECORD).make_game() if (folder / RECORD).is_file() else None


def shared_game(sources: list[str], flags: GameFlags) -> Game:
    """The game for policies that store none: that of the runs listed with them, if all agree."""
    stored = set()
    for source in sources:
        with suppress(ValueError, OSError):  # The error is reported when that policy is opened.
            stored.add(stored_game(source))
    games = [game for game in stored if game]
    return flags.over(games[0]) if len(games) == 1 else flags.game()


@dataclass(frozen=True)
class Opener:
    """Opens the policies of one command, as its flags ask."""

    flags: GameFlags
    shared: Game
    trust: bool
    statistics: Path | None
    ignore_wrappers: bool
    sampled: bool = False
    encoding: str = ""

    def open(self, player: Strategy | str) -> tuple[Adapter, Game]:
        """A policy, and its game: the one that it names, changed by the flags, or else `shared`."""
        if isinstance(player, Strategy):
            return _open_student(player, self.shared), self.shared
        stored = stored_game(player)
        game = self.flags.over(stored) if stored else self.shared
        policy = open_policy(player, game, self.trust, self.statistics, self.encoding)
        if self.statistics and not hasattr(policy, "normalizer"):
            raise ValueError("--vec-normalize is for a model file")
        if self.sampled and isinstance(policy, Replay):
            raise ValueError(f"{NOTE}: leave out --sampled")
        if self.sampled and hasattr(policy, "predict"):
            policy = reddog_env.sampled(policy)
        adapter = adapt(policy, ignore_wrappers=self.ignore_wrappers)
        knows_its_game = adapter.game is not None or adapter.env is not None
        if knows_its_game and not (stored or self.flags.env_id):
            game = game_of(None, self.flags.options, adapter)
        return adapter, game


def read_hints(names: str, answers: str, choices: list[str], encoding: str) -> Hints:
    """The flags that say how to read a sheet."""
    meanings = {}
    for choice in choices:
        answer, _, meant = map(plain, choice.rpartition("="))
        if not answer:
            raise ValueError(f"--choice is an answer and its raise, as in 2=full; it is {choice!r}")
        with blaming(f"--choice {choice}"):
            meanings[answer] = read_raise(meant)
    return Hints(plain(names), plain(answers), meanings, encoding)


def players_in(sources: list[str], hints: Hints, by_stem: bool) -> dict[str, Strategy | str]:
    """Each policy under a name of its own, with a sheet replaced by the students whom it names."""
    found: list[tuple[str, str, Strategy | str]] = []
    for number, source in enumerate(dict.fromkeys(sources), 1):
        # Students' files may be named after their email addresses.
        stem = source.removesuffix(Path(source).suffix)
        shown = source if without_addresses(stem) == stem else without_addresses(source)
        label = Path(shown).stem if by_stem and Path(source).is_file() else shown
        players: list[Strategy | str] = [*_students_in(source, shown, hints)] or [source]
        for player in players:
            name = (isinstance(player, Strategy) and player.name) or label
            found.append((name, f"file {number}" if HIDDEN in name + shown else source, player))
    counts = Counter(name for name, _, _ in found)
    return {name if counts[name] == 1 else f"{name} ({file})": one for name, file, one in found}


def _students_in(source: str, name: str, hints: Hints) -> list[Strategy]:
    """The students whom a sheet names. Empty for anything else, which `open_policy` handles."""
    path, has_hints = Path(source), hints != NO_HINTS
    try:
        if source in BUILT_IN or not path.is_file() or path.name == RECORD:
            return []
        students, layout = read_class(path, hints)
    except (ValueError, OSError) as error:
        if has_hints:
            raise ValueError(f"{name}: {without_addresses(str(error))}") from None
        return []
    if lines := describe(layout, hints, is_class=len(students) > 1):
        print(*map(printable, [f"{name} was read as:", *lines]), sep="\n", file=sys.stderr)
    is_signed = "name" in map(kind, layout.header.cells) and students[0].name
    if len(students) == 1 and not has_hints and (students[0].error or not is_signed):
        return []
    return students


def _open_student(student: Strategy, game: Game) -> Adapter:
    """A student's strategy as a policy, or the reason why it could not be read."""
    if student.error:
        raise ValueError(student.error)
    if student.is_for_pot and "pot" not in game.unit:
        raise ValueError(
            f"the answers mention a pot, and {game.id} has none: name the game with --env"
        )
    return reddog_env.table(student.raises)


def open_policy(
    source: str, game: Game, trust: bool = False, statistics: Path | None = None, encoding: str = ""
) -> PolicyLike:
    """The policy in a file, a run folder or a `module:name`, or a built-in's name."""
    path = Path(source)
    is_users = path.is_file() or (path / RECORD).exists() or find_policy_file(path)
    if source in BUILT_IN and is_users:
        raise ValueError(
            f"this is both a built-in policy and a file or folder: write ./{source} for yours, "
            "or run the command in another folder for the built-in"
        )
    if source not in BUILT_IN and path.exists():
        folder = path if path.is_dir() else path.parent
        file = path if path.is_file() and path.name != RECORD else find_policy_file(folder)
        if not file:
            raise ValueError(
                f"not a run folder with a policy, since it holds no {' or '.join(NAMES)}; "
                f"for the files in it, write {folder / '*'}"
            )
        saved: PolicyLike | None = open_saved(file, game, trust, statistics)
        return _open_table(file, game, encoding) if saved is None else saved
    if is_reference(source):
        return cast(PolicyLike, resolve(source))
    try:
        return checks.known("policy", source.lower(), BUILT_IN)
    except ValueError as error:
        raise ValueError(f"no such file, run folder or module:name; {error}") from None


def _open_table(path: Path, game: Game, encoding: str) -> PolicyLike:
    """Read a table. For a file that holds code or a network, say how to grade it instead."""
    suffix, members = path.suffix.lower(), members_of(path)
    if suffix in (".pt", ".pth") or any(name.endswith("/data.pkl") for name in members):
        raise ValueError(
            "a torch file does not say how to play. Load it as net, and run "
            'grade(q_values(lambda seen: net(torch.as_tensor(seen))), "RedDogFlat-v0"). '
            "If it gives actions, put batched for q_values"
        )
    if suffix == ".onnx":
        raise ValueError(
            "an ONNX file does not say how to play. With onnxruntime, run "
            "session = InferenceSession(file); grade(q_values(lambda seen: session.run(None, "
            '{session.get_inputs()[0].name: seen})[0]), "RedDogFlat-v0"). '
            "If it gives actions, put batched for q_values"
        )
    if suffix in (".pkl", ".pickle"):
        raise ValueError("a pickle could run code: load it yourself, for reddog_env.q_values")
    if suffix == ".py":
        raise ValueError(f"name the policy in it, as {path.stem}:NAME")
    if suffix in (".npy", ".npz"):
        return read_array(path, game)
    return read_strategy_or_values(path, game, encoding)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever a user's policy raises into a ValueError that starts with its name."""
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = explain(error).replace("pass ignore_wrappers=True", "add --ignore-wrappers")
        raise ValueError(f"{name}: {cause}") from error
