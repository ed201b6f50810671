"""Reads a run's saved picture."""

from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure
from PIL import Image


def save_and_read(run, folder):
    """Save the run. Return its figure's axes, once every red dot has been found in learning.png."""
    with patch.object(Figure, "savefig", autospec=True, side_effect=Figure.savefig) as savefig:
        run.save(folder)
    figure = savefig.call_args.args[0]
    with Image.open(folder / "learning.png") as picture:
        dotted = [line for axes in figure.axes for line in axes.lines if line.get_marker() in "o."]
        assert dotted
        for line in dotted:
            to_shares = line.get_transform() - figure.transFigure
            for x, y in to_shares.transform(line.get_xydata()):
                red, green, *_ = picture.getpixel((x * picture.width, (1 - y) * picture.height))
                assert red > green + 60
    return figure.axes


def line(axes, label):
    """The x and the y of the line with this label."""
    [found] = [one for one in axes.lines if one.get_label() == label]
    return np.asarray(found.get_data(), float)
