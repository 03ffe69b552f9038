"""Runs the points of a study. Each leaves bench.json, run/ and log in its own folder."""

import os
import subprocess
from pathlib import Path

from fieldwork_tools.places import TOP
from fieldwork_tools.refusal import Refusal
from fieldwork_tools.scale.study import Point


def check(program: str, point: Point) -> None:
    words = [program, "check", *point.words, "--ranks", str(point.ranks)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refusal(f"with --ranks {point.ranks}: {done.stderr.strip().rpartition('error: ')[2]}")


def under_mpirun(program: str, point: Point, folder: Path, steps: int | None, options: list[str]) -> None:
    binding = ["--map-by", f"slot:PE={point.threads}"]
    if any(option.startswith(("--map-by", "--bind-to")) for option in options):
        binding = []
    launch = ["mpirun", "-n", str(point.ranks), *binding, "-x", "OMP_NUM_THREADS", *options, program]
    environment = os.environ | {"OMP_NUM_THREADS": str(point.threads)}
    with (folder / "log").open("w") as log, (folder / "bench.json").open("w") as timed:
        bench = [*launch, "bench", *point.words, "--json"]
        run = [
            *launch,
            "run",
            *point.words,
            "-o",
            str(folder / "run"),
            *[f"--max-steps={steps}"] * bool(steps),
        ]
        for words, output in ((bench, timed), (run, log)):
            if subprocess.call(words, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=log):
                return


def submit(
    program: str, point: Point, folder: Path, steps: int | None, options: list[str]
) -> subprocess.Popen[bytes]:
    """The process ends when the job does."""
    resources = [f"--ntasks={point.ranks}", f"--cpus-per-task={point.threads}"]
    if "--device=cpu" not in point.words:
        resources.append("--gpus-per-task=1")
    log = str(folder / "log").replace("%", "%%")
    job = [str(TOP / "jobs/scale.sbatch"), str(folder), str(steps or ""), *point.words]
    path = os.pathsep.join([str(Path(program).parent), *os.get_exec_path()])
    return subprocess.Popen(
        [TOP / "jobs/submit", "--wait", f"--output={log}", *resources, *options, *job],
        env=os.environ | {"PATH": path},
    )
