"""Bodies, the errors of the integration, and how the system's size and energy change."""

from functools import partial

import h5py
import matplotlib
import numpy as np
from matplotlib.axes import Axes

from .drawing import add_legend, draw_line, log_norm, show_map, use_log_y
from .labels import with_units
from .page import Panels

MOST_DOTS = 20000


def draw_bodies(bodies: h5py.Group, up: int, axes: Axes) -> None:
    mass, position = bodies["mass"][:], bodies["position"][:][:, [0, up]]
    is_few = len(mass) <= 100
    center = (position.min(0) + position.max(0)) / 2 if is_few else np.median(position, axis=0)
    distances = np.abs(position - center).max(axis=1)
    reach = 1.3 * np.percentile(distances, 100 if is_few else 85) or 1
    box = [(middle - reach, middle + reach) for middle in center]
    if len(mass) > MOST_DOTS:
        counts, edges = np.histogramdd(position, int(np.clip(len(mass) ** 0.5 / 3, 100, 400)), box)
        x, y = ((sides[1:] + sides[:-1]) / 2 for sides in edges)
        show_map(axes, (x, y, counts.T), "bodies in a pixel", "magma", log_norm(counts, 5))
    else:
        weights = np.clip(np.cbrt(mass / (mass.mean() or 1)) ** 2, 0.2, 10)
        size = np.clip(3000 / len(mass), 0.4, 40)
        axes.scatter(*position.T, size * weights, "#fff2d8", linewidths=0, rasterized=not is_few)
        axes.set(facecolor="#080810", xlim=box[0], ylim=box[1], aspect="equal")
    outside = np.count_nonzero(distances > reach)
    axes.set(
        xlabel=with_units("x", bodies["position"]),
        ylabel=with_units("xyz"[up], bodies["position"]),
        title=f"{len(mass)} bodies at t = {bodies.attrs['time']:.4g}"
        + f", {outside} outside" * bool(outside),
    )


def label_history(axes: Axes, series: h5py.Group, title: str, label: str) -> None:
    axes.set(xlabel=with_units("time", series["time"]), ylabel=label, title=title)


def draw_energy_error(series: h5py.Group, axes: Axes) -> None:
    time, error, internal = (series[name][:] for name in ("time", "energy_error", "internal_energy_error"))
    draw_line(axes, time, np.abs(error), label="as given")
    if not np.allclose(internal, error, rtol=0.01, atol=1e-15):
        draw_line(axes, time, np.abs(internal), label="about the center of mass")
        add_legend(axes)
    use_log_y(axes, np.abs([error, internal]), 10)
    label_history(axes, series, "Energy error", "$|E - E_0|$ / $|E_0|$")


def draw_radii(series: h5py.Group, axes: Axes) -> None:
    dataset = series["lagrangian_radii"]
    radii, fractions = dataset[:], dataset.attrs["mass_fractions"]
    for column in reversed(range(len(fractions))):
        color = matplotlib.colormaps["viridis"](0.9 * column / len(fractions))
        draw_line(axes, series["time"][:], radii[:, column], color=color, label=f"{fractions[column]:.0%}")
    use_log_y(axes, radii, 6)
    add_legend(axes, title="of the mass", title_fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    label_history(axes, series, "Lagrangian radii", with_units("radius", dataset))


def draw_virial_ratio(series: h5py.Group, axes: Axes) -> None:
    axes.axhline(0.5, color="0.5", linestyle="--", linewidth=0.8, label="equilibrium without softening")
    draw_line(axes, series["time"][:], series["internal_virial_ratio"][:])
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, 0.45), max(high, 0.55))
    add_legend(axes)
    label_history(axes, series, "Virial ratio", "T / |W|, about the center of mass")


def panels(results: h5py.File) -> Panels:
    series = results["series"]
    histories: Panels = {
        "energy_error": partial(draw_energy_error, series),
        "virial_ratio": partial(draw_virial_ratio, series),
    }
    if (bodies := results.get("bodies")) is None:  # a checkpoint
        return histories
    found: Panels = {"bodies": partial(draw_bodies, bodies, 1)}
    if len(series["time"]) == 1:
        return found | {"bodies_xz": partial(draw_bodies, bodies, 2)}
    return found | {"lagrangian_radii": partial(draw_radii, series)} | histories
