"""Propagators against dense matrices and closed forms; and hybrid Monte Carlo."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import lattice_tools as tools
import program
from lattice_tools import GPU_IF_LONG, assert_average, case, on_split
from program import assert_same_bits, fieldwork, only_error

LINKS = tools.random_links([4, 2, 2, 4], seed=5)


@functools.cache
def dense_pion(kappa, flux=0, time_sign=-1):
    return (abs(tools.propagator(LINKS, kappa, flux, time_sign)) ** 2).sum(1)


def iterations_of(results):
    return float(re.search(r"of (\S+) iterations", results.stdout)[1])


def pion_case(**quarks):
    return case(start=tools.write_nersc("u", LINKS), quarks=quarks, measure={"pion": True})


@pytest.mark.parametrize("solver", ["bicgstab", "cg"])
@pytest.mark.parametrize(("iterate_in", "batch"), [("half", 12), ("half", 1), ("single", 5)])
def test_the_pion_is_that_of_the_dense_inverse(run, device, solver, iterate_in, batch):
    given = pion_case(
        kappa=[0, 0.1, 0.14], flux=-3, solver=solver, iterate_in=iterate_in, batch=batch, residual=1e-13
    )
    wanted = [dense_pion(kappa, -3) for kappa in (0, 0.1, 0.14)]
    assert_allclose(run(given, device=device)["measurements/pion"], [wanted], rtol=1e-11)


def test_a_split_with_blocks_of_one_plane_and_periodic_time(run, device):
    given = pion_case(kappa=0.13, time_boundary="periodic", iterate_in="half", batch=12) | {"split": [2, 2]}
    results = run(given, device=device, **on_split([2, 2]))
    assert_allclose(results["measurements/pion"], [dense_pion(0.13, 0, 1)], rtol=1e-8)


@pytest.mark.parametrize(
    ("split", "quarks"),
    [
        ([3, 1], {"iterate_in": "half", "batch": 5, "solver": "cg"}),
        ([1, 3], {"iterate_in": "single", "batch": 12}),
        ([2, 3], {"iterate_in": "half", "batch": 2}),
    ],
    ids=str,
)
@GPU_IF_LONG
def test_uneven_blocks_with_an_interior_iterate_as_one_does(run, device, split, quarks):
    """The true residual would hide a wrong face in the iteration, but for the further iterations."""
    start = tools.write_nersc("u", tools.random_links([4, 6, 8, 10], seed=7))
    given = case(start=start, quarks={"kappa": 0.12, "flux": 1} | quarks, measure={"pion": True})
    whole, parts = run(given, device=device), run(given, f"split={split}", device=device, **on_split(split))
    assert_allclose(parts["measurements/pion"], whole["measurements/pion"], rtol=1e-7)
    assert abs(iterations_of(parts) - iterations_of(whole)) < 0.15 * iterations_of(whole)


@pytest.mark.parametrize("spread", [1e-9, 0.25], ids=["unit", "random"])
def test_links_in_16_bits_cost_few_more_iterations(run, device, spread):
    """The true residual would hide wrong ones too. Unit links lie at the end of their range."""
    start = tools.write_nersc("u", tools.random_links([6, 4, 4, 8], seed=9, spread=spread))
    given = case(start=start, quarks={"kappa": 0.11, "batch": 1}, measure={"condensate": {"vectors": 3}})
    half, single = (run(given, f"quarks.iterate_in={kind}", device=device) for kind in ("half", "single"))
    assert iterations_of(half) < 1.3 * iterations_of(single)
    assert_allclose(half["measurements/condensate"], single["measurements/condensate"], rtol=1e-9)


@pytest.mark.parametrize(("solver", "split"), [("bicgstab", [1, 1]), ("cg", [1, 2])], ids=str)
def test_a_heavy_pion_is_right_far_below_the_residual(run, device, solver, split):
    """Against the hopping series, which keeps its precision on every slice."""
    links, kappa = tools.random_links([2, 2, 2, 20], seed=8), 0.01
    hops = np.eye(1920) - tools.dirac_matrix(links, kappa)
    term = propagator = np.eye(1920, 12)
    for _ in range(24):
        term = hops @ term
        propagator = propagator + term
    wanted = (abs(propagator.reshape(20, -1)) ** 2).sum(1)
    assert wanted[10] < 1e-30
    quarks = {"kappa": kappa, "solver": solver}
    given = case(start=tools.write_nersc("u", links), split=split, quarks=quarks, measure={"pion": True})
    assert_allclose(run(given, device=device, **on_split(split))["measurements/pion"][0], wanted, rtol=1e-5)


def test_past_the_critical_kappa_the_solver_falls_back_on_cg(run, device):
    results = run(pion_case(kappa=0.25, iterate_in="half", batch=12), device=device)
    assert_allclose(results["measurements/pion"], [dense_pion(0.25)], rtol=1e-7)


def test_a_solver_that_does_not_converge_is_an_error(device):
    singular = case(
        size=[4] * 4, quarks={"kappa": 0.125, "time_boundary": "periodic"}, measure={"pion": True}
    )
    for given, advice in [(pion_case(kappa=0.14, max_iterations=5), "raise"), (singular, "stopped falling")]:
        done = fieldwork("run", program.case_file(given), "-o", advice, "--device", device, status=1)
        assert "did not converge" in only_error(done.stderr) and advice in done.stderr
        assert not (Path(advice) / "results.h5").exists()


@pytest.mark.parametrize("size", [[22, 10, 4, 8], [16, 16, 12, 24]], ids=str)
def test_the_free_pion_is_its_sum_over_momenta(run, device, size):
    kappa = 0.09
    momenta = np.meshgrid(
        *(np.pi * (2 * np.arange(n) + (mu == 3)) / n for mu, n in enumerate(size)), indexing="ij"
    )
    parts = [1 - 2 * kappa * sum(np.cos(p) for p in momenta), *(2 * kappa * np.sin(p) for p in momenta)]
    denominator = sum(part**2 for part in parts)
    wanted = 12 * sum(abs(np.fft.ifftn(part / denominator)) ** 2 for part in parts).sum((0, 1, 2))
    given = case(size=size, quarks={"kappa": kappa, "residual": 1e-12}, measure={"pion": True})
    results = run(given, device=device)
    assert_allclose(results["measurements/pion"][0], wanted, rtol=1e-6)
    distances = np.arange(size[3]) - size[3] / 2
    masses = results["averages/effective_mass/mean"]
    assert_allclose(
        np.cosh(masses * distances[:-1]) / np.cosh(masses * distances[1:]),
        wanted[:-1] / wanted[1:],
        rtol=1e-5,
    )
    fitted = masses[size[3] // 4 : size[3] // 2]
    assert fitted.min() < results["averages/pion_mass/mean"] < fitted.max()


def test_the_condensate_estimates_the_trace(run, device):
    start = [tools.write_nersc("u", LINKS, bits=32)] * 100
    results = run(
        case(start=start, quarks={"kappa": [0, 0.13]}, measure={"condensate": {"vectors": 14}}), device=device
    )
    estimates = results["measurements/condensate"]
    assert_allclose(estimates[:, 0], 1)
    exact = np.linalg.inv(tools.dirac_matrix(LINKS, 0.13)).diagonal().mean().real
    assert (
        abs(results["averages/condensate/mean"][1] - exact)
        < 4 * results["averages/condensate/error"][1]
        < 5e-3
    )
    assert abs(1 - exact) > 0.02


def hmc_case(**update):
    start = tools.write_nersc(
        "u", tools.random_links([4, 4, 4, 4], seed=6), bits=32
    )  # whose checksum seeds the chain
    update = {
        "algorithm": "hmc",
        "thermalize": 0,
        "count": 1,
        "length": 0.5,
        "steps": 4,
        "gauge_steps": 1,
    } | update
    return case(start=start, beta=5.6, update=update, quarks={"kappa": 0.13, "flux": 1})


@pytest.mark.parametrize(
    "update",
    [
        {"integrator": "leapfrog", "gauge_steps": 0},
        {},
        {"hasenbusch": [0.11, 0.08], "hasenbusch_steps": [0, 1]},
    ],
    ids=["leapfrog", "omelyan", "hasenbusch"],
)
@GPU_IF_LONG
def test_the_energy_error_falls_as_the_square_of_the_step(run, device, update):
    coarse, fine = (run(hmc_case(steps=n, **update), device=device)["series/delta_h"][0] for n in (8, 16))
    assert 3.7 < coarse / fine < 4.3


def test_a_trajectory_is_the_same_on_any_device_split_and_precision(run, device):
    given = hmc_case(steps=2, length=0.2, hasenbusch=0.1)
    plain = run(given)
    assert plain["series/accepted"] == [1]
    split = run(given, "split=[2,2]", device=device, **on_split([2, 2]))
    single = run(given, "precision=single", device=device)
    for results, tolerance in [(split, 1e-5), (single, 1e-2)]:
        assert_allclose(results["series/delta_h"], plain["series/delta_h"], rtol=0, atol=tolerance)
        assert_allclose(results["series/polyakov"], plain["series/polyakov"], rtol=0, atol=1e-6)


def test_a_rejected_trajectory_leaves_the_links_and_a_checkpoint_leaves_the_chain(run, device):
    given = hmc_case(steps=2, count=20, length=0.8)
    whole = run(given, device=device)
    assert set(whole["series/accepted"][1:]) == {0, 1}
    assert list(np.diff(whole["series/plaquette"]) != 0) == list(whole["series/accepted"][1:])
    fieldwork("run", program.case_file(given), "-o", "parts", "--device", device, "--max-steps", 5, status=75)
    assert_same_bits(whole, program.run(given, "--resume", folder="parts", device=device))


@pytest.mark.parametrize(
    ("count", "message"), [(20, "all its 20 trajectories"), (500, "100 trajectories in a row")]
)
def test_a_stuck_chain_is_an_error(count, message):
    given = case(
        size=[4] * 4, beta=6, update={"algorithm": "hmc", "thermalize": 0, "count": count, "steps": 1}
    )
    done = fieldwork("run", program.case_file(given), "-o", "out", "--device", "cpu", status=1)
    assert message in only_error(done.stderr) and "raise update.steps" in done.stderr
    assert not Path("out/results.h5").exists()


def test_unchecked_trajectories_take_a_chain_away_from_a_distant_file(run):
    start = tools.write_nersc("u", tools.random_links([4] * 4, seed=1, spread=0.01))
    update = {"algorithm": "hmc", "integrator": "leapfrog", "steps": 8, "thermalize": 3, "count": 1}
    given = case(start=start, beta=6, update=update)
    assert run(given)["series/plaquette"][0] > 0.99
    assert run(given, "update.unchecked=3")["series/plaquette"][0] < 0.8


@pytest.mark.parametrize(("integrator", "steps"), [("omelyan", 10), ("leapfrog", 34)])
def test_the_default_steps_follow_the_volume(run, integrator, steps):
    given = case(size=[8, 8, 8, 16], beta=6, precision="single", update={"thermalize": 30, "count": 1})
    start = run(given, "save.every=1").folder / "snapshots/000001.nersc"
    update = {"algorithm": "hmc", "integrator": integrator, "thermalize": 0, "count": 8}
    results = run(given | {"start": str(start), "update": update})
    assert yaml.safe_load(results.attrs["/"]["case"])["update"]["steps"] == steps
    assert np.minimum(np.exp(-results["series/delta_h"]), 1).mean() > 0.6


def test_infinitely_heavy_quarks_leave_the_ensemble_of_the_heat_bath(run):
    given = case(size=[4, 4, 2, 2], beta=5.0, update={"thermalize": 40, "count": 1500})
    bath = run(given)
    results = run(given, "update.algorithm=hmc", "update.steps=3", "update.gauge_steps=1", "quarks.kappa=0")
    assert_average(results, "plaquette", bath["averages/plaquette/mean"], bath["averages/plaquette/error"])
    assert_average(results, "exp_minus_delta_h", 1)
