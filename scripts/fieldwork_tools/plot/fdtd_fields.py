"""The strongest component of each dft and frames monitor, on a line or a plane."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np
from matplotlib.axes import Axes

from .drawing import Array, Plane, add_legend, centered_norm, draw_line, picks, show_map
from .fdtd_geometry import monitors, regions
from .labels import plain
from .page import Panels

COMPONENTS = ("ex", "ey", "ez", "hx", "hy", "hz")
MOST_FRAMES_TRIED = 9


class Cut:
    """A monitor's line or plane. A box is cut through its middle, along the way that the light goes."""

    def __init__(self, results: h5py.File, monitor: h5py.Group) -> None:
        self.geometry, self.monitor = results["geometry"], monitor
        self.names = "".join(name for name in "xyz" if len(monitor[name]) > 1) or "x"
        if len(self.names) == 3:
            is_level = any(source.direction[1:] in ("x", "y") for source in regions(results, "sources"))
            self.names = "xy" if is_level else "xz"
        self.index = tuple(None if name in self.names else len(monitor[name]) // 2 for name in "zyx")
        self.places = {
            name: monitor[name][index]
            for name, index in zip("zyx", self.index, strict=True)
            if index is not None and name in self.geometry
        }

    def read(self, dataset: h5py.Dataset, leading: tuple[int, ...], axes: Axes) -> tuple[Array, ...]:
        scales = [self.monitor[name] for name in self.names]
        if len(scales) == 2:
            return Plane(dataset, scales[0], scales[1], leading + self.index).read(axes)
        return scales[0][:], dataset[leading + tuple(slice(None) if at is None else at for at in self.index)]

    def strongest(self, fields: h5py.Group, leading: tuple[int, ...], axes: Axes) -> tuple[float, str]:
        """Its power and name: an electric one, unless a magnetic one stands alone as in Hz polarization."""
        powers = {
            name: float(np.sum(np.abs(self.read(fields[name], leading, axes)[-1]) ** 2, dtype=float))
            for name in COMPONENTS
            if name in fields
        }
        across = "h" + "".join(set("xyz") - set(self.names))
        electric = {name: power for name, power in powers.items() if name[0] == "e"}
        if electric and not (powers.get(across, 0) > max(electric.values()) and not self.places):
            powers = electric
        return max((power, name) for name, power in powers.items())

    def draw(self, points: tuple[Array, ...], label: str, title: str, axes: Axes) -> None:
        values = points[-1].real
        if len(self.names) == 1:
            draw_line(axes, points[0], values)
            axes.set_ylabel(label)
        else:
            show_map(axes, (points[0], points[1], values), label, "RdBu_r", centered_norm(values, tail=0.1))
            axes.set_ylabel(f"{self.names[1]} [a]")
            self.outline_objects(axes)
        where = "".join(f", {name} = {round(place, 9) + 0:.3g}" for name, place in self.places.items())
        axes.set(xlabel=f"{self.names[0]} [a]", title=title + where)

    def outline_objects(self, axes: Axes) -> None:
        """The geometry is known on the planes through the origin."""
        step = self.geometry.file["grid"].attrs["h"]
        if f"eps_{self.names}" not in self.geometry or any(
            abs(at) > 0.6 * step for at in self.places.values()
        ):
            return
        x, y = (self.geometry[name][:] for name in self.names)
        eps = np.nan_to_num(self.geometry[f"eps_{self.names}"][:])
        for values in (eps, np.minimum(self.geometry[f"matter_{self.names}"][:], 1)):
            if values.max() > values.min() and min(values.shape) > 1:
                axes.contour(x, y, values, [(values.max() + values.min()) / 2], colors="k", linewidths=0.6)


def symbol(component: str) -> str:
    return f"${component[0].upper()}_{component[1]}$"


def draw_dft(results: h5py.File, name: str, frequency: int, axes: Axes) -> None:
    monitor = results["monitors"][name]
    cut, leading = Cut(results, monitor), (0, frequency) if "grid/bloch" in results else (frequency,)
    _, component = cut.strongest(monitor, leading, axes)
    title = f"{plain(name)}: f = {monitor['frequency'][frequency]:.4g}" + ", first k" * (len(leading) - 1)
    cut.draw(cut.read(monitor[component], leading, axes), f"Re {symbol(component)}", title, axes)


def draw_point(name: str, monitor: h5py.Group, axes: Axes) -> None:
    frequencies = monitor["frequency"][:]
    for component in filter(monitor.__contains__, COMPONENTS):
        if (values := np.abs(monitor[component][:]).ravel()[: len(frequencies)]).any():
            draw_line(axes, frequencies, values, label=symbol(component))
    title = plain(name) + ", first k" * ("grid/bloch" in monitor.file)
    axes.set(xlabel="frequency [c/a]", ylabel="magnitude per unit source", title=title)
    add_legend(axes)


def frame_paths(results: h5py.File, name: str) -> list[Path]:
    folder = Path(results.filename).with_name("snapshots")
    paths = (folder / f"{name}_{number:06}.h5" for number in range(len(results["monitors"][name]["time"])))
    return [path for path in paths if path.exists()]


def draw_frame(results: h5py.File, name: str, axes: Axes) -> None:
    """The latest in which the field is still strong: the very last is often empty."""
    cut, paths, tried = Cut(results, results["monitors"][name]), frame_paths(results, name), []
    for number in picks(len(paths), MOST_FRAMES_TRIED):
        with h5py.File(paths[number], locking=False) as frame:
            tried.append((*cut.strongest(frame, (), axes), paths[number]))
    *_, (_, component, path) = (entry for entry in tried if entry[0] >= max(tried)[0] / 2)
    with h5py.File(path, locking=False) as frame:
        title = f"{plain(name)}: t = {frame.attrs['time']:.4g}"
        cut.draw(cut.read(frame[component], (), axes), symbol(component), title, axes)


def panels(results: h5py.File) -> Panels:
    found: Panels = {}
    for name, monitor in monitors(results, "dft").items():
        if all(len(monitor[axis]) == 1 for axis in "xyz"):
            found[f"{name}.spectrum"] = partial(draw_point, name, monitor)
            continue
        for frequency in picks(len(monitor["frequency"]), 3):
            found[f"{name}.{frequency}"] = partial(draw_dft, results, name, frequency)
    for name in monitors(results, "frames"):
        if frame_paths(results, name):
            found[f"{name}.frame"] = partial(draw_frame, results, name)
    return found
