"""Each solver's chief figures, from the lists scripts/benchmarks/*.yaml.

An entry (see calls.py) also has a `name` and a `device`. `command: run` times the whole command from start to
exit, `runs` times, instead of `fieldwork bench`.
"""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

import yaml

from benchmarking.calls import ROOT, Entry, Program


def figures(timed: Entry) -> str:
    return f"{timed['seconds'] * 1e3:10.4g} ms  {timed['rate']:.3g} {timed['unit']} a second"


def measure(program: Program, entry: Entry) -> str:
    if entry.get("command", "bench") == "bench":
        timed = program.bench(entry)
        parts = {name: part for name, part in timed["parts"].items() if name not in ("compute", "exchange")}
        return figures(timed) + "".join(f"\n    {name:68} {figures(part)}" for name, part in parts.items())
    seconds = program.time_runs(entry)
    spread = f"{min(seconds):.3g} to {max(seconds):.3g} s"
    return f"{statistics.median(seconds) * 1e3:10.4g} ms  start to exit ({spread})"


def measurements(program: Program) -> Iterator[tuple[str, Callable[[], str]]]:
    for listing in sorted((ROOT / "scripts/benchmarks").glob("*.yaml")):
        for entry in yaml.safe_load(listing.read_text()):
            yield f"{listing.stem} {entry['device']} {entry['name']}", partial(measure, program, entry)
