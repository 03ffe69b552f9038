"""The scripts of jobs/, unchanged, under a real Slurm. Its GPUs are mocks, so the runs take the CPU."""

import csv
from pathlib import Path

import pytest
from folders import CASES, assert_close, assert_same_folder, physics_in
from slurm import running_slurm

from program import PROGRAM, ROOT, Results, wait_for

SUBMIT = ROOT / "jobs/submit"
ON_CPU = ("--device", "cpu")


@pytest.fixture(scope="module")
def slurm():
    with running_slurm() as cluster:
        yield cluster


def submit(slurm, *words, **env):
    return slurm.call(SUBMIT, "--parsable", *words, **env).strip()


@pytest.mark.parametrize(
    ("script", "solver", "ranks", "threads", "partition"),
    [
        ("one_gpu", "lattice", 1, 8, "cards"),
        ("gpu_nodes", "lens", 8, 8, "cards"),
        ("cpu_nodes", "fdtd", 4, 16, "cores"),
    ],
)
def test_job_gives_the_lone_run(slurm, run, script, solver, ranks, threads, partition):
    Path("site.sh").write_text("account=physics gpu_partition=cards cpu_partition=cores\n")
    number = submit(
        slurm, f"{script}.sbatch", CASES[solver], "-o", "my run", *ON_CPU, FIELDWORK_SITE="./site.sh"
    )
    slurm.wait_until_idle()
    job, log = slurm.job(number), Path(f"slurm-{number}.out").read_text()
    assert job["JobState"] == "COMPLETED", log
    assert (job["Account"], job["Partition"]) == ("physics", partition)
    assert ("gpu" in job.get("TresPerTask", "")) == (partition == "cards")
    provenance = Results("my run").attrs["run"]
    assert (provenance["ranks"], provenance["threads"], provenance["job_id"]) == (ranks, threads, number)
    assert [line[:3] for line in provenance["placement"].splitlines()] == ["n1:", "n2:"][:ranks]
    assert set(provenance["placement"].splitlines()) <= set(log.splitlines())
    assert_close(
        physics_in("my run", "results.h5"), physics_in(run(CASES[solver]).folder, "results.h5"), solver
    )


def test_gpu_job_never_falls_back_on_the_cpu(slurm):
    number = submit(slurm, "one_gpu.sbatch", CASES["lens"])
    slurm.wait_until_idle()
    if not Path("lens.out").exists():
        assert slurm.job(number)["ExitCode"] == "2:0"
        assert "error: --device gpu" in Path(f"slurm-{number}.out").read_text()
    else:
        assert "CPU" not in Results("lens.out").attrs["run"]["device"]


def test_array(slurm):
    Path("site.sh").write_text("gpu_partition=cards cpu_partition=cores\n")
    words = ("array.sbatch", CASES["blackhole"], "inclination", "20 45 70", "-o", "my scan", *ON_CPU)
    number = submit(slurm, "--array=0-3", "--gpus-per-task=0", *words, FIELDWORK_SITE="./site.sh")
    slurm.wait_until_idle()
    assert slurm.job(number)["Partition"] == "cores"
    for inclination in (20, 45, 70):
        case = Results(f"my scan/inclination={inclination}.out").attrs["/"]["case"]
        assert f"inclination: {inclination}" in case
    assert "only 3 values" in Path(f"slurm-{number}_3.out").read_text()


def test_long_run_requeues_itself(slurm, run):
    words = (CASES["nbody"], "bodies.count=500", "end_time=20", "output_every=4")
    options = ("--ntasks=2", "--cpus-per-task=1")
    number = submit(slurm, *options, "long_run.sbatch", *words, "-o", "run", *ON_CPU)
    wait_for(Path("run/snapshots").exists)
    slurm.call(
        "scancel", "--signal=USR1", number
    )  # as at the time limit, for which Slurm's clock is too coarse
    slurm.wait_until_idle()
    job, log = slurm.job(number), Path(f"slurm-{number}.out").read_text()
    assert (job["JobState"], job["Restarts"]) == ("COMPLETED", "1"), log
    assert log.index("stopped by a signal") < log.index("resuming from") < log.index("results: ")
    assert_same_folder("run", run(*words, ranks=2, env={"OMP_NUM_THREADS": "1"}).folder)


def test_preempted_job_resumes_and_a_cancelled_one_stays_so(slurm):
    words = (CASES["nbody"], "bodies.count=500", "end_time=4000", "output_every=4", "-o", "run", *ON_CPU)
    number = submit(slurm, "--cpus-per-task=1", "--requeue", "one_gpu.sbatch", *words, "--overwrite")
    log = Path(f"slurm-{number}.out")
    wait_for(Path("run/snapshots").exists)
    slurm.call("scontrol", "requeue", number)
    wait_for(lambda: "resuming from" in log.read_text(), pause=0.1)
    slurm.call("scancel", number)
    slurm.wait_until_idle()
    number = submit(slurm, "--cpus-per-task=1", "long_run.sbatch", *words)
    wait_for(lambda: "resuming from" in Path(f"slurm-{number}.out").read_text(), pause=0.1)
    slurm.call("scancel", number)
    slurm.wait_until_idle()
    assert (slurm.job(number)["JobState"], slurm.job(number)["Restarts"]) == ("CANCELLED", "0")
    assert log.read_text().count("stopped by a signal") == 2


def test_lone_run_in_an_interactive_step(slurm):
    assert "warning" not in slurm.call("srun", "--mpi=none", PROGRAM, "run", CASES["lens"], *ON_CPU)
    assert Results("lens.out").attrs["run"]["ranks"] == 1


def test_copies_without_mpi_are_noticed(slurm):
    line = f'"{PROGRAM}" run "{CASES["lens"]}" --device cpu -o "$SLURM_PROCID.out"'
    assert (
        slurm.call("srun", "--mpi=none", "-n2", "sh", "-c", line).count("did not recognize the launcher") == 2
    )


def test_scaling_study(slurm):
    words = (CASES["lattice"], "--ranks", "1,2", "--weak", "size", "--steps", 3, "--slurm", *ON_CPU)
    slurm.call(ROOT / "scripts/fieldwork-scale", *words)
    with open("lattice.scale/scaling.csv") as table:
        assert [(row["ranks"], float(row["rate"]) > 0) for row in csv.DictReader(table)] == [
            ("1", True),
            ("2", True),
        ]
    assert "2 ranks of 1 thread" in Path("lattice.scale/2x1/log").read_text()
    times = slurm.call("squeue", "--states=all", "--name=fieldwork-scale", "--noheader", "--format=%S %e")
    first, second = sorted(line.split() for line in times.splitlines())
    assert first[1] <= second[0]
