"""Each file of reference values, at the tolerance that comes with it."""

import csv
import re

import numpy as np
import pytest

from blackhole_cases import BINARY, angle_between, case, l1_error, points_file, scene


def read(reference, name):
    with (reference / "blackhole" / name).open() as file:
        rows = list(csv.DictReader(file))
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    return {key: np.array(texts, str if key == "scene" else float) for key, texts in columns.items()}


def groups(table, *keys):
    """The rows that share the values of these columns."""
    stacked = np.column_stack([table[key] for key in keys])
    for values in np.unique(stacked, axis=0):
        chosen = (stacked == values).all(axis=1)
        yield values.tolist(), {key: column[chosen] for key, column in table.items()}


def traced_points(run, reference, spins, **options):
    """The reference's rows for these spins, and our columns beside them."""
    table, pairs = read(reference, "points.csv"), []
    device = options.pop("device")
    for (spin, r_in, r_out), rows in groups(table, "spin", "r_in", "r_out"):
        if spin not in spins:
            continue
        inclinations, which = np.unique(rows["inclination_deg"], return_inverse=True)
        disk, points = {"r_in": r_in, "r_out": r_out}, points_file(rows["alpha"], rows["beta"])
        results = run(case(spin, inclinations.tolist(), disk, points=points, **options), device=device)
        ours = {
            path.removeprefix("points/"): values[0, which, np.arange(len(which))]
            for path, values in results.items()
            if path.startswith("points/") and values.ndim == 3
        }
        pairs.append((rows, ours))
    return [
        {key: np.concatenate([part[key] for part in side]) for key in side[0]}
        for side in zip(*pairs, strict=True)
    ]


@pytest.mark.parametrize(
    ("spins", "options"), [([0, 0.5, 0.998, -0.9], {}), ([0], {"method": "pixel", "steps": 2048})]
)
def test_points_in_double(run, reference, device, spins, options):
    expected, found = traced_points(run, reference, spins, device=device, **options)
    assert len(found["order"]) == (587 if len(spins) > 1 else 156)
    assert np.array_equal(found["order"], expected["order"])
    for ours, theirs in [("radius", "r"), ("g", "g"), ("mu_e", "mu_e")]:
        np.testing.assert_allclose(found[ours], expected[theirs], rtol=1e-9)
    for ours, theirs in [("line", "I_line"), ("bolometric", "I_bol")]:
        np.testing.assert_allclose(found[ours], expected[theirs], rtol=1e-8)
    assert angle_between(found["polarization_angle"], expected["evpa_deg"]).max() < 1e-5


def test_points_in_single(run, reference, device):
    expected, found = traced_points(run, reference, [0, 0.5, 0.998, -0.9], device=device, precision="single")
    assert found["radius"].dtype == np.float32
    assert np.array_equal(found["order"], expected["order"])
    for ours, theirs in [("radius", "r"), ("g", "g")]:
        assert (
            abs(found[ours] - expected[theirs]) <= 1e-5 * (10 + expected["cond"]) * expected[theirs]
        ).all()


def test_crossings(run, reference, device):
    for (spin, inclination), rows in groups(read(reference, "crossings.csv"), "spin", "inclination_deg"):
        rays, which = np.unique(np.column_stack([rows["alpha"], rows["beta"]]), axis=0, return_inverse=True)
        points = {"file": points_file(*rays.T), "crossings": 8}
        results = run(case(spin, inclination, points=points), device=device)
        exists = rows["n"] >= 0
        for ours, theirs in [("time", "tau"), ("radius", "r"), ("direction", "s_r")]:
            expected = np.zeros((len(rays), 8))
            expected[which.ravel()[exists], rows["n"][exists].astype(int)] = rows[theirs][exists]
            np.testing.assert_allclose(results[f"crossings/{ours}"], expected, rtol=1e-9)


def test_disk(run, reference, device):
    for (spin, isco), rows in groups(read(reference, "disc.csv"), "spin", "r_isco"):
        results = run(case(spin, 0, {"r_out": 1000, "radii": rows["r"].tolist()}), device=device)
        assert results["disk/r_isco"] == pytest.approx(isco, rel=1e-9)
        names = {"energy": "E", "angular_momentum": "L", "angular_velocity": "Omega", "flux": "f"}
        for ours, theirs in names.items():
            np.testing.assert_allclose(results[f"disk/{ours}"], rows[theirs], rtol=1e-9)


@pytest.mark.parametrize("name", ["S", "K", "X"])
@pytest.mark.parametrize(
    ("precision", "size"), [("double", 256), ("double", 1024), ("double", 4096), ("single", 4096)]
)
def test_image_totals(run, reference, device, name, precision, size):
    table = read(reference, "image_totals.csv")
    row = {key: column[(table["scene"] == name) & (table["N"] == size)][0] for key, column in table.items()}
    is_double = precision == "double"
    maps = ["order", "g"] if is_double else ["order"]
    results = run(scene(name, size, maps=maps), f"precision={precision}", device=device)
    (results.folder / "results.h5").unlink()
    order = results["image/order"]
    counts = np.bincount(np.minimum(order[order >= 0], 3), minlength=4)
    expected = np.array([row[key] for key in ("n0", "n1", "n2", "n3_and_more")])
    assert abs(counts - expected).max() <= (2 if is_double else 1e-4 * expected.sum())
    for ours, theirs in [("line_flux", "flux_line"), ("bolometric_flux", "flux_bol")]:
        assert results.attrs["image"][ours] == pytest.approx(row[theirs], rel=1e-6 if is_double else 1e-4)
    if is_double:
        g = results["image/g"][order >= 0]
        assert [g.min(), g.max()] == pytest.approx([row["g_min"], row["g_max"]], rel=1e-6)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_line_profiles(run, reference, device, precision):
    table = read(reference, "line_profiles.csv")
    assert len(table) == 8
    for name, expected in list(table.items())[2:]:
        spin, inclination, r_out, q = map(float, re.fullmatch("a(.+)_i(.+)_rout(.+)_q(.+)", name).groups())
        disk, bins = {"r_out": r_out, "emissivity_exponent": q}, {"g": [0, 1.6], "bins": 160}
        results = run(case(spin, inclination, disk, line_profile=bins, precision=precision), device=device)
        np.testing.assert_allclose(results["line_profile/edges"][1:], table["g_hi"], rtol=1e-14)
        assert results["line_profile/energy_flux"].sum() == pytest.approx(expected.sum(), rel=1e-3)
        assert l1_error(results["line_profile/energy_flux"], expected) < 1e-2


@pytest.mark.parametrize("precision", ["double", "single"])
def test_spectra(run, reference, device, precision):
    table = read(reference, "spectra.csv")
    spectrum = BINARY | {"energies_kev": table.pop("E_keV").tolist()}
    assert len(table) == 4
    for name, expected in table.items():
        spin, inclination = map(float, re.fullmatch("a(.+)_i(.+)", name).groups())
        results = run(
            case(spin, inclination, {"r_out": 1000}, spectrum=spectrum, precision=precision), device=device
        )
        counts = expected > 1e-10 * expected.max()
        np.testing.assert_allclose(results["spectrum/photon_flux"][counts], expected[counts], rtol=2e-3)
        assert results.attrs["spectrum"]["kt0_kev"] == pytest.approx(2.630059, rel=1e-6)
