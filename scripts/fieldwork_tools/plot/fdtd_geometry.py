"""Materials, walls, sources and monitors on the planes through the origin."""

from dataclasses import dataclass
from functools import partial

import h5py
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Rectangle

from .drawing import Array, Plane, add_legend, edges, show_map
from .labels import plain
from .page import Panels

METALS = {1: ("lossy or dispersive", "#e0a820"), 2: ("perfect conductor", "#5a3c8c")}
MIRRORS = {"pec": "#5a3c8c", "pmc": "#c050c0"}
MONITOR_COLORS = ["#1565d8", "#0a9a50", "#00a5b8", "#8a8a00", "#7a50e0"]


@dataclass
class Region:
    """A source or a monitor."""

    name: str
    kind: str
    direction: str
    center: Array
    size: Array


def regions(results: h5py.File, group: str) -> list[Region]:
    if (table := results["geometry"].get(group)) is None:
        return []
    words = (table[name].asstr()[:] for name in ("name", "kind", "direction"))
    return [Region(*row) for row in zip(*words, table["center"][:], table["size"][:], strict=True)]


def monitors(results: h5py.File, kind: str) -> dict[str, h5py.Group]:
    """The results of those of one kind."""
    names = [region.name for region in regions(results, "monitors") if region.kind == kind]
    return {name: results["monitors"][name] for name in names if f"monitors/{name}" in results}


def draw_walls(axes: Axes, geometry: h5py.Group, shown: list[int]) -> None:
    half, named = geometry.attrs["cell"] / 2, set()
    for place, axis in enumerate(shown):
        span, line = ((axes.axvspan, axes.axvline), (axes.axhspan, axes.axhline))[place]
        for side, sign in enumerate((-1, 1)):
            kind = geometry["walls/kind"].asstr()[2 * axis + side]
            wall, depth = sign * half[axis], sign * geometry["walls/thickness"][2 * axis + side]
            label = "" if kind in named else kind.upper() if len(kind) == 3 else kind
            named.add(kind)
            if depth:
                span(wall - depth, wall, fill=False, hatch="//", color="#90b090", linewidth=0.5, label=label)
            elif kind in MIRRORS:
                line(wall, color=MIRRORS[kind], linewidth=5, label=label)
            else:
                line(wall, color="0.4", linewidth=3, linestyle=":", label=label)


def draw_region(axes: Axes, region: Region, shown: list[int], color: str, label: str, marker: str) -> None:
    """Dashed or hollow where it lies off the plane. In one dimension it is as high as the panel."""
    hidden = [axis for axis in range(3) if axis not in shown]
    is_cut = np.all(np.abs(region.center[hidden]) <= region.size[hidden] / 2 + 1e-9)
    center, size = region.center[shown], region.size[shown]
    if len(shown) == 1:
        low, high = axes.get_ylim()
        center, size = np.append(center, (low + high) / 2), np.append(size, 0.9 * (high - low))
    style = {"color": color, "label": label, "zorder": 4}
    if not size.any():
        hollow = {"fillstyle": "full" if is_cut else "none", "markersize": 9 if marker == "*" else 6}
        axes.plot(*center, marker, **{**style, **hollow, "zorder": 4 + (marker == "*")})
    else:
        outline = {"fill": False, "linewidth": 1.4, "linestyle": "-" if is_cut else "--"}
        axes.add_patch(Rectangle(center - size / 2, *size, **outline, **style))
    if region.direction and (axis := "xyz".index(region.direction[1])) in shown:
        along = np.eye(2)[shown.index(axis)] * (1 if region.direction[0] == "+" else -1)
        arrow = {"arrowstyle": "<-", "color": color, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", center - along * size / 2, 16 * along, textcoords="offset points", arrowprops=arrow)


def annotate(axes: Axes, results: h5py.File, shown: list[int]) -> None:
    draw_walls(axes, results["geometry"], shown)
    kinds = set()
    for source in regions(results, "sources"):
        label = "" if source.kind in kinds else f"source: {source.kind.replace('_', ' ')}"
        draw_region(axes, source, shown, "#e02020", label, "*")
        kinds.add(source.kind)
    for number, monitor in enumerate(regions(results, "monitors")):
        label = f"{plain(monitor.name)}: {monitor.kind.replace('_', ' ')}" if number < 8 else ""
        draw_region(axes, monitor, shown, MONITOR_COLORS[number % len(MONITOR_COLORS)], label, "D")
    add_legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncol=3, frameon=False, columnspacing=1)


def draw_plane(results: h5py.File, names: str, axes: Axes) -> None:
    geometry = results["geometry"]
    plane = Plane(*(geometry[name] for name in (f"eps_{names}", *names)))
    x, y, eps, matter = plane.x[:], plane.y[:], plane.dataset[:], geometry[f"matter_{names}"][:]
    highest = max(np.nanmax(geometry[name][:], initial=1) for name in geometry if name.startswith("eps_"))
    grays = ListedColormap(matplotlib.colormaps["binary"](np.linspace(0, 0.5, 256)))
    norm = Normalize(np.nanmin(eps, initial=1), highest if highest > 1 else 2)
    show_map(axes, (x, y, np.nan_to_num(eps, nan=norm.vmax)), r"$\varepsilon$", grays, norm)
    for number, (label, color) in METALS.items():
        if np.any(matter == number):
            layer = {"origin": "lower", "extent": (*edges(x), *edges(y)), "aspect": axes.get_aspect()}
            axes.imshow(
                np.where(matter == number, 0, np.nan),
                ListedColormap([color]),
                interpolation="nearest",
                **layer,
            )
            axes.fill([], [], color=color, label=label)
    shown = ["xyz".index(name) for name in names]
    half = geometry.attrs["cell"][shown] / 2
    axes.set(xlim=(-half[0], half[0]), ylim=(-half[1], half[1]))
    annotate(axes, results, shown)
    plane.label(axes)
    across = "xyz"[3 - sum(shown)]
    axes.set_title(f"Geometry at {across} = 0" if across in geometry else "Geometry")


def draw_profile(results: h5py.File, name: str, axes: Axes) -> None:
    geometry, axis = results["geometry"], "xyz".index(name)
    places, eps, matter = (geometry[path][:] for path in (name, f"eps_{name}", f"matter_{name}"))
    top, half = 1.15 * np.nanmax(eps, initial=1), geometry.attrs["cell"][axis] / 2
    axes.fill_between(places, eps, step="mid", facecolor="0.85", edgecolor="0.3")
    for number, (label, color) in METALS.items():
        if np.any(matter == number):
            axes.fill_between(places, top, where=matter == number, color=color, label=label)
    axes.set(
        xlim=(-half, half), ylim=(0, top), xlabel=f"{name} [a]", ylabel=r"$\varepsilon$", title="Geometry"
    )
    annotate(axes, results, [axis])


def panels(results: h5py.File) -> Panels:
    cuts = [name.removeprefix("eps_") for name in results["geometry"] if name.startswith("eps_")]
    return {
        f"geometry_{cut}": partial(draw_plane if len(cut) == 2 else draw_profile, results, cut)
        for cut in cuts
    }
