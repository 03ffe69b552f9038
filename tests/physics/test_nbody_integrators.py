import csv
import json

import numpy as np
import pytest

from nbody_tools import LIGHT, bodies_of, case, filled_for, newton, on_devices, random_cluster, spread_for

ORDERS = {"euler": 1, "symplectic-euler": 1, "leapfrog": 2, "heun": 2, "rk4": 4, "hermite": 4}
FIXED = [name for name in ORDERS if name != "hermite"]
UNCHECKED = {"max_energy_error": float("inf")}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("scheme", FIXED)
def test_reference_schemes(run, reference, device, ranks, scheme):
    with open(reference / "nbody/eight_schemes.csv") as file:
        expected = np.array([row[4:] for row in csv.reader(file) if row[0] == scheme], float)
    bodies, rows = spread_for(device, ranks, np.loadtxt(reference / "nbody/eight.txt"))
    keys = {"integrator": scheme, "step": 1 / 128, "end_time": 2, **UNCHECKED}
    results = run(case(bodies, **keys), device=device, ranks=ranks)
    np.testing.assert_allclose(bodies_of(results)[rows, 1:], expected, atol=1e-12, rtol=0)
    assert results.attrs["timing/steps"]["count"] == 256


@pytest.mark.parametrize("scheme", ["leapfrog", "rk4"])
@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("count", range(2, 10))
def test_bodies_in_one_vector_step_as_a_plain_scheme_does(run, scheme, precision, count):
    bodies, step = random_cluster(count, seed=count), 1 / 64
    keys = {"integrator": scheme, "precision": precision, "softening": 0.1, "step": step}
    results = run(case(bodies, end_time=8 * step, output_every=3 * step, **keys, **UNCHECKED))

    def rate(motion):
        return np.hstack([motion[:, 3:], newton(np.hstack([bodies[:, :1], motion]), softening=0.1)[0]])

    motion, moves = bodies[:, 1:], np.arange(6) < 3
    for _ in range(8):
        if scheme == "leapfrog":
            for weights in (~moves / 2, moves, ~moves / 2):
                motion = motion + step * weights * rate(motion)
        else:
            rates = [rate(motion)]
            for share in (0.5, 0.5, 1):
                rates.append(rate(motion + share * step * rates[-1]))
            motion = motion + step * np.average(rates, axis=0, weights=[1, 2, 2, 1])
    np.testing.assert_allclose(
        bodies_of(results)[:, 1:], motion, atol=1e-13 if precision == "double" else 1e-5, rtol=0
    )


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("start", "end", "keys", "position_error", "energy_error", "body_steps"),
    [
        ("outer", "outer_t65536", {"units": "au_msun_day", "end_time": 65536}, 4e-4, 5e-7, 7693),
        ("eight", "eight_t2", {"end_time": 2}, 1e-7, 2e-9, 674),
        ("pythagorean", "pythagorean_t10", {"end_time": 10}, 1e-5, 5e-7, 8986),
        ("plummer256", "plummer256_t0.25", {"end_time": 0.25}, 2e-9, 2e-10, 20875),
        ("plummer256", "plummer256_soft_t0.25", {"end_time": 0.25, "softening": 1 / 32}, 1e-9, 2e-10, 18190),
    ],
)
def test_reference_hermite(
    run, reference, device, ranks, start, end, keys, position_error, energy_error, body_steps
):
    bodies, expected = (np.loadtxt(reference / f"nbody/{name}.txt") for name in (start, end))
    table, rows = spread_for(device, ranks, bodies)
    results = run(case(table, eta=0.0025, output_every=keys["end_time"], **keys), device=device, ranks=ranks)
    assert np.abs(results["bodies/position"][rows] - expected[:, 1:4]).max() < 10 * position_error
    assert abs(results["series/energy_error"][-1]) < 10 * energy_error
    name = start + " softened" * ("softening" in keys)
    energies = json.loads((reference / "nbody/expected.json").read_text())[name]
    for energy in ("kinetic", "potential"):
        np.testing.assert_allclose(results[f"series/{energy}"][0], energies[energy], rtol=1e-13)
    if len(table) == len(bodies):
        assert results.attrs["timing/steps"]["body_steps"] == pytest.approx(body_steps, rel=0.02)


