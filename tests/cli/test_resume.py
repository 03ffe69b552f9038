"""Stopping and going on: step limits, signals, the wall limit, and what --resume refuses."""

import signal
from pathlib import Path

import h5py
import pytest

from program import (
    CONFIG,
    ROOT,
    Results,
    assert_same_bits,
    fieldwork,
    finish,
    only_error,
    refusal,
    start,
    wait_for,
)

CASE = CONFIG / "mandelbrot/set.yaml"
QUICK = (CASE, "size=[301,203]", "iterations=200")
SLOW = (CASE, "size=[64,64]", "x=[-0.3,0.4]", "y=[-0.1,0.1]", "iterations=300000")  # about a second
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def stop_early(*words, steps=1, **options):
    fieldwork("run", *words, "-o", "run", "--max-steps", steps, status=75, **options)


def resume(*words, **options):
    fieldwork("run", *words, "-o", "run", "--resume", **options)
    return Results("run")


@pytest.mark.parametrize(("first_ranks", "then_ranks"), [(1, 1), (3, 2), (1, 3)])
def test_resumed_run_equals_the_unbroken_one(run, device, first_ranks, then_ranks):
    stop_early(*QUICK, "--device", device, ranks=first_ranks)
    assert Path("run/checkpoint.h5").exists()
    assert not Path("run/results.h5").exists()
    resumed = resume(*QUICK, "--device", "cpu", ranks=then_ranks)
    assert_same_bits(resumed, run(*QUICK))
    assert resumed.attrs["timing"]["work"] == 301 * 203
    assert sorted(path.name for path in Path("run").iterdir()) == [
        "case.yaml",
        "fieldwork.files",
        "lock",
        "results.h5",
    ]


def test_one_step_at_a_time(run, device):
    for _ in range(3):
        stop_early(*QUICK, "--resume", "--device", device)
    assert_same_bits(resume(*QUICK, "--max-steps", 1, "--device", device), run(*QUICK))


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGUSR1, 1), (signal.SIGTERM, 1), (signal.SIGINT, 1), (signal.SIGUSR1, 2)]
)
def test_signal_checkpoints(run, number, ranks):
    process = start("run", *SLOW, "-o", "run", "--device", "cpu", ranks=ranks, env=ONE_THREAD)
    wait_for(Path("run/case.yaml").exists)
    process.send_signal(number)
    assert "stopped by a signal" in finish(process, 75).stdout
    assert_same_bits(resume(*SLOW), run(*SLOW))


def test_log_of_mpirun_has_no_progress_bar():
    assert "\033" not in fieldwork("run", *SLOW, "--device", "cpu", ranks=2, env=ONE_THREAD).stdout


@pytest.mark.parametrize("killed_after", ["case.yaml", "checkpoint.h5"])
def test_killed_run_resumes(run, killed_after):
    process = start("run", *SLOW, "-o", "run", "--device", "cpu", "--checkpoint-every", "0s", env=ONE_THREAD)
    wait_for(Path("run", killed_after).exists)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert not Path("run/results.h5").exists()
    assert_same_bits(resume(*SLOW), run(*SLOW))


def test_wall_limit_still_makes_progress(run):
    done = fieldwork("run", *QUICK, "-o", "run", "--wall-limit", "0.001s", status=75)
    assert "stopped by the wall limit" in done.stdout
    assert Results("run", "checkpoint.h5")["sheets/0/rows_done"] > 0
    assert_same_bits(resume(*QUICK), run(*QUICK))


def test_resume_leaves_a_complete_run_alone():
    resume(*QUICK)
    before = Path("run/results.h5").stat().st_mtime_ns
    assert "already complete" in fieldwork("run", *QUICK, "-o", "run", "--resume").stdout
    assert Path("run/results.h5").stat().st_mtime_ns == before


@pytest.mark.parametrize("is_complete", [False, True])
def test_changed_case_is_refused_by_name(is_complete):
    stop_early(*QUICK)
    if is_complete:
        resume(*QUICK)
    assert "iterations differs" in refusal(*QUICK, "iterations=201", "-o", "run", "--resume")
    resume(*QUICK, "iterations=2e2")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def claim_another_row(path):
    with h5py.File(path, "r+") as file:
        file["sheets/0/rows_done"][()] += 1


def alter_a_pixel(path):
    with h5py.File(path, "r+") as file:
        file["image/iterations"][3, 300] += 1


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("checkpoint.h5", cut_short),
        ("checkpoint.h5", claim_another_row),
        ("results.part.h5", cut_short),
        ("results.part.h5", alter_a_pixel),
        ("results.part.h5", Path.unlink),
    ],
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_damage_is_an_error_not_a_new_start(name, damage, ranks):
    stop_early(*QUICK)
    damage(Path("run") / name)
    message = only_error(fieldwork("run", *QUICK, "-o", "run", "--resume", status=1, ranks=ranks).stderr)
    assert name in message
    assert "--overwrite" in message
    assert not Path("run/results.h5").exists()


def test_later_format_is_refused():
    stop_early(*QUICK)
    with h5py.File("run/checkpoint.h5", "r+") as file:
        file.attrs["format_version"] = 99
    assert "a later fieldwork" in refusal(*QUICK, "-o", "run", "--resume")


@pytest.mark.parametrize("ranks", [1, 2])
def test_altered_fits_rows_are_an_error(ranks):
    case = (ROOT / "tests/cases/lens.yaml", "-o", "run")
    fieldwork("run", *case, "--max-steps", 1, status=75)
    path = Path("run/mu.part.fits")
    data = bytearray(path.read_bytes())
    data[2 * 2880 + 2] ^= 1
    path.write_bytes(data)
    message = only_error(fieldwork("run", *case, "--resume", status=1, ranks=ranks).stderr)
    assert "FITS files beside it fail their checksum" in message
