#!/usr/bin/env python3
"""Reproduces the figures of docs/performance.md, from the lists in scripts/benchmarks/."""

import argparse
import re
import tempfile
from pathlib import Path

from benchmarking.calls import ROOT, SIZES, NotMeasured, Program
from fieldwork_tools.interpreter import need


def main() -> None:
    need("numpy", "h5py", "yaml")
    from benchmarking import features, headlines

    packed = ROOT / "bin/fieldwork"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for 'solver device name'"
    )
    parser.add_argument(
        "--features",
        nargs="*",
        choices=SIZES,
        help="time every feature at these sizes, or at all, instead of the chief figures",
    )
    parser.add_argument(
        "--program", type=Path, default=packed if packed.exists() else ROOT / "build/release/bin/fieldwork"
    )
    parser.add_argument("--reference", type=Path, default=ROOT / "reference")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        program = Program(options.program, options.reference, Path(scratch))
        if options.features is None:
            measurements = headlines.measurements(program)
        else:
            measurements = features.measurements(program, options.features or list(SIZES))
        for title, measure in measurements:
            if re.search(options.pattern, title):
                try:
                    outcome = measure()
                except NotMeasured as failure:
                    outcome = f"not measured: {failure}"
                print(f"{title:72} {outcome}", flush=True)


if __name__ == "__main__":
    main()
