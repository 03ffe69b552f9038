"""The published configurations and ensemble averages."""

import csv
import json
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar

from lattice_tools import (
    GPU_IF_LONG,
    LONG,
    assert_average,
    case,
    cautious_error,
    distance_in_errors,
    on_split,
)
from program import PROGRAM

FILES = ["toolbox_8x8x8x4.nersc", "milc_4x4x4x8.nersc", "milc_4x4x4x4.ildg"]
# Loops, after moving the links (both absolute), and quark values (relative).
TOLERANCES = {"double": (1e-11, 1e-8, 1e-7), "single": (1e-6, 1e-4, 1e-4)}
SETTINGS = [
    ("double", [1, 1]),
    ("single", [1, 1]),
    ("double", [1, 2]),
    ("double", [2, 1]),
    ("double", [2, 2]),
]


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "lattice/expected.json").read_text())


def from_file(reference, name, **keys):
    return case(start=str(reference / "lattice" / name), **keys)


@pytest.mark.parametrize(("precision", "split"), SETTINGS, ids=str)
@pytest.mark.parametrize("name", FILES)
def test_a_public_file_gives_its_values(run, device, reference, expected, name, precision, split):
    values, (tight, moved, relative) = expected[name], TOLERANCES[precision]
    is_split = split != [1, 1]
    flow_rows = values["flow"]["rows"][: 2 if is_split else None]
    flux = int(is_split or precision == "single")
    quarks = {"kappa": values["kappa"], "flux": flux, "residual": 1e-12, "batch": 12}
    measure = {"wilson_loops": [3, 2], "flow": {"until": flow_rows[-1]["t"]}, "pion": True}
    given = from_file(reference, name, precision=precision, split=split, quarks=quarks, measure=measure)
    results = run(given, device=device, **on_split(split))
    for key in ("plaquette", "plaquette_spatial", "plaquette_temporal", "link_trace"):
        assert_allclose(results[f"series/{key}"], [values[key]], rtol=0, atol=tight)
    assert_allclose(results["series/polyakov"], [complex(*values["polyakov"])], rtol=0, atol=tight)
    for key, value in values["wilson_loops"].items():
        assert abs(results["measurements/wilson_loops"][0, int(key[0]) - 1, int(key[2]) - 1] - value) < tight
    for row in flow_rows:
        for key in ("E_plaquette", "E_clover", "Q"):
            assert (
                abs(results[f"measurements/flow/{key.lower()}"][0, round(row["t"] / 0.02)] - row[key]) < moved
            )
    assert_allclose(results["measurements/pion"][0], values["fermion"][f"flux={flux}"]["pion"], rtol=relative)


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("name", FILES)
@GPU_IF_LONG
def test_a_sweep_of_overrelaxation_gives_its_values(run, device, reference, expected, name, precision):
    update = {"algorithm": "overrelaxation", "overrelaxation": 1, "thermalize": 0, "count": 1}
    results = run(from_file(reference, name, precision=precision, beta=6, update=update), device=device)
    after = expected[name]["after_one_overrelaxation_sweep"]
    found = [results[f"series/{key}"][0] for key in after]
    wanted = [complex(*np.atleast_1d(value)) for value in after.values()]
    assert_allclose(found, wanted, rtol=0, atol=TOLERANCES[precision][1])


@pytest.mark.parametrize("name", FILES)
@GPU_IF_LONG
def test_the_twisted_plaquette_and_the_periodic_pion(run, device, reference, expected, name):
    values = expected[name]
    twisted = run(from_file(reference, name, twist=values["twist"]["phi"]), device=device)
    assert abs(twisted["series/plaquette"][0] - values["twist"]["plaquette"]) < 1e-11
    quarks = {"kappa": values["kappa"], "time_boundary": "periodic", "solver": "cg", "residual": 1e-12}
    periodic = run(from_file(reference, name, quarks=quarks, measure={"pion": True}), device=device)
    assert_allclose(periodic["measurements/pion"][0], values["pion_flux0_periodic_time"], rtol=1e-7)


def test_the_charged_pion(run, device, reference, expected):
    quarks, pion = {"kappa": 0.14, "flux": 2, "residual": 1e-12}, {"antiquark_flux": -1}
    results = run(from_file(reference, FILES[1], quarks=quarks, measure={"pion": pion}), device=device)
    assert_allclose(
        results["measurements/pion"][0], expected[FILES[1]]["charged_pion_flux_2_and_-1"], rtol=1e-7
    )


def test_the_pion_on_unit_links(run, device, expected):
    values = expected["unit_links"]
    given = case(size=values["dims_xyzt"], quarks={"kappa": 0.11, "flux": 1}, measure={"pion": True})
    assert_allclose(
        run(given, device=device)["measurements/pion"][0], values["fermion"]["flux=1"]["pion"], rtol=1e-7
    )


