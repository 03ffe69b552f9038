"""Outputs, checkpoints, and what must not depend on ranks or threads."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

import program
from nbody_tools import (
    ENOUGH_FOR_THREE_RANKS,
    LIGHT,
    bodies_of,
    case,
    newton,
    on_devices,
    orbiting_cluster,
    random_cluster,
    spread_for,
)
from program import Results, assert_same_bits, case_file, fieldwork, only_error

STEPPINGS = {"hermite": {"eta": 0.02}, "leapfrog": {"step": 1 / 512}, "rk4": {"step": 1 / 256}}


def shared_case(device, integrator, count=None, **keys):
    """Large enough for ranks to share it, and with an uneven last block."""
    bodies = {"model": "plummer", "count": count or (4700 if device == "gpu" else 555)}
    stepping = {"integrator": integrator, **STEPPINGS[integrator]}
    return case(bodies, **{"softening": 0.05, "end_time": 0.125, "output_every": 1 / 32, **stepping, **keys})


def interrupt(case, *words, status=75, device="cpu", **options):
    return fieldwork(
        "run", case_file(case), *words, "-o", "run", "--device", device, status=status, **options
    )


def resume(case, *words, **options):
    return program.run(case, *words, "--resume", folder="run", **options)


def particles_at_apocenter(radii, circular_shares):
    """Round a unit mass, which comes first, with these shares of the circular speed."""
    bodies = np.zeros((1 + len(radii), 7))
    bodies[0, 0], bodies[1:, 1], bodies[1:, 5] = 1, radii, circular_shares * radii**-0.5
    return bodies


def snapshots_of(folder):
    return [Results(path.parent, path.name) for path in sorted(Path(folder).glob("snapshots/*"))]


@on_devices(
    "integrator precision",
    both=[("hermite", "single"), ("rk4", "single")],
    cpu=[("hermite", "double"), ("rk4", "double")],
)
def test_ranks_and_threads_change_no_bit(run, device, integrator, precision):
    shared = shared_case(
        device, integrator, 4700 if device == "gpu" else 1100, precision=precision, end_time=1 / 32
    )
    alone = run(shared, device=device, env={"OMP_NUM_THREADS": "1"})
    assert_same_bits(alone, run(shared, device=device, env={"OMP_NUM_THREADS": "3"}))
    assert_same_bits(alone, run(shared, device=device, ranks=4 if precision == "single" else 3))


@on_devices(
    "integrator count", both=[("hermite", None), ("leapfrog", None)], cpu=[("leapfrog", 20), ("rk4", 200)]
)
def test_resuming_on_other_ranks_changes_no_bit(run, device, integrator, count):
    shared = shared_case(device, integrator, count, snapshots=True)
    straight = run(shared, device=device)
    interrupt(shared, "--max-steps", 7, device=device, ranks=2)
    interrupt(shared, "--resume", "--max-steps", 13, device=device)
    resumed = resume(shared, device=device, ranks=3)
    assert_same_bits(straight, resumed)
    assert resumed.attrs["timing"]["work"] == straight.attrs["timing"]["work"]
    for ours, theirs in zip(snapshots_of("run"), snapshots_of(straight.folder), strict=True):
        assert_same_bits(ours, theirs)
    assert Path("run/snapshots.xmf").read_text() == (straight.folder / "snapshots.xmf").read_text()


@pytest.mark.parametrize("integrator", ["hermite", "leapfrog"])
def test_a_frame_that_follows_a_cluster_is_resumed_bit_for_bit(run, device, integrator):
    stepping = {"step": 1 / 64} if integrator == "leapfrog" else {}
    keys = {"integrator": integrator, "precision": "single", "softening": 0.1, "end_time": 0.75, **stepping}
    shared = case(orbiting_cluster(ENOUGH_FOR_THREE_RANKS[device]), **keys)
    interrupt(shared, "--max-steps", 29, device=device, ranks=2)
    assert_same_bits(resume(shared, device=device), run(shared, device=device))


@on_devices(
    "integrator precision masses",
    both=[("rk4", "double", 9), ("leapfrog", "single", 128)],
    cpu=[("leapfrog", "double", 129)],
)
def test_particles_round_a_few_masses_move_as_light_bodies_do(run, device, integrator, precision, masses):
    bodies = random_cluster(4700 if device == "gpu" else 1100)
    bodies[:, 0] = 0
    bodies[500 : 500 + masses, 0] = 1 / masses
    keys = {"integrator": integrator, "precision": precision, "softening": 0.2, "step": 0.01}
    keys |= {"end_time": 0.405, "output_every": 0.2}
    shared = case(bodies, **keys)
    results = run(shared, device=device)
    light = run(case(bodies + np.array([LIGHT, *[0] * 6]), **keys), device=device)
    for name in ("bodies/position", "bodies/velocity", "bodies/potential", "series/potential"):
        np.testing.assert_allclose(
            results[name], light[name], atol=1e-6 if precision == "single" else 1e-13, rtol=0
        )
    interrupt(shared, "--max-steps", 7, device=device, ranks=2)
    assert_same_bits(results, resume(shared, device=device, ranks=3))


@on_devices(
    "masses keys",
    both=[(11, {"softening": 0.2}), (1, {"softening": 0.05}), (35, {"law": "negexp", "precision": "single"})],
    cpu=[(128, {"softening": 0.2})],
)
def test_hermite_moves_particles_round_a_few_masses_as_light_bodies(run, device, masses, keys):
    bodies = random_cluster(1201)
    bodies[:, 0] = 0
    bodies[5::9, 0][:masses] = 1 / masses
    keys = {"end_time": 0.5, "output_every": 0.25, **keys}
    shared = case(bodies, **keys)
    results = run(shared, device=device, env={"OMP_NUM_THREADS": "1"})
    light = run(case(bodies + np.array([LIGHT, *[0] * 6]), **keys), device=device)
    np.testing.assert_allclose(bodies_of(results), bodies_of(light), atol=1e-6)
    interrupt(shared, "--max-steps", 3, device=device, ranks=2)
    resumed = resume(shared, device=device, env={"OMP_NUM_THREADS": "3"})
    assert_same_bits(results, resumed)
    for name in ("count", "body_steps"):
        assert resumed.attrs["timing/steps"][name] == results.attrs["timing/steps"][name]


def test_hermite_takes_each_particle_round_its_own_circle(run, device):
    """The innermost takes some 20000 steps in one of the sun's. All others end theirs with those."""
    radii = np.geomspace(1e-4, 30, 700)
    bodies = particles_at_apocenter(radii, 1)
    results = run(case(bodies, eta=4e-4, end_time=4e-4, output_every=4e-4), device=device)
    turned = (results["bodies/position"][1:, 0] + 1j * results["bodies/position"][1:, 1]) / radii
    np.testing.assert_allclose(turned, np.exp(4e-4j * radii**-1.5), atol=1e-4, rtol=0)
    innermost = run(case(bodies[:2], eta=4e-4, end_time=4e-4, output_every=4e-4))
    assert results.attrs["timing/steps"]["count"] == pytest.approx(
        innermost.attrs["timing/steps"]["count"], rel=1e-3
    )


