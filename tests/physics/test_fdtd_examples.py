"""The shipped examples are the acceptance problems: each must meet its limits, in single precision."""

import json

import numpy as np
import pytest

from program import CONFIG, assert_same_bits

EXAMPLES = CONFIG / "fdtd"


def nearest(found, wanted):
    return [np.nanargmin(abs(found - value)) for value in wanted]


def worst(values):
    return np.max(np.abs(values))


def cavity(results, table, rerun):
    found = results["monitors/modes/frequency"]
    assert len(found) == len(table)
    return {
        "max_rel_vs_yee": worst(found / table["f_yee"] - 1),
        "max_rel_vs_exact": worst(found / table["f_exact"] - 1),
    }


def layers(results, table, rerun):
    return {
        "max_abs_R": worst(-results["monitors/reflected/fraction"] - table["R_exact"]),
        "max_abs_T": worst(results["monitors/transmitted/fraction"] - table["T_exact"]),
    }


def pml(results, table, rerun):
    assert np.allclose(results["monitors/face/time"], table["t"])
    traces = {
        name: (results[f"monitors/{name}/value"], table[f"Ez_{name}_unbounded"])
        for name in ("face", "corner")
    }
    return {
        f"{name}_dB": 20 * np.log10(worst(ours - free) / worst(free)) for name, (ours, free) in traces.items()
    }


def dipole(results, table, rerun):
    f, theta, phi = (
        nearest(results[f"monitors/pattern/{name}"], table[column])
        for name, column in [("frequency", "f"), ("theta", "theta_deg"), ("phi", "phi_deg")]
    )
    field = np.hypot(abs(results["monitors/pattern/e_theta"]), abs(results["monitors/pattern/e_phi"]))
    return {
        "max_rel_P": worst(results["monitors/power/flux"][f] / table["P_exact"] - 1),
        "max_rE_over_peak": worst((field[f, theta, phi] - table["rE_exact"]) / (table["f"] / 2)),
    }


def mie(results, table, rerun):
    errors = results["monitors/scattered/cross_section"] / (np.pi * 0.5**2) / table["Qsca_exact"] - 1
    return {"max_rel": worst(errors), "rms_rel": np.sqrt(np.mean(errors**2))}


def ring(results, table, rerun):
    modes = nearest(results["monitors/ring/frequency"], table["f_exact"])
    return {
        "max_rel_f": worst(results["monitors/ring/frequency"][modes] / table["f_exact"] - 1),
        "max_rel_Q": worst(results["monitors/ring/q"][modes] / table["Q_exact"] - 1),
    }


def bands(results, table, rerun):
    errors = {"max_rel_Ez": 0, "max_rel_Hz": 0}
    for row in table:
        field = "Hz" if row["is_Hz"] else "Ez"
        (member,) = np.flatnonzero(np.all(results["grid/bloch"] == [row["kx"], row["ky"], 0], axis=1))
        found = results[f"monitors/{field.lower()}/frequency"][member]
        errors[f"max_rel_{field}"] = max(
            errors[f"max_rel_{field}"], np.nanmin(abs(found / row["f_planewave"] - 1))
        )
    return errors


def waveguide_neff(strip, table, rerun):
    slab = rerun("cell=[1,0,3]", "geometry.0.size=[.inf,.inf,0.22]")
    for results in (slab, strip):
        assert list(results["monitors/guide/te_fraction"][:, 0] > 0.5) == [True, False]
    found = np.concatenate([results["monitors/guide/n_eff"][:, 0] for results in (slab, strip)])
    return {"max_rel": worst(found / table["neff_ref"] - 1)}


def waveguide_gap(results, table, rerun):
    straight = rerun("geometry.1=null")
    return {
        "max_abs_S11sq": worst(abs(results["monitors/input/backward"][0]) ** 2 - table["S11sq_fine"]),
        "max_abs_S21sq": worst(abs(results["monitors/output/forward"][0]) ** 2 - table["S21sq_fine"]),
        "straight_max_abs_T_minus_1": worst(abs(straight["monitors/output/forward"]) ** 2 - 1),
        "straight_back_dB": 20 * np.log10(worst(straight["monitors/input/backward"])),
    }


MEASURES = {
    "cavity": cavity,
    "slab": layers,
    "slab_oblique": layers,
    "film": layers,
    "film_offgrid": layers,
    "pml": pml,
    "dipole": dipole,
    "mie": mie,
    "ring_ez": ring,
    "ring_hz": ring,
    "bands": bands,
    "waveguide_neff": waveguide_neff,
    "waveguide_gap": waveguide_gap,
}


@pytest.mark.parametrize("name", MEASURES)
def test_an_example_meets_its_limits_on_one_rank_and_on_three(name, run, device, reference):
    case = EXAMPLES / f"{name}.yaml"
    results = run(case, device=device)
    table = np.genfromtxt(reference / f"fdtd/{name}.csv", delimiter=",", names=True)
    errors = MEASURES[name](results, table, lambda *words: run(case, *words, device=device))
    limits = json.loads((reference / "fdtd/problems.json").read_text())[name]["limit"]
    print(name, {key: f"{errors[key]:.3g} / {limit}" for key, limit in limits.items()})
    assert all(errors[key] <= limit for key, limit in limits.items()), errors
    assert_same_bits(results, run(case, device=device, ranks=3))


@pytest.mark.parametrize("case", sorted(EXAMPLES.glob("*.yaml")), ids=lambda case: case.stem)
def test_every_example_runs_on_a_coarse_grid(case, run):
    assert case.stem in MEASURES
    results = run(case, "resolution=" + ("50" if "film" in case.stem else "10"))
    assert any(path.startswith("monitors/") and np.isfinite(values).any() for path, values in results.items())


@pytest.mark.parametrize("case", sorted(CONFIG.glob("bench/fdtd*.yaml")), ids=lambda case: case.stem)
def test_every_benchmark_runs_on_a_coarse_grid(case, run):
    resolution = {"fdtd_body": 60, "fdtd_waveguide": 10}.get(case.stem, 20)
    thickness = {"fdtd_waveguide": 0.4}.get(case.stem, 8 / resolution)
    results = run(case, f"resolution={resolution}", f"pml_thickness={thickness}", "stop={steps: 100}")
    assert results["grid/steps"] == 100
