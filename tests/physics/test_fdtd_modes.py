"""The modes of guides: solved, launched and measured."""

import numpy as np
import pytest

from program import CONFIG

INF = float("inf")


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_mode_passes_down_a_guide_with_its_own_phase(axis, run, device):
    def along(length, first, second):
        return np.roll([length, first, second], axis).tolist()

    sign, name = (-1, 1, -1)[axis], "xyz"[axis]
    window = {"direction": "+-"[sign < 0] + name, "size": along(0, 2.4, 2)}
    monitor = {"kind": "mode", "modes": 2, "frequencies": [0.5, 0.55, 0.6], **window}
    case = {
        "solver": "fdtd",
        "cell": along(3, 3, 2.6),
        "resolution": 14,
        "pml_thickness": 0.5,
        "materials": {"core": {"eps": 6, "lorentz": {"delta_eps": 1, "f0": 2}}},
        "geometry": [{"shape": "box", "size": along(INF, 0.75, 0.52), "material": "core"}],
        "pulse": {"f0": 0.55, "tau": 1.5},
        "sources": [{"kind": "mode", "mode": 1, "center": along(-0.52 * sign, 0, 0), **window}],
        "monitors": {
            "out": {**monitor, "center": along(0.61 * sign, 0, 0)},
            "power": {"kind": "flux", "center": along(0, 0, 0), "size": window["size"], "frequencies": 0.55},
        },
        "stop": {"time": 36},
    }
    results = run(case, device=device)
    h, dt = 1 / 14, 0.5 / 14
    turn = 2 * np.arcsin(
        results["monitors/out/n_eff"][1] * np.sin(np.pi * results["monitors/out/frequency"] * dt) * h / dt
    )
    assert np.allclose(results["monitors/out/forward"][1], np.exp(1j * turn * 1.13 / h), rtol=0, atol=0.02)
    assert np.max(abs(results["monitors/out/forward"][0])) < 1e-4
    assert np.max(abs(results["monitors/out/backward"])) < 0.01
    assert results["monitors/power/fraction"] == pytest.approx([sign], abs=2e-3)


def test_a_mode_that_changes_places_with_another_still_passes_whole(run):
    """A square core's two polarizations cross between walls of two kinds."""
    window = {"size": [0, INF, INF], "direction": "+x"}
    band = {"center": [0.7, 0, 0], "frequencies": [0.5, 0.6, 0.7]}
    case = {
        "solver": "fdtd",
        "cell": [3.5, 2.3, 3.2],
        "resolution": 10,
        "pml_thickness": 0.9,
        "boundaries": {"y": "pec", "z": "periodic"},
        "materials": {"glass": {"eps": 3.5}},
        "geometry": [{"shape": "box", "size": [INF, 0.6, 0.6], "material": "glass"}],
        "pulse": {"f0": 0.5, "tau": 0.6},
        "sources": [{"kind": "mode", "center": [-0.6, 0, 0], **window}],
        "monitors": {"out": {"kind": "mode", "modes": 2, **window, **band}},
        "stop": {"time": 40},
    }
    passed = abs(run(case)["monitors/out/forward"]) ** 2
    assert np.array_equal(passed.argmax(axis=0)[[0, -1]], [0, 1])
    assert np.allclose(passed.sum(axis=0), 1, atol=0.03)


def test_a_mode_that_two_others_overtake_is_reported_lost(run):
    plane = {"size": [0, INF, 0]}
    guides = [(-3, 1.5, "glass"), (1, 0.05, "silicon"), (4, 0.05, "silicon")]
    case = {
        "solver": "fdtd",
        "cell": [4, 12, 0],
        "resolution": 20,
        "pml_thickness": 1,
        "boundaries": {"y": "pec"},
        "materials": {"glass": {"eps": 2}, "silicon": {"eps": 12}},
        "geometry": [
            {"shape": "box", "center": [0, y, 0], "size": [INF, width, INF], "material": name}
            for y, width, name in guides
        ],
        "pulse": {"f0": 0.3, "tau": 0.5},
        "sources": [{"kind": "mode", "direction": "+x", "center": [-0.6, 0, 0], **plane}],
        "monitors": {"out": {"kind": "flux", "center": [0.6, 0, 0], "frequencies": [0.3, 0.9], **plane}},
        "stop": {"time": 60},
    }
    results = run(case)
    assert results["monitors/out/fraction"] == pytest.approx([1, np.nan], abs=0.01, nan_ok=True)
    assert "at frequency 0.9 the mode of sources.0 is not among the first 2" in results.stderr


def test_the_modes_of_a_metal_pipe_and_their_degenerate_pair(run):
    frequencies = np.linspace(0.8, 1.2, 9)
    case = {
        "solver": "fdtd",
        "cell": [1, 1, 1],
        "resolution": 30,
        "boundaries": "pec",
        "monitors": {
            "pipe": {
                "kind": "mode",
                "direction": "+z",
                "modes": 4,
                "size": [INF, INF, 0],
                "frequencies": frequencies.tolist(),
            }
        },
    }
    results = run(case)
    w = 120 * np.sin(np.pi * frequencies / 60)
    cutoff = (60 * np.sin(np.pi / 60)) ** 2 * np.array([[1], [1], [2], [2]])
    assert np.allclose(results["monitors/pipe/n_eff"], np.sqrt(1 - cutoff / w**2), rtol=1e-7)
    assert np.allclose(results["monitors/pipe/te_fraction"][:2], [[1], [0]], atol=1e-6)


def test_a_magnetic_wall_picks_the_modes_of_its_symmetry(run):
    case = CONFIG / "fdtd/waveguide_neff.yaml"
    whole = run(case, "resolution=20")["monitors/guide/n_eff"]
    half = run(case, "resolution=20", "cell.1=1.5", "boundaries.y=[pec,pmc]", "geometry.0.center=[0,0.75,0]")
    assert half["monitors/guide/n_eff"][0] == pytest.approx(whole[1], rel=1e-7)
