"""Closed forms, and formulas that share nothing with the program's."""

import numpy as np
import pytest
from scipy.integrate import quad

from lens_cases import FIELDS, FLAT, assert_double_tolerances, grid, group, write_model, write_points

K = 7.209970e-6  # Lenstool's pi/c^2, in arcsec/(km/s)^2
RATIO = 0.70718439  # Dls/Ds for z = 0.39 and 2 in the FLAT cosmology
X, Y = np.random.default_rng(1).uniform(-40, 40, (2, 50))
PLACED = {"x_centre": 1.5, "y_centre": -2.5, "angle_pos": 35}
HALOS = {
    "dpie": {"profile": 81, "ellipticity": 0.6, "core_radius": 2, "cut_radius": 40, "v_disp": 700},
    "coreless dpie": {"profile": 81, "ellipticity": 0.9, "cut_radius": 10, "v_disp": 300},
    "round dpie": {"profile": 81, "cut_radius": 10, "v_disp": 300},
    "piemd": {"profile": 8, "ellipticity": 0.4, "core_radius": 3, "v_disp": 800},
    "isothermal": {"profile": 1, "ellipticity": 0.5, "v_disp": 900},
    "nfw": {"profile": 12, "ellipticity": 0.2, "concentration": 5, "m200": 8e14},
    "point": {"profile": 7, "masse": 3},
    "shear": {"profile": 14, "gamma": 0.1},
    "sheet": {"profile": 9, "pmass": 0.1},
}


def at_points(run, model, x, y, *overrides, device="cpu", **columns):
    return group(
        run(model, "grid=none", write_points(x=x, y=y, **columns), *overrides, device=device), "points"
    )


def distance_ratio(z_lens, z_source, omegaM, omegaX, wX=-1, wa=0, **_):
    curvature = 1 - omegaM - omegaX

    def expansion(z):
        dark = (1 + z) ** (3 * (1 + wX + wa)) * np.exp(-3 * wa * z / (1 + z))
        return np.sqrt(omegaM * (1 + z) ** 3 + curvature * (1 + z) ** 2 + omegaX * dark)

    def transverse(low):
        chi = quad(lambda z: 1 / expansion(z), low, z_source, epsabs=1e-13, epsrel=1e-13)[0]
        k = np.sqrt(complex(curvature))
        return chi if abs(k) < 1e-7 else (np.sinh(k * chi) / k).real

    return transverse(z_lens) / transverse(0) if z_source > z_lens else 0


def test_singular_isothermal_sphere(run, device):
    model = write_model({"profile": 0, "v_disp": 1000})
    found = at_points(run, model, X, Y, "maps=[time,mass]", device=device)
    einstein, r = 4 * K * 1000**2 * distance_ratio(0.39, 2, **FLAT), np.hypot(X, Y)
    kappa, phase = einstein / (2 * r), (X + 1j * Y) / r
    shear = -kappa * phase**2
    expected = [
        einstein * phase.real,
        einstein * phase.imag,
        kappa,
        shear.real,
        shear.imag,
        r / (r - einstein),
        einstein * r,
    ]
    assert_double_tolerances(found, dict(zip(FIELDS, expected, strict=True)))
    np.testing.assert_allclose(found["time"], 60.053966 * (einstein**2 / 2 - einstein * r), rtol=1e-7)
    # Sigma = sigma^2/(2 G R), with 1/G in Msun/kpc/(km/s)^2. Lenstool's constants are rounded.
    np.testing.assert_allclose(found["mass"] * 1e12, 1000**2 * 2.32508e5 / (2 * 5.29020547 * r), rtol=2e-3)


def test_dpie_is_kassiola_and_kovners_complex_logarithm(run, device):
    found = at_points(
        run, write_model({**HALOS["dpie"], **PLACED}), X, Y, "source_redshift=.inf", device=device
    )
    e = 0.6 / (1 + np.sqrt(1 - 0.6**2))
    turn = np.exp(1j * np.radians(35))
    z = (X - 1.5 + 1j * (Y + 2.5)) / turn

    def deflection(radius):
        rem = np.sqrt(radius**2 + (z.real / (1 + e)) ** 2 + (z.imag / (1 - e)) ** 2)
        top = (1 - e) / (1 + e) * z.real - 1j * (1 + e) / (1 - e) * z.imag + 2j * np.sqrt(e) * rem
        return (1 - e * e) / (2j * np.sqrt(e)) * np.log(top / (z.conjugate() + 2j * radius * np.sqrt(e)))

    expected = 6 * K * 700**2 * 40 / 38 * (deflection(2) - deflection(40)) * turn
    np.testing.assert_allclose(found["alpha_x"] + 1j * found["alpha_y"], expected, atol=1e-11)


