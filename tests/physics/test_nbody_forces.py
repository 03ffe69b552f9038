import json
from decimal import Decimal, localcontext

import numpy as np
import pytest

from nbody_tools import (
    bodies_of,
    case,
    filled_for,
    jerks,
    newton,
    on_devices,
    orbiting_cluster,
    random_cluster,
    relative_errors,
    rms,
    spread_for,
)
from program import assert_same_bits

RMS_LIMIT = {"double": 1e-13, "single": 1e-6}
LAWS = [{}, {"softening": 1}, {"law": "negexp"}]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("force_from", ["gradient", "potential"])
@pytest.mark.parametrize("law", range(3))
def test_pair_laws(run, reference, device, ranks, law, force_from):
    table = np.loadtxt(reference / "nbody/pair_laws.txt")
    bodies = np.zeros((1 + len(table), 7))
    bodies[0, 0] = 1
    bodies[1:, 1] = table[:, 0]
    keys = {"integrator": "leapfrog", "force_from": force_from, "end_time": 0, **LAWS[law]}
    bodies, rows = spread_for(device, ranks, bodies)
    results, rows = run(case(bodies, **keys), device=device, ranks=ranks), rows[1:]
    column = 2 + 2 * law if force_from == "gradient" else 7 + law
    np.testing.assert_allclose(-results["bodies/acceleration"][rows, 0], table[:, column], rtol=1e-12)
    np.testing.assert_allclose(results["bodies/potential"][rows], table[:, 1 + 2 * law], rtol=1e-12)


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("integrator", ["hermite", "leapfrog"])
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("law", "column"), [({}, 0), ({"softening": 1 / 32}, 7), ({"law": "negexp"}, 10)], ids=str
)
def test_reference_forces(run, reference, device, ranks, integrator, precision, law, column):
    table = np.loadtxt(reference / "nbody/plummer256_forces.txt")
    keys = {"integrator": integrator, "precision": precision, "end_time": 0, **law}
    bodies, rows = spread_for(device, ranks, np.loadtxt(reference / "nbody/plummer256.txt"))
    results = run(case(bodies, **keys), device=device, ranks=ranks)
    errors = relative_errors(results["bodies/acceleration"][rows], table[:, column : column + 3])
    assert rms(errors) < RMS_LIMIT[precision]
    assert errors.max() < 2e-5
    if integrator == "hermite" and not law:
        assert rms(relative_errors(results["bodies/jerk"][rows], table[:, 3:6])) < RMS_LIMIT[precision]
    if "softening" not in law:
        np.testing.assert_allclose(results["bodies/potential"][rows], table[:, 13 if law else 6], rtol=1e-13)
    if "law" not in law:
        name = "plummer256 softened" if law else "plummer256"
        expected = json.loads((reference / "nbody/expected.json").read_text())[name]
        for energy in ("kinetic", "potential"):
            np.testing.assert_allclose(results[f"series/{energy}"][0], expected[energy], rtol=1e-13)


@pytest.mark.parametrize("precision", ["double", "single"])
@on_devices(
    "integrator count",
    both=[
        ("leapfrog", 41),
        ("leapfrog", 1025),
        ("leapfrog", 4300),
        ("leapfrog", 16411),
        ("hermite", 131),
        ("hermite", 4300),
    ],
    cpu=[("leapfrog", 2), ("leapfrog", 40), ("hermite", 2)],
    gpu=[("leapfrog", 1100), ("leapfrog", 30011), ("hermite", 140003)],
)
def test_forces_after_a_step_equal_a_plain_sum(run, device, count, integrator, precision):
    keys = {"integrator": integrator, "precision": precision, "G": 3, "softening": 0.05, "end_time": 1e-5}
    results = run(case(random_cluster(count, seed=count), **keys), device=device)
    moved = np.column_stack([results["bodies/mass"], results["bodies/position"]])
    targets = np.unique(np.linspace(0, count - 1, 100).astype(int))
    accelerations, potentials = newton(moved, 3, 0.05, targets)
    assert rms(relative_errors(results["bodies/acceleration"][targets], accelerations)) < RMS_LIMIT[precision]
    np.testing.assert_allclose(results["bodies/potential"][targets], potentials, rtol=1e-13)
    pulls = results["bodies/mass"][:, None] * results["bodies/acceleration"]
    assert np.abs(pulls.sum(0)).max() < RMS_LIMIT[precision] * np.abs(pulls).sum()


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("law", [{"G": 3, "softening": 0.05}, {"law": "negexp", "length": 0.3}], ids=str)
def test_jerks_after_steps_equal_a_plain_sum(run, device, law, precision):
    bodies = random_cluster(300) * [40, *[9] * 3, *[2] * 3]
    results = run(case(bodies, precision=precision, end_time=0.1, **law), device=device)
    expected = jerks(bodies_of(results), law, range(300))
    assert rms(relative_errors(results["bodies/jerk"], expected)) < RMS_LIMIT[precision]


