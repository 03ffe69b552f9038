"""Seeded random cases: against a plain loop, and for what must not change the answer."""

import re

import numpy as np
import pytest

import program
from plain_fdtd import COMPONENTS, probe_traces

RESOLUTION = 10
MATERIALS = {
    "glass": {"eps": 3.5},
    "ferrite": {"eps": 2, "mu": 1.7},
    "brine": {"eps": 1.5, "conductivity": 3},
    "metal": {
        "eps": 2,
        "drude": [{"fp": 1.1, "gamma": 0.1}],
        "lorentz": [{"delta_eps": 1.5, "f0": 0.9, "gamma": 0.2}],
    },
}
SHAPES = [
    (70, 9, 36),
    (12, 37, 17),
    (21, 0, 18),
    (0, 25, 70),
    (130, 16, 0),
    (0, 0, 45),
    (16, 2, 3),
    (33, 35, 34),
]


def plain(values):
    return np.asarray(values).tolist()


def random_case(seed, walls=("pml", "pec", "pmc")):
    rng = np.random.default_rng(seed)
    cells = np.array(SHAPES[seed % len(SHAPES)])
    cell, boundaries = cells / RESOLUTION, {}
    for name, count in zip("xyz", cells, strict=True):
        is_periodic = count < 12 or rng.random() < 0.25
        boundaries[name] = ["periodic"] * 2 if is_periodic else plain(rng.choice(walls, 2))
    is_periodic = np.array([sides[0] == "periodic" for sides in boundaries.values()])
    is_layered = np.array([bool({"pml", "absorber"} & set(sides)) for sides in boundaries.values()])
    room = np.maximum(cell / 2 - np.where(is_layered, 0.44, 0.1), 0)

    def point():
        return plain(rng.uniform(-1, 1, 3) * room)

    return {
        "solver": "fdtd",
        "precision": "double",
        "cell": plain(cell),
        "resolution": RESOLUTION,
        "courant": 0.5,
        "boundaries": boundaries,
        **({"pml_thickness": 0.43} if is_layered.any() else {}),
        "bloch": plain(rng.uniform(-0.4, 0.4, 3) * is_periodic * (rng.random(3) < 0.5)),
        "materials": MATERIALS,
        "smoothing": "none",
        "geometry": [
            {
                "shape": "box",
                "center": point(),
                "size": plain(rng.uniform(0.2, scale, 3) * cell),
                "material": name,
            }
            for name, scale in [
                *((name, 0.9) for name in plain(rng.permutation(list(MATERIALS)))[:3]),
                ("pec", 0.25),
            ]
        ],
        "pulse": {"f0": 0.5, "tau": 0.25},
        "sources": [{"kind": "current", "component": name, "center": point()} for name in COMPONENTS],
        "monitors": {name: {"kind": "probe", "component": name, "center": point()} for name in COMPONENTS},
        "stop": {"steps": 141},
    }


def rich_case(seed):
    """With curved surfaces, absorbers, currents through the layers, and monitors that keep sums."""
    case = random_case(seed, ("pml", "pml", "absorber", "pec", "pmc"))
    rng = np.random.default_rng(seed)
    center = case["sources"][0]["center"]
    case["smoothing"] = "tensor"
    case["geometry"] += [
        {
            "shape": "cylinder",
            "center": case["sources"][1]["center"],
            "axis": "xyz"[seed % 3],
            "radius": 0.33,
            "material": "glass",
        },
        {"shape": "sphere", "center": center, "radius": 0.47, "material": "glass"},
        {"shape": "sphere", "center": case["sources"][2]["center"], "radius": 0.3, "material": "metal"},
    ]
    for source in case["sources"][2:4]:
        source["size"] = plain(np.where(np.arange(3) == rng.integers(3), np.inf, 0))
    normal = np.argmax(case["cell"])
    plane = plain(np.where(np.arange(3) == normal, 0, np.inf))
    case["monitors"]["plane"] = {"kind": "flux", "center": center, "size": plane, "frequencies": [0.4, 0.6]}
    case["monitors"]["all"] = {"kind": "dft", "frequencies": [0.5]}
    return case


def filled(case):
    sea = {"shape": "box", "center": [0, 0, 0], "size": [100] * 3, "material": "metal"}
    return {**case, "geometry": [sea, *case["geometry"]]}


