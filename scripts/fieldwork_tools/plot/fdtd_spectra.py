"""What monitors give against frequency, time and angle. Those of one kind share a panel."""

from collections.abc import Iterator
from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .drawing import Array, add_legend, draw_line, picks, use_log_y
from .fdtd_geometry import monitors
from .labels import plain
from .page import Panels

Monitors = dict[str, h5py.Group]

FREQUENCY = "frequency [c/a]"
FAINT_DECIBELS = -60
FLUXES = {
    "fraction": ("Share of the incident power", "|power| / incident power"),
    "cross_section": ("Cross-section", "power / incident intensity"),
    "flux": ("Flux", "power per unit source"),
}


def curves(chosen: Monitors, dataset: str) -> Iterator[tuple[str, h5py.Group, Array]]:
    """With their labels: one for each monitor, or in a sweep a few."""
    for name, monitor in chosen.items():
        if (vectors := monitor.file.get("grid/bloch")) is None:
            yield plain(name), monitor, monitor[dataset][:]
        else:
            for row in picks(len(vectors), 4):
                yield f"{plain(name)}, k = {vector_label(vectors[row])}", monitor, monitor[dataset][row]


def vector_label(vector: Array) -> str:
    return "(" + ", ".join(f"{part:.3g}" for part in vector) + ")"


def draw_fluxes(chosen: Monitors, dataset: str, axes: Axes) -> None:
    for label, monitor, values in curves(chosen, dataset):
        draw_line(
            axes, monitor["frequency"][:], np.abs(values) if dataset == "fraction" else values, label=label
        )
    title, quantity = FLUXES[dataset]
    units = next(iter(chosen.values()))[dataset].attrs["units"].replace("^2", "²")
    axes.set(xlabel=FREQUENCY, ylabel=quantity + f" [{units}]" * (units != "1"), title=title)
    axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
    add_legend(axes)


def draw_amplitudes(chosen: Monitors, axes: Axes) -> None:
    for way, dashes in (("forward", "-"), ("backward", "--")):
        for label, monitor, amplitudes in curves(chosen, way):
            for mode, values in enumerate(amplitudes[:4]):
                decibels = 20 * np.log10(np.maximum(np.abs(values), 1e-10))
                name = f"{label}, {way}" + f", mode {mode}" * (len(amplitudes) > 1)
                if decibels.max() < FAINT_DECIBELS:  # it would squeeze the others together
                    name, decibels = f"{name}: at most {decibels.max():.0f} dB", decibels * np.nan
                draw_line(axes, monitor["frequency"][:], decibels, linestyle=dashes, label=name)
    axes.set(xlabel=FREQUENCY, ylabel="power in the mode [dB]", title="Mode amplitudes")
    add_legend(axes)


def draw_indices(chosen: Monitors, axes: Axes) -> None:
    rows = zip(curves(chosen, "n_eff"), curves(chosen, "te_fraction"), strict=True)
    for (label, monitor, indices), (*_, shares) in rows:
        middle = indices.shape[1] // 2
        for mode in picks(len(indices), 8):
            name = f"{label}, mode {mode}: {indices[mode, middle]:.4f}, {shares[mode, middle]:.0%} TE"
            draw_line(axes, monitor["frequency"][:], indices[mode], label=name)
    axes.set(xlabel=FREQUENCY, ylabel="$n_{eff}$", title="Effective indices")
    add_legend(axes)


def draw_probes(chosen: Monitors, axes: Axes) -> None:
    for label, monitor, values in curves(chosen, "value"):
        draw_line(axes, monitor["time"][:], values.real, linewidth=0.8, label=label)
    axes.set(xlabel="time [a/c]", ylabel="field", title="Probes")
    add_legend(axes, loc="upper right")


