"""The run folder: what is in it, and what is never touched."""

import fcntl
import resource
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
import yaml

from program import CONFIG, Results, assert_same_bits, fieldwork, finish, refusal, start

CASE = CONFIG / "mandelbrot/set.yaml"
SMALL = (CASE, "size=[40,30]")


def test_default_folder_and_provenance():
    fieldwork("run", *SMALL, env={"SLURM_JOB_ID": "4711", "OMP_NUM_THREADS": "2"})
    results = Results("set.out")
    root, provenance, timing = (results.attrs[group] for group in ("/", "run", "timing"))
    assert (root["format_version"], root["solver"]) == (1, "mandelbrot")
    assert root["case"] == Path("set.out/case.yaml").read_text()
    assert yaml.safe_load(root["case"])["size"] == [40, 30]
    assert (provenance["ranks"], provenance["threads"], provenance["job_id"]) == (1, 2, "4711")
    assert provenance["version"] in fieldwork("--version").stdout
    assert "HDF5" in provenance["libraries"]
    assert (timing["work"], timing["unit"]) == (1200, "pixels")
    assert all(0 <= timing[part] <= timing["total"] for part in ("setup", "compute", "exchange", "output"))
    assert all(results.attrs[path]["units"] and results.attrs[path]["description"] for path in results)
    with h5py.File("set.out/results.h5") as file:
        assert [axis[0].name for axis in file["image/iterations"].dims] == ["/image/y", "/image/x"]


def test_recorded_case_gives_the_same_results(run):
    first = run(*SMALL)
    again = run(first.folder / "case.yaml")
    assert_same_bits(first, again)
    assert first.attrs["/"]["case"] == again.attrs["/"]["case"]


def test_used_folder_needs_a_flag_and_keeps_other_files():
    fieldwork("run", *SMALL, "-o", "run")
    Path("run/results.previous.h5").write_text("mine")
    assert "already holds a run" in refusal(*SMALL, "-o", "run")
    assert "unknown key" in refusal(*SMALL, "sise=3", "-o", "run", "--overwrite")
    assert Results("run")["image/iterations"].shape == (30, 40)
    fieldwork("run", CASE, "size=8", "-o", "run", "--overwrite")
    assert Results("run")["image/iterations"].shape == (8, 8)
    assert Path("run/results.previous.h5").read_text() == "mine"


def test_folder_copied_without_its_list_is_still_a_run():
    fieldwork("run", *SMALL, "-o", "run")
    Path("run/fieldwork.files").unlink()
    assert "already holds a run" in refusal(*SMALL, "-o", "run")
    fieldwork("run", *SMALL, "-o", "run", "--overwrite")


@pytest.mark.parametrize("name", ["results.h5", "results.part.h5", "case.yaml", "checkpoint.h5"])
def test_file_of_another_program_is_never_replaced(name):
    Path(name).write_text("mine")
    assert "did not write it" in refusal(*SMALL, "-o", ".", "--overwrite")
    assert Path(name).read_text() == "mine"


def test_folder_in_use_is_refused_and_resume_waits():
    fieldwork("run", *SMALL, "-o", "run", "--max-steps", 1, status=75)
    with open("run/lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "in use" in refusal(*SMALL, "-o", "run", "--overwrite")
        waiting = start("run", *SMALL, "-o", "run", "--resume")
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(1)
    finish(waiting)


def test_many_lone_runs_at_once():
    """As the tasks of a job array that share a node."""
    for process in [start("run", *SMALL, "-o", f"{task}.out", "--device", "cpu") for task in range(40)]:
        finish(process)
    assert len(list(Path().glob("*/results.h5"))) == 40


def test_folder_that_cannot_be_made():
    Path("file").touch()
    assert "Not a directory" in refusal(*SMALL, "-o", "file/run")


@pytest.mark.parametrize("ranks", [1, 3])
def test_output_larger_than_the_disk(ranks):
    if shutil.disk_usage(".").free > 4e12:
        pytest.skip("needs a disk with less than 4 TB free")
    message = refusal({"solver": "mandelbrot", "size": 1048576}, ranks=ranks)
    assert "case-under-test.yaml:2: the output takes 4.4 TB" in message


def test_output_larger_than_a_file_may_be():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))

    assert "ulimit -f" in refusal(CASE, preexec_fn=limit_files)


def test_recorded_case_is_run_in_place_but_never_changed_there():
    fieldwork("run", *SMALL, "-o", "run")
    fieldwork("run", "run/case.yaml", "-o", "run", "--overwrite")
    assert "would be replaced" in refusal("run/case.yaml", "size=8", "-o", "run", "--overwrite")


def test_path_too_long_for_open_mpi():
    fieldwork("run", *SMALL, "-o", "a" * 180, ranks=2)
    assert "over 180 bytes" in refusal(*SMALL, "-o", "b" * 181, ranks=2)
