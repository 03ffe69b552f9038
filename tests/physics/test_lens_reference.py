"""Published models, unchanged, against Lenstool's values."""

import numpy as np
import pytest

from lens_cases import (
    FIELDS,
    REAL_MODELS,
    assert_double_tolerances,
    assert_single_tolerances,
    assert_within,
    grid,
    group,
    read_table,
    write_points,
)

FITTED_MODELS = ["as1063/bestopt", "macs1149/bestopt", "smacs0723/input"]
PROFILES = (
    "dpie81 nfw12_m200 nfw12_r200 nfw12_rs nfw12_vdisp piemd8 piemd8_round point7 shear14 sheet9 sis0 sis1"
)


@pytest.mark.parametrize("model", [f"{name}/best" for name in REAL_MODELS] + FITTED_MODELS)
def test_points_of_real_models(run, reference, device, model):
    points = reference / f"lens/{model}_points.csv"
    results = run(
        reference / f"lens/{model}.par", "grid=none", "runmode=false", f"points={points}", device=device
    )
    assert_double_tolerances(group(results, "points"), read_table(points))
    assert ("not multi-plane ray tracing" in results.stderr) == (model == "a370/best")


@pytest.mark.parametrize("profile", PROFILES.split())
def test_points_of_each_profile(run, reference, device, profile):
    table = read_table(reference / "lens/profiles/points.csv")
    expected = table[table["model"] == profile]
    points = write_points(x=expected["x"], y=expected["y"])
    results = run(reference / f"lens/profiles/{profile}.par", "grid=none", points, device=device)
    assert_double_tolerances(group(results, "points"), expected)


@pytest.mark.parametrize("model", REAL_MODELS)
def test_a_map_node_on_a_reference_point(run, reference, device, model):
    """The points go through the direct sum; this holds the tree to Lenstool as well."""
    expected = read_table(reference / f"lens/{model}/best_points.csv")[-1:]
    x, y = expected["x"][0], expected["y"][0]
    window = f"grid={{size: 601, x: [{x - 15:.8f}, {x + 15:.8f}], y: [{y - 15:.8f}, {y + 15:.8f}]}}"
    results = run(reference / f"lens/{model}/best.par", window, "runmode=false", "method=tree", device=device)
    assert_double_tolerances({name: results[f"maps/{name}"][300, 300:301] for name in FIELDS}, expected)


@pytest.mark.parametrize("model", REAL_MODELS)
def test_whole_maps_against_the_direct_double_sum(run, reference, device, model):
    """On a GPU these are the full 4096 x 4096; two CPU cores get 1/64 of the pixels."""
    case = (
        reference / f"lens/{model}/best.par",
        "runmode=false",
        grid(4096) if device == "gpu" else grid(523, 501),
    )

    def maps(*overrides):
        results = run(*case, *overrides, device=device)
        (results.folder / "results.h5").unlink()
        return group(results, "maps"), results.attrs["maps"]

    exact, _ = maps("method=direct")
    assert_double_tolerances(maps("method=tree")[0], exact)
    mu_bound = np.where(np.abs(exact["mu"]) < 1e6, 1e-3 * np.abs(exact["mu"]), np.inf)
    for method in ("method=tree", "method=direct"):
        mixed, counts = maps(method, "precision=mixed", "maps=[alpha,mu]")
        assert_within(mixed, exact, {"mu": mu_bound, "alpha_x": 1e-3, "alpha_y": 1e-3})
        assert 0 < counts["pixels_euler"] < 0.02 * exact["mu"].size
        assert counts["pixels_sis"] > 0
        assert_single_tolerances(maps(method, "precision=single", "maps=[alpha,kappa,gamma]")[0], exact)


def test_published_runmode_map(run, reference):
    results = run(reference / "lens/macs1149/best.par", "grid=none")
    assert [path.name for path in results.folder.glob("*.fits")] == ["macs1149_cats_v4_psi.fits"]