def assert_close(results, other, tolerance):
    assert results.keys() == other.keys()
    for path, values in results.items():
        if path.startswith("geometry"):
            continue
        kind = path.rsplit("/", 1)[0]
        scale = max(np.max(abs(value)) for name, value in other.items() if name.startswith(kind))
        assert np.max(abs(values - other[path])) <= tolerance * max(scale, 1), path


def assert_equals_a_plain_loop(case, run, **options):
    double, single = (run(case, f"precision={precision}", **options) for precision in ("double", "single"))
    expected = probe_traces(case, re.findall("e. at [-+].", double.stdout))
    scale = max(np.max(abs(trace)) for trace in expected.values())
    for results, tolerance in [(double, 1e-11), (single, 1e-4)]:
        for name, trace in expected.items():
            assert np.max(abs(results[f"monitors/{name}/value"] - trace)) < tolerance * scale, name


@pytest.mark.parametrize("seed", range(16))
def test_two_steps_a_pass_equal_a_plain_loop(seed, run, device):
    assert_equals_a_plain_loop(random_case(seed), run, device=device)


@pytest.mark.parametrize(("seed", "material"), [(0, None), (1, {"mu": 2}), (3, {"eps": 2})])
def test_coefficients_that_are_not_stored_are_those_of_vacuum(seed, material, run, device):
    case = random_case(seed)
    case["materials"] = {"only": material} if material else {}
    case["geometry"] = [{**case["geometry"][0], "material": name} for name in case["materials"]]
    assert_equals_a_plain_loop(case, run, device=device)


@pytest.mark.parametrize("seed", [0, 1, 6, 7])
def test_a_cell_full_of_poles_equals_a_plain_loop(seed, run, device):
    assert_equals_a_plain_loop(filled(random_case(seed)), run, device=device)


@pytest.mark.parametrize("seed", [0, 1, 7])
def test_a_cell_full_of_poles_is_the_same_on_any_device_and_ranks(seed, run, device):
    case = filled(rich_case(seed))
    alone = run(case, device=device)
    words = ["run", program.case_file(case), "-o", "parts.out", "--device", device]
    program.fieldwork(*words, "--max-steps", 51, ranks=2, status=75)
    program.assert_same_bits(alone, program.run(case, "--resume", folder="parts.out", device=device, ranks=3))
    assert_close(alone, run(case), 1e-12)


@pytest.mark.parametrize("seed", [0, 2])
def test_stiff_poles_equal_a_plain_loop(seed, run, device):
    case = random_case(seed)
    case["materials"] = {name: {"eps": 9, "drude": [{"fp": 12, "gamma": 0.3}]} for name in MATERIALS}
    assert_equals_a_plain_loop(case, run, device=device)


@pytest.mark.parametrize("source", [0, 1, 3, 4])
def test_a_line_with_one_polarization_equals_a_plain_loop(source, run, device):
    case = {**random_case(5), "bloch": [0, 0, 0]}
    case |= {"geometry": case["geometry"][:-1], "sources": [case["sources"][source]]}
    assert_equals_a_plain_loop(case, run, device=device)


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_the_polarizations_of_a_plane_add_up(seed, run, device):
    case = {**rich_case(seed), "bloch": [0, 0, 0]}
    flat = case["cell"].index(0)
    across = {"e" + "xyz"[flat], "h" + "xyz"[flat - 1], "h" + "xyz"[flat - 2]}
    both = run(case, device=device)
    for names in across, set(COMPONENTS) - across:
        sources = [source for source in case["sources"] if source["component"] in names]
        alone = run({**case, "sources": sources}, device=device, ranks=2 if names is across else 1)
        for name in COMPONENTS:
            whole = both[f"monitors/all/{name}"]
            assert np.max(abs(alone[f"monitors/all/{name}"] - whole * (name in names))) < 1e-12 * np.max(
                abs(whole)
            )


@pytest.mark.parametrize("seed", range(8))
def test_ranks_and_threads_do_not_change_a_bit(seed, run, device):
    case = {**rich_case(seed), "precision": "single"}
    alone = run(case, device=device, env={"OMP_NUM_THREADS": "3"})
    program.assert_same_bits(
        alone, run(case, device=device, ranks=2 + seed % 3, env={"OMP_NUM_THREADS": "1"})
    )