@on_devices(
    "integrator masses ranks",
    both=[("hermite", 9, 1), ("hermite", 200, 1), ("leapfrog", 9, 1)],
    cpu=[("hermite", 300, 3), ("rk4", 200, 3)],
)
def test_the_place_of_particles_in_the_input_changes_no_bit(run, device, integrator, masses, ranks):
    scattered = random_cluster(900)
    is_particle = np.random.default_rng(2).permutation(len(scattered)) >= masses
    scattered[:, 0] = np.where(is_particle, 0, 1 / masses)
    order = np.argsort(is_particle, kind="stable")
    keys = {"integrator": integrator, **STEPPINGS[integrator], "softening": 0.1, "end_time": 1 / 32}
    ours = run(case(scattered, snapshots=True, **keys), device=device, ranks=ranks)
    listed = run(case(scattered[order], **keys), device=device)
    for name in ("mass", "position", "velocity", "acceleration", "potential"):
        assert np.array_equal(ours[f"bodies/{name}"][order], listed[f"bodies/{name}"])
    assert np.array_equal(snapshots_of(ours.folder)[-1]["PartType1/Coordinates"], ours["bodies/position"])


@pytest.mark.parametrize(
    ("count", "precision"), [(300, "double"), (1009, "single"), (1270, "double"), (1500, "double")]
)
def test_hermite_steps_a_small_cluster_on_a_gpu_as_on_a_cpu(run, gpu, count, precision):
    shared = case(random_cluster(count), softening=0.02, precision=precision, end_time=0.25)
    results, expected = run(shared, device=gpu), run(shared)
    np.testing.assert_allclose(
        bodies_of(results), bodies_of(expected), atol=1e-10 if precision == "double" else 1e-4
    )
    interrupt(shared, "--max-steps", 20, device=gpu)
    assert_same_bits(results, resume(shared, device=gpu))