def test_nfw_convergence_is_the_projected_density(run, device):
    """Also at the scale radius and far inside it, where the closed forms cancel."""
    x = np.array([1e-7, 1e-3, 0.3, 0.94, 0.96, 1 - 1e-9, 1, 1 + 1e-9, 1.04, 1.06, 3, 50])
    model = write_model({"profile": 12, "scale_radius": 16, "v_disp": 1400})
    found = at_points(run, model, 16 * x, 0 * x, "source_redshift=.inf", device=device)
    column = [
        quad(lambda t, x=value: 1 / (1 + x * np.cosh(t)) ** 2, 0, 60, epsabs=0, epsrel=1e-13, limit=200)[0]
        for value in x
    ]
    np.testing.assert_allclose(found["kappa"], 6 * K * 1400**2 / 16 * np.array(column) / 2, rtol=1e-10)


@pytest.mark.parametrize("name", HALOS)
def test_fields_are_derivatives_of_the_potential(run, device, name):
    step = 1e-4
    x, y = np.concatenate([X, X + step, X - step, X, X]), np.concatenate([Y, Y, Y, Y + step, Y - step])
    found = at_points(run, write_model({**HALOS[name], **PLACED}), x, y, device=device)
    at = {field: values.reshape(5, -1) for field, values in found.items()}

    def slopes(field):
        return (at[field][1] - at[field][2]) / (2 * step), (at[field][3] - at[field][4]) / (2 * step)

    (xx, xy), (_, yy) = slopes("alpha_x"), slopes("alpha_y")
    derived = [*slopes("psi"), (xx + yy) / 2, (xx - yy) / 2, xy]
    for field, values in zip(FIELDS, derived, strict=False):
        np.testing.assert_allclose(at[field][0], values, atol=2e-7, rtol=1e-7, err_msg=field)


@pytest.mark.parametrize("precision", ["double", "mixed", "single"])
@pytest.mark.parametrize("name", ["coreless dpie", "round dpie", "isothermal", "nfw", "point"])
def test_pixel_on_a_singular_centre(run, device, name, precision):
    model = write_model({**HALOS[name], "angle_pos": 35})
    results = run(model, grid(41, half_width=10), f"precision={precision}", device=device)
    maps = group(results, "maps")
    assert results.attrs["maps"]["pixels_singular"] == 1
    assert maps["alpha_x"][20, 20] == maps["alpha_y"][20, 20] == 0
    for field in ["kappa", "gamma1", "gamma2", "mu"]:
        assert np.argwhere(np.isnan(maps[field])).tolist() == [[20, 20]]
    assert np.isnan(maps["psi"]).sum() == (name == "point")


@pytest.mark.parametrize(
    "cosmology",
    [
        FLAT,
        {"H0": 65, "omegaM": 0.3, "omegaX": 0.5, "wX": -1.1, "wa": 0.3},
        {"H0": 80, "omegaM": 0.5, "omegaX": 0.8},
    ],
)
def test_each_row_and_each_halo_at_its_own_redshift(run, device, cosmology):
    near, far = (
        {"profile": 0, "v_disp": 800, "z_lens": 0.3},
        {"profile": 0, "v_disp": 500, "z_lens": 1.1, "x_centre": 4},
    )
    z = [0, 0.2, 0.3, 0.31, 1.1, 1.2, 6, 1100]
    x = [0, 9, 0, 9, 4, 9, 9, 9]  # on a centre where that halo is not in front
    found = at_points(run, write_model(near, far, cosmology=cosmology), x, [0] * 8, z=z, device=device)
    ratios = np.array([[distance_ratio(lens, source, **cosmology) for lens in (0.3, 1.1)] for source in z])
    np.testing.assert_allclose(found["alpha_x"], ratios @ (4 * K * np.array([800, 500]) ** 2), rtol=1e-10)
    assert found["mu"][:3].tolist() == [1, 1, 1]
    assert np.isfinite(found["mu"]).all()


def test_rows_without_a_redshift_are_nan_and_counted(run, device):
    points = write_points(x=[5] * 5, y=[1] * 5, z=[2, -1, "", "nan", 0.1])
    results = run(write_model(HALOS["dpie"]), "grid=none", points, device=device)
    for field in FIELDS:
        assert np.isnan(results[f"points/{field}"]).tolist() == [False, True, True, True, False]
    assert (results.attrs["points"]["rows_without_redshift"], results.attrs["points"]["rows_in_front"]) == (
        3,
        1,
    )


def test_distances_are_recorded(run):
    results = run(write_model(HALOS["dpie"]), grid(2))
    assert results.attrs["maps"]["dls_over_ds"] == pytest.approx(RATIO, abs=1e-8)
    assert results.attrs["model"]["kpc_per_arcsec"] == pytest.approx(5.29020547, abs=1e-8)