@pytest.mark.parametrize("seed", range(3))
def test_ranks_exchange_enough_around_small_objects(seed, run, device):
    rng = np.random.default_rng(seed)
    cell = np.array([4.2, 3, 3.5])
    walls = [["periodic"] * 2, ["pmc", "pml"], ["pml", "pmc"]]
    case = small_case(
        precision="single",
        cell=plain(cell),
        boundaries={name: walls[rng.integers(3)] for name in "xyz"},
        pml_thickness=0.5,
        geometry=[
            {
                "shape": "sphere",
                "center": plain(rng.uniform(-0.52, 0.52, 3) * cell),
                "radius": 0.17,
                "material": name,
            }
            for name in ["glass", "metal"] * 12
        ],
        sources=[{"kind": "current", "component": "ey", "center": [x, 0.1, 0.2]} for x in (-1, 1)],
        monitors={"all": {"kind": "dft", "frequencies": 0.5}},
        stop={"steps": 90},
    )
    program.assert_same_bits(run(case, device=device), run(case, device=device, ranks=4))


@pytest.mark.parametrize("seed", range(6))
def test_monitors_that_cross_the_faces_of_slabs_have_the_bits_of_one_rank(seed, run, device):
    rng = np.random.default_rng(seed)
    cell = np.array([4.2, 3, 3.5])
    case = small_case(
        cell=plain(cell),
        boundaries={name: ["periodic", "pmc", "pec"][rng.integers(3)] for name in "xyz"},
        sources=[{"kind": "current", "component": name, "center": [0.3, 0.1, 0.2]} for name in ("ey", "hx")],
        monitors={},
        stop={"steps": 90},
    )
    for number in range(4):
        ends = np.sort(np.clip(rng.uniform(-0.7, 0.7, (2, 3)), -0.5, 0.5), axis=0) * cell
        box = {"center": plain(ends.mean(axis=0)), "size": plain(ends[1] - ends[0])}
        case["monitors"][f"box{number}"] = {"kind": "dft", "frequencies": 0.5, **box}
    program.assert_same_bits(run(case, device=device), run(case, device=device, ranks=4))


