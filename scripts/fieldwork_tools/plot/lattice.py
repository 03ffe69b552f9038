"""Histories of the chain, the flow's scales, and the pion."""

from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes

from .drawing import Array, add_legend, draw_line, picks, use_log_y
from .labels import with_error
from .page import Panels
from .results import case_of

FLOW_REFERENCE = 0.3


def average(results: h5py.File, name: str) -> tuple[Array, Array]:
    return results[f"averages/{name}/mean"][()], results[f"averages/{name}/error"][()]


def row_name(results: h5py.File) -> str:
    return "update after thermalization" if "update" in case_of(results) else "configuration"


def draw_history(results: h5py.File, values: Array, label: str, axes: Axes) -> None:
    draw_line(axes, np.arange(1, len(values) + 1), values, linewidth=0.7)
    axes.set(xlabel=row_name(results), ylabel=label)
    axes.locator_params("x", integer=True, min_n_ticks=1)


def draw_plaquette(results: h5py.File, axes: Axes) -> None:
    draw_history(results, results["series/plaquette"][:], "P", axes)
    if "averages" in results:
        mean, error = map(float, average(results, "plaquette"))
        tau = results["averages/plaquette/tau_int"][()]
        label = with_error(mean, error) + rf", $\tau_{{int}}$ = {tau:.2g}" * bool(np.isfinite(tau))
        axes.axhline(mean, color="C1", label=label)
        add_legend(axes)
    beta = case_of(results).get("beta")
    axes.set_title(rf"Plaquette, $\beta$ = {beta:g}" if beta else "Plaquette")


def draw_polyakov(results: h5py.File, axes: Axes) -> None:
    loops = results["series/polyakov"][:]
    axes.scatter(loops.real, loops.imag, np.clip(3000 / len(loops), 1, 14), linewidths=0, rasterized=True)
    reach = 1.15 * np.abs(loops).max() or 1
    for angle in np.arange(3) * 2 * np.pi / 3:  # the directions of the center's elements
        axes.plot(
            [0, 2 * reach * np.cos(angle)], [0, 2 * reach * np.sin(angle)], "0.75", linewidth=0.7, zorder=0
        )
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", xlabel="Re L", ylabel="Im L")
    axes.locator_params(nbins=5)
    axes.set_title("Polyakov loop")
    if "averages" in results:
        axes.plot(
            [],
            " ",
            label=rf"$\langle|L|\rangle$ = {with_error(*map(float, average(results, 'abs_polyakov')))}",
        )
        add_legend(axes, handlelength=0)


def draw_delta_h(results: h5py.File, axes: Axes) -> None:
    delta, accepted = results["series/delta_h"][:], results["series/accepted"][:] != 0
    draw_history(results, delta, r"$\Delta H$", axes)
    if not accepted.all():
        axes.plot(np.flatnonzero(~accepted) + 1, delta[~accepted], "x", color="C3", label="rejected")
    if np.any(np.abs(delta) > 10):
        axes.set_yscale("symlog")
    add_legend(axes, loc="upper right")
    axes.set_title(f"Trajectories, {accepted.mean():.0%} accepted")


def draw_flow(results: h5py.File, axes: Axes) -> None:
    flow = results["measurements/flow"]
    time = flow["time"][:]
    clover, plaquette = (time**2 * flow[name][:].mean(axis=0) for name in ("e_clover", "e_plaquette"))
    axes.plot(time, clover, label="$t^2 E$, clover")
    axes.plot(time, plaquette, "C0", linestyle=":", label="$t^2 E$, plaquette")
    if len(time) > 2:
        axes.plot(time, time * np.gradient(clover, time), "C1", label="$t$ d($t^2 E$)/d$t$, clover")
    axes.axhline(FLOW_REFERENCE, color="0.5", linestyle="--", linewidth=0.8)
    for name, symbol, power, color in [("t0", "$t_0/a^2$", 1, "C0"), ("w0", "$w_0/a$", 2, "C1")]:
        mean, error = map(float, average(results, name))
        label = f"{symbol} = {with_error(mean, error)}" if np.isfinite(mean) else f"{symbol} is not reached"
        axes.plot(mean**power, FLOW_REFERENCE, "o", color=color, markersize=6, label=label)
    axes.set(xlabel="flow time $t/a^2$", ylabel="$t^2 E$ and its slope", title="Flow scales")
    add_legend(axes)


