"""Runs the code in the docs: each page in a folder of its own, from top to bottom.

A `python` block is run, or saved if its first line names a file; so is a `toml` or `csv` block.
In an `sh` block, the lines that start with `reddog` or `python` are run. A block that must not be
run here (it takes minutes, or needs other software) has a comment above it that says why.
"""

import re
import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"(?:<!-- (?P<unless>[^>]*?) -->\n)?^```(?P<kind>\w+)\n(?P<code>.*?)^```", re.S | re.M
)


def run_page(page, shell, marked=None):
    """Run the unmarked blocks, or else those whose comment is `marked`; return how many."""
    names, blocks = {"__name__": "snippet"}, BLOCK.finditer(page.read_text(encoding="utf-8"))
    chosen = [block for block in blocks if block["unless"] == marked]
    for block in chosen:
        if file := re.match(r"# (\w+\.(?:py|toml|csv))\n", block["code"]):
            Path(file[1]).write_text(block["code"], encoding="utf-8")
            sys.modules.pop(Path(file[1]).stem, None)
        elif block["kind"] == "python":
            exec(compile(block["code"], str(page), "exec"), names)
        elif block["kind"] == "sh":
            for line in block["code"].replace("\\\n", " ").splitlines():
                if line.startswith(("reddog ", "python ")):
                    shell(shlex.split(line, comments=True))
    return len(chosen)
