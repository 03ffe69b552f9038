"""Rays and maps against direct integration, closed forms, and each other."""

import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp

from blackhole_cases import BINARY, MAPS, angle_between, case, points_file, scene


def integrated_crossings(spin, inclination, alpha, beta):
    """Radii of all crossings, from the second-order equations of 1/r and cos(theta) in Mino time."""
    s, c = np.sin(np.radians(inclination)), np.cos(np.radians(inclination))
    lam, eta = -alpha * s, (alpha**2 - spin**2) * c**2 + beta**2
    a, b, d = spin**2 - eta - lam**2, 2 * (eta + (lam - spin) ** 2), -(spin**2) * eta

    def slopes(_, y):
        return [
            y[1],
            y[0] * (a + y[0] * (1.5 * b + 2 * d * y[0])),
            y[3],
            y[2] * (a - 2 * spin**2 * y[2] ** 2),
        ]

    def ends(_, y):
        return (y[0] + 1e-9) * (1 / (1 + np.sqrt(1 - spin**2)) - y[0])

    ends.terminal = True
    events = [ends, lambda _, y: y[2]]
    path = solve_ivp(slopes, [0, 1e3], [0, 1, c, beta * s], "DOP853", events=events, rtol=1e-13, atol=1e-18)
    return [1 / y[0] for y in path.y_events[1]]


def test_crossings_equal_direct_integration(run, device):
    random = np.random.default_rng(1)
    spins, inclinations = [-0.9999, 0, 1e-9, 0.7, 0.9999], [0, 40, 89.9]
    b = np.concatenate([random.uniform(1.5, 7.5, 12), 10 ** random.uniform(-2, 4, 6)])
    turn = random.uniform(0, 2 * np.pi, len(b))
    alpha, beta = np.append(b * np.cos(turn), [0, 0, -4.3, 9]), np.append(b * np.sin(turn), [0, -0.004, 0, 0])
    points = {"file": points_file(alpha, beta), "crossings": 6}
    radii = run(case(spins, inclinations, points=points), device=device)["crossings/radius"]
    assert np.count_nonzero(radii[..., 1]) > 20
    for i, j, k in np.ndindex(radii.shape[:3]):
        expected = integrated_crossings(spins[i], inclinations[j], alpha[k], beta[k])
        np.testing.assert_allclose(radii[i, j, k], np.pad(expected, (0, 6 - len(expected))), rtol=1e-8)


def test_orders_crowd_onto_the_photon_ring(run, device):
    """Without spin, each half turn takes a ray exp(pi) times closer to b = sqrt(27)."""
    gaps = 1e-4 * np.exp(-np.pi * np.arange(5))
    points = {"file": points_file(np.sqrt(27) + gaps, 0 * gaps), "crossings": 12}
    radii = run(case(0, 0, points=points), device=device)["crossings/radius"]
    counts = np.count_nonzero(radii, axis=1)
    assert list(np.diff(counts)) == [1] * 4
    last = radii[np.arange(5), counts - 1]
    np.testing.assert_allclose(last, last[0], rtol=1e-3)


def test_the_far_disk_is_newtonian(run, device):
    turn = np.linspace(0.1, 6, 23)
    r, s, c = 5e5, np.sin(np.pi / 3), 0.5
    points = points_file(r * np.cos(turn), r * c * np.sin(turn))
    for precision in ["double", "single"]:
        results = run(case(0.9, 60, {"r_out": 1e6}, points=points, precision=precision), device=device)
        np.testing.assert_allclose(results["points/radius"], r, rtol=1e-4)
        np.testing.assert_allclose(results["points/g"], 1 - s * np.cos(turn) / np.sqrt(r), atol=1e-5)
        np.testing.assert_allclose(results["points/mu_e"], c, rtol=2e-3)
        np.testing.assert_allclose(results["points/bolometric"], r**-3, rtol=2e-2)
        assert angle_between(results["points/polarization_angle"], 90).max() < 0.1


@pytest.mark.parametrize("spin", [-0.95, 0, 0.3, 0.998])
def test_the_disk_radiates_its_binding_energy(run, device, spin):
    isco = run(case(spin, 0, {"radii": 10}))["disk/r_isco"]
    nodes, weights = np.polynomial.legendre.leggauss(200)
    span = np.log(1e6 / isco)
    radii = isco * np.exp(span * (nodes + 1) / 2)
    results = run(case(spin, 0, {"r_out": 1e6, "radii": radii.tolist()}), device=device)
    radiated = 1.5 * np.sum(weights * span / 2 * results["disk/energy"] * results["disk/flux"] * radii**2)
    assert radiated + 1.5e-6 == pytest.approx(1 - np.sqrt(1 - 2 / (3 * isco)), rel=1e-6)