@pytest.mark.parametrize("integrator", ["hermite", "leapfrog"])
def test_a_gpu_run_goes_on_on_the_cpu(run, gpu, integrator):
    shared = shared_case("cpu", integrator)
    interrupt(shared, "--max-steps", 20, device=gpu)
    np.testing.assert_allclose(bodies_of(resume(shared)), bodies_of(run(shared)), atol=1e-11)


@on_devices("integrator", both=[("leapfrog",)], cpu=[("hermite",)])
def test_extending_equals_one_longer_run(run, device, integrator):
    shared = shared_case(device, integrator, snapshots=True)
    del shared["output_every"]
    shared["bodies"]["count"] = 150
    short = resume(shared, "end_time=0.5", device=device)
    extended = resume(shared, "end_time=1", device=device, ranks=2)
    assert_same_bits(extended, run(shared, "end_time=1", device=device))
    assert_same_bits(short, Results("run", "results.previous.h5"))
    assert [s.attrs["Header"]["Time"] for s in snapshots_of("run")] == [0, 0.5, 1]


@pytest.mark.parametrize("integrator", ["hermite", "rk4"])
def test_extending_from_between_steps_returns_to_the_grid(run, integrator):
    shared = shared_case("cpu", integrator, 30)
    for end_time in (0, 0.05, 0.051):
        resume(shared, f"end_time={end_time}")
    extended = resume(shared)
    assert list(extended["series/time"]) == [0, 1 / 32, 0.05, 0.051, 2 / 32, 3 / 32, 4 / 32]
    np.testing.assert_allclose(bodies_of(extended), bodies_of(run(shared)), atol=1e-6)


def test_the_end_may_move_to_where_a_run_stopped_but_not_before(run):
    shared = shared_case("cpu", "leapfrog", 30)
    interrupt(shared, "--max-steps", 20)
    refused = interrupt(shared, "--resume", "end_time=0.01", status=2)
    assert "has reached t = 0.0390625" in only_error(refused.stderr)
    assert_same_bits(resume(shared, "end_time=0.0390625"), run(shared, "end_time=0.0390625"))


def test_snapshots_after_the_checkpoint_are_written_again(run):
    shared = shared_case("cpu", "leapfrog", 30, snapshots=True)
    interrupt(shared, "--max-steps", 20)
    early = Path("run/checkpoint.h5").read_bytes()
    interrupt(shared, "--resume", "--max-steps", 30)
    Path("run/checkpoint.h5").write_bytes(early)  # as if the second job had been killed
    interrupt(shared, "--resume", "--max-steps", 1)
    assert len(snapshots_of("run")) == Path("run/snapshots.xmf").read_text().count("<Time") == 2
    assert_same_bits(resume(shared), run(shared))