def draw_resonances(chosen: Monitors, axes: Axes) -> None:
    qualities = np.concatenate([monitor["q"][:] for monitor in chosen.values()])
    finite = qualities[np.isfinite(qualities)]
    ceiling = 10 * finite.max(initial=1e3 if finite.size < qualities.size else 1)
    for number, (name, monitor) in enumerate(chosen.items()):
        frequency, q, color = monitor["frequency"][:], monitor["q"][:], f"C{number}"
        heights, lasts = np.minimum(q, ceiling), np.isinf(q)
        axes.vlines(frequency, 1e-9, heights, color=color, linewidth=0.7)
        axes.plot(
            frequency[~lasts], q[~lasts], "o", color=color, label=plain(name) if not lasts.all() else ""
        )
        if lasts.any():
            axes.plot(
                frequency[lasts], heights[lasts], "^", color=color, label=f"{plain(name)}: no decay shows"
            )
        for place in zip(frequency, heights, strict=True) if len(qualities) <= 12 else ():
            axes.annotate(f"{place[0]:.5g}", place, (0, 6), textcoords="offset points", ha="center", size=8)
    use_log_y(axes, np.append(np.minimum(qualities, ceiling), [2, ceiling]), 16)
    axes.margins(x=0.12)
    axes.set(
        xlabel=FREQUENCY, ylabel="quality factor", title="Resonances" if qualities.size else "No resonances"
    )
    add_legend(axes, loc="lower right")


def draw_bands(chosen: Monitors, vectors: Array, axes: Axes) -> None:
    path = np.append(0, np.cumsum(np.linalg.norm(np.diff(vectors, axis=0), axis=1)))
    for number, (name, monitor) in enumerate(chosen.items()):
        frequencies = monitor["frequency"][:]
        places = np.repeat(path, frequencies.shape[1])
        axes.plot(places, frequencies.ravel(), "osD^"[number % 4], fillstyle="none", label=plain(name))
    steps = np.diff(vectors, axis=0)
    turns = (
        np.linalg.norm(np.cross(steps[:-1], steps[1:]), axis=1)
        > 1e-3 * np.diff(path)[1:] * np.diff(path)[:-1]
    )
    corners = np.unique([0, *np.flatnonzero(turns) + 1, len(vectors) - 1])
    corners = corners[picks(len(corners), 6)]
    axes.set_xticks(path[corners], [vector_label(vectors[corner]) for corner in corners], size=8)
    axes.grid(axis="x", color="0.85")
    axes.set(xlabel="Bloch vector [1/a]", ylabel=FREQUENCY, title="Bands", ylim=(0, None))
    add_legend(axes)


def draw_far_field(name: str, monitor: h5py.Group, axes: Axes) -> None:
    polar = axes.figure.add_axes(axes.get_position(), projection="polar")
    axes.remove()
    theta, phi, frequency = monitor["theta"][:], monitor["phi"][:], len(monitor["frequency"]) // 2
    index = (0,) * (monitor["e_theta"].ndim - 3) + (frequency,)
    power = np.abs(monitor["e_theta"][index]) ** 2 + np.abs(monitor["e_phi"][index]) ** 2
    if len(theta) >= min(len(phi), 8):
        running, held, angles, others, power = r"$\theta$", r"$\phi$", theta, phi, power.T
        polar.set(theta_offset=np.pi / 2, theta_direction=-1)
    else:
        running, held, angles, others = r"$\phi$", r"$\theta$", phi, theta
    for row in picks(len(others), 4):
        draw_line(polar, np.radians(angles), power[row], label=f"{held} = {others[row]:g}°")
    polar.set(rlabel_position=270, rmin=0, xlabel=running)
    polar.set_rticks(MaxNLocator(3).tick_values(0, polar.get_rmax())[1:])
    polar.set_title(f"{plain(name)}: $|R\\,E|^2$ [a²] at f = {monitor['frequency'][frequency]:.4g}")
    add_legend(polar, loc="lower left")


def panels(results: h5py.File) -> Panels:
    found: Panels = {}
    fluxes = monitors(results, "flux")
    for dataset in FLUXES:
        if chosen := {name: monitor for name, monitor in fluxes.items() if dataset in monitor}:
            found[dataset] = partial(draw_fluxes, chosen, dataset)
            fluxes = {name: monitor for name, monitor in fluxes.items() if name not in chosen}
    if modes := monitors(results, "mode"):
        if launched := {name: monitor for name, monitor in modes.items() if "forward" in monitor}:
            found["modes"] = partial(draw_amplitudes, launched)
        found["n_eff"] = partial(draw_indices, modes)
    if chosen := monitors(results, "resonances"):
        if "grid/bloch" in results:
            found["bands"] = partial(draw_bands, chosen, results["grid/bloch"][:])
        else:
            found["resonances"] = partial(draw_resonances, chosen)
    if chosen := monitors(results, "probe"):
        found["probes"] = partial(draw_probes, chosen)
    for name, monitor in monitors(results, "far_field").items():
        found[f"{name}.far_field"] = partial(draw_far_field, name, monitor)
    return found
