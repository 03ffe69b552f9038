"""The geometry, fields on planes, and each kind of spectrum."""

import h5py

from . import fdtd_fields, fdtd_geometry, fdtd_spectra
from .page import Panels


def panels(results: h5py.File) -> Panels:
    return fdtd_geometry.panels(results) | fdtd_fields.panels(results) | fdtd_spectra.panels(results)