def test_a_new_eta_takes_hold_on_resuming(run):
    shared = shared_case("cpu", "hermite", 30)
    interrupt(shared, "--max-steps", 3)
    finer, straight = resume(shared, "eta=0.0002"), run(shared)
    assert finer.attrs["timing/steps"]["body_steps"] > 3 * straight.attrs["timing/steps"]["body_steps"]
    np.testing.assert_allclose(bodies_of(finer), bodies_of(straight), atol=1e-4)


def test_a_stranger_among_the_snapshots_is_refused_at_once():
    Path("run/snapshots").mkdir(parents=True)
    Path("run/snapshots/snapshot_000000.hdf5").write_text("mine")
    assert "is in the way" in program.refusal(shared_case("cpu", "rk4", 3, snapshots=True), "-o", "run")


def test_a_changed_file_is_not_resumed():
    bodies = random_cluster(5)
    shared = case(bodies, integrator="leapfrog", softening=0.3)
    interrupt(shared, "--max-steps", 2)
    np.savetxt(shared["bodies"], bodies[::-1])
    assert "this file differs" in only_error(interrupt(shared, "--resume", status=2).stderr)


def test_series_equal_plain_sums(run, device):
    bodies = random_cluster(150) + np.array([0, 50, 0, -7, 0, 3, 0])
    results = run(case(bodies, G=2, softening=0.1, end_time=0.25, output_every=0.125), device=device, ranks=2)
    end = bodies_of(results)
    m, x, v = end[:, 0], end[:, 1:4], end[:, 4:]
    acceleration, potential = newton(end, 2, 0.1)
    W, T = m @ potential / 2, m @ np.sum(v * v, axis=1) / 2
    inner = m @ np.sum((v - m @ v) ** 2, axis=1) / 2
    first = bodies[:, 0] @ (np.sum(bodies[:, 4:] ** 2, axis=1) + newton(bodies, 2, 0.1)[1]) / 2
    radii = np.linalg.norm(x - m @ x, axis=1)
    fractions = results.attrs["series/lagrangian_radii"]["mass_fractions"]
    expected = {
        "time": 0.25,
        "kinetic": T,
        "potential": W,
        "energy_error": (T + W - first) / abs(first),
        "virial_ratio": T / -W,
        "internal_kinetic": inner,
        "virial": 2 * inner + W,
        "momentum": m @ v,
        "angular_momentum": m @ np.cross(x, v),
        "center": m @ x,
        "lagrangian_radii": np.sort(radii)[np.searchsorted(np.cumsum(m[np.argsort(radii)]), fractions)],
    }
    for name, value in expected.items():
        assert len(results[f"series/{name}"]) == 3
        np.testing.assert_allclose(results[f"series/{name}"][-1], value, rtol=1e-12, atol=1e-13, err_msg=name)
    work = m @ np.sum((x - m @ x) * acceleration, axis=1)
    assert results["series/force_virial"][-1] == pytest.approx(2 * inner + work, abs=1e-5)


def test_work_and_step_statistics(run):
    results = run(shared_case("cpu", "rk4", 100))
    steps = results.attrs["timing/steps"]
    assert results.attrs["timing"]["work"] == (1 + 4 * 32) * 100**2
    assert (steps["count"], steps["body_steps"], steps["samples"]) == (32, 3200, 3)
    assert steps["duration_min"] <= steps["duration_median"] <= steps["duration_max"]
    assert steps["squertz"] == pytest.approx(100**2 / steps["duration_median"])
    assert steps["log10_steps_per_second_max"] == pytest.approx(-np.log10(steps["duration_min"]))
    assert steps["variability"] == pytest.approx(steps["duration_std"] / steps["duration_median"])


