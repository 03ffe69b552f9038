import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from nbody_tools import bodies_of, case, newton, random_cluster, write_bodies
from program import CONFIG, assert_same_bits, fieldwork, refusal

GOOD_ROWS = ["1 0 0 0 0 0 0", "2 1 0 0 0 1 0", "3 0 2 0 1 0 0"]


@pytest.fixture
def expected(reference):
    return json.loads((reference / "nbody/expected.json").read_text())


def start_of(run, model, count, device="cpu", keys=None, **model_keys):
    bodies = {"model": model, "count": count, **model_keys}
    return run(case(bodies, integrator="leapfrog", end_time=0, **(keys or {})), device=device)


@pytest.mark.parametrize("model", ["ball", "box"])
def test_ball_and_box(run, device, expected, model):
    results, wanted = start_of(run, model, 1024, device), expected["starts"][model]
    np.testing.assert_allclose(results["bodies/position"][[0, -1]], [wanted["first"], wanted["last"]], 1e-15)
    assert results["series/potential"][0] == pytest.approx(wanted["potential"], rel=1e-13, abs=0)
    assert results["series/virial_ratio"][0] == pytest.approx(0.5, rel=1e-13, abs=0)
    assert np.abs(results["series/momentum"][0]).max() < 1e-10
    outward = results["bodies/position"] - results["series/center"][0]
    radial = np.sum(outward * results["bodies/velocity"], axis=1) / np.linalg.norm(outward, axis=1)
    assert np.std(radial) < 0.1 * np.std(results["bodies/velocity"])


@pytest.mark.parametrize("generator", ["mwc", "cong", "shr3", "kiss"])
def test_generators(run, expected, generator):
    results = start_of(run, "box", 2500, generator=generator, velocities="random", speed=4)
    draws = np.concatenate([results["bodies/position"].ravel() / 50, results["bodies/velocity"].ravel() / 4])
    words = np.round((draws + 0.5) * 2**32 - 0.5)
    assert list(words[:4]) == expected["rng"][generator]["first"]
    assert words[9999] == expected["rng"][generator]["10000th"]


def test_two_bodies_of_a_ball_circle(run):
    ball = {"model": "ball", "count": 2, "seed": 5}
    radii = run(case(ball, end_time=5, eta=0.001))["series/lagrangian_radii"][:, 0]
    assert np.ptp(radii) < 1e-5 * radii[0]


@pytest.mark.parametrize(
    ("model", "keys", "half_mass_radius", "tidal_radius"),
    [
        ("plummer", {}, 0.7686, np.inf),
        ("king", {"w0": 3}, 0.83879, 3.13107),
        ("king", {"w0": 9, "generator": "kiss"}, 0.97987, 8.35345),
    ],
)
def test_clusters_are_in_henon_units_and_at_rest(run, device, model, keys, half_mass_radius, tidal_radius):
    results = start_of(run, model, 20000, device, **keys)
    assert results["series/kinetic"][0] == pytest.approx(0.25, rel=1e-12, abs=0)
    assert results["series/potential"][0] == pytest.approx(-0.5, rel=1e-12, abs=0)
    assert np.abs([results["series/center"], results["series/momentum"]]).max() < 1e-14
    radii = np.linalg.norm(results["bodies/position"], axis=1)
    assert np.median(radii) == pytest.approx(half_mass_radius, rel=0.03)
    assert radii.max() < 1.03 * tidal_radius
    # In equilibrium the mean of any function of r stands still: this is the second derivative of a bell's.
    x, v, a = (results[f"bodies/{name}"] for name in ("position", "velocity", "acceleration"))
    weight = np.exp(-(radii**2) / half_mass_radius**2)
    outward = np.sum(x * v, axis=1)
    terms = weight * (np.sum(v * v + x * a, axis=1) - 2 * outward**2 / half_mass_radius**2)
    assert abs(terms.mean()) < 4 * terms.std() / np.sqrt(len(terms))


