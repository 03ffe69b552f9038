"""What the points of a study measured."""

import csv
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import h5py

from fieldwork_tools.refusal import Refusal
from fieldwork_tools.scale.study import Point

PHASES = ("compute", "exchange", "output", "setup")


@dataclass
class Row:
    point: Point
    solver: str
    device: str
    unit: str
    rate: float
    seconds: dict[str, float]  # of each phase of the run
    warning: str  # of ranks that share a GPU or cores; such a row says nothing about scaling
    efficiency: float | None = None

    @property
    def processors(self) -> int:
        return self.point.ranks * (self.point.threads if self.device.startswith("CPU") else 1)

    def share(self, phase: str) -> float:
        return self.seconds[phase] / sum(self.seconds.values())


def run_seconds(folder: Path) -> dict[str, float]:
    """Taken from the run, which is then removed: a study of large maps would fill the disk."""
    kept, results = folder / "seconds.json", folder / "run/results.h5"
    if not kept.exists():
        with h5py.File(results if results.exists() else folder / "run/checkpoint.h5") as file:
            so_far = zip(
                ("setup", "compute", "exchange", "output"), file.get("driver/seconds", ()), strict=False
            )
            timing = dict(file["timing"].attrs if results.exists() else so_far)
        kept.write_text(json.dumps({phase: float(timing[phase]) for phase in PHASES}))
        shutil.rmtree(folder / "run")
    return dict(json.loads(kept.read_text()))


def read_log(folder: Path) -> list[str]:
    return (folder / "log").read_text(errors="replace").splitlines() if (folder / "log").exists() else []


def why_no_row(folder: Path) -> str:
    if not (folder / "log").exists():
        return "has not started"
    log = read_log(folder)
    causes = [line.partition("error: ")[2] for line in log if "error: " in line]
    causes += ["mpirun has too few cores for it" for line in log if "not enough slots" in line]
    return f"{f'failed: {causes[0]}' if causes else 'failed or has not ended'}; see {folder / 'log'}"


def read_row(point: Point, folder: Path) -> Row | None:
    """None while the point has not ended well."""
    log = read_log(folder)
    if not any(line.startswith(("results: ", "stopped by --max-steps")) for line in log):
        return None
    timed = json.loads((folder / "bench.json").read_text())
    if not timed["rate"]:
        raise Refusal(f"the case makes no {timed['unit']}, so it has no rate to study")
    warning = next((line for line in log if line.startswith("warning: placement: ")), "")
    cause = warning.removeprefix("warning: placement: ").partition(";")[0]
    return Row(
        point, timed["solver"], timed["device"], timed["unit"], timed["rate"], run_seconds(folder), cause
    )


def set_efficiencies(rows: list[Row]) -> None:
    """The rate of a processor, over that in the first sound row."""
    sound = [row for row in rows if not row.warning]
    for row in sound:
        row.efficiency = row.rate / row.processors / (sound[0].rate / sound[0].processors)


def as_text(rows: list[Row], is_weak: bool) -> str:
    lines = [f"{rows[0].solver} on {rows[0].device}; the rate is in {rows[0].unit} a second"]
    lines.append("".join(f"{name:>11}" for name in ("ranks", "threads", "rate", "efficiency", *PHASES)))
    for row in rows:
        efficiency = "none" if row.efficiency is None else f"{row.efficiency:.0%}"
        shares = (f"{row.share(phase):.0%}" for phase in PHASES)
        cells = (row.point.ranks, row.point.threads, f"{row.rate:.3e}", efficiency, *shares)
        lines.append("".join(f"{cell:>11}" for cell in cells) + f"   {row.point.words[-1]}" * is_weak)
    lines += [f"{row.point.name} is no measure of scaling: {row.warning}" for row in rows if row.warning]
    return "\n".join(lines)


def write_csv(rows: list[Row], path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["ranks", "threads", "rate", "efficiency", *(f"{phase}_seconds" for phase in PHASES)])
        for row in rows:
            seconds = (row.seconds[phase] for phase in PHASES)
            table.writerow([row.point.ranks, row.point.threads, row.rate, row.efficiency, *seconds])
