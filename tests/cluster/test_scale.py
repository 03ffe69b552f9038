"""fieldwork-scale under mpirun."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest
from folders import CASES

from fieldwork_tools.scale.study import weak_overrides
from program import ROOT, call, only_error

CROWDED = "--launch=--oversubscribe --bind-to none"


def scale(*words, status=0):
    return call(sys.executable, ROOT / "scripts/fieldwork-scale", *words, status=status)


def rows_of(folder):
    with open(f"{folder}/scaling.csv") as file:
        return [{name: float(cell or "nan") for name, cell in row.items()} for row in csv.DictReader(file)]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("solver", CASES)
def test_strong_study(solver):
    done = scale(CASES[solver], "--ranks", "1,2", "--device", "cpu", CROWDED, "-o", "study")
    one, two = rows_of("study")
    assert two["rate"] == json.loads(Path("study/2x1/bench.json").read_text())["rate"]
    assert (one["efficiency"], two["efficiency"]) == (1, pytest.approx(two["rate"] / one["rate"] / 2))
    assert two["compute_seconds"] > 0 and two["output_seconds"] > 0
    assert Path("study/scaling.png").read_bytes().startswith(b"\x89PNG")
    assert not list(Path("study").glob("*/run"))
    assert scale("study").stdout in done.stdout
    assert "in use" in only_error(scale(CASES[solver], "--ranks", "1", "-o", "study", status=2).stderr)


def test_weak_study_grows_the_work():
    done = scale(
        CASES["lens"],
        "sources=null",
        "critical_lines=false",
        "points=null",
        "--ranks=1,2",
        "--weak=grid.size",
        CROWDED,
    )
    works = [json.loads(Path(f"lens.scale/{ranks}x1/bench.json").read_text())["work"] for ranks in (1, 2)]
    assert works == [24 * 64, 24 * 128]
    assert "grid.size.1=128\n" in done.stdout


def test_failed_point_names_its_cause_and_spares_the_others():
    too_many = 2 * os.cpu_count()
    done = scale(CASES["nbody"], f"--ranks=1,{too_many}", "--device=cpu", status=1)
    assert f"{too_many}x1 failed: mpirun has too few cores" in only_error(done.stderr)
    assert [row["ranks"] for row in rows_of("nbody.scale")] == [1]


def test_nothing_to_study():
    assert "holds no study" in only_error(scale(".", status=2).stderr)
    words = ("update=null", "measure=null", "save=null", "--ranks=1", CROWDED)
    assert "no rate to study" in only_error(scale(CASES["lattice"], *words, status=2).stderr)


def test_shared_cores_get_no_efficiency():
    threads = len(os.sched_getaffinity(0)) + 1
    done = scale(CASES["blackhole"], "--ranks=1,1", f"--threads=1,{threads}", "--device=cpu", CROWDED)
    assert f"1x{threads} is no measure of scaling" in done.stdout
    assert [row["efficiency"] == 1 for row in rows_of("blackhole.scale")] == [True, False]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--ranks=1,2", "--weak=update.hits"], "gives that key no number"),
        (["--ranks=1,2", "--weak=twist", "twist=0"], "no number above 0"),
        (["--ranks=1,2", "sise=3"], "unknown key"),
        (["--ranks=1,2", "--weak=size", "--exponent=0.2"], "with --ranks 2"),
        (["--ranks=2,2"], "repeats"),
        ([], "--ranks 1,2,4"),
    ],
)
def test_bad_study_is_refused_before_it_starts(words, cause):
    assert cause in only_error(scale(CASES["lattice"], *words, status=2).stderr)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("overrides", "key", "grown"),
    [
        ([], "cell", "cell.2=4.5"),
        ([], "cell.0", "cell.0=2.25"),
        (["cell=[1, 1, 8]"], "cell", "cell.2=12"),
        (["cell=[1, 1, 8]", "cell.2=1e1"], "cell", "cell.2=15"),
        (["cell=[2, 4, 0]"], "cell", "cell.1=6"),
        (["stop={steps: 100}"], "stop.steps", "stop.steps=150"),
    ],
)
def test_weak_key_follows_the_overrides(overrides, key, grown):
    Path("case.yaml").write_text("cell: [1.5, 1, 3.0]")
    assert weak_overrides(Path("case.yaml"), overrides, key, [1.5]) == [grown]
