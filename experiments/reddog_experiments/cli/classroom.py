"""`reddog classroom`: the teaching page."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

from reddog_agents.files import write_file
from reddog_agents.progress import progress_bar
from reddog_agents.training.loop import run_recipe
from reddog_agents.training.recipes import recipe_for
from reddog_experiments.arguments import GameFlags
from reddog_experiments.cli.common import (
    Force,
    Seed,
    console,
    option,
    refuse_existing,
    with_game_flags,
)
from reddog_experiments.cli.train import Steps


@with_game_flags("env", "penetration", "max_ante", "num_paytables", "first_paytable", "pot", "post")
def classroom(
    flags: GameFlags,
    out: Annotated[Path, option("FILE", "Default classroom.html.")] = Path("classroom.html"),
    force: Force = False,
    seed: Seed = 0,
    steps: Steps = None,
) -> None:
    """Write a teaching page that works offline. This trains PPO, for the page to replay."""
    from reddog_experiments.teaching.classroom import Lesson, page

    game = Lesson.of(flags.options).hand
    refuse_existing(out, force)
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise OSError(f"cannot write {out}: {error.strerror}") from error
    recipe = recipe_for("ppo", game, steps)
    with progress_bar("ppo", recipe.steps) as update:
        run = run_recipe(recipe, game, seed, update)
    write_file(out, page(flags.options, run.record))
    console().print(f"Wrote {out} ({out.stat().st_size / 1000:.0f} kB): open it in any browser.")
