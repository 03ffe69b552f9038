"""What every results file has."""

from typing import Any

import h5py
import yaml


def case_of(results: h5py.File) -> dict[str, Any]:
    return dict(yaml.safe_load(results.attrs["case"]))