def test_the_figure_eight_closes(run, reference):
    results = run(case(reference / "nbody/eight.txt", eta=1e-4, end_time=6.32591398))
    np.testing.assert_allclose(
        bodies_of(results), np.loadtxt(reference / "nbody/eight_period.txt"), atol=1e-8
    )
    assert results["series/time"][-1] == 6.32591398


def test_burrau_ends_as_a_binary_and_an_escaper(run):
    bodies = np.array([[3, 1, 3, 0, 0, 0, 0], [4, -2, -1, 0, 0, 0, 0], [5, 1, -1, 0, 0, 0, 0]], float)
    _, four, five = end = bodies_of(run(case(bodies, eta=1e-5, end_time=70)))
    assert (end[0, 1:3] > 5).all()
    d, u = (five - four)[1:4], (five - four)[4:]
    axis = 1 / (2 / np.linalg.norm(d) - u @ u / 9)
    assert axis == pytest.approx(0.55, abs=0.03)
    assert np.sqrt(1 - np.sum(np.cross(d, u) ** 2) / (9 * axis)) == pytest.approx(0.99, abs=0.005)


def circling_pair(time, G, softening):
    """Masses 3 and 1, a unit apart on circles, far from the origin and moving."""
    spin = np.sqrt(4 * G / (1 + softening**2) ** 1.5)
    out = np.array([np.cos(spin * time), 0.6 * np.sin(spin * time), 0.8 * np.sin(spin * time)])
    along = spin * np.array([-np.sin(spin * time), 0.6 * np.cos(spin * time), 0.8 * np.cos(spin * time)])
    drift = np.array([3.0, 0, -40])
    center = np.array([1e4, -2e3, 0]) + drift * time
    return np.array([[m, *(center + r * out), *(drift + r * along)] for m, r in [(3, -0.25), (1, 0.75)]])


@pytest.mark.parametrize("integrator", ORDERS)
def test_order_with_softening_and_another_g_far_from_the_origin(run, device, integrator):
    errors = []
    for step in np.array([1, 0.5]) / (512 if ORDERS[integrator] == 1 else 16):
        # A large eta leaves Hermite's steps at the output interval, once they have grown from the first.
        stepping = (
            {"eta": 1, "output_every": float(step)} if integrator == "hermite" else {"step": float(step)}
        )
        keys = {"integrator": integrator, "G": 0.7, "softening": 0.3, "end_time": 1, **stepping, **UNCHECKED}
        results = run(case(filled_for(device, circling_pair(0, 0.7, 0.3), LIGHT), **keys), device=device)
        errors.append(np.abs(bodies_of(results, 2) - circling_pair(1, 0.7, 0.3)).max())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(ORDERS[integrator], abs=0.15)


@pytest.mark.parametrize("precision", ["double", "single"])
@on_devices("count", both=[(200,)], cpu=[(3,), (7,)])
def test_a_body_whose_forces_cancel_does_not_stall_hermite(run, device, precision, count):
    """A softened ring turns about a body at its center."""
    turns = np.exp(2j * np.pi * np.arange(count) / count)
    chords = np.abs(turns[1:] - 1)
    spin = np.sqrt(0.5 / 1.25**1.5 + np.sum(chords**2 / 2 / (chords**2 + 0.25) ** 1.5) / count)
    bodies = np.zeros((count + 1, 7))
    bodies[:, 0] = [*[1 / count] * count, 0.5]
    bodies[:count, [1, 2, 4, 5]] = np.column_stack(
        [turns.real, turns.imag, -spin * turns.imag, spin * turns.real]
    )
    results = run(case(bodies, softening=0.5, precision=precision), device=device, timeout=60)
    assert results.attrs["timing/steps"]["count"] < 200
    end = [*(turns * np.exp(1j * spin)), 0]
    np.testing.assert_allclose(results["bodies/position"] @ [1, 1j, 0], end, atol=1e-5)


