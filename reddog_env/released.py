"""Keeps the module paths of earlier releases importable, in all three packages.

To move or rename something that was released, add a line to `MOVED`.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType


def _together(old: str, new: str, names: str) -> dict[str, str]:
    """Modules or names that went to one place, and kept their names."""
    return {old + name: new + name for name in names.split()}


MOVED = {
    "reddog_agents.diagnosis.behaviour": "reddog_agents.diagnosis.values",
    **_together("reddog_agents.", "reddog_agents.runs.", "folders pictures playing"),
    "reddog_agents.charts": "reddog_agents.runs.pictures",
    **_together("reddog_agents.", "reddog_agents.runs.formats.", "archives saved_policies"),
    **_together("reddog_agents.", "reddog_agents.sb3.", "callback loading unpickling vec_env"),
    **_together("reddog_agents.", "reddog_agents.training.", "monitoring recipes"),
    "reddog_agents.counting_panels": "reddog_agents.runs.pictures",
    "reddog_agents.decisions": "reddog_agents.runs.formats.decisions_npz",
    "reddog_agents.descriptions": "reddog_experiments.reports.conclusions",
    "reddog_agents.importing:Held": "reddog_agents.importing:Algorithm",
    "reddog_agents.lookup": "reddog_agents.runs.formats.policy_npz",
    "reddog_agents.lookup:load_lookup": "reddog_agents.runs.formats.policy_npz:load_table",
    "reddog_agents.memory": "reddog_agents.training.footprint",
    "reddog_agents.monitoring:Meter": "reddog_env.wrappers:RecordVectorRegret",
    "reddog_agents.monitoring:Seat": "reddog_agents.training.monitoring:PlayerEnv",
    "reddog_agents.playing:playable": "reddog_agents.runs.run:playable",
    "reddog_agents.policy_files": "reddog_agents.runs.formats.policy_npz",
    "reddog_agents.q_networks": "reddog_agents.runs.formats.network_npz",
    "reddog_agents.reopening": "reddog_agents.runs.run",
    "reddog_agents.runs": "reddog_agents.runs.record",
    **_together("reddog_agents.runs:", "reddog_agents.runs.run:", "CURVE PICTURE Run"),
    "reddog_agents.runs:MODEL": "reddog_agents.runs.formats.saved_policies:MODEL",
    "reddog_agents.runs:write_text": "reddog_agents.files:write_file",
    "reddog_agents.saved_policies:policy_file": (
        "reddog_agents.runs.formats.saved_policies:find_policy_file"
    ),
    "reddog_agents.saved_policies:policy_files": (
        "reddog_agents.runs.formats.saved_policies:encode_policy"
    ),
    "reddog_agents.sb3": "reddog_agents.sb3.trainer",
    "reddog_agents.stopping": "reddog_agents.training.signals",
    "reddog_agents.threads": "reddog_agents.training.monitoring",
    "reddog_agents.training": "reddog_agents.training.loop",
    "reddog_agents.training:follow": "reddog_agents.training.loop:run_recipe",
    "reddog_agents.watching": "reddog_agents.training.monitoring",
    "reddog_agents.watching:Meter": "reddog_env.wrappers:RecordVectorRegret",
    **_together(
        "reddog_agents.wording:",
        "reddog_env.display.grades:",
        "percent runs_of share_cell share_won verdict wrong_spreads",
    ),
    **_together("reddog_env.", "reddog_env.core.", "actions arrays checks dealing rules streams"),
    "reddog_env.baselines": "reddog_env.policies.baselines",
    "reddog_env.display": "reddog_env.display.notebooks",
    "reddog_env.drawing": "reddog_env.rendering",
    **_together(
        "reddog_env.drawing.",
        "reddog_env.rendering.",
        "cards emblems felt paint picture text window",
    ),
    "reddog_env.drawing.chips": "reddog_env.rendering.emblems",
    "reddog_env.drawing.suits": "reddog_env.rendering.scene",
    "reddog_env.drawing.tray": "reddog_env.rendering.picture",
    "reddog_env.drawing.tray:draw": "reddog_env.rendering.picture:_tray",
    "reddog_env.drawing.words": "reddog_env.rendering.captions",
    "reddog_env.drawing.words:Prize": "reddog_env.games.base:Prize",
    "reddog_env.estimating": "reddog_env.grading.estimating",
    "reddog_env.games.bankroll:BankrollCommentary": (
        "reddog_experiments.coach.per_game:BankrollCommentary"
    ),
    "reddog_env.games.commentary": "reddog_experiments.coach.commentary",
    "reddog_env.games.counter_commentary": "reddog_experiments.coach.per_game",
    "reddog_env.games.description": "reddog_env.games.base",
    "reddog_env.games.description:Description": "reddog_env.games.base:Game",
    "reddog_env.games.description:Status": "reddog_env.rendering.captions:Status",
    **_together("reddog_env.games.hand:", "reddog_env.games:", "ContinuousHand Hand Stepped"),
    "reddog_env.games.in_between:InBetweenCommentary": (
        "reddog_experiments.coach.per_game:InBetweenCommentary"
    ),
    "reddog_env.games.red_dog:RedDogCommentary": (
        "reddog_experiments.coach.per_game:RedDogCommentary"
    ),
    "reddog_env.games.shoe:ShoeCommentary": "reddog_experiments.coach.per_game:ShoeCommentary",
    "reddog_env.games.tables": "reddog_env.games.base",
    "reddog_env.grades": "reddog_env.grading.results",
    "reddog_env.grades:Ledger": "reddog_env.grading.ledger:Ledger",
    "reddog_env.grading.evaluation": "reddog_env.grading.results",
    "reddog_env.grading.evaluation:evaluate": "reddog_env.grading:evaluate",
    "reddog_env.grading.exact": "reddog_env.grading",
    "reddog_env.grading.probing": "reddog_env.grading.estimating",
    "reddog_env.grading.subjects": "reddog_env.grading",
    "reddog_env.grading.subjects:VecEnv": "reddog_env.audit.findings:VecEnv",
    "reddog_env.grading.values": "reddog_env.grading.ledger",
    "reddog_env.grading.values:ValueErrors": "reddog_env.grading.ledger:CriticErrors",
    "reddog_env.policies:greedy": "reddog_env.policies.models.predicting:adapt_model",
    "reddog_env.infos": "reddog_env.vector",
    "reddog_env.keys.counter": "reddog_env.keys.shoe",
    "reddog_env.keys.in_between": "reddog_env.keys.hand",
    "reddog_env.keys.mdp": "reddog_env.keys.base",
    "reddog_env.keys.moments": "reddog_env.keys.counting",
    "reddog_env.keys.summaries": "reddog_env.display.summaries",
    "reddog_env.keys.summaries.blocks": "reddog_env.display.blocks",
    **_together(
        "reddog_env.keys.summaries.blocks:", "reddog_env.display.summaries:", "Grader Summary"
    ),
    "reddog_env.keys.summaries.general": "reddog_env.display.summaries",
    "reddog_env.keys.summaries.in_between": "reddog_env.display.summaries",
    "reddog_env.keys.summaries.red_dog": "reddog_env.display.summaries",
    "reddog_env.layers": "reddog_env.audit.findings",
    "reddog_env.models": "reddog_env.policies.models.predicting",
    "reddog_env.models:greedy": "reddog_env.policies.models.predicting:adapt_model",
    "reddog_env.networks": "reddog_env.policies.models.networks",
    "reddog_env.playing": "reddog_env.policies.rollouts",
    "reddog_env.plots": "reddog_env.display.plots",
    **_together("reddog_env.policies.", "reddog_env.policies.models.", "networks views"),
    "reddog_env.policies.base:Script": "reddog_env.policies.base:RecordedEpisodes",
    "reddog_env.policies.critics": "reddog_env.policies.models.predicting",
    "reddog_env.policies.models": "reddog_env.policies.models.predicting",
    "reddog_env.policies.models:greedy": "reddog_env.policies.models.predicting:adapt_model",
    "reddog_env.policies.tabular": "reddog_env.policies.baselines",
    "reddog_env.policies.values": "reddog_env.policies.functions",
    "reddog_env.rendering.chips": "reddog_env.rendering.emblems",
    "reddog_env.rendering.suits": "reddog_env.rendering.scene",
    "reddog_env.rendering.tray": "reddog_env.rendering.picture",
    "reddog_env.rendering.tray:draw": "reddog_env.rendering.picture:_tray",
    "reddog_env.scene": "reddog_env.rendering.scene",
    "reddog_env.streams:narrow": "reddog_env.core.streams:to_uint64_seed",
    "reddog_env.streams:spread_out": "reddog_env.core.streams:split_seed",
    "reddog_env.wording": "reddog_env.display.blocks",
    **_together("reddog_env.wording:", "reddog_env.core.amounts:", "amount odds plural"),
    "reddog_experiments.charts": "reddog_agents.runs.pictures",
    "reddog_experiments.pictures": "reddog_agents.runs.pictures",
    "reddog_experiments.classroom.building": "reddog_experiments.classroom",
    "reddog_experiments.classroom.lesson": "reddog_experiments.classroom",
    "reddog_experiments.classroom.sizing": "reddog_experiments.classroom.tables",
    "reddog_experiments.cli.streams": "reddog_experiments.cli",
    "reddog_experiments.cli.verdict": "reddog_experiments.cli.grade",
    "reddog_experiments.cli.verdict:discounting": "reddog_env.display.grades:discounting",
    "reddog_experiments.coach.ledger": "reddog_experiments.coach.advice",
    "reddog_experiments.coach.screen": "reddog_experiments.coach.players",
    "reddog_experiments.coach.sitting": "reddog_experiments.coach.session",
    "reddog_experiments.coach.sitting:Played": "reddog_experiments.coach.session:PlayedHand",
    "reddog_experiments.coach.sitting:Sitting": "reddog_experiments.coach.session:Session",
    "reddog_experiments.coach.summary": "reddog_experiments.coach.advice",
    "reddog_experiments.ranking.entries": "reddog_experiments.ranking",
    "reddog_experiments.ranking.luck": "reddog_experiments.ranking",
    "reddog_experiments.ranking.page": "reddog_experiments.ranking",
    "reddog_experiments.reports.exports": "reddog_experiments.reports",
    "reddog_experiments.sources": "reddog_experiments.arguments",
    "reddog_experiments.tables": "reddog_experiments.sheets",
    **_together(
        "reddog_experiments.tables.", "reddog_experiments.sheets.", "cells formats layouts q_tables"
    ),
    "reddog_experiments.tables.number_formats": "reddog_experiments.sheets.cells",
    "reddog_experiments.words": "reddog_agents.wording",
}
"""Old names and their new ones: a `module`, or a `module:name` that did not go with its module."""

_OLD_MODULES = {name.partition(":")[0] for name in MOVED}


def _old_name(module: str, name: str) -> object:
    if f"{module}:{name}" in MOVED:
        return resolve_name(MOVED[f"{module}:{name}"])
    # `from package import module` asks for an attribute first, and must not load more than that.
    is_module = PathFinder.find_spec(name, vars(sys.modules[module]).get("__path__", []))
    if module in MOVED and not (name.startswith("__") or is_module):
        return getattr(import_module(MOVED[module]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Gone(Loader):
    """Makes a module that has nothing but old names."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_old_name, module.__name__)


class _StillHere(SourceFileLoader):
    """Loads a module as usual, and adds the names that have left it."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _Gone().exec_module(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _OLD_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _StillHere(name, spec.origin)
            return spec
        has_children = any(old.startswith(f"{name}.") for old in MOVED)
        return ModuleSpec(name, _Gone(), is_package=has_children)


sys.meta_path.insert(0, _Finder())