@pytest.mark.parametrize("model", ["plummer", "king", "ball"])
def test_models_in_physical_units(run, model):
    keys = {"mass": 500, "half_mass_radius": 2, "virial_ratio": 0.3}
    results = start_of(run, model, 300, keys={"units": "pc_msun_kms"}, **keys)
    bodies = bodies_of(results)
    assert bodies[:, 0].sum() == pytest.approx(500)
    assert np.sort(np.linalg.norm(bodies[:, 1:4] - bodies[:, 1:4].mean(0), axis=1))[149] == pytest.approx(2)
    assert results["series/lagrangian_radii"][0, 4] == pytest.approx(2)
    potential = bodies[:, 0] @ newton(bodies, 4.30091727e-3)[1] / 2
    assert bodies[:, 0] @ np.sum(bodies[:, 4:] ** 2, axis=1) / 2 == pytest.approx(-0.3 * potential)
    assert results.attrs["bodies/velocity"]["units"] == "km/s"
    assert "0.977792 Myr" in results.stdout


def test_seeds_differ_and_one_from_the_clock_is_kept(run):
    first, second = (start_of(run, "plummer", 50, seed=seed) for seed in (2, "clock"))
    assert not np.isin(first["bodies/position"], second["bodies/position"]).any()
    printed = int(re.search("from seed ([0-9]+)", second.stdout)[1])
    assert yaml.safe_load(second.attrs["/"]["case"])["bodies"]["seed"] == printed
    assert_same_bits(second, run(second.folder / "case.yaml"))


@pytest.mark.parametrize(
    "name", ["nbabel_input128", "mcluster_king200.dat.10", "mcluster_plummer200.txt", "spreadsheet12.csv"]
)
def test_files_as_users_have_them(run, reference, expected, name):
    results = run(case(reference / "nbody/inputs" / name, end_time=0), ranks=3 if "nbabel" in name else 1)
    wanted = expected["inputs"][name]
    assert len(results["bodies/mass"]) == wanted["n"]
    assert results.attrs["bodies"]["G"] == wanted["G"]
    for quantity in ("mass", "kinetic", "potential"):
        assert results[f"series/{quantity}"][0] == pytest.approx(wanted[quantity], rel=1e-12, abs=0)


def test_a_snapshot_of_another_program(run, reference):
    path = reference / "nbody/snapshot_example.hdf5"
    with h5py.File(path) as file:
        assert np.array_equal(run(case(path, end_time=0))["bodies/position"], file["PartType1/Coordinates"])


@pytest.mark.parametrize(
    "text",
    [
        "1.0D0 0 0 0 0 0 0\n2 1 0 0 0 1 0\n.3d1 0 2 0 1 0 0",
        "# three stars that were typed by hand\na 1 0 0 0 0 0 0\nb 2 1 0 0 0 1 0\nc 3 0 2 0 1 0 0\n",
        "# x y z vx vy vz m\n# pc pc pc - - - Msun\n#9 9 9 0 0 0 1\n"
        "0 0 0 0 0 0 1\n1 0 0 0 1 0 2\n0 2 0 1 0 0 3",
        "vz;vy;vx;Z;Y;X;note;Mass (kg)\n0;0;0;0;0;0;a b;1,0\n0;1;0;0;0;1;c;2\n0;0;1;0;2;0;;3\n",
    ],
)
def test_spellings_of_one_table(run, text):
    Path("bodies.txt").write_text(text)
    assert np.allclose(bodies_of(run(case("bodies.txt", end_time=0))), np.loadtxt(GOOD_ROWS), atol=1e-16)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*GOOD_ROWS, "1 nan 0 0 0 0 0"], "bodies.txt:5: 'nan' in column 2"),
        ([*GOOD_ROWS, "-1 5 0 0 0 0 0"], "bodies.txt:5: the mass -1 is negative"),
        ([*GOOD_ROWS, "1 5 0 0 0 0"], "bodies.txt:5: this row has 6 cells"),
        (["1 5 0 0 0 0", *GOOD_ROWS], "bodies.txt:2: this row has 6 cells"),
        ([*GOOD_ROWS, "0 1 -0 0 0 0 0"], "bodies.txt:5: this body is in the same place as that on line 3"),
        (["0 1 0 0 0 0 0"], "every mass is 0"),
        ([f"0.5 {row}" for row in GOOD_ROWS], "bodies.txt:2: 8 columns and no header"),
        ([f"1 {row}" for row in GOOD_ROWS], "bodies.txt:2: 8 columns and no header"),
        (["m x y z u v w", *GOOD_ROWS], "bodies.txt:2: no column is named vx"),
        (["# x y z u v w m", *GOOD_ROWS], "bodies.txt:2: no column is named vx"),
        (["1 1e200 0 0 0 0 0", "1 0 0 0 0 0 0"], "choose units"),
        ([], "no rows"),
    ],
)
def test_bad_tables_are_refused_by_line(rows, message):
    Path("bodies.txt").write_text("\n".join(["# stars", *rows]))
    assert message in refusal(case("bodies.txt"))