@pytest.mark.parametrize("instructions", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("precision", ["double", "single"])
def test_every_instruction_set(run, instructions, precision):
    bodies, env = random_cluster(301), {"FIELDWORK_CPU": instructions}
    try:
        found = [
            run(case(bodies, integrator=integrator, precision=precision, end_time=0), env=env)
            for integrator in ("leapfrog", "hermite")
        ]
    except AssertionError as failure:
        if "not an instruction set" not in str(failure):
            raise
        pytest.skip(f"{instructions} does not run here")
    for results in found:
        assert rms(relative_errors(results["bodies/acceleration"], newton(bodies)[0])) < RMS_LIMIT[precision]
    assert rms(relative_errors(found[1]["bodies/jerk"], jerks(bodies, {}, range(301)))) < RMS_LIMIT[precision]
    # A body that was predicted a bit apart from itself would be flung away.
    assert (
        abs(run(case(bodies, precision=precision, end_time=0.1), env=env)["series/energy_error"][-1]) < 1e-6
    )


@pytest.mark.parametrize("integrator", ["leapfrog", "hermite"])
def test_single_precision_serves_a_far_fast_cluster_in_metres(run, device, integrator):
    G, bodies = 6.674e-11, random_cluster(300) * [2e33, *[3e16] * 3, *[2e3] * 3]
    bodies += [0, 2.4e20, -1e20, 0, 0, 2.2e5, 0]
    keys = {"integrator": integrator, "precision": "single", "G": G, "softening": 1e15, "end_time": 1e13}
    results = run(case(bodies, **keys, **({"step": 1e11} if integrator == "leapfrog" else {})), device=device)
    moved = np.column_stack([results["bodies/mass"], results["bodies/position"]])
    assert rms(relative_errors(results["bodies/acceleration"], newton(moved, G, 1e15)[0])) < 1e-6
    center = np.average(bodies[:, 1:4] + 1e13 * bodies[:, 4:], axis=0, weights=bodies[:, 0])
    np.testing.assert_allclose(results["series/center"][-1], center, atol=1e-5 * 3e16, rtol=0)


@pytest.mark.parametrize("integrator", ["leapfrog", "hermite"])
def test_single_precision_follows_a_cluster_round_its_galaxy(run, device, integrator):
    """In one output interval it goes 30000 of its radii, on an arc that leaves a straight line by 6000."""
    stepping = {"step": 1 / 128} if integrator == "leapfrog" else {}
    keys = {"integrator": integrator, "softening": 0.2, "end_time": 7.9, "output_every": 8, **stepping}
    shared = case(orbiting_cluster(200), **keys)
    single, double = run(shared, "precision=single", device=device), run(shared)
    expected = newton(bodies_of(single), softening=0.2)[0]
    assert rms(relative_errors(single["bodies/acceleration"], expected)) < RMS_LIMIT["single"]
    stars, expected = (bodies_of(r)[1:, 1:] - bodies_of(r)[1:, 1:].mean(0) for r in (single, double))
    assert rms(stars - expected) < 2e-4
    np.testing.assert_allclose(bodies_of(single), bodies_of(double), atol=3e-3, rtol=0)


def test_single_precision_is_not_led_away_by_test_particles(run):
    bodies = random_cluster(100)
    cloud = random_cluster(300) * [0, *[1] * 6] + [0, 1e5, 0, 0, 0, 3e3, 0]
    results = run(case(np.vstack([bodies, cloud]), precision="single", softening=0.1))
    expected = newton(bodies_of(results), softening=0.1)[0]
    assert rms(relative_errors(results["bodies/acceleration"], expected)) < 1e-6


def test_forces_keep_their_digits_over_thirty_powers_of_ten(run, device):
    bodies = random_cluster(200)
    bodies[0, :4] = [0.01, 0, 0, 0]
    bodies[1, :4] = [0.01, 1e-11, 0, 0]
    bodies[2, 1] = 3e4
    results = run(case(bodies, integrator="leapfrog", end_time=0), device=device)
    assert relative_errors(results["bodies/acceleration"], newton(bodies)[0]).max() < 1e-13


@pytest.mark.parametrize("integrator", ["rk4", "hermite"])
def test_test_particles_may_coincide_and_exert_nothing(run, device, integrator):
    bodies = np.array([[2, 0, 0, 0, 0, 0, 0], [0, 2, 0, 0, 0, 1, 0], [0, 2, 0, 0, 0, 1, 0]], float)
    results = run(case(filled_for(device, bodies), integrator=integrator, end_time=1), device=device)
    assert not results["bodies/position"][0].any()
    circle = [2 * np.cos(0.5), 2 * np.sin(0.5), 0]
    np.testing.assert_allclose(results["bodies/position"][1:3], [circle, circle], atol=1e-5)


@on_devices(
    "integrator precision ranks",
    both=[("hermite", "single", 1), ("rk4", "single", 3), ("leapfrog", "double", 1)],
    cpu=[("hermite", "double", 3)],
)
def test_a_few_masses_among_many_test_particles(run, device, integrator, precision, ranks):
    count = 5000 if device == "gpu" else 1700
    bodies = random_cluster(count)
    bodies[:701, 0] = bodies[1290:, 0] = 0
    stepping = {} if integrator == "hermite" else {"step": 0.01}
    shared = case(
        bodies, integrator=integrator, precision=precision, softening=0.1, end_time=0.03, **stepping
    )
    results = run(shared, device=device, ranks=ranks)
    targets = np.arange(count - 1, 0, -19)
    accelerations, potentials = newton(bodies_of(results), softening=0.1, targets=targets)
    assert rms(relative_errors(results["bodies/acceleration"][targets], accelerations)) < RMS_LIMIT[precision]
    np.testing.assert_allclose(results["bodies/potential"][targets], potentials, rtol=1e-13)
    if ranks > 1:
        assert_same_bits(results, run(shared, device=device))


def test_negexp_lets_bodies_coincide(run, device):
    bodies = np.array([[1, 0, 0, 0, 0, 0, 0], [3, 0, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0, 0]], float)
    results = run(case(filled_for(device, bodies), law="negexp", length=2, end_time=0.5), device=device)
    assert not results["bodies/acceleration"][:2].any()
    np.testing.assert_allclose(results["bodies/potential"][:2], [-1.5, -0.5], rtol=1e-14)


def exact_potential(law, r):
    if "length" in law:
        return ((-r / Decimal(law["length"])).exp() - 1) / r
    return -1 / (r * r + Decimal(law.get("softening", 0)) ** 2).sqrt()


@pytest.mark.parametrize(
    ("law", "difference"),
    [
        ({}, 1e-20),
        ({"softening": 0.3}, 0.01),
        ({"law": "negexp", "length": 300}, 1e-9),
        ({"law": "negexp", "length": 0.5}, 0.2),
        ({"law": "negexp", "length": 0.001}, 0.1),
    ],
    ids=str,
)
def test_differences_of_any_width_keep_their_digits(run, device, law, difference):
    bodies = np.zeros((200, 7))
    bodies[0, 0] = 1
    bodies[1:, 1] = np.geomspace(0.002, 500, 199)
    keys = {"integrator": "rk4", "force_from": "potential", "difference": difference, "end_time": 0}
    found = -run(case(bodies, **keys, **law), device=device)["bodies/acceleration"][1:, 0]
    with localcontext(prec=80):
        ends = [(Decimal(r), Decimal(difference if r > 2 * difference else 1e-30)) for r in bodies[1:, 1]]
        slopes = [(exact_potential(law, r + h) - exact_potential(law, r - h)) / (2 * h) for r, h in ends]
    np.testing.assert_allclose(found, np.array(slopes, float), rtol=1e-13)


@pytest.mark.parametrize(
    "keys",
    [
        {"law": "negexp", "length": 0.3},
        {"law": "negexp", "length": 0.3, "precision": "single"},
        {"law": "negexp", "length": 0.3, "force_from": "potential", "difference": 1e-9},
        {"force_from": "potential", "difference": 1e-9},
    ],
    ids=str,
)
@on_devices("count", cpu=[(30,), (301,)], gpu=[(301,), (3301,)])
def test_other_laws_after_steps_equal_a_plain_sum(run, device, count, keys):
    results = run(
        case(random_cluster(count), integrator="heun", step=1e-5, end_time=2e-5, **keys), device=device
    )
    targets = np.arange(0, count, 7)
    accelerations, potentials = newton(bodies_of(results), targets=targets, length=keys.get("length"))
    errors = relative_errors(results["bodies/acceleration"][targets], accelerations)
    assert rms(errors) < RMS_LIMIT[keys.get("precision", "double")]
    np.testing.assert_allclose(results["bodies/potential"][targets], potentials, rtol=1e-13)


def test_a_star_feels_the_potential_of_its_dust(run, device):
    """That is half of the dust's potential energy."""
    bodies = random_cluster(3301 if device == "gpu" else 301) * [1e-30, *[1] * 6]
    bodies[0] = [1, 0, 0, 0, 0, 0, 0]
    results = run(case(bodies, integrator="leapfrog", end_time=0), device=device)
    np.testing.assert_allclose(
        results["bodies/potential"][:9], newton(bodies, targets=range(9))[1], rtol=1e-13
    )