@pytest.mark.parametrize(
    ("cell", "walls", "threads"),
    [
        ([48, 4.5, 4], "pml", 4),  # rows so long that a tile is marched in columns
        ([8, 6.1, 2.1], "periodic", 12),  # tiles side by side along y
        ([4, 4.1, 4], "pmc", 24),  # tiles of a plane or two
        ([30, 0, 12], "pml", 5),
    ],
)
def test_tiles_of_any_shape_have_the_bits_of_one_thread(cell, walls, threads, run):
    places = [("ex", -1.1, -0.5), ("hy", 0, 0.1), ("ez", 1.2, 0.4)]
    case = small_case(
        cell=cell,
        boundaries=walls,
        geometry=[
            {"shape": "sphere", "radius": 0.9, "material": "glass"},
            {"shape": "sphere", "center": [1, 0, 0.3], "radius": 0.7, "material": "metal"},
        ],
        sources=[
            {"kind": "current", "component": name, "center": [0.3, y * (cell[1] > 0), z]}
            for name, y, z in places
        ],
        monitors={
            "all": {"kind": "dft", "frequencies": 0.5, "size": [1, np.inf, np.inf]},
            **{name: {"kind": "probe", "component": name, "center": [0.5, 0, z]} for name, _, z in places},
        },
        stop={"steps": 80},  # a whole chunk, which a team of threads takes, and part of one
    )
    alone = run(case, env={"OMP_NUM_THREADS": "1"})
    for ranks in 1, 2:
        crowd = {"OMP_NUM_THREADS": str(threads // ranks), "OMP_WAIT_POLICY": "passive"}
        program.assert_same_bits(alone, run(case, ranks=ranks, env=crowd))


@pytest.mark.parametrize("seed", range(16))
def test_the_gpu_agrees_with_the_cpu(seed, run, gpu):
    case = {**rich_case(seed), "precision": "single" if seed < 8 else "double"}
    assert_close(run(case, device=gpu), run(case), 1e-6 if seed < 8 else 1e-13)


@pytest.mark.parametrize("seed", range(8, 14))
def test_a_run_resumes_on_other_ranks_and_can_be_extended(seed, run, device):
    case = rich_case(seed)
    path = program.case_file(case)
    words = ["-o", "parts.out", "--resume"]
    program.fieldwork("run", path, *words, "--max-steps", 37 + seed, "--device", device, ranks=3, status=75)
    program.fieldwork("run", path, "stop.steps=75", *words, "--device", "cpu")
    parts = program.run(case, "--resume", folder="parts.out", device=device, ranks=2)
    assert_close(parts, run(case, device=device), 1e-12)


@pytest.mark.parametrize(("seed", "ranks"), [(1, 1), (2, 1), (3, 2), (4, 3)])
def test_a_run_with_ghosts_beyond_its_walls_resumes_bit_for_bit(seed, ranks, run, device):
    case = rich_case(seed)
    words = ["run", program.case_file(case), "-o", "parts.out", "--device", device]
    program.fieldwork(*words, "--max-steps", 37 + seed, ranks=ranks, status=75)
    parts = program.run(case, "--resume", folder="parts.out", device=device, ranks=ranks)
    program.assert_same_bits(parts, run(case, device=device))


@pytest.mark.parametrize(
    "material",
    [
        {"eps": 9, "drude": [{"fp": 15, "gamma": 0.05}]},
        {"lorentz": [{"delta_eps": 0.3, "f0": 4.2, "gamma": 0.01}]},
    ],
)
def test_stiff_poles_on_a_bloch_wall_act_as_they_do_inside(material, run, device):
    def trace(shift, ranks=1):
        case = small_case(
            cell=[0.3, 0, 2],
            boundaries="periodic",
            bloch=[0, 0, 0.2],
            materials={"stiff": material},
            geometry=[{"shape": "box", "center": [0, 0, shift], "size": [1, 1, 0.4], "material": "stiff"}],
            sources=[{"kind": "current", "component": "ex", "center": [0, 0, shift - 0.73]}],
            monitors={"at": {"kind": "probe", "component": "ex", "center": [0, 0, shift - 0.5]}},
            stop={"steps": 1000},
        )
        return run(case, device=device, ranks=ranks)["monitors/at/value"]

    inside, on_wall = trace(0), trace(1)
    assert np.max(abs(on_wall - inside)) < 1e-10 * np.max(abs(inside))
    assert np.array_equal(trace(1, ranks=2), on_wall)


@pytest.mark.parametrize("seed", [0, 2, 7])
def test_turning_the_axes_turns_the_answer(seed, run):
    def turn(value, key=""):
        if isinstance(value, dict):
            return {
                turn(name, "axis") if key == "boundaries" else name: turn(item, name)
                for name, item in value.items()
            }
        if key in ("cell", "bloch", "center", "size"):
            return [value[2], value[0], value[1]]
        if key in ("component", "axis"):
            return value[:-1] + "yzx"["xyz".index(value[-1])]
        return [turn(item) for item in value] if isinstance(value, list) else value

    case = rich_case(seed)
    results, turned = run(case), run(turn(case))
    for name in COMPONENTS:
        assert np.allclose(
            turned[f"monitors/{name}/value"], results[f"monitors/{name}/value"], rtol=0, atol=1e-8
        )
        field = turned[f"monitors/all/{turn(name, 'component')}"].transpose(0, 3, 1, 2)
        assert np.allclose(field, results[f"monitors/all/{name}"], rtol=0, atol=1e-7)
    assert np.allclose(turned["monitors/plane/flux"], results["monitors/plane/flux"], rtol=1e-8)


def small_case(**keys):
    return {
        "solver": "fdtd",
        "precision": "double",
        "resolution": RESOLUTION,
        "materials": MATERIALS,
        "pulse": {"f0": 0.5, "tau": 0.25},
        "stop": {"steps": 150},
        **keys,
    }


def test_the_tensor_is_reciprocal_even_for_currents_in_cut_cells(run):
    ends = [
        {"component": "ex", "center": [0.31, 0.33, 0.22]},
        {"component": "ez", "center": [-0.2, 0.41, -0.23]},
    ]
    case = small_case(
        cell=[1.6, 1.6, 1.6],
        boundaries="pec",
        geometry=[{"shape": "sphere", "radius": 0.5, "material": "glass"}],
    )
    there, back = (
        run(
            {
                **case,
                "sources": [{"kind": "current", **source}],
                "monitors": {"far": {"kind": "probe", **probe}},
            }
        )["monitors/far/value"]
        for source, probe in (ends, ends[::-1])
    )
    assert np.max(abs(there)) > 0.1
    assert np.max(abs(there - back)) < 1e-11


@pytest.mark.parametrize(("wall", "component"), [("pmc", "ex"), ("pec", "ez"), ("pec", "hy"), ("pmc", "hz")])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_mirror_wall_gives_half_of_a_symmetric_cell(wall, component, side, run):
    def traces(shift, **keys):
        def at(x, y, z):
            return [x, y, z + shift]

        balls = [("glass", at(0, 0, 0), 0.53), ("metal", at(0.5, 0.4, 0), 0.26)]
        results = run(
            small_case(
                pml_thickness=0.4,
                geometry=[
                    {"shape": "sphere", "center": c, "radius": r, "material": name} for name, c, r in balls
                ],
                sources=[{"kind": "current", "component": component, "center": at(0.12, -0.5, 0)}],
                monitors={
                    name: {"kind": "probe", "component": name, "center": at(0.3, 0.2, -0.03 * side)}
                    for name in COMPONENTS
                },
                **keys,
            )
        )
        return np.array([results[f"monitors/{name}/value"] for name in COMPONENTS])

    whole = traces(0, cell=[2, 2, 2.4])
    half = traces(0.6 * side, cell=[2, 2, 1.2], boundaries={"z": ["pml", wall][::side]})
    assert np.max(abs(half - whole)) < 1e-9 * np.max(abs(whole))


def test_a_sweep_equals_its_members_run_apart_and_resumes_between_them(run, device):
    vectors = [[0, 0, 0], [0.2, 0.1, 0.3], [0.5, 0, 0]]
    case = small_case(
        cell=[1, 2, 0],
        boundaries="periodic",
        geometry=[{"shape": "cylinder", "center": [0.4, 0.9, 0], "radius": 0.3, "material": "metal"}],
        sources=[{"kind": "current", "component": "ex", "center": [0.5, 0.1, 0]}],
        monitors={"at": {"kind": "probe", "component": "hz"}, "all": {"kind": "dft", "frequencies": 0.4}},
    )
    path = program.case_file({**case, "bloch": vectors}, "sweep.yaml")
    program.fieldwork("run", path, "--max-steps", 201, "--device", device, status=75)
    sweep = program.run(path, "--resume", folder="sweep.out", device=device, ranks=2)
    for member, vector in enumerate(vectors):
        alone = run({**case, "bloch": vector}, device=device)
        for name in ("at/value", "all/ey"):
            assert np.allclose(
                sweep[f"monitors/{name}"][member], alone[f"monitors/{name}"], rtol=0, atol=1e-11
            )


@pytest.mark.parametrize("eps", [19, 100, 10000])
def test_a_closed_cell_keeps_its_energy_at_any_contrast(eps, run):
    case = small_case(
        cell=[2, 2, 0],
        boundaries="pec",
        materials={"dense": {"eps": eps}},
        geometry=[{"shape": "sphere", "center": [0.03, 0.11, 0], "radius": 0.57, "material": "dense"}],
        sources=[{"kind": "current", "component": "ex", "center": [0.31, 0.52, 0]}],
        stop={"steps": 20000},
    )
    assert 0.5 < float(re.search(r"with (\S+) of the peak", run(case).stdout)[1]) < 1.5


@pytest.mark.parametrize(("count", "bloch"), [(1, 0), (3, 0.2), (19, 0), (19, 0.2)])
def test_fourier_sums_are_those_of_a_probes_samples_wherever_a_run_pauses(count, bloch, run, device):
    at = {"center": [0.2, 0.1, 0.3]}
    band = {"from": 0.3, "to": 0.7, "count": count}
    case = small_case(
        cell=[1, 1.2, 1.6],
        boundaries="periodic",
        bloch=[bloch, 0, 0],
        sources=[{"kind": "current", "component": "ey"}],
        monitors={
            "probe": {"kind": "probe", "component": "ey", **at},
            "sums": {"kind": "dft", "components": "ey", "size": [0, 0, 0], "frequencies": band, **at},
            "pauses": {"kind": "frames", "every": 2.1, "size": [0, 0, 0]},
        },
    )
    results = run(case, device=device)
    frequency = results["monitors/sums/frequency"]
    time, value = (results[f"monitors/probe/{name}"][1::2] for name in ("time", "value"))
    fine = np.linspace(0, 3, 3001)
    pulse = np.exp(-8 * (fine - 1.5) ** 2) * np.sin(np.pi * (fine - 1.5))
    transform, spectrum = (
        np.exp(2j * np.pi * np.outer(frequency, t)) @ v * (t[1] - t[0])
        for t, v in ((time, value), (fine, pulse))
    )
    assert np.allclose(results["monitors/sums/ey"].ravel(), transform / spectrum, rtol=1e-6, atol=0)
