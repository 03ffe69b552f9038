#!/usr/bin/env python3
"""Reproduces the figures of docs/performance.md, from the lists in scripts/benchmarks/.

An entry has a `name`, a `device`, and the `case` with its overrides; optionally `threads`, `ranks`, and
`command: run`, which times the whole command from start to exit instead of `fieldwork bench`.
In a case, {config} and {reference} stand for those folders.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
WHOLE_RUNS = 3


def figures(timed: dict[str, Any]) -> str:
    return f"{timed['seconds'] * 1e3:10.4g} ms  {timed['rate']:.3g} {timed['unit']} a second"


def measure(entry: dict[str, Any], program: Path, reference: Path) -> str:
    case = [
        word.replace("{config}", str(ROOT / "config")).replace("{reference}", str(reference))
        for word in shlex.split(entry["case"])
    ]
    launcher = ["mpirun", "--bind-to", "none", "-n", str(entry["ranks"])] if "ranks" in entry else []
    environment = os.environ | ({"OMP_NUM_THREADS": str(entry["threads"])} if "threads" in entry else {})

    def call(command: str, *options: str) -> str:
        words = [*launcher, str(program), command, *case, "--device", entry["device"], *options]
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=True).stdout

    if entry.get("command", "bench") == "bench":
        timed = json.loads(call("bench", "--json"))
        parts = {name: part for name, part in timed["parts"].items() if name not in ("compute", "exchange")}
        return figures(timed) + "".join(f"\n    {name:68} {figures(part)}" for name, part in parts.items())
    seconds = []
    for _ in range(WHOLE_RUNS):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            start = time.perf_counter()
            call("run", "-o", folder)
            seconds.append(time.perf_counter() - start)
    spread = f"{min(seconds):.3g} to {max(seconds):.3g} s"
    return f"{statistics.median(seconds) * 1e3:10.4g} ms  start to exit ({spread})"


def main() -> None:
    packed = ROOT / "bin/fieldwork"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for 'solver device name'"
    )
    parser.add_argument(
        "--program", type=Path, default=packed if packed.exists() else ROOT / "build/release/bin/fieldwork"
    )
    parser.add_argument("--reference", type=Path, default=ROOT / "reference")
    options = parser.parse_args()
    for listing in sorted((ROOT / "scripts/benchmarks").glob("*.yaml")):
        for entry in yaml.safe_load(listing.read_text()):
            title = f"{listing.stem} {entry['device']} {entry['name']}"
            if not re.search(options.pattern, title):
                continue
            try:
                outcome = measure(entry, options.program, options.reference)
            except subprocess.CalledProcessError as failure:
                outcome = f"not measured: {failure.stderr.strip()}"
            print(f"{title:72} {outcome}", flush=True)


if __name__ == "__main__":
    main()
