"""The test image."""

import h5py
from matplotlib.axes import Axes

from .drawing import Plane, log_norm, show_map
from .page import Panels


def panels(results: h5py.File) -> Panels:
    def iterations(axes: Axes) -> None:
        points = Plane(*(results["image"][name] for name in ("iterations", "x", "y"))).read(axes)
        show_map(axes, points, "iterations", "magma", log_norm(points[2], 9))
        axes.set(xlabel="Re c", ylabel="Im c", title="Escape count")

    return {"iterations": iterations}
