"""Reports on a study, from its saved records alone: a page, figures, spreadsheets and scores."""

from base64 import b64encode
from pathlib import Path

import jinja2

from reddog_agents.wording import slug
from reddog_env.core.rules import SPREADS
from reddog_experiments.benchmark.reports import agents, exports
from reddog_experiments.benchmark.reports.charts import CURVES, chart_files
from reddog_experiments.benchmark.reports.outputs import write_outputs
from reddog_experiments.benchmark.reports.standings import COLUMNS, Board, boards_of
from reddog_experiments.benchmark.reports.verdicts import conclusion
from reddog_experiments.benchmark.studies.store import read_results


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
