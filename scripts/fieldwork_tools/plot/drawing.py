"""What the solvers' panels share."""

import math
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory
from numpy.typing import NDArray

from .labels import with_units

Array = NDArray[Any]

PIXELS_AN_INCH_OF_PAGE = 8  # a map keeps this many times the dpi along a side: twice what its panel shows


def picks(count: int, most: int) -> list[int]:
    """Evenly spread indices, with the first and the last; one alone is the middle."""
    if most == 1:
        return [count // 2]
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]


@dataclass
class Plane:
    """Two axes of a dataset, with their coordinates."""

    dataset: h5py.Dataset
    x: h5py.Dataset
    y: h5py.Dataset
    index: tuple[int | None, ...] = (None, None)  # None marks y, and then x

    def read(self, axes: Axes) -> tuple[Array, Array, Array]:
        """x, y and the values, at no more points than the panel has use for. It is read row by row."""
        most = PIXELS_AN_INCH_OF_PAGE * axes.figure.dpi
        across, up = (math.ceil(len(axis) / most) for axis in (self.x, self.y))
        y_axis = self.index.index(None)
        index = [slice(None) if place is None else place for place in self.index]
        if up == 1 and across == 1:
            return self.x[:], self.y[:], self.dataset[tuple(index)]
        rows = [
            self.dataset[(*index[:y_axis], row, *index[y_axis + 1 :])][::across].copy()
            for row in range(0, len(self.y), up)
        ]
        return self.x[:][::across], self.y[:][::up], np.array(rows)

    def label(self, axes: Axes) -> None:
        x, y = (with_units(axis.name.rsplit("/")[-1], axis) for axis in (self.x, self.y))
        axes.set(xlabel=x, ylabel=y)


def edges(centers: Array) -> tuple[float, float]:
    half = (centers[-1] - centers[0]) / (2 * len(centers) - 2) if len(centers) > 1 else 0.5
    return centers[0] - half, centers[-1] + half


def add_color_bar(axes: Axes, colored: ScalarMappable, label: str, extend: str = "neither") -> None:
    inches = axes.figure.dpi_scale_trans + ScaledTranslation(1, 0, axes.transAxes)  # as wide on a narrow map
    place = axes.inset_axes((0.11, 0, 0.15, 1), transform=blended_transform_factory(inches, axes.transAxes))
    norm, ticks = colored.norm, {}
    if isinstance(norm, LogNorm) and norm.vmax < 1000 * norm.vmin:  # powers of ten would be too few
        ticks = {"ticks": LogLocator(subs=(1, 2, 5)), "format": "%g"}
    axes.figure.colorbar(colored, cax=place, label=label, extend=extend, **ticks)
    place.tick_params(which="minor", labelright=False)


def show_map(
    axes: Axes, points: tuple[Array, Array, Array], label: str, colors: object, norm: Normalize
) -> None:
    """Values beyond the norm get its ends' colors, and the color bar points that way."""
    x, y, values = points
    below, above = bool(np.any(values < norm.vmin)), bool(np.any(values > norm.vmax))
    extent = (*edges(x), *edges(y))
    proportion = (extent[1] - extent[0]) / (extent[3] - extent[2])
    image = axes.imshow(
        np.clip(values, norm.vmin, norm.vmax),
        cmap=colors,
        norm=norm,
        origin="lower",
        interpolation_stage="rgba",  # or each NaN would eat into its neighbours
        extent=extent,
        aspect="equal" if 1 / 6 < proportion < 6 else "auto",
    )
    axes.set(xlim=extent[:2], ylim=extent[2:])
    add_color_bar(axes, image, label, ("neither", "min", "max", "both")[below + 2 * above])


def linear_norm(values: Array, tail: float = 0) -> Normalize:
    """`tail` is the percentage that is left out at each end."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [tail, 100 - tail]) if finite.size else (0, 1)
    return Normalize(low, high) if high > low else Normalize(low - 0.5, low + 0.5)


def centered_norm(values: Array, center: float = 0, tail: float = 0) -> Normalize:
    finite = np.abs(values[np.isfinite(values)] - center)
    reach = (np.percentile(finite, 100 - tail) or finite.max() or 1) if finite.size else 1
    return Normalize(center - reach, center + reach)


def log_norm(values: Array, decades: float, tail: float = 0) -> Normalize:
    positive = values[np.isfinite(values) & (values > 0)]
    low, high = np.percentile(positive, [tail, 100 - tail]) if positive.size else (0.1, 1)
    return LogNorm(min(max(low, high / 10**decades), high / 2), high)


def draw_line(axes: Axes, x: Array, y: Array, **style: object) -> None:
    """A short series shows its points, and a very long one keeps the least and greatest of each stretch."""
    stretch = len(x) // 5000
    if stretch > 2:
        starts = np.arange(0, len(x), stretch)
        x = np.repeat(x[starts], 2)
        y = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)]).ravel()
    axes.plot(x, y, **{"marker": "o" if len(x) <= 15 else "", **style})


def use_log_y(axes: Axes, values: Array, decades: float) -> None:
    """Where anything is positive; and down to that many decades below the greatest."""
    positive = values[np.isfinite(values) & (values > 0)]
    if positive.size:
        axes.set_yscale("log", nonpositive="mask")
        axes.set_ylim(max(positive.min() / 2, positive.max() / 10**decades), 2 * positive.max())


def add_legend(axes: Axes, **options: object) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if 0 < len(labels) <= 16:
        axes.legend(handles, labels, **{"loc": "best", **options})
