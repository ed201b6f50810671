import inspect
import os
import re
import runpy
from pathlib import Path

import pytest

import reddog_agents
import reddog_env
from snippets import ROOT, run_page
from toy_registry import passing_games

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("C*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
SHORTENED = {
    "train": ["--steps", "1"],
    "classroom": ["--steps", "1"],
    "benchmark": ["--steps", "300", "--jobs", "1"],
}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
@pytest.mark.end_to_end
def test_every_snippet_runs(page, reddog, monkeypatch):
    def shell(words):
        if words[0] == "reddog":
            outcome = reddog([*words[1:], *SHORTENED.get(words[1], [])])
            assert outcome.status == 0, (words, outcome.err)
        elif words[1].startswith("agents/"):
            monkeypatch.setattr("sys.argv", [*words[1:], *SHORTENED["train"]])
            runpy.run_path(ROOT / words[1])
        else:  # The other scripts are measurements that take minutes: see that they load.
            runpy.run_path(ROOT / words[1])

    monkeypatch.syspath_prepend(Path.cwd())  # As Python does for a script in that folder.
    with Path(os.devnull).open() as nothing_typed, passing_games():
        monkeypatch.setattr("sys.stdin", nothing_typed)
        run_page(page, shell)


@every_page
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings
            ]


def test_the_manual_is_under_20000_words():
    manual = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    assert sum(len(page.read_text("utf-8").split()) for page in manual) < 20_000


@pytest.mark.parametrize("package", [reddog_env, reddog_agents], ids=lambda one: one.__name__)
def test_the_reference_has_every_public_name_with_its_arguments(package):
    text = Path(ROOT, "docs/api.md").read_text("utf-8")
    section = text.split(f"\n## {package.__name__}\n")[1].split("\n## ")[0]
    for name in package.__all__:
        assert re.search(rf"`{name}[`(]", section), name
        public, call = getattr(package, name), re.search(rf"`{name}\((.*?)\)`", section)
        if call or inspect.isfunction(public):
            shown = re.findall(r"(?:^|, )\**(\w+)", call[1])
            assert shown == list(inspect.signature(public).parameters), name


def test_the_architecture_page_names_every_module_and_no_other():
    roots = [ROOT / "reddog_env", *ROOT.glob("*/reddog_*/")]
    parts = [part for root in roots for part in root.iterdir() if not part.name.startswith("_")]
    modules = {one.name + "/" * one.is_dir() for one in parts if one.suffix in ("", ".py")}
    text = Path(ROOT, "docs/architecture.md").read_text("utf-8")
    assert set(re.findall(r"`(\w+\.py|\w+/)`", text)) == modules
