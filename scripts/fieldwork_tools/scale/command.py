"""Times a case on several rank counts, and gives a table and a figure.

Rates come from `fieldwork bench`, and the shares of compute, exchange and output from a `fieldwork run`.
"""

import argparse
import shlex
import sys
from pathlib import Path

from fieldwork_tools.places import find_program
from fieldwork_tools.refusal import Refusal
from fieldwork_tools.scale import figure, launch, table
from fieldwork_tools.scale.study import Point, Study, weak_overrides


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def counts(text: str) -> list[int]:
    return [count(word) for word in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="fieldwork-scale", description=__doc__)
    add = parser.add_argument
    add("case", type=Path, help="a case; or a study's folder, to report on what has ended there")
    add("overrides", nargs="*", metavar="key.path=value")
    add(
        "--ranks",
        type=counts,
        metavar="1,2,4",
        help="the rank counts; the first is the base of the efficiency",
    )
    add(
        "--threads",
        type=counts,
        default=[1],
        metavar="N",
        help="for every rank; or a list, as long as --ranks",
    )
    add("--weak", metavar="KEY", help="a weak study: this number of the case grows with the ranks")
    add(
        "--exponent", type=float, default=1, help="it grows as ranks to this power; 0.5 suits a square's side"
    )
    add("--device", choices=["auto", "cpu", "gpu"], default="auto", help="with --slurm, auto means gpu")
    add("--steps", type=count, help="ends each run after so many steps")
    add("--slurm", action="store_true", help="submits a job for each point, and waits for them")
    add("--launch", type=shlex.split, default=[], metavar="='OPTIONS'", help="more for mpirun, or for sbatch")
    add("-o", dest="folder", type=Path, help="by default the case's name with .scale")
    return parser.parse_intermixed_args()


def plan(given: argparse.Namespace) -> Study:
    if not given.ranks:
        raise Refusal("give the rank counts, such as --ranks 1,2,4")
    threads = given.threads * len(given.ranks) if len(given.threads) == 1 else given.threads
    if len(threads) != len(given.ranks):
        raise Refusal(f"--threads takes one count, or one for each of the {len(given.ranks)} of --ranks")
    device = "gpu" if given.slurm and given.device == "auto" else given.device
    words = [str(given.case.absolute()), *given.overrides, f"--device={device}"]
    points = [Point(*pair, list(words)) for pair in zip(given.ranks, threads, strict=True)]
    if len({point.name for point in points}) < len(points):
        raise Refusal("--ranks repeats a count")
    launch.check(find_program(), points[0])
    if given.weak:
        factors = [(ranks / given.ranks[0]) ** given.exponent for ranks in given.ranks]
        grown = weak_overrides(given.case, given.overrides, given.weak, factors)
        for point, override in zip(points, grown, strict=True):
            point.words.append(override)
    for point in points[1:]:
        launch.check(find_program(), point)
    return Study(given.weak, given.steps, points)


def perform(study: Study, folder: Path, given: argparse.Namespace) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(
            f"{folder} is in use; remove it, choose another with -o, or report: fieldwork-scale {folder}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    study.save(folder)
    jobs = []
    for point in study.points:
        (folder / point.name).mkdir()
        what = (find_program(), point, folder / point.name, study.steps, given.launch)
        if given.slurm:
            jobs.append(launch.submit(*what))
        else:
            print(f"running {point.name}", flush=True)
            launch.under_mpirun(*what)
            table.read_row(point, folder / point.name)  # which frees the disk for the next
    if jobs:
        print(
            f"waiting; the jobs go on without this command, and `fieldwork-scale {folder}` reports",
            flush=True,
        )
    for job in jobs:
        job.wait()


def report(study: Study, folder: Path) -> int:
    rows = []
    for point in study.points:
        if row := table.read_row(point, folder / point.name):
            rows.append(row)
        else:
            print(f"error: {point.name} {table.why_no_row(folder / point.name)}", file=sys.stderr)
    if rows:
        table.set_efficiencies(rows)
        kind = f"Weak scaling in {study.weak_key}" if study.weak_key else "Strong scaling"
        title = f"{kind} of {Path(study.points[0].words[0]).name} on {rows[0].device}"
        table.write_csv(rows, folder / "scaling.csv")
        figure.draw(rows, title, folder / "scaling.png")
        print(table.as_text(rows, bool(study.weak_key)))
        print(f"table and figure: {folder}/scaling.csv, {folder}/scaling.png")
    return int(len(rows) < len(study.points))


def main() -> int:
    given = parse_arguments()
    try:
        if given.case.is_dir():
            return report(Study.load(given.case), given.case)
        study, folder = plan(given), given.folder or Path(f"{given.case.stem}.scale")
        perform(study, folder, given)
        return report(study, folder)
    except (Refusal, OSError) as refusal:
        print(f"error: {refusal}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
