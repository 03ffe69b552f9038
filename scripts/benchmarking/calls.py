"""Timed calls of the program.

An entry has a `case` with its overrides, and optionally `threads` and `ranks`. In a case, {config} and
{reference} stand for those folders. {table} stands for a file of `rows` random rows, with an id and the
entry's `columns`, each uniform between two bounds; they follow the literal rows of `head`.
"""

import json
import os
import random
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SIZES = ("tiny", "usual", "large")
WHOLE_RUNS = 3
Entry = dict[str, Any]


class NotMeasured(Exception):
    """The program failed, with this message."""


@dataclass
class Call:
    seconds: float
    peak_bytes: int
    printed: str


def write_table(path: Path, entry: Entry) -> None:
    columns = entry["columns"]
    draw = random.Random(1)
    with path.open("w") as file:
        print("id", *columns, sep=",", file=file)
        file.writelines(f"{line}\n" for line in entry.get("head", []))
        for row in range(entry["rows"]):
            print(row, *(f"{draw.uniform(*bounds):.7f}" for bounds in columns.values()), sep=",", file=file)


@dataclass
class Program:
    path: Path
    reference: Path
    scratch: Path

    def call(self, command: str, entry: Entry, *options: str) -> Call:
        places = {"{config}": ROOT / "config", "{reference}": self.reference}
        if "rows" in entry:
            places["{table}"] = self.scratch / "table.csv"
            write_table(places["{table}"], entry)
        case = shlex.split(entry["case"])
        for name, place in places.items():
            case = [word.replace(name, str(place)) for word in case]
        launcher = ["mpirun", "--bind-to", "core", "-n", str(entry["ranks"])] if "ranks" in entry else []
        words = [*launcher, str(self.path), command, *case, "--device", entry["device"], *options]
        environment = os.environ | ({"OMP_NUM_THREADS": str(entry["threads"])} if "threads" in entry else {})
        printed, errors = self.scratch / "printed", self.scratch / "errors"
        with printed.open("w") as output, errors.open("w") as error_output:
            start = time.perf_counter()
            child = subprocess.Popen(words, env=environment, stdout=output, stderr=error_output)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        if child.returncode:
            raise NotMeasured(errors.read_text().strip())
        return Call(seconds, usage.ru_maxrss * 1024, printed.read_text())

    def bench(self, entry: Entry) -> Entry:
        timed: Entry = json.loads(self.call("bench", entry, "--json").printed)
        return timed

    @contextmanager
    def run(self, entry: Entry) -> Iterator[tuple[Call, Path]]:
        """A whole run, and its folder while the context lasts."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield self.call("run", entry, "-o", folder), Path(folder)

    def time_runs(self, entry: Entry) -> list[float]:
        """The seconds of each of the entry's `runs`, from start to exit."""
        seconds = []
        for _ in range(entry.get("runs", WHOLE_RUNS)):
            with self.run(entry) as (call, _):
                seconds.append(call.seconds)
        return seconds