@pytest.mark.parametrize("flux", [0, 1])
def test_the_probe_spinor_gives_its_actions_and_forces(reference, expected, monkeypatch, flux):
    """No key reaches these, so a C test works them out, on every device."""
    fermion, hmc = expected[FILES[1]]["fermion"][f"flux={flux}"], expected[FILES[1]]["hmc"][flux]
    names = ["S_gauge", "S_fermion", "gauge_force_norm2", "fermion_force_norm2", "total_force_norm2"]
    numbers = [hmc["beta"], hmc["kappa"], flux, *fermion["probe_dot_M_probe"], fermion["M_probe_norm2"]]
    monkeypatch.setenv("LATTICE_PROBE_FILE", str(reference / "lattice" / FILES[1]))
    monkeypatch.setenv("LATTICE_PROBE_VALUES", " ".join(map(repr, numbers + [hmc[name] for name in names])))
    done = subprocess.run(
        [PROGRAM.parent / "unit_tests", "the_probe_*"], capture_output=True, text=True, timeout=300
    )
    assert "[  PASSED  ] 1 test" in done.stdout + done.stderr, done.stdout + done.stderr


def published(reference, **wanted):
    with (reference / "lattice/ensemble_averages.csv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if all(row[key] == str(value) for key, value in wanted.items())
        ]
    assert rows
    return rows


def assert_published(results, reference, **wanted):
    for row in published(reference, **wanted):
        name = row["observable"].replace("trace_Minv_over_12V", "condensate")
        assert_average(results, name, float(row["value"]), float(row["error"]))


def run_quenched(run, device, reference, beta, space, time, count, precision="single", **update):
    update = {"thermalize": 100, "count": count} | update
    given = case(size=[space] * 3 + [time], beta=beta, precision=precision, update=update)
    assert_published(run(given, device=device), reference, flavours=0, beta=beta, Ns=space, Nt=time)


@pytest.mark.parametrize(
    ("beta", "space", "time", "count", "precision"),
    [
        (1.0, 8, 8, 200, "single"),
        (5.7, 4, 4, 3000, "double"),
        (5.7, 8, 8, 400, "single"),
        (6.0, 8, 8, 300, "double"),
        (6.2, 8, 8, 300, "single"),
        (5.9, 8, 4, 800, "single"),
    ],
)
@GPU_IF_LONG
def test_small_quenched_ensembles(run, device, reference, beta, space, time, count, precision):
    run_quenched(run, device, reference, beta, space, time, count, precision)


@pytest.mark.parametrize(
    "update", [{"algorithm": "metropolis"}, {"algorithm": "hmc", "steps": 6}], ids=["metropolis", "hmc"]
)
@GPU_IF_LONG
def test_the_other_algorithms_sample_the_same_ensemble(run, device, reference, update):
    run_quenched(run, device, reference, 5.7, 4, 4, 2000, **update)


@pytest.mark.parametrize(
    ("beta", "space", "time", "count"), [(6.0, 16, 16, 1000), (6.0, 32, 32, 250), (5.8, 16, 4, 2000)]
)
def test_large_quenched_ensembles_on_a_gpu(run, gpu, reference, beta, space, time, count):
    run_quenched(run, gpu, reference, beta, space, time, count, thermalize=150)


@pytest.mark.parametrize(
    "update",
    [{"steps": 5, "gauge_steps": 1}, {"steps": 4, "gauge_steps": 1, "hasenbusch": [0.12]}],
    ids=["plain", "hasenbusch"],
)
def test_the_small_two_flavour_ensemble(run, reference, update):
    update = {"algorithm": "hmc", "thermalize": 40, "count": 300, "force_residual": 1e-5} | update
    given = case(
        size=[4] * 4, beta=5.6, update=update, quarks={"kappa": 0.156}, measure={"condensate": {"vectors": 1}}
    )
    results = run(given)
    assert_published(results, reference, flavours=2, Ns=4)
    assert_average(results, "exp_minus_delta_h", 1)


@LONG
@pytest.mark.parametrize(
    ("beta", "space", "time", "count"),
    [(5.7, 16, 16, 1000), (5.7, 32, 32, 250), (6.2, 32, 32, 250), (5.6, 16, 4, 2000)],
)
def test_long_runs_at_further_couplings(run, gpu, reference, beta, space, time, count):
    run_quenched(run, gpu, reference, beta, space, time, count, thermalize=150)


@LONG
@pytest.mark.parametrize(("beta", "start"), [(5.685, "hot"), (5.7, "cold")])
def test_long_runs_on_both_sides_of_the_transition(run, gpu, reference, beta, start):
    update = {"thermalize": 1000, "count": 3000}
    given = case(size=[32, 32, 32, 4], start=start, beta=beta, precision="single", update=update)
    assert_published(run(given, device=gpu), reference, beta=beta, Ns=32, Nt=4)