@pytest.mark.parametrize("integrator", ["hermite", "leapfrog"])
def test_bench_counts_its_work_and_writes_nothing(device, integrator):
    path = case_file(shared_case("cpu", integrator, snapshots=True, end_time=0))
    timed = json.loads(fieldwork("bench", path, "--steps", 50, "--json", "--device", device).stdout)
    assert (
        timed["work"] == 50 * 555**2 if integrator == "leapfrog" else 50 * 555 < timed["work"] < 50 * 555**2
    )
    assert [str(found) for found in Path().iterdir()] == [path]


def test_snapshots_are_gadget_files_and_start_new_runs(run):
    model = {"model": "king", "count": 300, "mass": 100, "half_mass_radius": 1}
    keys = {"units": "pc_msun_myr", "end_time": 0.1, "output_every": 0.05, "snapshots": True}
    results = run(case(model, **keys), ranks=3)
    last = snapshots_of(results.folder)[-1]
    assert np.array_equal(last["PartType1/Coordinates"], results["bodies/position"])
    assert np.array_equal(last["PartType1/ParticleIDs"], np.arange(1, 301, dtype=np.uint64))
    assert list(last.attrs["Header"]["NumPart_ThisFile"]) == [0, 300, 0, 0, 0, 0]
    assert last.attrs["Header"]["BoxSize"] >= 2 * np.abs(results["bodies/position"]).max()

    tree = ElementTree.parse(results.folder / "snapshots.xmf")
    assert [float(time.get("Value")) for time in tree.iter("Time")] == [0, 0.05, 0.1]
    for item in tree.iter("DataItem"):
        name, dataset = item.text.split(":")
        with h5py.File(results.folder / name) as file:
            assert file[dataset].shape == tuple(map(int, item.get("Dimensions").split()))

    for path in ("snapshots/snapshot_000002.hdf5", "results.h5"):
        again = run(case(results.folder / path, end_time=0))
        assert np.array_equal(bodies_of(again), bodies_of(results))
        assert again["series/potential"][0] == pytest.approx(
            results["series/potential"][-1], rel=1e-14, abs=0
        )
    assert "is for G = 0.0044985" in run(case(results.folder / "results.h5", end_time=0, G=1)).stderr


def test_hermite_names_the_closest_pair_where_it_is(device):
    bodies, rows = spread_for(device, 3, random_cluster(20), mass=0)
    shared = case(bodies, end_time=0.25, output_every=0.25, max_energy_error=1e-15)
    message = only_error(interrupt(shared, status=1, device=device, ranks=2).stderr)
    end = bodies_of(resume(shared, "max_energy_error=1", device=device))[rows, 1:4]
    least = min(np.linalg.norm(end[i] - end[k]) for i in range(20) for k in range(i))
    assert f", {least:.3g} apart" in message


@on_devices("ranks", both=[(1,)], cpu=[(3,)])
def test_too_large_an_energy_error_names_the_pair_and_can_be_resumed(device, ranks):
    bodies = random_cluster(300)
    bodies[[11, 280], 0] = 0.01
    bodies[280, 1:] = bodies[11, 1:] + [1e-3, 0, 0, 0, 0, 0]
    keys = {"integrator": "leapfrog", "step": 2e-4, "output_every": 2e-4, "end_time": 4e-4}
    shared = case(bodies, **keys)
    for words in ([], ["--resume"]):
        message = only_error(interrupt(shared, *words, status=1, device=device, ranks=ranks).stderr)
        assert "at t = 0.0002 the energy error" in message
        assert message.count("bodies 12 and 281 (lines 12 and 281)") == 2
        assert not Path("run/results.h5").exists()
    assert len(resume(shared, "max_energy_error=.inf", device=device)["series/time"]) == 3


