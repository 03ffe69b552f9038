#!/usr/bin/env python3
"""Reproduces the figures of docs/performance.md, from the lists in scripts/benchmarks/.

An entry has a `name`, a `device`, and the `case` with its overrides; optionally `threads` and `ranks`.
`command: run` times the whole command from start to exit, `runs` times, instead of `fieldwork bench`.
In a case, {config} and {reference} stand for those folders. {table} stands for a file of `rows` random rows,
with an id and the entry's `columns`, each uniform between two bounds.
"""

import argparse
import json
import os
import random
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


def write_table(path: Path, rows: int, columns: dict[str, list[float]]) -> None:
    draw = random.Random(1)
    with path.open("w") as file:
        print("id", *columns, sep=",", file=file)
        for row in range(rows):
            print(row, *(f"{draw.uniform(*bounds):.7f}" for bounds in columns.values()), sep=",", file=file)


def measure(entry: dict[str, Any], program: Path, reference: Path, scratch: Path) -> str:
    places = {"{config}": ROOT / "config", "{reference}": reference, "{table}": scratch / "table.csv"}
    case = shlex.split(entry["case"])
    for name, place in places.items():
        case = [word.replace(name, str(place)) for word in case]
    if "rows" in entry:
        write_table(places["{table}"], entry["rows"], entry["columns"])
    launcher = ["mpirun", "--bind-to", "core", "-n", str(entry["ranks"])] if "ranks" in entry else []
    environment = os.environ | ({"OMP_NUM_THREADS": str(entry["threads"])} if "threads" in entry else {})

    def call(command: str, *options: str) -> str:
        words = [*launcher, str(program), command, *case, "--device", entry["device"], *options]
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=True).stdout

    if entry.get("command", "bench") == "bench":
        timed = json.loads(call("bench", "--json"))
        parts = {name: part for name, part in timed["parts"].items() if name not in ("compute", "exchange")}
        return figures(timed) + "".join(f"\n    {name:68} {figures(part)}" for name, part in parts.items())
    seconds = []
    for _ in range(entry.get("runs", WHOLE_RUNS)):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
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
                with tempfile.TemporaryDirectory(dir=".") as scratch:
                    outcome = measure(entry, options.program, options.reference, Path(scratch))
            except subprocess.CalledProcessError as failure:
                outcome = f"not measured: {failure.stderr.strip()}"
            print(f"{title:72} {outcome}", flush=True)


if __name__ == "__main__":
    main()