def test_face_on_without_spin(run, device):
    results = run(
        case(0, 0, image={"size": 64, "half_width": 16}), "disk.emissivity_exponent=-2.7", device=device
    )
    lit = results["image/order"] == 0
    b, r = (
        np.hypot(*np.meshgrid(results["image/alpha"], results["image/beta"]))[lit],
        results["image/radius"][lit],
    )
    np.testing.assert_allclose(results["image/g"][lit], np.sqrt(1 - 3 / r), rtol=1e-13)
    np.testing.assert_allclose(results["image/line"][lit], (1 - 3 / r) ** 2 * r**-2.7, rtol=1e-13)
    for i in range(0, len(b), 101):
        swept = quad(
            lambda u, b: (b**-2 - u * u + 2 * u**3) ** -0.5, 0, 1 / r[i], args=(b[i],), epsabs=1e-12
        )[0]
        assert swept == pytest.approx(np.pi / 2, abs=1e-10)


def radius_errors(found, exact):
    """The share of lit pixels with another order, and the median and 99th percentile of the rest's error."""
    lit = exact["image/order"] >= 0
    same = found["image/order"] == exact["image/order"]
    errors = abs(found["image/radius"][same & lit] / exact["image/radius"][same & lit] - 1)
    return np.array([np.sum(~same) / lit.sum(), *np.percentile(errors, [50, 99])])


def test_runge_kutta_is_of_fourth_order(run, device):
    image = scene("S", 256, maps=["radius", "order"])
    exact = run(image, device=device)
    errors = [
        radius_errors(run(image, "method=pixel", f"steps={k}", device=device), exact) for k in (32, 64, 128)
    ]
    assert (errors[0] <= [1e-3, 5e-8, 1.5e-6]).all()
    assert (errors[2] <= [0, 2.5e-10, 5e-9]).all()
    np.testing.assert_allclose(-np.diff(np.log2(np.array(errors)[:, 1:]), axis=0), 4, atol=0.1)


@pytest.mark.parametrize(("r_in", "r_out"), [(6, 6.02), (6, 40), (300, 301), (6, 1e6)])
def test_integration_skips_no_ray_that_hits(run, device, r_in, r_out):
    """Thin rings and the photon ring, where the rough first pass has least room for error."""
    random = np.random.default_rng(5)
    b = np.concatenate(
        [
            np.sqrt(27) + 10 ** random.uniform(-5, 0.5, 20001),
            r_out * 10 ** random.uniform(-3, 0, 20000),
            random.uniform(0, r_out + 2, 60000),
        ]
    )
    turn = random.uniform(0, 2 * np.pi, len(b))
    points = points_file(b * np.cos(turn), b * np.sin(turn))
    rays = case(0, [0, 35, 70, 89], {"r_in": r_in, "r_out": r_out}, points=points)
    exact, found = (run(rays, *keys, device=device) for keys in ([], ["method=pixel", "steps=1024"]))
    assert np.count_nonzero(exact["points/order"] == 0) > 200
    assert np.count_nonzero(exact["points/order"] == 1) > 0
    assert np.array_equal(found["points/order"], exact["points/order"])


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize(
    ("method", "limits"),
    [("pixel", [1e-4, 4e-6, 2e-5]), ("table", [2e-3, 4e-6, 3e-4]), ("circle", [1e-2, 1e-5, 1e-3])],
)
def test_methods_equal_the_closed_form(run, device, method, limits, precision):
    for image in [
        scene("S", 512),
        scene("S", [200, 120], half_width=3, center=[-6, 1]) | {"inclination": [20, 87]},
    ]:
        exact, found = (
            run(image, device=device),
            run(image, f"method={method}", f"precision={precision}", device=device),
        )
        assert (radius_errors(found, exact) <= limits).all()
        for flux in ["line_flux", "bolometric_flux"]:
            np.testing.assert_allclose(found.attrs["image"][flux], exact.attrs["image"][flux], rtol=limits[0])
        same = (found["image/order"] == exact["image/order"]) & (exact["image/order"] >= 0)
        turned = angle_between(found["image/polarization_angle"], exact["image/polarization_angle"])
        assert np.percentile(turned[same], 99) < 0.2