def draw_charge(results: h5py.File, axes: Axes) -> None:
    flow = results["measurements/flow"]
    charges = flow["q"][:, -1]
    draw_line(axes, np.arange(1, len(charges) + 1), charges, linewidth=0.7, marker=".")
    low, high = axes.get_ylim()
    axes.set(xlabel="measurement", ylabel="Q", ylim=(min(low, -1.2), max(high, 1.2)))
    axes.set_title(f"Topological charge at $t/a^2$ = {flow['time'][-1]:.3g}")
    axes.locator_params(integer=True, min_n_ticks=1)
    axes.grid(axis="y", color="0.88")


def draw_wilson_loops(results: h5py.File, axes: Axes) -> None:
    loops = results["measurements/wilson_loops"][:].mean(axis=0)
    for row in picks(len(loops), 8):
        draw_line(axes, np.arange(1, loops.shape[1] + 1), loops[row], label=f"R = {row + 1}")
    use_log_y(axes, loops, 12)
    axes.set(xlabel="T / a", ylabel="W(R, T)", title="Wilson loops")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    add_legend(axes)


def kappas(results: h5py.File) -> Array:
    return np.array(case_of(results)["quarks"]["kappa"], float, ndmin=1)


def draw_effective_mass(results: h5py.File, axes: Axes) -> None:
    means, errors = map(np.atleast_2d, average(results, "effective_mass"))
    masses, mass_errors = map(np.atleast_1d, average(results, "pion_mass"))
    half, pion = (means.shape[1] + 1) // 2, case_of(results)["measure"]["pion"]
    fit = pion.get("fit", [0, half]) if isinstance(pion, dict) else [0, half]
    for number, row in enumerate(picks(len(masses), 8)):
        color, mass, error = f"C{number}", masses[row], np.nan_to_num(mass_errors[row])
        label = rf"$\kappa$ = {kappas(results)[row]:g}: {with_error(mass, error)}"
        bars = np.nan_to_num(errors[row, :half])
        axes.errorbar(np.arange(half) + 0.5, means[row, :half], bars, fmt="o", color=color, label=label)
        axes.fill_between(fit, mass - error, mass + error, color=color, alpha=0.3)
    axes.set(xlabel="t / a", ylabel="$a\\,m_{eff}$", title="Effective mass of the pion, with the fit")
    add_legend(axes)


def draw_condensate(results: h5py.File, axes: Axes) -> None:
    values = results["measurements/condensate"][:]
    values = values.reshape(len(values), -1)
    for column in picks(values.shape[1], 8):
        label = rf"$\kappa$ = {kappas(results)[column]:g}"
        draw_line(axes, np.arange(1, len(values) + 1), values[:, column], linewidth=0.8, label=label)
    axes.set(xlabel="measurement", ylabel="Re tr $M^{-1}$ / 12 V", title="Condensate")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    add_legend(axes)


def panels(results: h5py.File) -> Panels:
    return {
        name: partial(draw, results)
        for name, path, draw in [
            ("plaquette", "series/plaquette", draw_plaquette),
            ("polyakov", "series/polyakov", draw_polyakov),
            ("delta_h", "series/delta_h", draw_delta_h),
            ("flow", "averages/t0", draw_flow),
            ("charge", "averages/t0", draw_charge),
            ("wilson_loops", "measurements/wilson_loops", draw_wilson_loops),
            ("effective_mass", "averages/effective_mass", draw_effective_mass),
            ("condensate", "measurements/condensate", draw_condensate),
        ]
        if path in results and len(results[path])
    }