@on_devices("ranks", both=[(1,)], cpu=[(3,)])
def test_a_collision_stops_hermite_with_the_pair_and_the_time(device, ranks):
    bodies, rows = spread_for(
        device, ranks, np.array([[0, 9, 9, 9, 0, 0, 0], [1, -1, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0.0]])
    )
    message = only_error(interrupt(case(bodies, end_time=3), status=1, device=device, ranks=ranks).stderr)
    assert f"no step is short enough for bodies {rows[1] + 1} and {rows[2] + 1}" in message
    assert float(re.search("at t = ([0-9.]+)", message)[1]) == pytest.approx(np.pi / np.sqrt(2), rel=1e-5)
    assert Path("run/checkpoint.h5").exists()


def test_a_falling_particle_stops_hermite_before_later_ones(device):
    """From rest at r, the fall takes pi (r / 2)^1.5."""
    bodies = np.zeros((600, 7))
    bodies[:, 2] = np.linspace(5, 9, len(bodies))
    bodies[[3, 7, 550], :3] = [[0, 1.01, 0], [1, 0, 0], [0, -1, 0]]
    shared = case(bodies, end_time=2, output_every=2)
    for words in ([], ["--resume"]):
        message = only_error(interrupt(shared, *words, status=1, device=device, timeout=60).stderr)
        assert "no step is short enough for bodies 8 and 551 (lines 8 and 551)" in message
        assert float(re.search("at t = ([0-9.]+)", message)[1]) == pytest.approx(np.pi / 8**0.5, rel=1e-5)


def test_a_run_can_be_stopped_while_a_particle_is_caught_on_a_hard_orbit(device):
    """Truncation at the first pericenter binds it so tightly that the run would take days."""
    bodies = particles_at_apocenter(np.linspace(1, 4, 200), np.r_[1e-4, np.ones(199)])
    shared = case(bodies, end_time=16, output_every=16)
    for words in ([], ["--resume"]):
        assert (
            "--max-steps" in interrupt(shared, *words, "--max-steps", 10**5, device=device, timeout=60).stdout
        )


def test_sweeps_that_encounters_cut_short_change_no_bit(run, device):
    """The first 300 take far more steps at their pericenters than a sweep allows; the others run ahead."""
    bodies = particles_at_apocenter(np.linspace(1, 2, 700), np.where(np.arange(700) < 300, 0.03, 1))
    bodies[-1] = 0.01, 0, 0, 5, 0.45, 0, 0  # so that the sun moves
    eta = 1e-5 if device == "gpu" else 3e-3  # there the limit is on each particle's steps, not on a batch's
    keys = {"eta": eta, "end_time": 4, "output_every": 4}
    shared = case(bodies, **keys)
    results = run(shared, device=device, env={"OMP_NUM_THREADS": "1"})
    order = np.r_[0, 1 + np.random.default_rng(1).permutation(699), 700]  # for other batches and cuts
    assert np.array_equal(
        bodies_of(run(case(bodies[order], **keys), device=device)), bodies_of(results)[order]
    )
    interrupt(shared, "--max-steps", 20000, device=device)
    resumed = resume(shared, device=device, env={"OMP_NUM_THREADS": "2"})
    assert_same_bits(results, resumed)
    assert resumed.attrs["timing/steps"]["body_steps"] == results.attrs["timing/steps"]["body_steps"]


def test_a_fall_is_named_though_the_sweep_that_found_it_was_cut_short(device):
    radii = np.r_[np.linspace(1, 2, 699), 1.9]
    bodies = particles_at_apocenter(radii, np.r_[np.full(300, 0.03), np.ones(399), 0])
    bodies[-1, 1:3] = 0, 1.9
    shared = case(bodies, eta=3e-3, end_time=4, output_every=4)
    message = only_error(interrupt(shared, status=1, device=device, timeout=60).stderr)
    assert "no step is short enough for bodies 1 and 701" in message
    assert float(re.search("at t = ([0-9.]+)", message)[1]) == pytest.approx(np.pi * 0.95**1.5, rel=1e-6)
