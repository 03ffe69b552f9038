"""What the lensing tests share: small models, and the tolerances that results are held to."""

from pathlib import Path

import numpy as np

from program import CONFIG

CLUSTER = CONFIG / "lens/cluster.par"
FIELDS = ["alpha_x", "alpha_y", "kappa", "gamma1", "gamma2", "mu", "psi"]
REAL_MODELS = ["a2744", "a370", "as1063", "macs1149", "smacs0723"]
FLAT = {"H0": 70, "omegaM": 0.3, "omegaX": 0.7}


def section(name, keywords):
    return f"{name}\n" + "".join(f"\t{keyword} {value}\n" for keyword, value in keywords.items()) + "\tend\n"


def write_model(*halos, path="model.par", cosmology=FLAT, **sections):
    """Halos come first, so their keywords start on line 2. Their z_lens is 0.39 unless given."""
    text = "".join(section("potential", {**halo, "z_lens": halo.get("z_lens", 0.39)}) for halo in halos)
    text += "".join(section(name, keywords) for name, keywords in sections.items())
    Path(path).write_text(text + section("cosmology", cosmology) + "finish\n")
    return path


def write_points(path="points.csv", **columns):
    rows = (",".join(str(value) for value in row) for row in zip(*columns.values(), strict=True))
    Path(path).write_text("\n".join([",".join(columns), *rows]) + "\n")
    return f"points={path}"


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def grid(nx, ny=None, half_width=100):
    extent = [-half_width, half_width]
    return f"grid={{size: [{nx}, {ny or nx}], x: {extent}, y: {extent}}}"


def group(results, name):
    return {
        path.removeprefix(f"{name}/"): values
        for path, values in results.items()
        if path.startswith(f"{name}/")
    }


def assert_within(found, expected, bounds):
    for name, bound in bounds.items():
        assert np.array_equal(np.isnan(found[name]), np.isnan(expected[name])), name
        worst = np.nanmax(np.abs(found[name] - expected[name]) / bound)
        assert worst <= 1, f"{name} is off by {worst:.3g} of its tolerance"


def assert_double_tolerances(found, expected):
    hessian = 1e-7 * np.fmax(1, np.abs(expected["kappa"]))
    mu = 1e-6 * np.abs(expected["mu"]) * np.fmax(1, np.abs(expected["mu"]))
    bounds = [1e-7, 1e-7, hessian, hessian, hessian, mu, 1e-6]
    assert_within(found, expected, dict(zip(FIELDS, bounds, strict=True)))


def assert_single_tolerances(found, expected):
    size = np.fmax(np.abs(expected["kappa"]), np.hypot(expected["gamma1"], expected["gamma2"]))
    hessian = 1e-5 * np.fmax(1, size)
    bounds = {
        "alpha_x": 5e-4,
        "alpha_y": 5e-4,
        "kappa": hessian,
        "gamma1": hessian,
        "gamma2": hessian,
        "psi": 1e-6,
    }
    assert_within(found, expected, {name: bound for name, bound in bounds.items() if name in found})
