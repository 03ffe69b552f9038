"""Calls fieldwork as a user does. FIELDWORK names the program."""

import contextlib
import functools
import os
import re
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import yaml

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / "config"
PROGRAM = Path(os.environ.get("FIELDWORK", ROOT / "build/release/bin/fieldwork")).resolve()

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "OMP_WAIT_POLICY": "passive",  # tests run side by side
}


def spawn(*words, env=None, **options):
    """Starts any program, with fieldwork's commands first on the PATH."""
    path = os.pathsep.join([str(PROGRAM.parent), *os.get_exec_path()])
    return subprocess.Popen(
        list(map(str, words)),
        env={**os.environ, **ENVIRONMENT, "PATH": path, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        **options,
    )


def start(*words, ranks=1, **options):
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks] if ranks > 1 else []
    return spawn(*launcher, PROGRAM, *words, **options)


def finish(process, status=0, timeout=600):
    """Waits for a process and checks its exit status, against one or a tuple of them."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    finally:
        process.terminate()
    assert process.returncode in np.ravel(status), f"exit status {process.returncode}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_for(condition, seconds=60, pause=0.002):
    """Until it holds; a file that it cannot find yet counts as no."""
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(FileNotFoundError):
            if condition():
                return
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def call(*words, status=0, timeout=600, **options):
    return finish(spawn(*words, **options), status, timeout)


def fieldwork(*words, status=0, timeout=600, **options):
    return finish(start(*words, **options), status, timeout)


@functools.cache
def has_gpu():
    return "no GPU" not in fieldwork("devices").stdout


def case_file(case, path="case-under-test.yaml"):
    """A path stands for itself; a dict is written out."""
    if not isinstance(case, dict):
        return case
    Path(path).write_text(yaml.safe_dump(case, sort_keys=False))
    return path


class Results(dict):
    """Datasets by path, such as "maps/mu". attrs["maps"] has a group's attributes, attrs["/"] the root's."""

    def __init__(self, folder, name="results.h5"):
        self.folder = Path(folder)
        with h5py.File(self.folder / name) as file:
            self.attrs = {"/": dict(file.attrs)}
            file.visititems(self._take)

    def _take(self, path, item):
        self.attrs[path] = {name: item.attrs[name] for name in item.attrs if not name.endswith("_LIST")}
        if isinstance(item, h5py.Dataset):
            self[path] = item[()]


def run(case, *words, folder, device="cpu", **options):
    """Runs to the end. The results also have the run's stdout and stderr."""
    done = fieldwork("run", case_file(case), *words, "-o", folder, "--device", device, **options)
    results = Results(folder)
    results.stdout = done.stdout
    results.stderr = re.sub(r"(?m)^warning: placement: .*\n", "", done.stderr)  # tests crowd the machine
    return results


def only_error(stderr):
    errors = [line for line in stderr.splitlines() if line.startswith("error")]
    assert len(errors) == 1, stderr
    return errors[0]


def refusal(case, *words, **options):
    """The message of a run that must end with status 2, one error and nothing written."""
    path = case_file(case)
    before = sorted(Path().rglob("*"))
    done = fieldwork("run", path, *words, status=2, timeout=60, **options)
    assert sorted(Path().rglob("*")) == before
    return only_error(done.stderr)


def assert_same_bits(results, other):
    assert results.keys() == other.keys()
    for path, values in results.items():
        if np.asarray(values).dtype == object:
            assert list(values) == list(other[path]), path
        else:
            assert np.array_equal(values, other[path], equal_nan=True), path
