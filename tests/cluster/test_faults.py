"""Whatever ends a run, it ends promptly and says why, and --resume gives the unbroken run."""

import contextlib
import ctypes
import functools
import os
import random
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from folders import CASES, assert_close, assert_same_folder, files_in, physics_in

from program import PROGRAM, assert_same_bits, fieldwork, finish, only_error, refusal, start, wait_for

PROMPTLY = 60  # seconds, on a crowded machine
ONE_THREAD = {"OMP_NUM_THREADS": "1"}

pytestmark = pytest.mark.parametrize("solver", CASES)


def launch(solver, *words, folder="run", device="cpu", ranks=1, signal_at=None):
    """Starts or resumes a run that checkpoints after every step. `signal_at` is (change, signal, rank)."""
    env = dict(ONE_THREAD)
    if signal_at:
        Path("report").unlink(missing_ok=True)
        env["LD_PRELOAD"] = str(PROGRAM.with_name("libsignal_at.so"))
        env["SIGNAL_AT"] = " ".join(str(int(number)) for number in signal_at) + " report"
    options = ("-o", folder, "--device", device, "--resume", "--checkpoint-every", "0s")
    return start("run", CASES[solver], *words, *options, ranks=ranks, env=env)


def complete(solver, *words, status=0, **options):
    return finish(launch(solver, *words, **options), status, PROMPTLY)


def run_unbroken(solver, rank=0, **options):
    """Returns how many changes that rank makes to files."""
    complete(solver, folder="unbroken", signal_at=(0, 0, rank), **options)
    return int(Path("report").read_text())


