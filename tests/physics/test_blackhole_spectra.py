"""Line profiles and spectra against sums over images and closed forms."""

import numpy as np
import pytest
from scipy.integrate import quad

from blackhole_cases import BINARY, case, l1_error, points_file


@pytest.mark.parametrize(
    ("spin", "inclination", "r_in"), [(0.9, 80, "isco"), (-0.5, 35, 8), (0.9999, 87, "isco")]
)
def test_profile_and_spectrum_equal_sums_over_an_image(run, device, spin, inclination, r_in):
    image = {"size": 1500, "half_width": 11.6, "maps": ["g", "line", "bolometric"]}
    spectrum = BINARY | {"energies_kev": [0.2, 1, 4]}
    disk = {"r_in": r_in, "r_out": 10}
    results = run(
        case(spin, inclination, disk, image=image, line_profile={"bins": 45}, spectrum=spectrum),
        device=device,
    )
    lit = results["image/bolometric"] > 0
    g, line, bolometric = (results[f"image/{name}"][lit] for name in image["maps"])
    area = (2 * 11.6 / 1500) ** 2
    for name, weights in [("energy_flux", line), ("photon_flux", line / g)]:
        expected = np.histogram(g, results["line_profile/edges"], weights=weights * area)[0]
        assert l1_error(results[f"line_profile/{name}"], expected) < 5e-3
        assert results[f"line_profile/{name}"].sum() == pytest.approx(expected.sum(), rel=1e-3)
    energy, kt = np.array([[0.2], [1], [4]]), 1.7 * 2.630059 * bolometric**0.25
    with np.errstate(over="ignore"):
        photons = (energy**2 / np.expm1(energy / kt)).sum(axis=1) * area
    expected = 3.145949e31 * (14766.25 / 3.0856776e20) ** 2 / 1.7**4 * photons
    np.testing.assert_allclose(results["spectrum/photon_flux"], expected, rtol=2e-3)


def test_a_far_ring_has_the_classical_double_horn(run, device):
    r, speed = 9e5, (0.5 / 9e5) ** 0.5
    disk = {"r_in": r - 1, "r_out": r + 1, "emissivity_exponent": -1}
    bins = {"g": [1 - 1.2 * speed, 1 + 1.2 * speed], "bins": 30, "orders": 0}
    results = run(case(0.5, 45, disk, line_profile=bins), device=device)
    phases = np.arcsin(np.clip((results["line_profile/edges"] - 1) / speed, -1, 1))
    assert l1_error(results["line_profile/photon_flux"], 4 * np.cos(np.pi / 4) * np.diff(phases)) < 1e-2


@pytest.mark.parametrize("exponent", [2, 3])
def test_a_bright_disk_of_one_redshift_fits_single_precision(run, device, exponent):
    """Face-on and far out, g is the same across a sample's cell."""
    disk = {"r_in": 5e5, "r_out": 1e6, "emissivity_exponent": exponent}
    bins = {"g": [0.5, 1.5], "bins": 3, "orders": 0}
    results = run(case(0, 0, disk, line_profile=bins), "precision=single", device=device)
    flux = 2 * np.pi * (1e6 ** (exponent + 2) - 5e5 ** (exponent + 2)) / (exponent + 2)
    for name in "photon_flux", "energy_flux":
        np.testing.assert_allclose(results[f"line_profile/{name}"], [0, flux, 0], rtol=1e-3)
    assert results["line_profile/total_flux"] == pytest.approx(flux, rel=1e-3)


def test_the_soft_spectrum_is_that_of_a_newtonian_disk(run, device):
    """Any mass: k T0 goes as (accretion / mass^2)^(1/4)."""
    hole = {"mass_msun": 1e8, "accretion_g_per_s": 1e26, "distance_kpc": 1e5, "color_correction": 1}
    kt0, energy = 2.630059 * 10**-1.5, 1e-5
    disk = {"r_in": 1e5, "r_out": 1e6}
    results = run(case(0, 60, disk, spectrum=hole | {"energies_kev": energy}), device=device)

    def photons(r):
        x = np.sqrt(r)
        torque = (
            x - np.sqrt(6) + np.sqrt(0.75) * np.log((3 - np.sqrt(8)) * (x + np.sqrt(3)) / (x - np.sqrt(3)))
        )
        return np.pi * r * energy**2 / np.expm1(energy / (kt0 * (torque / r**3.5) ** 0.25))

    expected = 3.145949e31 * (1.476625e11 / 3.0856776e24) ** 2 * quad(photons, 1e5, 1e6, epsabs=0)[0]
    assert results["spectrum/photon_flux"][0] == pytest.approx(expected, rel=2e-4)