def test_hermite_and_rk4_agree_under_negexp(run, device):
    bodies, keys = random_cluster(140), {"law": "negexp", "length": 0.3, "end_time": 0.25}
    hermite = run(case(bodies, eta=0.001, **keys), device=device)
    rk4 = run(case(bodies, integrator="rk4", step=1 / 512, **keys), device=device)
    np.testing.assert_allclose(bodies_of(hermite), bodies_of(rk4), atol=1e-8)
    assert abs(hermite["series/energy_error"][-1]) < 1e-10


@pytest.mark.parametrize("scheme", FIXED)
def test_many_bodies_step_as_few_do(run, device, scheme):
    """Test particles change which kernels run, and on how many ranks, but not what the massive bodies do."""
    few, many = random_cluster(30), random_cluster(5000 if device == "gpu" else 400, seed=2)
    many[:, 0] = 0
    places = np.linspace(0, len(many) - 1, len(few)).astype(int)
    many[places] = few
    keys = {"integrator": scheme, "step": 0.01, "end_time": 0.205, "softening": 0.1, "output_every": 1}
    results = run(case(many, **keys), device=device, ranks=3 if scheme == "rk4" else 1)
    np.testing.assert_allclose(bodies_of(results)[places], bodies_of(run(case(few, **keys))), atol=1e-13)


@on_devices("integrator", both=[("hermite",)], cpu=[("leapfrog",)])
def test_one_body_on_three_ranks_goes_straight(run, device, integrator):
    bodies = np.array([[2, 1, 2, 3, 0.5, 0, -1]])
    results = run(case(bodies, integrator=integrator, end_time=3), device=device, ranks=3)
    np.testing.assert_allclose(bodies_of(results), [[2, 2.5, 2, 0, 0.5, 0, -1]], atol=1e-14)
    assert not results["series/energy_error"].any()
    assert results["series/kinetic"][-1] == 1.25


def test_times_are_counted_and_the_last_step_is_shortened(run):
    keys = {"integrator": "rk4", "step": 0.05, "output_every": 0.1, "end_time": 0.42, "G": 0.7}
    results = run(case(circling_pair(0, 0.7, 0), **keys))
    assert list(results["series/time"]) == [0, 0.1, 0.2, 0.3, 0.4, 0.42]
    assert results.attrs["timing/steps"]["count"] == 9
    np.testing.assert_allclose(bodies_of(results), circling_pair(0.42, 0.7, 0), atol=1e-5)


def satellite_and_sun(mass, distance):
    """A test particle circles a body that circles a unit mass at a unit distance."""
    speed = np.sqrt(1 + mass)
    return np.array(
        [
            [1, 0, 0, 0, 0, 0, 0],
            [mass, 1, 0, 0, 0, speed, 0],
            [0, 1, 0, distance, np.sqrt(mass / distance), speed, 0],
        ]
    )


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize(("mass", "distance"), [(3e-6, 1e-5), (3e-19, 1e-8)])
def test_a_light_pair_beside_a_sun_keeps_its_own_pace(run, mass, distance, precision):
    """The sun's tide is under 1e-5 of the pair's own pull, though it pulls the second 300 times as hard."""
    period = float(2 * np.pi * np.sqrt(distance**3 / mass))
    results = run(case(satellite_and_sun(mass, distance), precision=precision, end_time=1.25 * period))
    _, body, satellite = results["bodies/position"]
    np.testing.assert_allclose((satellite - body) / distance, [1, 0, 0], atol=3e-4)
    assert 4 < len(results["series/time"]) < 20


