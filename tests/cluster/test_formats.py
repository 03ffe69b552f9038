"""What earlier versions stored still opens, whole. Stored files are never rewritten."""

import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from folders import CASES, assert_close, files_in, physics_in

import program
from program import ROOT, fieldwork

FORMATS = ROOT / "tests/formats"
STORED = sorted(FORMATS.glob("*/*"))

each_stored_run = pytest.mark.parametrize(
    "stored", STORED, ids=[f"{path.parent.name}-{path.name}" for path in STORED]
)


def store(solver, version):
    """The case, the folder of a run that stopped midway, and the results of an unbroken one."""
    stored = FORMATS / str(version) / solver
    stored.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:  # whose name goes into the files
        for path in CASES[solver].parent.glob(f"{solver}.*"):
            shutil.copy(path, stored)
            shutil.copy(path, scratch)
        words = ("run", Path(scratch, CASES[solver].name), "--device", "cpu")
        fieldwork(*words, "-o", stored / "stopped", "--max-steps", {"fdtd": 50}.get(solver, 3), status=75)
        fieldwork(*words, "-o", "complete")
    (stored / "stopped/lock").unlink()
    shutil.copy("complete/results.h5", stored)


@pytest.mark.parametrize("solver", CASES)
def test_present_format_is_stored(solver, run, request):
    version = run(CASES[solver]).attrs["/"]["format_version"]
    if request.config.getoption("--store-formats"):
        store(solver, version)
    assert (FORMATS / str(version) / solver / "stopped/checkpoint.h5").exists()


@each_stored_run
def test_checkpoint_resumes_to_the_stored_results(stored, device):
    shutil.copytree(stored / "stopped", "run")
    resumed = program.run(stored / f"{stored.name}.yaml", "--resume", folder="run", device=device)
    assert "resuming from" in resumed.stdout
    assert_close(resumed, physics_in(stored, "results.h5"), stored.name)


@each_stored_run
def test_results_open(stored):
    Path("run").mkdir()
    shutil.copy(stored / "results.h5", "run")
    assert (
        "already complete" in fieldwork("run", stored / f"{stored.name}.yaml", "-o", "run", "--resume").stdout
    )
    program.call(sys.executable, ROOT / "scripts/fieldwork-plot", "run")
    assert "figure.png" in files_in("run")
