"""Every feature from start to exit, at three sizes, beside its solver's best path.

A list scripts/benchmarks/features/*.yaml has:

best:      the best paths by name, each with a case for `cpu` and for `gpu`, and optionally the `part` of
           `fieldwork bench` that gives its rate.
features:  entries (see calls.py) with a `name`, the name of their `best` path, and for `cpu` and `gpu` a
           tiny, a usual and a ten times larger size. A size is n or [n, m], which stand for {n} and {m} in
           the case and for n or m in `rows`. The work is what the run reports, or else the product of the
           factors in `work`: numbers, n, m, and the sums of datasets or attributes in results.h5.

A feature's gap is its time over that of a run which only starts and ends, does the same work on the best
path, and writes the same bytes to the disk meanwhile. Memory is the host's peak; Linux reports no less than
this script's own.
"""

import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import yaml

from benchmarking.calls import ROOT, SIZES, Entry, Program

LEAST_CASE = "{config}/mandelbrot/set.yaml size=[8,8]"
DISK_TRIAL_BYTES = 1 << 28
SHORT_SECONDS = 0.35  # a quicker run is timed three times, since one slow flush would outweigh it


def disk_rate(folder: Path) -> float:
    piece = os.urandom(1 << 20)
    start = time.perf_counter()
    with (folder / "trial").open("wb") as file:
        file.writelines([piece] * (DISK_TRIAL_BYTES // len(piece)))
        file.flush()
        os.fsync(file.fileno())
    seconds = time.perf_counter() - start
    (folder / "trial").unlink()
    return DISK_TRIAL_BYTES / seconds


def factor(given: float | str, size: dict[str, float], results: h5py.File) -> float:
    if not isinstance(given, str):
        return given
    if given in size:
        return size[given]
    group, _, name = given.rpartition("/")
    return float(np.sum(results[given] if given in results else results[group].attrs[name]))


@dataclass
class Survey:
    program: Program
    sizes: list[str]
    known: dict[tuple[str, ...], float] = field(default_factory=dict)

    def once(self, key: tuple[str, ...], measure: Callable[[], float]) -> float:
        if key not in self.known:
            self.known[key] = measure()
            print(f"    {' '.join(key)}: {self.known[key]:.3g}", flush=True)
        return self.known[key]

    def least_seconds(self, device: str) -> float:
        return float(np.median(self.program.time_runs({"case": LEAST_CASE, "device": device})))

    def best_rate(self, path: Entry, device: str) -> float:
        timed = self.program.bench({"case": path[device], "device": device})
        return float((timed["parts"][path["part"]] if "part" in path else timed)["rate"])

    def measure(self, solver: str, device: str, feature: Entry, best: Entry) -> str:
        least = self.once(("seconds to start and end on the", device), partial(self.least_seconds, device))
        disk = self.once(("bytes a second to the disk",), partial(disk_rate, self.program.scratch))
        rate = self.once(("rate of", solver, device, feature["best"]), partial(self.best_rate, best, device))
        cells = []
        for name in self.sizes:
            given = feature[device][SIZES.index(name)]
            size = dict(zip("nm", given, strict=True)) if isinstance(given, list) else {"n": given}
            entry = feature | {"device": device}
            for letter, value in size.items():
                entry["case"] = entry["case"].replace(f"{{{letter}}}", str(value))
            if "rows" in entry:
                entry["rows"] = size.get(entry["rows"], entry["rows"])
            with self.program.run(entry) as (call, folder), h5py.File(folder / "results.h5") as results:
                work = math.prod(factor(f, size, results) for f in feature.get("work", ["/timing/work"]))
                written = sum(path.stat().st_size for path in folder.rglob("*"))
            seconds = call.seconds
            if seconds < SHORT_SECONDS:
                seconds = float(np.median([seconds, *self.program.time_runs(entry | {"runs": 2})]))
            gap = seconds / (least + max(work / rate, written / disk))
            cells.append(f"{seconds:6.2f} s {gap:5.1f}x {call.peak_bytes / 1e6:5.0f} MB")
        return " | ".join(cells)


def measurements(program: Program, sizes: list[str]) -> Iterator[tuple[str, Callable[[], str]]]:
    survey = Survey(program, sizes)
    for path in sorted((ROOT / "scripts/benchmarks/features").glob("*.yaml")):
        listing = yaml.safe_load(path.read_text())
        for device in ("cpu", "gpu"):
            for feature in listing["features"]:
                best = listing["best"][feature["best"]]
                title = f"{path.stem} {device} {feature['name']}"
                yield title, partial(survey.measure, path.stem, device, feature, best)