@pytest.mark.parametrize("integrator", ["hermite", "leapfrog"])
def test_one_body_in_si_units_has_two_outputs(run, integrator):
    stepping = {"step": 1e4} if integrator == "leapfrog" else {}
    sun = np.array([[2e30, 1e11, 0, 0, 3e4, 0, 0]])
    results = run(case(sun, integrator=integrator, G=6.674e-11, end_time=3e7, **stepping))
    assert list(results["series/time"]) == [0, 3e7]
    np.testing.assert_allclose(results["bodies/position"], [[1e12, 0, 0]], rtol=1e-14)


def test_bodies_in_one_place_take_their_scale_from_the_softening(run):
    bodies = np.array([[1, 0, 0, 0, -1e-6, 0, 0], [1, 0, 0, 0, 1e-6, 0, 0]])
    rate = np.sqrt(2 / 1e18)
    results = run(case(bodies, softening=1e6, end_time=float(2.5 * np.pi / rate)))
    np.testing.assert_allclose(results["bodies/position"][:, 0], [-1e-6 / rate, 1e-6 / rate], rtol=1e-4)


def test_a_pair_deep_in_its_softening_swings_at_that_pace(run):
    bodies = np.array([[1, -1, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0.0]])
    results = run(case(bodies, softening=1e6, end_time=float(np.pi * np.sqrt(1e18 / 2))))
    np.testing.assert_allclose(results["bodies/position"][:, 0], [1, -1], atol=1e-5)
    assert len(results["series/time"]) < 10


@pytest.mark.parametrize("precision", ["double", "single"])
def test_hermite_parts_bodies_that_coincide_under_negexp(run, precision):
    bodies = np.array([[1, 0, 0, 0, -0.5, 0, 0], [1, 0, 0, 0, 0.5, 0, 0]])
    results = run(case(bodies, law="negexp", precision=precision, end_time=1))
    r, u = np.diff(bodies_of(results), axis=0)[0, [1, 4]]
    assert r > 0.5
    assert u**2 / 4 + np.expm1(-r) / r == pytest.approx(0.25 - 1, abs=1e-5)


def test_test_particles_between_far_masses_do_not_stall_hermite(run):
    """Three masses turn as a triangle; at its center their pulls cancel, and particles swing across it."""
    turns, spin = np.exp(2j * np.pi * np.arange(3) / 3), 3**-0.25
    bodies = np.zeros((10, 7))
    bodies[:3, [0, 1, 2, 4, 5]] = np.column_stack(
        [np.ones(3), turns.real, turns.imag, -spin * turns.imag, spin * turns.real]
    )
    bodies[3:, 3] = 1e-7 * np.arange(-3, 4)
    results = run(case(bodies, end_time=1), timeout=60)
    assert results.attrs["timing/steps"]["count"] < 200
    np.testing.assert_allclose(results["bodies/position"][3:, 2], bodies[3:, 3] * np.cos(3**0.5), atol=1e-11)


@pytest.mark.parametrize(("precision", "eta", "error"), [("single", 1e-4, 1e-6), ("double", 1e-8, 1e-13)])
def test_rounding_does_not_trap_hermite_in_its_short_first_steps(run, device, precision, eta, error):
    """On a circle, Aarseth's step is sqrt(eta) radians; the first is eta / 2."""
    bodies = filled_for(device, np.array([[1, 0, 0, 0, 0, 0, 0], [0, 0.6, 0.8, 0, -0.8, 0.6, 0.0]]), LIGHT)
    results = run(
        case(bodies, precision=precision, eta=eta, end_time=0.5), "--max-steps", 40000, device=device
    )
    assert results.attrs["timing/steps"]["count"] < 10 * 0.5 / np.sqrt(eta)
    angle = np.arctan2(0.8, 0.6) + 0.5
    np.testing.assert_allclose(results["bodies/position"][1], [np.cos(angle), np.sin(angle), 0], atol=error)
