"""Lays panels out on one page."""

import io
from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import Bbox

from .labels import plain

Panels = dict[str, Callable[[Axes], None]]

PANEL, GAP, TITLE_HEIGHT = (3.8, 3.5), 0.2, 0.3  # in inches
STYLE = {
    "axes.titlesize": 10.5,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.use_mathtext": True,
    "axes.formatter.useoffset": False,
    "font.size": 9.5,
    "legend.fontsize": 8,
    "legend.framealpha": 0.85,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "text.usetex": False,
}


def thin_ticks(axes: Axes) -> None:
    """Matplotlib leaves room for labels of three digits, and longer ones run into each other."""
    axes.apply_aspect()
    if isinstance(axes.xaxis.get_major_locator(), AutoLocator):
        axes.locator_params("x", nbins=min(max(axes.xaxis.get_tick_space(), 1), 6))


def arrange(figure: Figure, columns: int) -> None:
    """The panels were drawn on top of each other, each filling the figure. They keep that size, and move as
    far apart as their labels and color bars need."""
    boxes = [axes.get_tightbbox().transformed(figure.dpi_scale_trans.inverted()) for axes in figure.axes]
    rows = [boxes[start : start + columns] for start in range(0, len(boxes), columns)]
    whole = Bbox.union(boxes)
    heights = [whole.y1 - min(box.y0 for box in row) + GAP for row in rows]
    width, height = columns * (whole.width + GAP), sum(heights) + TITLE_HEIGHT
    figure.set_size_inches(width, height)
    for number, axes in enumerate(figure.axes):
        row, column = divmod(number, columns)
        left = column * (whole.width + GAP) - whole.x0
        bottom = sum(heights[row:]) - whole.y1
        axes.set_position((left / width, bottom / height, PANEL[0] / width, PANEL[1] / height))


def save_page(panels: Panels, title: str, path: Path, dpi: int) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=PANEL, dpi=dpi)
        FigureCanvasAgg(figure)
        for draw in panels.values():
            draw(figure.add_axes((0, 0, 1, 1)))
        for axes in figure.axes:
            thin_ticks(axes)
        arrange(figure, 2 if len(panels) == 4 else min(len(panels), 3))
        if title:
            figure.suptitle(plain(title), y=1)
        page = io.BytesIO()  # so that a failure to draw leaves an earlier figure whole
        figure.savefig(page, format=path.suffix[1:].lower(), bbox_inches="tight")
    path.write_bytes(page.getvalue())
