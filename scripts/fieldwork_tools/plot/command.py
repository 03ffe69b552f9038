"""The command line."""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import yaml

from ..places import find_program
from ..refusal import Refusal
from .folder import hand_to_run
from .page import Panels, save_page

SOLVERS = ("lens", "fdtd", "nbody", "blackhole", "lattice", "mandelbrot")
FORMATS = (".png", ".pdf", ".svg", ".jpg")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fieldwork-plot",
        description="Draws the labelled figures of a run, or the geometry of an FDTD case before it is run.",
    )
    parser.add_argument("place", type=Path, metavar="DIR|CASE", help="a run folder, a results file or a case")
    parser.add_argument("overrides", nargs="*", metavar="key.path=value", help="changes to the case")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"ending in {', '.join(FORMATS)}; by default DIR/figure.png, or CASE.geometry.png",
    )
    parser.add_argument(
        "--panels", metavar="A,B", help="only these; each call prints the names of those it drew"
    )
    parser.add_argument("--dpi", type=int, default=130, help="pixels an inch; a panel is about 5 inches wide")
    return parser.parse_intermixed_args()


def is_fdtd_case(path: Path) -> bool:
    """Text that is not YAML is left for fieldwork to explain."""
    try:
        case = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError:
        return path.suffix != ".par"
    return isinstance(case, dict) and case.get("solver") == "fdtd"


def write_geometry(case: Path, overrides: list[str], folder: Path) -> Path:
    if not is_fdtd_case(case):
        raise Refusal(f"{case} is no FDTD case, with `solver: fdtd`; of other solvers give the run's folder")
    words = [
        find_program(),
        "run",
        "-o",
        str(folder),
        "--device",
        "cpu",
        "--quiet",
        "--",
        str(case),
        *overrides,
    ]
    if status := subprocess.run([*words, "geometry_only=true"], check=False).returncode:
        raise SystemExit(status)
    return folder / "results.h5"


def choose(panels: Panels, names: str | None) -> Panels:
    if not panels:
        raise Refusal("this run has no results that can be drawn")
    chosen = names.split(",") if names else list(panels)
    if unknown := [name for name in chosen if name not in panels]:
        raise Refusal(f"--panels: there is no '{unknown[0]}'; this run has {', '.join(panels)}")
    return {name: panels[name] for name in chosen}


def draw(path: Path, output: Path, title: str, arguments: argparse.Namespace) -> None:
    if not h5py.is_hdf5(path):
        raise Refusal(f"{path} is missing or is no HDF5 file; it appears when a run is complete")
    with h5py.File(path, locking=False) as results:
        solver = results.attrs.get("solver")
        if solver not in SOLVERS:
            raise Refusal(f"{path} does not hold the results of a fieldwork run")
        if "driver" in results:
            if solver not in ("nbody", "lattice"):
                raise Refusal(f"{path.parent} has nothing to draw until its run is complete; --resume it")
            title += ", up to its checkpoint"
        module = importlib.import_module(f".{solver}", __package__)
        panels = choose(module.panels(results), arguments.panels)
        save_page(panels, "" if arguments.panels else title, output, arguments.dpi)
    print(f"{output}: {', '.join(panels)}")


def perform(arguments: argparse.Namespace) -> None:
    place, output = arguments.place, arguments.output
    if not place.exists():
        raise Refusal(f"there is no {place}")
    if output and output.suffix.lower() not in FORMATS:
        raise Refusal(f"-o {output}: the name must end in one of {', '.join(FORMATS)}")
    if output and not output.parent.is_dir():
        raise Refusal(f"-o {output}: there is no folder {output.parent}")
    if not 20 <= arguments.dpi <= 1200:
        raise Refusal(f"--dpi takes 20 to 1200, not {arguments.dpi}")
    if place.is_dir() or h5py.is_hdf5(place):
        if arguments.overrides:
            raise Refusal(f"'{arguments.overrides[0]}' follows a run; only a case takes key.path=value")
        run = place if place.is_dir() else place.parent
        files = (run / "results.h5", run / "checkpoint.h5")
        path = next((file for file in files if file.exists()), files[0]) if place.is_dir() else place
        figure = path.with_name("figure.png" if path in files else f"{path.stem}.png")
        draw(path, output or figure, path.resolve().parent.name, arguments)
        if not output and path in files:
            hand_to_run(figure)
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = write_geometry(place, arguments.overrides, Path(folder))
            draw(path, output or Path(f"{place.stem}.geometry.png"), place.name, arguments)


def main() -> int:
    try:
        perform(parse_arguments())
    except (Refusal, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, Refusal) else 1
    except KeyboardInterrupt:
        return 130
    return 0
