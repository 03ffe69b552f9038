"""The disk's image and redshift, line profiles, spectra and single rays."""

from functools import partial

import h5py
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from .drawing import Plane, add_color_bar, add_legend, centered_norm, linear_norm, picks, show_map, use_log_y
from .labels import with_units
from .page import Panels
from .results import case_of

MAPS = {
    "bolometric": ("Thermal disk", "intensity", "inferno"),
    "g": ("Redshift", "g, observed over emitted energy", "coolwarm_r"),
    "line": ("Line emission", "$g^4 r^q$", "inferno"),
    "radius": ("Radius of emission", "r", "viridis"),
    "order": ("Order of the image", "crossings", "viridis"),
    "mu_e": ("Angle of emission", r"$\mu_e$", "viridis"),
    "polarization_angle": ("Polarization", "angle", "twilight"),
}

Scene = tuple[int, ...]  # into a sweep's leading axes; empty without a sweep


def describe(results: h5py.File, scene: Scene) -> str:
    if scene:
        spin, inclination = results["sweep/spin"][scene[0]], results["sweep/inclination"][scene[1]]
    else:
        spin, inclination = (case_of(results)[name] for name in ("spin", "inclination"))
    return f"a = {spin:.3g}, i = {inclination:.3g}°"


def scenes(results: h5py.File, most_spins: int, most_inclinations: int) -> list[Scene]:
    if "sweep" not in results:
        return [()]
    spins = picks(len(results["sweep/spin"]), most_spins)
    inclinations = picks(len(results["sweep/inclination"]), most_inclinations)
    return [(spin, inclination) for spin in spins for inclination in inclinations]


def label_screen(axes: Axes, title: str) -> None:
    axes.set(xlabel=r"$\alpha$ [$r_g$]", ylabel=r"$\beta$ [$r_g$]", title=title)


def draw_image(results: h5py.File, name: str, axes: Axes) -> None:
    title, symbol, palette = MAPS[name]
    image, (scene,) = results["image"], scenes(results, 1, 1)
    x, y, values = Plane(image[name], image["alpha"], image["beta"], (*scene, None, None)).read(axes)
    values = np.where(values == (-1 if name == "order" else 0), np.nan, values)  # misses
    norm = centered_norm(values, 1, tail=0.2) if name == "g" else linear_norm(values)
    if name in ("bolometric", "line"):
        norm = PowerNorm(0.35, 0, norm.vmax)
    colors = matplotlib.colormaps[palette].with_extremes(bad="black")
    show_map(axes, (x, y, values), with_units(symbol, image[name]), colors, norm)
    label_screen(axes, f"{title}, {describe(results, scene)}")


def draw_profiles(results: h5py.File, chosen: list[Scene], axes: Axes) -> None:
    profile = results["line_profile"]
    in_kev = "energy_edges" in profile
    edges = profile["energy_edges" if in_kev else "edges"][:]
    for scene in chosen:
        flux = profile["energy_flux"][scene] / (profile["total_flux"][scene] or 1)
        axes.stairs(flux / np.diff(edges), edges, linewidth=1.3, label=describe(results, scene))
    axes.set(
        xlabel="energy [keV]" if in_kev else "g, observed over emitted energy",
        ylabel="share of the energy flux " + ("[1/keV]" if in_kev else "per unit g"),
        title="Line profile",
    )
    axes.set_ylim(top=axes.get_ylim()[1] * 1.1)
    add_legend(axes, loc="upper left")


def draw_curves(
    results: h5py.File, dataset: h5py.Dataset, x: h5py.Dataset, chosen: list[Scene], axes: Axes
) -> None:
    curves = np.array([dataset[scene] for scene in chosen])
    for scene, curve in zip(chosen, curves, strict=True):
        axes.semilogx(x[:], curve, marker="o" if len(x) < 5 else "", label=describe(results, scene))
    use_log_y(axes, curves, 6)
    add_legend(axes, loc="lower left")


def draw_spectra(results: h5py.File, axes: Axes) -> None:
    flux, energy = results["spectrum/photon_flux"], results["spectrum/energy"]
    draw_curves(results, flux, energy, scenes(results, 3, 3), axes)
    axes.set(xlabel="energy [keV]", ylabel=with_units("photons", flux), title="Thermal spectrum")


def draw_disk_flux(results: h5py.File, axes: Axes) -> None:
    flux, radius = results["disk/flux"], results["disk/radius"]
    draw_curves(results, flux, radius, scenes(results, 6, 1), axes)
    axes.set(xlabel=with_units("radius", radius), ylabel=with_units("flux", flux), title="Flux of the disk")


def draw_rays(results: h5py.File, axes: Axes) -> None:
    points, (scene,) = results["points"], scenes(results, 1, 1)
    alpha, beta, g = points["alpha"][:], points["beta"][:], points["g"][scene]
    hit, size = g > 0, np.clip(20000 / max(len(g), 1), 1, 40)
    style = {"cmap": "coolwarm_r", "edgecolors": "k", "linewidths": size / 100, "rasterized": True}
    dots = axes.scatter(alpha[hit], beta[hit], size, g[hit], norm=centered_norm(g[hit], 1), **style)
    add_color_bar(axes, dots, MAPS["g"][1])
    if not hit.all():
        axes.scatter(alpha[~hit], beta[~hit], size, "0.4", "x", label="misses the disk", rasterized=True)
    add_legend(axes, loc="upper right")
    axes.set_aspect("equal", "datalim")
    label_screen(axes, f"Rays, {describe(results, scene)}")


def panels(results: h5py.File) -> Panels:
    present = [name for name in MAPS if f"image/{name}" in results]
    maps = [name for name in present if name in ("bolometric", "g", "line")] or present
    found: Panels = {name: partial(draw_image, results, name) for name in maps}
    if "line_profile" in results:
        by_spin, by_inclination = scenes(results, 5, 1), scenes(results, 1, 5)
        found["line_profile"] = partial(
            draw_profiles, results, by_spin if len(by_spin) > 1 else by_inclination
        )
        if len(by_spin) > 1 and len(by_inclination) > 1:
            found["line_profile_by_inclination"] = partial(draw_profiles, results, by_inclination)
    for path, name, draw in [
        ("spectrum", "spectrum", draw_spectra),
        ("disk/flux", "disk_flux", draw_disk_flux),
        ("points", "rays", draw_rays),
    ]:
        if path in results:
            found[name] = partial(draw, results)
    return found