@pytest.mark.parametrize("name", ["K", "X"])
def test_single_precision_equals_double(run, device, name):
    exact, found = (
        run(scene(name, 512), device=device),
        run(scene(name, 512), "precision=single", device=device),
    )
    assert (radius_errors(found, exact) <= [1e-4, 5e-6, 2e-5]).all()
    assert all(np.isfinite(found[f"image/{key}"]).all() for key in MAPS)


@pytest.mark.parametrize("side", [2, 3])
def test_supersampling_averages_intensities_only(run, device, side):
    plain, fine = (run(scene("K", [41 * k, 30 * k]), device=device) for k in (1, side))
    found = run(scene("K", [41, 30], supersample=side), device=device)
    for name in MAPS:
        is_mean = name in ("line", "bolometric")
        expected = (
            fine[f"image/{name}"].reshape(30, side, 41, side).mean(axis=(1, 3))
            if is_mean
            else plain[f"image/{name}"]
        )
        np.testing.assert_allclose(found[f"image/{name}"], expected, rtol=1e-9, atol=1e-14)
    alone = run(scene("K", [41, 30], supersample=side, maps=["line"]), device=device)
    np.testing.assert_allclose(alone["image/line"], found["image/line"], rtol=1e-12)
    assert found.attrs["image"] == pytest.approx(fine.attrs["image"], rel=1e-10)
    assert found.attrs["image"]["line_flux"] == pytest.approx(
        found["image/line"].sum() * (50 / 41) ** 2, rel=1e-13
    )


def test_points_equal_the_pixels_of_an_image(run, device):
    image = run(scene("X", [37, 20], center=[-1.5, 0.7]), device=device)
    np.testing.assert_allclose(image["image/alpha"], -9.5 + (np.arange(37) + 0.5) * 16 / 37, atol=1e-14)
    np.testing.assert_allclose(image["image/beta"], 0.7 + (np.arange(20) - 9.5) * 16 / 37, atol=1e-14)
    alpha, beta = (grid.ravel() for grid in np.meshgrid(image["image/alpha"], image["image/beta"]))
    points = run(case(0.998, 85, points=points_file(alpha, beta)), device=device)
    assert np.array_equal(points["points/alpha"], alpha)
    for name in MAPS:
        np.testing.assert_allclose(points[f"points/{name}"], image[f"image/{name}"].ravel(), rtol=1e-9)


@pytest.mark.parametrize("method", ["analytic", "pixel", "table", "circle"])
def test_orders_split_an_image(run, device, method):
    whole = run(scene("S", 200), f"method={method}", device=device)
    found = run(scene("S", 200, orders=[1, 2]), f"method={method}", device=device)
    chosen = np.isin(whole["image/order"], [1, 2])
    assert np.array_equal(found["image/order"], np.where(chosen, whole["image/order"], -1))
    np.testing.assert_allclose(found["image/line"], np.where(chosen, whole["image/line"], 0), rtol=1e-12)


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize(("r_out", "half_width"), [(12, 1e-6), (12, 3), (12, 9), (1e6, 7), (1e6, 1e6)])
def test_results_stay_physical_at_the_limits(run, device, precision, r_out, half_width):
    random = np.random.default_rng(3)
    spins = [-1 + 1e-15, 0, 1e-30, 1 - 1e-8, 1 - 1e-15, *random.uniform(-1, 1, 2).tolist()]
    inclinations = [0, 1e-9, 90 - 1e-6, *random.uniform(0, 90, 2).tolist()]
    keys = {"image": {"size": 65, "half_width": half_width}, "precision": precision}
    if half_width in (7, 9):
        keys |= {"line_profile": {}, "spectrum": BINARY | {"energies_kev": [1e-9, 1, 1e6]}}
    results = run(case(spins, inclinations, {"r_out": r_out}, **keys), device=device)
    for path, values in results.items():
        assert np.isfinite(values).all(), path
        assert not path.endswith(("flux", "line", "bolometric")) or values.min() >= 0, path
    lit = results["image/order"] >= 0
    assert lit.any()
    assert not any(results[f"image/{name}"][~lit].any() for name in MAPS if name != "order")
    isco = np.broadcast_to(results["disk/r_isco"][..., None, None], lit.shape)
    radius, g, mu_e = (results[f"image/{name}"][lit] for name in ("radius", "g", "mu_e"))
    assert ((radius >= isco[lit] * (1 - 1e-7)) & (radius <= r_out)).all()
    assert ((g > 0) & (g < np.sqrt(3))).all()
    assert ((mu_e > 0) & (mu_e < 1.001)).all()
