"""A small case of each solver, and comparisons of whole run folders."""

import re
from pathlib import Path

import numpy as np

from program import ROOT, Results, assert_same_bits

CASES = {path.stem: path for path in sorted((ROOT / "tests/cases").glob("*.yaml"))}

# Of a dataset's largest value. FDTD runs in single precision.
TOLERANCES = {"blackhole": 1e-9, "fdtd": 2e-5, "lattice": 1e-9, "lens": 1e-9, "nbody": 1e-7}


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def physics_in(folder, name):
    results = Results(folder, name)
    for path in [path for path in results if path.startswith(("timing/", "driver/", "state/step_times"))]:
        del results[path]
    return results


def undated(path):
    return re.sub(rb"\w+_DATE = .*", b"", path.read_bytes())


def assert_same_folder(folder, unbroken):
    """The same files, with the same bits in them but for dates and timings."""
    assert files_in(folder) == files_in(unbroken)
    for name in files_in(folder):
        if name.endswith((".h5", ".hdf5")):
            assert_same_bits(physics_in(folder, name), physics_in(unbroken, name))
        elif name != "fieldwork.files":
            assert undated(Path(folder, name)) == undated(Path(unbroken, name)), name


def assert_close(results, expected, solver):
    """Everything that is expected is there, up to rounding."""
    for path, values in expected.items():
        if np.asarray(values).dtype == object:
            assert list(results[path]) == list(values), path
            continue
        scale = np.abs(values)[np.isfinite(values)].max(initial=1e-3)
        np.testing.assert_allclose(
            results[path], values, rtol=0, atol=TOLERANCES[solver] * scale, err_msg=path
        )
