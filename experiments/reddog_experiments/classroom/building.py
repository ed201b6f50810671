"""Joins the templates, styles, scripts and tables into one file."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reddog_agents.runs.record import Record
from reddog_env import HandKey
from reddog_env.core.rules import PAIR, SPREADS
from reddog_env.games import DEFAULT_ID
from reddog_experiments.classroom import tables
from reddog_experiments.classroom.lesson import Lesson
from reddog_experiments.classroom.sizing import sizing_tables

WEB = Path(__file__).with_name("web")
STYLES = "page", "felt", "chart", "figures", "rooms", "sizing"


def check(options: dict[str, Any]) -> None:
    """Raise ValueError if `options` make no game, or a page over 1 MB."""
    Lesson.of(options)


def page(options: dict[str, Any], replay: Record) -> str:
    """The page for these rules. `replay` is a run on RedDog-v0 under the same ones."""
    lesson = Lesson.of(options)
    if replay.make_game() != lesson.hand:
        raise ValueError(
            f"the replay must be a run on {DEFAULT_ID} with {lesson.hand.options}, "
            f"not on {replay.game} with {replay.options}"
        )
    key = HandKey(lesson.hand)
    sizing = sizing_tables(lesson.hand.decks)
    scripts = sorted((WEB / "scripts").glob("*.js"))
    return (
        _templates()
        .get_template("page.html")
        .render(
            lesson=lesson,
            key=key,
            spreads=[key.odds[spread] for spread in SPREADS],
            pair=key.odds[PAIR],
            sizing=sizing,
            replay=replay,
            styles="".join(_read(WEB / "styles" / f"{name}.css") for name in STYLES),
            modules={"imports": {path.name: _module_url(path) for path in scripts}},
            tables={
                "hand": tables.hand_tables(key),
                "visit": lesson.visit and tables.visit_tables(lesson.visit),
                "sizing": sizing,
                "replay": tables.replay_tables(key, replay),
            },
        )
    )


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(WEB / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {
        "number": lambda number: f"{float(number):,.6g}",
        "percent": _percent,
        "count": lambda count: f"{count:,}",
    }
    return templates


def _percent(share: float, digits: int = 2) -> str:
    return f"{float(share):,.{digits}%}"


def _module_url(path: Path) -> str:
    """A script as a URL for the import map, which keeps modules apart without a bundler."""
    # A data URL has no folder for "./" to mean.
    source = _read(path).replace(' from "./', ' from "')
    # Doc comments would take the largest page over 1 MB.
    source = re.sub(r"/\*\*.*?\*/", "", source, flags=re.DOTALL)
    return f"data:text/javascript;base64,{b64encode(source.encode()).decode()}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
