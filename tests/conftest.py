import itertools
import tempfile
from pathlib import Path

import pytest

import program


def pytest_addoption(parser):
    parser.addoption("--reference", type=Path, help="the folder of published models and reference values")
    parser.addoption(
        "--store-formats", action="store_true", help="fill tests/formats/ for a new format version"
    )


@pytest.fixture(scope="session")
def reference(request):
    folder = request.config.getoption("--reference")
    if folder is None:
        pytest.skip("needs the reference data: give --reference DIR")
    return folder.resolve()


@pytest.fixture(scope="session")
def gpu():
    if not program.has_gpu():
        pytest.skip("needs a GPU")
    return "gpu"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture(autouse=True, scope="session")
def keep_mpi_jobs_apart():
    """Jobs that share Open MPI's folder race to remove it. Its path must be short enough for a socket."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        program.ENVIRONMENT["OMPI_MCA_orte_tmpdir_base"] = folder
        yield


@pytest.fixture(autouse=True)
def work_in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(tmp_path):
    """run(case, *overrides, **options) runs into a new folder and returns its results."""
    numbers = itertools.count()
    return lambda *words, **options: program.run(*words, folder=tmp_path / f"{next(numbers)}.out", **options)