@pytest.mark.parametrize(
    ("count", "files", "message"), [(9, 4, "one of the 4 files"), (2**24, 1, "never written")]
)
def test_part_of_a_snapshot_is_refused(count, files, message):
    with h5py.File("part.hdf5", "w") as file:
        file.create_group("Header").attrs["NumFilesPerSnapshot"] = np.int32(files)
        file.create_dataset("PartType1/Masses", (count,), float, fillvalue=1)
        for name in ("Coordinates", "Velocities"):
            file.create_dataset(f"PartType1/{name}", (count, 3), float)
    assert message in refusal(case("part.hdf5", softening=1))


def test_a_small_file_may_link_to_its_bodies(run):
    bodies = random_cluster(60000)
    bodies[3:, 0] = 0
    with h5py.File("halo.hdf5", "w") as file:
        file["Masses"], file["Coordinates"], file["Velocities"] = bodies[:, 0], bodies[:, 1:4], bodies[:, 4:]
    with h5py.File("link.hdf5", "w") as file:
        file["PartType1"] = h5py.ExternalLink("halo.hdf5", "/")
    results = run(case("link.hdf5", integrator="leapfrog", end_time=0))
    np.testing.assert_allclose(bodies_of(results), bodies, rtol=0, atol=1e-14)


@pytest.mark.parametrize("seed", range(4))
def test_any_body_on_top_of_a_mass_is_found(seed):
    random = np.random.default_rng(seed)
    bodies = np.zeros((512, 7))
    bodies[:, 0] = random.integers(2, size=512)
    bodies[:, 1:4] = random.permutation(np.indices((8, 8, 8)).reshape(3, -1).T)
    mass, other = np.flatnonzero(bodies[:, 0])[100], np.flatnonzero(bodies[:, 0] == seed % 2)[seed * 60]
    bodies[other, 1:4] = bodies[mass, 1:4]
    lines = re.search(r":(\d+): .* on line (\d+)", refusal(case(bodies))).groups()
    assert sorted(map(int, lines)) == sorted([mass + 1, other + 1])


def test_a_refusal_is_printed_once_on_three_ranks():
    bodies = random_cluster(300)
    bodies[250, 1:4] = bodies[7, 1:4]
    assert ":251: this body is in the same place as that on line 8" in refusal(case(bodies), ranks=3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["G=2", "units=henon"], "only one"),
        (["force_from=potential"], "has no jerk"),
        (["bodies.count=null"], "bodies.count is missing"),
        (["bodies.file=x.txt"], "not both"),
        (["bodies={file: absent.txt}"], "cannot read"),
        (["bodies.model=torus"], "plummer"),
        (["units=pc_msun_myr"], "needs bodies.mass and bodies.half_mass_radius"),
        (["law=negexp", "length=1e13"], "a million times"),
        (["end_time=1e9"], "raise output_every"),
    ],
)
def test_bad_keys_are_refused(words, message):
    assert message in refusal(case({"model": "plummer", "count": 10}), *words)


def test_idle_keys_warn(run):
    assert "step has no effect" in run(case(write_bodies(random_cluster(3)), step=0.1, end_time=0)).stderr


@pytest.mark.parametrize(
    "path", sorted(CONFIG.glob("nbody/*.yaml")) + sorted(CONFIG.glob("bench/nbody*")), ids=str
)
def test_examples(run, path):
    smaller = ["bodies.count=150"] if "count" in path.read_text() else []
    results = run(path, *smaller)
    assert np.abs(results["series/energy_error"]).max() < 1e-3
    if not smaller:
        np.testing.assert_allclose(bodies_of(results), np.loadtxt(CONFIG / "nbody/triangle.txt"), atol=1e-4)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("integrator", ["hermite", "rk4"])
def test_four_million_bodies_take_under_500_bytes_each(integrator, ranks):
    words = ["bodies.count=4e6", f"integrator={integrator}", "--ranks", ranks, "--device", "cpu"]
    printed = fieldwork("check", CONFIG / "bench/nbody_hermite.yaml", *words).stdout
    assert float(re.search("memory a rank: ([0-9.]+) GB", printed)[1]) <= 2
