#!/usr/bin/env python3
"""Prints a potfile catalog of made-up cluster galaxies: make_galaxies.py COUNT SEED.

They lie round the two clumps of config/lens/cluster.par, and follow a Schechter luminosity function.
"""

import math
import random
import sys

CLUMPS = [(0.0, 0.0), (-38.0, 24.0)]
REFERENCE = "150.000000 -20.000000"
BRIGHT_MAGNITUDE = 19.5  # of L*


def luminosity(draw: random.Random) -> float:
    """dN/dL goes as exp(-L)/L, from L*/50 up."""
    while True:
        value = 0.02 * math.pow(200, draw.random())
        if draw.random() < math.exp(-value):
            return value


def position(draw: random.Random) -> tuple[float, float]:
    """The surface density falls as 1/(1 + r/20) about a clump."""
    centre = CLUMPS[draw.random() < 0.35]
    while True:
        x, y = draw.uniform(-120, 120), draw.uniform(-120, 120)
        if draw.random() < 1 / (1 + math.dist((x, y), centre) / 20):
            return x, y


def main() -> None:
    count, seed = map(int, sys.argv[1:])
    draw = random.Random(seed)
    print(f"#REFERENCE 3 {REFERENCE}")
    print(f"# Made-up galaxies, from scripts/make_galaxies.py {count} {seed}")
    print("# id x y a b angle mag lum")
    for number, light in enumerate(sorted((luminosity(draw) for _ in range(count)), reverse=True), 1):
        x, y = position(draw)
        major = 0.9 * light**0.4
        minor = major * draw.triangular(0.3, 1, 0.8)
        magnitude = BRIGHT_MAGNITUDE - 2.5 * math.log10(light)
        print(
            f"{number} {x:.3f} {y:.3f} {major:.3f} {minor:.3f} {draw.uniform(-90, 90):.1f} {magnitude:.2f} 0"
        )


if __name__ == "__main__":
    main()
