"""Maps with critical lines and images, the source plane, and what a catalog or a chain adds."""

from functools import partial

import h5py
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patheffects import withStroke

from .drawing import Array, Plane, add_color_bar, add_legend, centered_norm, linear_norm, log_norm, show_map
from .labels import plain, with_units
from .page import Panels

MAPS = {
    "mu": ("Magnification", r"$|\mu|$"),
    "kappa": ("Convergence", r"$\kappa$"),
    "mass": ("Surface density", r"$\Sigma$"),
    "time": ("Arrival time", "t"),
    "gamma1": ("Shear", r"$\gamma_1$"),
    "gamma2": ("Shear", r"$\gamma_2$"),
    "alpha_x": ("Deflection", r"$\alpha_x$"),
    "alpha_y": ("Deflection", r"$\alpha_y$"),
    "psi": ("Potential", r"$\psi$"),
}
MOST_NAMED = 12
CRITICAL_COLOR = "#ffd500"
SOURCE_COLORS = np.array(["#00c8ff", "#58e000", "#ff59c7", "#a98bff", "#00e0b0"])


def label_sky(axes: Axes, title: str) -> None:
    axes.set(xlabel="x, to the west [arcsec]", ylabel="y, to the north [arcsec]", title=title, aspect="equal")


def for_source(results: h5py.File, title: str) -> str:
    redshift = results["maps"].attrs.get("source_redshift") if "maps" in results else None
    return f"{title}, source at z = {redshift:g}" if redshift else title


def map_plane(results: h5py.File, path: str) -> Plane:
    return Plane(results[path], results["maps/x"], results["maps/y"])


def draw_lines(axes: Axes, lines: h5py.Group, prefix: str, **style: object) -> None:
    breaks = np.flatnonzero(np.diff(lines["line"][:])) + 1
    axes.plot(*(np.insert(lines[prefix + name][:], breaks, np.nan) for name in "xy"), **style)


def draw_critical_lines(axes: Axes, results: h5py.File) -> None:
    if "critical_lines" in results:
        draw_lines(
            axes, results["critical_lines"], "", color=CRITICAL_COLOR, linewidth=0.7, label="critical lines"
        )
        draw_lines(
            axes, results["critical_lines"], "caustic_", color="#ff4030", linewidth=0.6, label="caustics"
        )
    elif "maps/mu" in results:
        x, y, mu = map_plane(results, "maps/mu").read(axes)
        if min(mu.shape) > 1 and np.any(mu < 0) and np.any(mu > 0):
            axes.contour(x, y, 1 / np.where(mu == 0, np.nan, mu), [0], colors=CRITICAL_COLOR, linewidths=0.7)
            axes.plot([], color=CRITICAL_COLOR, linewidth=0.7, label="critical lines")


def colors_of(sources: Array) -> Array:
    return np.take(SOURCE_COLORS, sources, mode="wrap")


def draw_images(axes: Axes, results: h5py.File) -> None:
    if "images" in results and len(sources := results["images/source"][:]):
        x, y = results["images/x"][:], results["images/y"][:]
        size = 45 if len(x) < 300 else 4
        axes.scatter(x, y, size, "none", edgecolors=colors_of(sources), label="images", zorder=3)
    if "observed" in results:
        seen = results["observed"]
        ring = {"fillstyle": "none", "markeredgewidth": 0.6, "color": SOURCE_COLORS[0]}
        axes.plot(seen["observed_x"][:], seen["observed_y"][:], "o", label="observed", **ring)
        axes.plot(seen["x"][:], seen["y"][:], ".", markersize=2, color=SOURCE_COLORS[1], label="predicted")


def add_dark_legend(axes: Axes) -> None:
    add_legend(axes, facecolor="0.15", edgecolor="0.7", labelcolor="white")


def draw_map(results: h5py.File, name: str, axes: Axes) -> None:
    title, symbol = MAPS[name]
    x, y, values = map_plane(results, f"maps/{name}").read(axes)
    if name == "mu":
        values, colors, norm = np.abs(values), "magma", LogNorm(1, 100)
    elif name in ("kappa", "mass") and np.any(values > 0):
        colors, norm = "bone", log_norm(values, 3, tail=0.05)
    elif name.startswith(("gamma", "alpha")):
        colors, norm = "RdBu_r", centered_norm(values, tail=0.5)
    else:
        colors, norm = "viridis", linear_norm(values)
    show_map(axes, (x, y, values), with_units(symbol, results["maps"][name]), colors, norm)
    if name in ("kappa", "mass") or (name == "mu" and "kappa" not in results["maps"]):
        draw_critical_lines(axes, results)
        for lines in (*axes.lines, *axes.collections):  # they run through the brightest part of the map
            lines.set_path_effects([withStroke(linewidth=1.6, foreground="k", alpha=0.6)])
    draw_images(axes, results)
    add_dark_legend(axes)
    label_sky(axes, title if name == "mass" else for_source(results, title))


