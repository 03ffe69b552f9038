"""A run says where its ranks landed, and warns of a launch that wastes the machine."""

import os
import socket

import pytest

from program import CONFIG, PROGRAM, Results, call, fieldwork

SMALL = ("run", CONFIG / "mandelbrot/set.yaml", "size=16", "-o", "run")
CORES = sorted(os.sched_getaffinity(0))
HOST = socket.gethostname()

needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")


def on_cores(count, threads, ranks=1, device="cpu", **env):
    return fieldwork(
        *SMALL,
        f"--device={device}",
        ranks=ranks,
        env={"OMP_NUM_THREADS": str(threads), **env},
        preexec_fn=lambda: os.sched_setaffinity(0, CORES[:count]),
    )


def test_lone_run_is_reported_and_recorded():
    done = on_cores(1, threads=1)
    line = f"{HOST}: rank 0, 1 thread on core {CORES[0]}\n"
    assert line in done.stdout
    assert done.stderr == ""
    assert Results("run").attrs["run"]["placement"] == line


@needs_two_cores
@pytest.mark.parametrize(
    ("ranks", "threads", "env"), [(2, 1, {}), (1, 2, {}), (1, 2, {"OMP_PROC_BIND": "true"})]
)
def test_sound_launch_does_not_warn(ranks, threads, env):
    done = on_cores(2, threads, ranks, **env)
    assert f"{HOST}: {'ranks 0-1' if ranks == 2 else 'rank 0'}, 2 threads on cores {CORES[0]}" in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize(("ranks", "threads"), [(1, 3), (3, 1)])
def test_squeezed_threads(ranks, threads):
    assert on_cores(1, threads, ranks).stderr.count(f"3 threads on {HOST} are squeezed on 1 core;") == 1


@needs_two_cores
def test_mpirun_binds_a_rank_to_one_core(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    done = call("mpirun", "-n", 1, "--bind-to", "hwthread", PROGRAM, *SMALL, "--device", "cpu")
    assert f"to 1 of its {len(CORES)} cores" in done.stderr


@pytest.mark.parametrize("name", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE"])
def test_copies_from_an_unknown_launcher(name):
    assert f"{name}=4, but MPI did not recognize" in on_cores(1, threads=1, **{name: "4"}).stderr


def test_shared_gpu(gpu):
    done = on_cores(2, threads=1, ranks=2, device=gpu, CUDA_VISIBLE_DEVICES="0")
    assert ", 1 GPU\n" in done.stdout
    assert done.stderr.count(f"2 ranks on {HOST} share 1 GPU") == 1