def stop_midway(solver, **options):
    complete(solver, "--max-steps", 1, status=75, **options)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_signals_at_random_moments(solver, number, device):
    changes = run_unbroken(solver, device=device)
    draw = random.Random(f"{solver} {number}")
    interruptions = 0
    for _ in range(3 if device == "cpu" else 1):
        shutil.rmtree("run", ignore_errors=True)
        for most in (changes // 2, changes // 3, changes // 3):
            process = launch(solver, device=device, signal_at=(draw.randint(1, most), number, 0))
            done = finish(process, (0, -number if number == signal.SIGKILL else 75), PROMPTLY)
            assert ("stopped by a signal" in done.stdout) == (done.returncode == 75)
            interruptions += done.returncode != 0
        complete(solver, device=device)
        assert_same_folder("run", "unbroken")
    assert interruptions > 0


def test_kills_while_the_results_are_written(solver):
    changes = run_unbroken(solver)
    last = (
        range(1, changes + 1) if os.environ.get("FIELDWORK_LONG_TESTS") else range(changes, changes - 48, -3)
    )
    for change in last:
        shutil.rmtree("run", ignore_errors=True)
        complete(solver, signal_at=(change, signal.SIGKILL, 0), status=-signal.SIGKILL)
        complete(solver)
        assert_same_folder("run", "unbroken")


@pytest.mark.parametrize("rank", [0, 2])
def test_one_rank_killed(solver, rank, device):
    options = {"ranks": 3, "device": device}
    change = random.Random(solver).randint(1, run_unbroken(solver, rank, **options))
    done = complete(solver, signal_at=(change, signal.SIGKILL, rank), status=128 + signal.SIGKILL, **options)
    assert f"rank {rank}" in done.stdout + done.stderr
    complete(solver, **options)
    assert_same_folder("run", "unbroken")


@pytest.fixture
def small_disk():
    Path("disk").mkdir()
    disk = Path("disk").resolve()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=16m", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with contextlib.suppress(OSError), open(disk / "filler", "wb", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass
    assert shutil.disk_usage(disk).free == 0


@pytest.mark.parametrize(("ranks", "shares"), [(1, (0.02, 0.3, 0.6, 0.8, 0.9, 0.95)), (4, (0.5,))])
def test_disk_fills_up(solver, ranks, shares, small_disk):
    changes = run_unbroken(solver, ranks=ranks)
    options = {"folder": "disk/run", "ranks": ranks}
    failures = 0
    for share in shares:
        shutil.rmtree("disk/run", ignore_errors=True)
        process = launch(solver, signal_at=(1 + share * changes, signal.SIGSTOP, 0), **options)
        wait_for(lambda: Path("report").read_text().endswith("\n"))
        stopped = int(Path("report").read_text())
        wait_for(lambda pid=stopped: "(stopped)" in Path(f"/proc/{pid}/status").read_text())
        fill(small_disk)
        os.kill(stopped, signal.SIGCONT)
        done = finish(process, (0, 1), PROMPTLY)  # late on, all that is left to write may have its room
        assert Path("disk/run/results.h5").exists() == (done.returncode == 0)
        if done.returncode:
            failures += 1
            assert "No space left on device" in only_error(done.stderr)
        (small_disk / "filler").unlink()
        complete(solver, **options)
        assert_same_folder("disk/run", "unbroken")
    assert failures > len(shares) / 2


def test_unwritable_folder(solver, small_disk):
    run_unbroken(solver)
    stop_midway(solver, folder="disk/run")
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "Read-only file system" in refusal(CASES[solver], "-o", "disk/run", "--resume")
    subprocess.run(["mount", "-o", "remount,rw", small_disk], check=True)
    complete(solver, folder="disk/run")
    assert_same_folder("disk/run", "unbroken")


def test_cut_or_altered_checkpoint(solver):
    run_unbroken(solver)
    stop_midway(solver)
    path = Path("run/checkpoint.h5")
    whole, before, starts = path.read_bytes(), files_in("run"), []
    with h5py.File(path) as file:
        file.visititems(
            lambda _, item: starts.append(isinstance(item, h5py.Dataset) and item.id.get_offset())
        )
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (20, *filter(None, starts))]
    for damaged in (b"", whole[: len(whole) // 2], whole[:-1], *flipped):
        path.write_bytes(damaged)
        message = only_error(complete(solver, status=1).stderr)
        assert "checkpoint.h5" in message and "damaged" in message
        assert files_in("run") == before
    path.write_bytes(whole)
    complete(solver)
    assert_same_folder("run", "unbroken")


def test_two_jobs_in_one_folder(solver):
    first = launch(solver, signal_at=(run_unbroken(solver) // 2, signal.SIGSTOP, 0))
    os.waitid(os.P_PID, first.pid, os.WSTOPPED)
    assert "in use" in refusal(CASES[solver], "-o", "run", "--overwrite")
    second = launch(solver)
    first.send_signal(signal.SIGCONT)
    finish(first)
    assert "already complete" in finish(second).stdout
    assert_same_folder("run", "unbroken")


# Cases that need over 50 MB on the CPU, and over 400 MB on a GPU.
LARGE = {
    "blackhole": ["image.size=[1000000,20]", "image.maps=null"],
    "fdtd": ["resolution=2000"],
    "lattice": ["size=[32,32,32,48]"],
    "lens": ["grid.size=[262144,512]"],
    "nbody": ["bodies.count=4000000"],
}


def test_too_little_host_memory(solver):
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_DATA, (50_000_000, 50_000_000))
    words = ("run", CASES[solver], *LARGE[solver], "-o", "run", "--device", "cpu")
    done = fieldwork(*words, status=2, preexec_fn=limit, env=ONE_THREAD, timeout=PROMPTLY)
    assert "of host memory a rank" in only_error(done.stderr)
    assert not Path("run").exists()


@contextlib.contextmanager
def gpu_memory_taken(bytes_left):
    driver = ctypes.CDLL("libcuda.so.1")
    context, free, total, taken = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert (
        driver.cuCtxSetCurrent(context)
        == driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
        == 0
    )
    assert driver.cuMemAlloc_v2(ctypes.byref(taken), ctypes.c_size_t(free.value - bytes_left)) == 0
    try:
        yield
    finally:
        driver.cuMemFree_v2(taken)


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="takes the whole GPU, so run it without -n")
@pytest.mark.parametrize("bytes_left", [100_000_000, 800_000_000])
def test_too_little_gpu_memory(solver, bytes_left, gpu):
    with gpu_memory_taken(bytes_left):
        done = complete(solver, *LARGE[solver], device=gpu, status=(1, 2))
    assert "GPU memory" in only_error(done.stderr)
    assert not Path("run").exists()


def move(solver, first, then):
    """A run that is stopped on one machine, and finished on another."""
    run_unbroken(solver, **first)
    stop_midway(solver, **first)
    complete(solver, **then)
    assert files_in("run") == files_in("unbroken")
    assert_close(physics_in("run", "results.h5"), physics_in("unbroken", "results.h5"), solver)
    if not Path("run/checkpoint.h5").exists():
        with h5py.File("run/results.h5") as moved, h5py.File("unbroken/results.h5") as unbroken:
            path = {"lens": "maps/mu", "blackhole": "image/g"}[solver]
            first_rows = (file[path][:].reshape(-1, file[path].shape[-1])[:8] for file in (moved, unbroken))
            assert np.array_equal(*first_rows, equal_nan=True)
        return
    # With no step left to take, a resumed run saves just what it has restored.
    saved = physics_in("unbroken", "checkpoint.h5")
    Path("unbroken/results.h5").unlink()
    complete(solver, folder="unbroken", **then)
    assert_same_bits(physics_in("unbroken", "checkpoint.h5"), saved)


def test_from_three_ranks_to_two(solver, device):
    move(solver, {"ranks": 3, "device": device}, {"ranks": 2, "device": device})


@pytest.mark.parametrize(("first", "then"), [("gpu", "cpu"), ("cpu", "gpu")])
def test_to_the_other_device(solver, first, then, gpu):
    move(solver, {"device": first}, {"device": then})