def frame(axes: Axes, results: h5py.File, *paths: str) -> None:
    """Closes in on the points whose coordinates are PATHx and PATHy. Of critical lines only the longest
    counts, which is the cluster's."""
    shown = []
    for path in paths:
        if f"{path}x" in results and len(results[f"{path}x"]):
            shown.append(np.array([results[path + name][:] for name in "xy"]))
            if path.startswith("critical_lines"):
                numbers = results["critical_lines/line"][:]
                shown[-1] = shown[-1][:, numbers == np.bincount(numbers).argmax()]
    if shown and np.isfinite(points := np.hstack(shown)).any():
        low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
        middle, reach = (low + high) / 2, max(0.62 * (high - low).max(), 0.5)
        axes.set(xlim=(middle[0] - reach, middle[0] + reach), ylim=(middle[1] - reach, middle[1] + reach))


def draw_image_plane(results: h5py.File, axes: Axes) -> None:
    axes.set_facecolor("0.1")
    draw_critical_lines(axes, results)
    draw_images(axes, results)
    frame(axes, results, "critical_lines/", "images/", "observed/observed_")
    add_dark_legend(axes)
    label_sky(axes, "Image plane")


def draw_source_plane(results: h5py.File, axes: Axes) -> None:
    if "critical_lines" in results:
        label = for_source(results, "caustics")
        draw_lines(axes, results["critical_lines"], "caustic_", color="#d02818", linewidth=0.7, label=label)
    if "sources" in results:
        x, y = results["sources/x"][:], results["sources/y"][:]
        size = 90 if len(x) < 100 else 8
        axes.scatter(x, y, size, colors_of(np.arange(len(x))), "*", edgecolors="k", linewidths=0.4, zorder=3)
        if len(x) <= MOST_NAMED and "id" in results["sources"]:
            for name, *place in zip(results["sources/id"], x, y, strict=True):
                axes.annotate(plain(name), place, (5, 5), textcoords="offset points")
    if "observed" in results:
        x, y = results["observed/source_x"][:], results["observed/source_y"][:]
        axes.plot(x, y, "+", color="C0", label="sources of observed families")
    frame(axes, results, "critical_lines/caustic_", "sources/", "observed/source_")
    add_legend(axes)
    label_sky(axes, "Source plane")


def draw_residuals(observed: h5py.Group, axes: Axes) -> None:
    residuals = observed["residual"][:]
    axes.hist(residuals[np.isfinite(residuals)], 25, color="C0")
    rms, chi2 = observed.attrs["rms"], observed.attrs["chi2"]
    axes.axvline(rms, color="k", linestyle="--", label=f"rms = {rms:.3g}")
    axes.set(
        xlabel="observed to predicted [arcsec]", ylabel="images", title=rf"Residuals, $\chi^2$ = {chi2:.4g}"
    )
    add_legend(axes)


def draw_uncertainty(results: h5py.File, name: str, axes: Axes) -> None:
    quantity = "abs_mu" if name == "mu" else name
    (x, y, low), (*_, median), (*_, high) = (
        map_plane(results, f"samples/maps/{quantity}/p{percent}").read(axes) for percent in (16, 50, 84)
    )
    spread = 50 * (high - low) / np.where(median == 0, np.nan, np.abs(median))
    show_map(axes, (x, y, spread), "(p84 - p16) / 2 p50 [%]", "viridis", log_norm(spread, 3, tail=1))
    label_sky(axes, f"Uncertainty of {MAPS[name][1]}, from {results['samples'].attrs['count']} samples")


def draw_catalog(points: h5py.Group, name: str, axes: Axes) -> None:
    x, y, values = (points[column][:] for column in ("x", "y", name))
    values, norm = (np.abs(values), LogNorm(1, 100)) if name == "mu" else (values, linear_norm(values, 1))
    colors = matplotlib.colormaps["viridis"].with_extremes(bad="0.7")
    size = np.clip(20000 / max(len(x), 1), 1, 40)
    dots = axes.scatter(x, y, size, values, cmap=colors, norm=norm, plotnonfinite=True, rasterized=True)
    add_color_bar(axes, dots, with_units(MAPS[name][1], points[name]), "both")
    if len(x) <= MOST_NAMED and "id" in points:
        for identity, *place in zip(points["id"], x, y, strict=True):
            axes.annotate(plain(identity), place, (0, 5), textcoords="offset points", ha="center", size=8)
    axes.margins(0.15)
    axes.set_adjustable("datalim")
    label_sky(axes, f"{MAPS[name][0]} of the catalog")


def panels(results: h5py.File) -> Panels:
    present = [name for name in MAPS if f"maps/{name}" in results]
    maps = [name for name in present if name in ("mu", "kappa", "mass", "time")] or present
    found: Panels = {name: partial(draw_map, results, name) for name in maps}
    if any(name in results for name in ("critical_lines", "images", "observed")):
        found["image_plane"] = partial(draw_image_plane, results)
        found["source_plane"] = partial(draw_source_plane, results)
    if "observed" in results:
        found["residuals"] = partial(draw_residuals, results["observed"])
    if "samples/maps" in results and maps:
        found["uncertainty"] = partial(draw_uncertainty, results, maps[0])
    if columns := [name for name in MAPS if f"points/{name}" in results]:
        found["points"] = partial(draw_catalog, results["points"], columns[0])
    return found
