"""Small charts for notebooks and scripts. Matplotlib loads with the first of them."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reddog_env.grading.results import Comparison

RED, INK, PALE = "#b3261e", "#22303c", "#dfe4e8"


class Chart(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return Chart(figsize=(width, height), layout="constrained")


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color=PALE, linewidth=0.7)
    axes.set_axisbelow(True)


def draw_values(axes: Axes, values: Comparison) -> None:
    """Learned against true. A dot's area shows how often the policy meets it."""
    areas = 6 + 90 * values.weight / values.weight.max() / max(len(values.weight) / 200, 1)
    axes.scatter(values.true, values.learned, areas, RED, alpha=0.55, linewidths=0)
    middle = float(values.true.mean())
    axes.axline((middle, middle), slope=1, color=INK, linewidth=1, label="learned = true")
    axes.set(xlabel=f"true {values.name}", ylabel="learned")
    axes.legend(loc="upper left")
    tidy(axes)