def test_the_wien_tail_of_a_disk_that_is_hottest_at_its_rim(run, device):
    """Face-on, the direct image is a stack of circles, and Gauss's rule in b sums it from single rays."""
    energies = np.array([0.1, 1, 2, 3, 4, 5])
    small = case(-0.998, 0, {"r_out": 10})
    b = np.linspace(9, 12, 3001)
    rays = run(small, f"points={points_file(b, 0 * b)}", "disk.r_out=20")
    is_direct = rays["points/order"] == 0
    line = np.polynomial.Polynomial.fit(rays["points/radius"][is_direct], b[is_direct], 8)
    inner, outer = line(rays["disk/r_isco"]), line(10)
    nodes, weights = np.polynomial.legendre.leggauss(100)
    b = inner + (outer - inner) * (nodes + 1) / 2
    kt = 1.7 * 2.630059 * run(small, f"points={points_file(b, 0 * b)}")["points/bolometric"] ** 0.25
    with np.errstate(over="ignore"):
        photons = energies**2 * (
            np.pi * (outer - inner) * weights * b / np.expm1(np.outer(energies, 1 / kt))
        ).sum(axis=1)
    expected = 3.145949e31 * (14766.25 / 3.0856776e20) ** 2 / 1.7**4 * photons
    spectrum = BINARY | {"energies_kev": energies.tolist(), "orders": 0}
    found = run(small | {"spectrum": spectrum}, device=device)["spectrum/photon_flux"]
    assert 1e-10 < expected[-1] / expected.max() < 1e-8
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_the_wien_tail_of_a_disk_close_to_the_horizon_has_converged(run):
    spectrum = BINARY | {"energies_kev": {"from": 0.1, "to": 50, "count": 40, "spacing": "log"}}
    tiny = case(0.9999, 0, {"r_out": 1.3}, spectrum=spectrum)
    found, fine = (run(tiny, f"spectrum.refine={refine}")["spectrum/photon_flux"] for refine in (1, 3))
    counts = fine > 1e-10 * fine.max()
    assert fine[counts][-1] < 1e-6 * fine.max()
    np.testing.assert_allclose(found[counts], fine[counts], rtol=2e-3)


def test_fine_bins_add_up_to_coarse_ones(run, device):
    fine, coarse = (run(case(0.9, 60, line_profile={"bins": bins}), device=device) for bins in (4095, 65))
    np.testing.assert_allclose(
        fine["line_profile/photon_flux"].reshape(65, 63).sum(axis=1),
        coarse["line_profile/photon_flux"],
        rtol=1e-10,
    )


def test_refining_converges(run, device):
    line = case(0.998, 75, {"r_out": 400, "emissivity_exponent": -5}, line_profile={"bins": 90})
    coarse, finer, finest = (
        run(line, f"line_profile.refine={k}", device=device)["line_profile/energy_flux"] for k in (1, 2, 6)
    )
    assert l1_error(coarse, finest) < 1e-3
    assert l1_error(finer, finest) < l1_error(coarse, finest) / 2


def test_orders_add_up(run, device):
    line = case(0.3, 78, line_profile={})
    whole, direct, rest = (
        run(line, f"line_profile.orders={orders}", device=device)["line_profile/energy_flux"]
        for orders in ("null", 0, [1, 2, 3, 4])
    )
    assert rest.sum() > 0.01 * whole.sum()
    np.testing.assert_allclose(direct + rest, whole, rtol=1e-12)


def test_a_small_image_cuts_nothing_off(run):
    whole = case(0.5, 45, {"r_out": 100}, line_profile={}, spectrum=BINARY)
    alone, beside = run(whole), run(whole, "image={size: 4, half_width: 2}")
    for path in ["line_profile/energy_flux", "spectrum/photon_flux"]:
        assert np.array_equal(alone[path], beside[path])


def test_narrow_bins_hold_their_part_and_warn(run, device):
    whole = run(case(0.5, 45, line_profile={"rest_energy_kev": 6.4}), device=device)
    part = run(case(0.5, 45, line_profile={"g": [0.8, 1], "bins": 20}), device=device)
    np.testing.assert_allclose(whole["line_profile/energy_edges"], np.linspace(0, 1.8 * 6.4, 181), rtol=1e-14)
    np.testing.assert_allclose(
        part["line_profile/energy_flux"], whole["line_profile/energy_flux"][80:100], rtol=1e-10
    )
    assert part["line_profile/total_flux"] == pytest.approx(whole["line_profile/energy_flux"].sum(), rel=1e-4)
    outside = 100 * (1 - part["line_profile/energy_flux"].sum() / part["line_profile/total_flux"])
    assert f"{outside:.3g} % of the line's flux lies outside" in part.stderr
    assert "outside" not in whole.stderr
