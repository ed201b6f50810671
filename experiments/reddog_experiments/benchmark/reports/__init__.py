"""Reports on a study, from its saved records alone: a page, figures, spreadsheets and scores."""

import sys
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import jinja2

from reddog_agents.files import unused_path, write_file
from reddog_agents.wording import printable, slug
from reddog_env.core.rules import SPREADS
from reddog_experiments.benchmark.reports import agents, exports
from reddog_experiments.benchmark.reports.charts import CURVES, chart_files
from reddog_experiments.benchmark.reports.standings import COLUMNS, Board, boards_of
from reddog_experiments.benchmark.reports.verdicts import conclusion
from reddog_experiments.benchmark.studies.store import read_results

DIGESTS, BACKUP = ".written", "backup"


def write_report(folder: Path) -> list[Board]:
    """Write every file that is made from the records, and return the leaderboards."""
    study = read_results(folder)
    boards = boards_of(study)
    names = list(dict.fromkeys(results.agent for results in study))
    charts = [chart_files(board, names) for board in boards]
    figures = {
        f"figures/{number}-{slug(board.game.id)}-{name}": image
        for number, (board, images) in enumerate(zip(boards, charts, strict=True), 1)
        for name, image in images.items()
    }
    source = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        title=folder.resolve().name,
        boards=zip(boards, map(conclusion, boards), charts, strict=True),
        curves=CURVES,
        columns={name: COLUMNS[name] for name in COLUMNS if any(name in b.columns for b in boards)},
        versions=next((one.record.versions for board in boards for one in board.standings), {}),
        spreads=SPREADS,
        agents=agents,
        b64encode=b64encode,
    )
    texts = {
        "results.csv": exports.results_csv(study),
        "scores.json": exports.scores_json(study),
        "curves.csv": exports.curves_csv(study),
        "report.html": page,
    }
    write_outputs(folder, figures | {name: text.encode() for name, text in texts.items()})
    return boards


def write_outputs(folder: Path, files: dict[str, bytes]) -> None:
    """Move any file that the user has edited to backup/. A refusal would stop a study resuming."""
    # Digests are only ever added, and before their files, so a command may be killed at any time.
    log, new = folder / DIGESTS, set(map(_digest, files.values()))
    known = set(log.read_text("ascii").split()) if log.exists() else set()
    if not new <= known:
        write_file(log, "\n".join(sorted(known | new)))
    for name, contents in files.items():
        path = folder / name
        if path.is_file() and _digest(path.read_bytes()) not in known | new:
            (folder / BACKUP).mkdir(exist_ok=True)
            kept = path.rename(unused_path(folder / BACKUP / path.name))
            print(printable(f"{path} may hold your edits: it is kept as {kept}"), file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        write_file(path, contents)


def _digest(contents: bytes) -> str:
    return sha256(contents).hexdigest()
