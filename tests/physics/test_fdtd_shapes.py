"""Two descriptions of one structure give the same fields."""

import h5py
import numpy as np

INF = float("inf")


def ringing(run, *geometry, **options):
    at = {"component": "ex", "center": [0.21, -0.13, 0.1]}
    case = {
        "solver": "fdtd",
        "precision": "double",
        "cell": [1.6, 1.2, 1],
        "resolution": 10,
        "boundaries": {"all": "pec", "x": "periodic"},
        "materials": {"glass": {"eps": 5}, "ferrite": {"eps": 5, "mu": 2}},
        "geometry": list(geometry),
        "pulse": {"f0": 0.5, "tau": 0.3},
        "sources": [{"kind": "current", **at}],
        "monitors": {"at": {"kind": "probe", **at}},
        "stop": {"time": 8},
    }
    return run(case, **options)["monitors/at/value"]


def test_shapes_that_cover_the_same_space_give_the_same_fields(run):
    box = {"shape": "box", "center": [0.6, 0.07, 0.02], "size": [0.86, 0.5, 0.38], "material": "glass"}
    expected = ringing(run, box)
    corners = [[0.17, -0.18], [0.17, 0.32], [1.03, 0.32], [1.03, -0.18]]
    assert not np.allclose(ringing(run), expected, atol=0.1)
    assert np.allclose(ringing(run, {**box, "center": [-1, 0.07, 0.02]}), expected, atol=1e-9)
    for vertices in (corners, corners[::-1]):
        polygon = {"shape": "polygon", "vertices": vertices, "z": [-0.17, 0.21], "material": "glass"}
        assert np.allclose(ringing(run, polygon), expected, atol=1e-9)


def test_layers_that_touch_inside_a_cell_leave_no_gap(run):
    def layer(bottom, top):
        return {
            "shape": "box",
            "center": [0, 0, (bottom + top) / 2],
            "size": [INF, INF, top - bottom],
            "material": "glass",
        }

    assert np.allclose(
        ringing(run, layer(-0.23, 0.02), layer(0.02, 0.31)), ringing(run, layer(-0.23, 0.31)), atol=1e-9
    )


def test_a_polygon_of_many_sides_acts_as_a_cylinder(run):
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    vertices = (0.53 * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()
    polygon = ringing(run, {"shape": "polygon", "vertices": vertices, "material": "glass"})
    cylinder = ringing(run, {"shape": "cylinder", "radius": 0.53, "material": "glass"})
    assert np.max(abs(polygon - cylinder)) < 2e-3 * np.max(abs(cylinder))


def test_an_array_of_voxels_acts_as_the_layer_that_it_holds(run, device):
    inside = np.zeros((20, 7, 3))
    inside[3:14] = 1
    with h5py.File("design.h5", "w") as file:
        file["eps"], file["mu"] = (1 + 4 * inside).astype(np.float32), 1 + inside
    array = {"shape": "array", "file": "design.h5", "eps": "/eps", "mu": "mu", "size": [1.6, 1.2, 0.8]}
    layer = {"shape": "box", "center": [0, 0, -0.06], "size": [INF, INF, 0.44], "material": "ferrite"}
    assert np.allclose(ringing(run, array, device=device, ranks=2), ringing(run, layer), atol=1e-8)
