"""The group /geometry of the results."""

import numpy as np
import pytest

import program
from program import CONFIG

MIE, FILM = CONFIG / "fdtd/mie.yaml", CONFIG / "fdtd/film.yaml"


@pytest.mark.parametrize("resolution", [20, 20000])
def test_the_geometry_of_any_grid_is_written_without_it(run, resolution):
    case = {
        "solver": "fdtd",
        "cell": [1, 4, 3],
        "resolution": resolution,
        "pml_thickness": 0.25,
        "boundaries": {"x": "periodic", "z": ["pec", "absorber"]},
        "materials": {"glass": {"eps": 4}, "metal": {"eps": 2, "drude": {"fp": 1}}},
        "geometry": [
            {"shape": "sphere", "center": [0, 0.5, 0], "radius": 0.4, "material": "glass"},
            {"shape": "box", "center": [0, -1, 0.5], "size": [0.4, 0.6, 0.2], "material": "metal"},
            {"shape": "box", "center": [0, 0, -1.0001], "size": [0.5, 1, 0], "material": "pec"},
        ],
        "pulse": {"f0": 0.5, "tau": 1},
        "sources": [{"kind": "current", "component": "ez", "center": [0, 1, 0.5], "size": [np.inf, 0, 0.5]}],
        "monitors": {"all": {"kind": "dft", "frequencies": [0.5]}},
        "geometry_only": True,
    }
    results = run(case)
    assert not [path for path in results if path.startswith("monitors")]
    x, y, z = (results[f"geometry/{axis}"] for axis in "xyz")
    h, eps, matter = y[1] - y[0], results["geometry/eps_yz"], results["geometry/matter_yz"]
    assert eps.shape == (len(z), len(y)) and eps.size <= 512**2
    assert results["geometry/eps_xy"].shape == (len(y), len(x))
    assert np.sum(eps[matter == 0] - 1) * h * h == pytest.approx(3 * np.pi * 0.4**2, rel=0.01)
    for kind, center in (1, (-1, 0.5)), (2, (0, -1)):
        rows, columns = np.nonzero(matter == kind)
        assert (y[columns].mean(), z[rows].mean()) == pytest.approx(center, abs=h)
    assert np.array_equal(np.isnan(eps), matter == 2)
    assert list(results["geometry/walls/kind"][4:]) == [b"pec", b"absorber"]
    assert results["geometry/walls/thickness"] == pytest.approx([0, 0, 0.25, 0.25, 0, 0.25])
    assert results["geometry/sources/center"][0] == pytest.approx([0, 1, 0.5])
    assert results["geometry/sources/size"][0] == pytest.approx([1, 0, 0.5])
    assert results["geometry/monitors/size"][0] == pytest.approx([1, 4, 3])
    assert (results["geometry/monitors/name"][0], results["geometry/monitors/kind"][0]) == (b"all", b"dft")


def test_a_run_writes_the_same_geometry(run):
    whole, alone = run(FILM, "stop.steps=2"), run(FILM, "geometry_only=true")
    assert alone["geometry/matter_z"].max() == 1
    assert list(alone["geometry/sources/direction"]) == [b"+z"]
    program.assert_same_bits(
        *(
            {path: results[path] for path in results if path.startswith("geometry")}
            for results in (whole, alone)
        )
    )