@LONG
def test_long_runs_find_the_critical_coupling(run, gpu, reference):
    """Where the susceptibility peaks, by reweighting a chain that is run a little off that."""
    beta, size, bins = 5.691, [24, 24, 24, 4], 10
    given = case(size=size, beta=beta, precision="single", update={"thermalize": 1000, "count": 30000})
    results = run(given, device=gpu)
    shifts = np.linspace(-0.006, 0.009, 301)
    plaquettes, moduli = results["series/plaquette"], abs(results["series/polyakov"])
    weights = np.exp(6 * np.prod(size) * np.outer(shifts, plaquettes - plaquettes.mean()))
    binned = np.array([(weights * moduli**n).reshape(len(shifts), bins, -1).sum(2) for n in range(3)])

    def peak(moments):
        return beta + shifts[np.argmax(moments[2] / moments[0] - (moments[1] / moments[0]) ** 2, axis=0)]

    found = peak(binned.sum(2))
    error = np.sqrt(bins - 1) * peak(binned.sum(2, keepdims=True) - binned).std()
    (row,) = published(reference, observable="beta_critical")
    assert distance_in_errors("beta_c", found, error, float(row["value"]), float(row["error"])) < 4
    assert error < 0.0015


@LONG
@pytest.mark.parametrize(
    ("beta", "space", "time", "every", "until"), [(5.96, 24, 48, 25, 3.1), (6.17, 32, 64, 40, 6)]
)
def test_long_runs_give_the_flow_scale(run, gpu, reference, beta, space, time, every, until):
    given = case(
        size=[space] * 3 + [time],
        beta=beta,
        precision="single",
        update={"thermalize": 10 * every, "count": 8 * every},
        measure={"every": every, "flow": {"step": 0.05, "until": until}},
    )
    assert_published(run(given, device=gpu), reference, beta=beta, Ns=space, Nt=time)


# Long modes take hundreds of trajectories to relax, so these chains start from a quenched field of their own
# r0 / a. Where that is much smoother than they are, two sweeps at a lower beta roughen its short modes.
COARSE = [(5.95, {"thermalize": 300})]
FINE = [(6.06, {"thermalize": 400}), (5.72, {"thermalize": 1, "overrelaxation": 0})]
# Trajectories of length 2 move those modes twice as far for their cost as those of length 1.
TRAJECTORY = {
    "algorithm": "hmc",
    "length": 2,
    "unchecked": 5,
    "hasenbusch": 0.153,
    "hasenbusch_steps": 1,
    "gauge_steps": 2,
    "force_residual": 1e-5,
}
LEAST_TAU = 2  # in such trajectories; a chain of some tens cannot see the tail of its autocorrelation
PION = {"pion": {"fit": [10, 16]}}


def pion_mass_series(correlators, first, last):
    """Each row's share of the mass that is fitted to the mean: the jackknife's pseudo-values."""
    count, duration = correlators.shape
    times = np.arange(first, last + 1)
    folded = correlators[:, times] + correlators[:, -times]

    def mass(correlator):
        def misfit(m):
            return np.log(correlator / np.cosh(m * (times - duration / 2))).var()

        return minimize_scalar(misfit, bounds=(0.01, 4), method="bounded", options={"xatol": 1e-9}).x

    whole = mass(folded.mean(0))
    without = np.array([mass(folded.sum(0) - row) for row in folded])
    return whole + (count - 1) * (without.mean() - without)


@LONG
@pytest.mark.parametrize(
    ("kappa", "space", "time", "stages", "update", "measure"),
    [
        (0.156, 12, 24, COARSE, {"thermalize": 15, "count": 75, "steps": 10, "hasenbusch": 0.15}, {}),
        (0.1575, 16, 32, FINE, {"thermalize": 10, "count": 66, "steps": 11}, PION),
        (0.1575, 24, 32, FINE, {"thermalize": 45, "count": 65, "steps": 14}, {}),
    ],
    ids=["12", "16", "24"],
)
def test_long_runs_with_two_flavours(run, gpu, reference, kappa, space, time, stages, update, measure):
    lattice, start = case(size=[space] * 3 + [time], precision="single", seed=space), "cold"
    for beta, sweeps in stages:
        quenched = {"start": start, "beta": beta, "update": sweeps | {"count": 1}, "save": {"every": 1}}
        start = str(run(lattice | quenched, device=gpu).folder / "snapshots/000001.nersc")
    dynamical = {"start": start, "beta": 5.6, "update": TRAJECTORY | update, "measure": measure}
    results = run(lattice | dynamical | {"quarks": {"kappa": kappa, "residual": 1e-8}}, device=gpu)
    series = {"plaquette": results["series/plaquette"]}
    if measure:
        series["pion_mass"] = pion_mass_series(results["measurements/pion"], *measure["pion"]["fit"])
    acceptance = np.exp(-np.maximum(results["series/delta_h"], 0)).mean()
    print(f"acceptance is {acceptance:.2f}")
    distances = []
    for row in published(reference, flavours=2, kappa=kappa, Ns=space, Nt=time):
        name, value, error = row["observable"], float(row["value"]), float(row["error"])
        print(f"{name} by quarters:", *(f"{part.mean():.5f}" for part in np.array_split(series[name], 4)))
        assert_allclose(series[name].mean(), results[f"averages/{name}/mean"], rtol=1e-5)
        own_error = cautious_error(series[name], LEAST_TAU)
        distances.append(distance_in_errors(name, series[name].mean(), own_error, value, error))
    assert max(distances) < 4
    assert acceptance > 0.5
