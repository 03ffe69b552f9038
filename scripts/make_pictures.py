#!/usr/bin/env python3
"""Makes the README's pictures, docs/pictures/SOLVER.png, from the shipped examples."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from fieldwork_tools.interpreter import need

ROOT = Path(__file__).resolve().parent.parent

# The example, changes to it, and the panel.
PICTURES = {
    "lens": ("images", [], "mu"),
    "fdtd": (
        "ring_ez",
        ["monitors.ez={kind: dft, size: [7, 7, 0], components: ez, frequencies: 0.1758}"],
        "ez.0",
    ),
    "nbody": ("cold_collapse", ["bodies.count=4096", "step=0.001", "output_every=0.05"], "lagrangian_radii"),
    "blackhole": ("kerr", ["image.size=512", "image.half_width=22"], "bolometric"),
    "lattice": ("pion", ["size=[6,6,6,20]", "beta=5.7", "quarks.kappa=[0.14,0.15,0.16]"], "effective_mass"),
}


def make(program: Path, solver: str) -> None:
    from PIL import Image

    example, changes, panel = PICTURES[solver]
    with tempfile.TemporaryDirectory() as folder:
        case = ROOT / f"config/{solver}/{example}.yaml"
        subprocess.run([program, "run", case, *changes, "-o", folder, "--quiet"], check=True)
        plot = [sys.executable, str(ROOT / "scripts/fieldwork-plot")]
        subprocess.run([*plot, folder, "--panels", panel, "--dpi", "72"], check=True)
        picture = Image.open(f"{folder}/figure.png").convert("RGB").quantize(256, dither=0)
        picture.save(ROOT / f"docs/pictures/{solver}.png", optimize=True)


if __name__ == "__main__":
    need("h5py", "matplotlib", "PIL")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="such as build/release/bin/fieldwork")
    parser.add_argument("solvers", nargs="*", default=list(PICTURES), help="all by default")
    arguments = parser.parse_args()
    for name in arguments.solvers:
        make(arguments.program.resolve(), name)
