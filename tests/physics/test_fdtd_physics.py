"""Each feature against a closed form."""

import re
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from scipy import optimize, special

import program
from program import CONFIG

INF = float("inf")
SHEET = [INF, INF, 0]


def film(eps, mu, thickness, frequency, k=0.0, is_p=False):
    """The amplitudes of tangential E that a film in vacuum reflects and transmits, at its two faces."""
    w = 2 * np.pi * frequency
    outside, inside = (np.sqrt(w**2 * square - (2 * np.pi * k) ** 2 + 0j) for square in (1, eps * mu))
    ratio = eps * outside / inside if is_p else inside / (mu * outside)
    r, turn = (1 - ratio) / (1 + ratio), np.exp(1j * inside * thickness)
    return r * (1 - turn**2) / (1 - (r * turn) ** 2), (1 - r**2) * turn / (1 - (r * turn) ** 2), outside


def film_case(material, sign=1, polarization="x", **keys):
    monitor = {"kind": "flux", "size": SHEET, "frequencies": {"from": 0.6, "to": 1, "count": 5}}
    return {
        "solver": "fdtd",
        "cell": [0, 0, 4],
        "resolution": 80,
        "pml_thickness": 1,
        "materials": {"film": material},
        "geometry": [{"shape": "box", "size": [INF, INF, 0.311], "material": "film"}],
        "pulse": {"f0": 0.8, "tau": 1.6},
        "sources": [
            {
                "kind": "plane_wave",
                "direction": "+z" if sign > 0 else "-z",
                "polarization": polarization,
                "center": [0, 0, -0.603 * sign],
                "size": SHEET,
            }
        ],
        "monitors": {
            "back": {**monitor, "center": [0, 0, -0.807 * sign]},
            "front": {**monitor, "center": [0, 0, 0.704 * sign]},
        },
        "stop": {"time": 60, "decay": 1e-11},
        **keys,
    }


def film_error(results, eps, mu=1, k=0.0, is_p=False):
    frequency = results["monitors/back/frequency"]
    r, t, kz = film(eps, mu, 0.311, frequency, k, is_p)
    errors = [
        results["monitors/back/backward"] - r * np.exp(1j * kz * (0.603 + 0.807 - 0.311)),
        results["monitors/front/forward"] - t * np.exp(1j * kz * (0.603 + 0.704 - 0.311)),
        results["monitors/back/forward"],
        abs(results["monitors/front/fraction"]) - abs(t) ** 2,
    ]
    return np.max(np.abs(errors))


@pytest.mark.parametrize(
    ("polarization", "sign", "bloch"),
    [
        ("x", 1, [0, 0, 0]),
        ("y", -1, [0, 0, 0]),
        ("s", 1, [0.2, 0.15, 0]),
        ("p", -1, [0.2, -0.15, 0]),
        ("x", 1, [0, 0.25, 0]),
    ],
)
def test_a_magnetic_conducting_film_has_the_right_amplitudes(polarization, sign, bloch, run, device):
    case = film_case({"eps": 3, "mu": 1.5, "conductivity": 2}, sign, polarization, bloch=bloch)
    runs = [run(case, f"resolution={n}", device=device) for n in (40, 80)]
    eps = 3 + 1j / (np.pi * runs[0]["monitors/back/frequency"])
    coarse, fine = (
        film_error(results, eps, 1.5, np.hypot(*bloch[:2]), polarization == "p") for results in runs
    )
    assert coarse / fine > 3.4, "the error is that of the grid alone"
    assert runs[1]["grid/steps"] < 60 * 160, "the decay ends it"


def test_a_film_converges_at_second_order(run):
    errors = [film_error(run(film_case({"eps": 6}), f"resolution={n}"), 6) for n in (40, 80, 160)]
    assert 3.4 < errors[0] / errors[1] < 4.6
    assert 3.4 < errors[1] / errors[2] < 4.6


def test_a_curved_surface_converges_at_second_order(run):
    def mismatch(f):  # of Hz and its slope over eps, for a rod of eps 6 and radius 1, at azimuthal order 4
        x, n = 2 * np.pi * f, np.sqrt(6)
        return special.jvp(4, n * x) * special.hankel1(4, x) / n - special.jv(4, n * x) * special.h1vp(4, x)

    exact = optimize.root(lambda f: np.array([mismatch(complex(*f))]).view(float), [0.45, -0.005]).x[0]
    at = {"component": "hz", "center": [0.8, 0.03, 0]}
    case = {
        "solver": "fdtd",
        "cell": [5, 5, 0],
        "pml_thickness": 1,
        "materials": {"rod": {"eps": 6}},
        "geometry": [{"shape": "cylinder", "radius": 1, "material": "rod"}],
        "pulse": {"f0": 0.45, "tau": 2},
        "sources": [{"kind": "current", **at}],
        "monitors": {"rod": {"kind": "resonances", "band": [0.35, 0.55], **at}},
        "stop": {"time": 100},
    }
    errors = [
        np.min(abs(run(case, f"resolution={n}")["monitors/rod/frequency"] / exact - 1)) for n in (10, 20, 40)
    ]
    assert errors[2] < 1e-3
    assert errors[0] / errors[2] > 12


def test_an_absorber_swallows_a_wave(run, device):
    results = run(film_case({"eps": 1}, boundaries="absorber"), device=device)
    assert np.max(abs(results["monitors/front/backward"])) < 1e-2
    assert np.allclose(results["monitors/front/fraction"], 1, atol=1e-3)


def metal_case(metal, geometry, component="hz", **keys):
    return {
        "solver": "fdtd",
        "cell": [3, 3, 0],
        "resolution": 20,
        "materials": {"metal": metal},
        "geometry": [{**shape, "material": "metal"} for shape in geometry],
        "pulse": {"f0": 0.8, "tau": 0.5},
        "sources": [{"kind": "current", "component": component, "center": [0, 0.1, 0]}],
        **keys,
    }


HALF_SPACE = {"shape": "box", "center": [0, -5, 0], "size": [INF, 10, INF]}


@pytest.mark.parametrize(
    ("metal", "shape", "damped"),
    [
        ({"drude": {"fp": 1}}, {"shape": "box", "size": [INF, 0.05, INF]}, "ey at -x, ey at +x"),
        (
            {"eps": 2, "lorentz": {"delta_eps": 3, "f0": 0.6}},
            {"shape": "polygon", "vertices": [[-5, -2], [5, 2], [5, -9], [-5, -9]]},
            "ey at -x, ey at +x",
        ),
    ],
)
def test_a_metal_may_run_into_the_pml(metal, shape, damped, run, device):
    case = metal_case(metal, [shape], stop={"time": 300})
    said = run(case, device=device).stdout
    assert f"to stay stable: {damped}\n" in said
    assert float(re.search(r"with (\S+) of the peak", said)[1]) < 0.1
    plain = program.fieldwork(
        "run", program.case_file(case), "pml_damps_poles=false", "--device", "cpu", status=1
    )
    assert "diverge" in plain.stderr


@pytest.mark.parametrize(("component", "most_db"), [("hz", -60), ("ez", -85)])
def test_a_metal_half_space_echoes_little_from_the_pml(component, most_db, run):
    case = metal_case(
        {"eps": 4, "drude": {"fp": 4, "gamma": 0.03}},
        [HALF_SPACE],
        component,
        pulse={"f0": 0.5, "tau": 1},
        monitors={"at": {"kind": "probe", "component": component, "center": [0.8, 0.1, 0]}},
        stop={"time": 20},
    )
    near, far = (run(case, f"cell.0={length}")["monitors/at/value"] for length in (3, 16))
    assert 20 * np.log10(np.max(abs(near - far)) / np.max(abs(far))) < most_db


@pytest.mark.parametrize(("center", "thickness"), [(0, 0), (0.004, 0), (0.00625, 0), (0.008, 0.005)])
def test_a_perfect_conductor_thinner_than_a_cell_reflects_all(center, thickness, run, device):
    plate = {"shape": "box", "center": [0, 0, center], "size": [INF, INF, thickness], "material": "pec"}
    results = run(film_case({}, geometry=[plate]), device=device)
    assert np.allclose(results["monitors/back/fraction"], -1, atol=1e-4)
    assert not results["monitors/front/flux"].any()


def grating_transmission(run, device, geometry, polarization="x"):
    results = run(film_case({}, polarization=polarization, cell=[0.2, 0, 4], geometry=geometry,
                            boundaries={"x": "periodic"}), device=device)  # fmt: skip
    assert "no effect" not in results.stderr
    return results["monitors/front/fraction"]


@pytest.mark.parametrize(("center", "thickness"), [(0, 0.1), (0, 0), (0.008, 0.005)])
def test_a_slit_that_is_flush_with_its_conducting_plate_is_open(center, thickness, run, device):
    def box(material, width, height):
        return {"shape": "box", "center": [0, 0, center], "size": [width, INF, height], "material": material}

    flush, through = (
        grating_transmission(run, device, [box("pec", INF, thickness), box("vacuum", 0.1, height)])
        for height in (thickness, 0.5)
    )
    assert np.all(through > 0.7)
    assert np.allclose(flush, through, atol=1e-6)


def test_hollows_that_touch_in_a_conductor_have_no_wall_between_them(run, device):
    halves = [
        {"shape": "box", "center": [0, 0, z], "size": [INF, INF, 6], "material": "vacuum"} for z in (-3, 3)
    ]
    results = run(film_case({}, background="pec", geometry=halves), device=device)
    assert np.allclose(results["monitors/front/fraction"], 1, atol=1e-4)


def test_a_grid_of_conducting_wires_between_the_nodes_is_an_inductance(run, device):
    wire = {
        "shape": "cylinder",
        "axis": "y",
        "center": [0.004, 0, 0.005],
        "radius": 0.0025,
        "material": "pec",
    }
    # One line of nodes acts as a wire of radius 0.2 h, which this one has.
    reactance = 0.2 * np.linspace(0.6, 1, 5) * np.log(0.2 / (2 * np.pi * 0.0025))
    expected = 4 * reactance**2 / (1 + 4 * reactance**2)
    assert np.allclose(grating_transmission(run, device, [wire], "y"), expected, rtol=0.03)


@pytest.mark.parametrize(("direction", "polarization"), [("+x", "y"), ("-y", "z"), ("-z", "y"), ("+y", "x")])
def test_an_empty_total_field_box_holds_a_unit_wave_and_leaks_nothing(direction, polarization, run, device):
    case = {
        "solver": "fdtd",
        "cell": [2.5, 8 / 3, 3],
        "resolution": 12,
        "pml_thickness": 0.5,
        "background": "water",
        "materials": {"water": {"eps": 1.77, "mu": 1.1}},
        "pulse": {"f0": 0.5, "tau": 0.6},
        "sources": [
            {
                "kind": "plane_wave",
                "direction": direction,
                "polarization": polarization,
                "size": [0.8, 1, 1.1],
            }
        ],
        "monitors": {
            "out": {"kind": "flux", "size": [1.2, 1.4, 1.6], "frequencies": [0.4, 0.6]},
            "in": {
                "kind": "dft",
                "size": [0, 0, 0],
                "components": f"e{polarization}",
                "frequencies": [0.4, 0.6],
            },
        },
        "stop": {"time": 14},
    }
    results = run(case, device=device)
    assert np.max(abs(results["monitors/out/cross_section"])) < 1e-10
    assert np.allclose(abs(results[f"monitors/in/e{polarization}"]), 1, atol=1e-4)


def mie_efficiency(eps, x):
    n, m = np.arange(1, 12)[:, None], np.sqrt(eps + 0j)

    def riccati(function, z):
        return z * function(n, z), function(n, z) + z * function(n, z, derivative=True)

    (psi, dpsi), (inner, dinner), (chi, dchi) = (
        riccati(special.spherical_jn, x),
        riccati(special.spherical_jn, m * x),
        riccati(special.spherical_yn, x),
    )
    xi, dxi = psi + 1j * chi, dpsi + 1j * dchi
    a = (m * inner * dpsi - psi * dinner) / (m * inner * dxi - xi * dinner)
    b = (inner * dpsi - m * psi * dinner) / (inner * dxi - m * xi * dinner)
    return 2 / x**2 * np.sum((2 * n + 1) * (abs(a) ** 2 + abs(b) ** 2), axis=0)


def metal_sphere_errors(run, resolution, *words, **options):
    """A quarter of it, between an electric and a magnetic wall."""
    center = [-0.6, -0.6, 0]
    results = run(
        CONFIG / "fdtd/mie.yaml",
        f"resolution={resolution}",
        "cell=[1.2,1.2,2.4]",
        "pml_thickness=0.4",
        "boundaries={x: [pec, pml], y: [pmc, pml]}",
        "materials.glass={eps: 2, drude: {fp: 1.5, gamma: 0.1}}",
        f"geometry.0.center={center}",
        f"sources.0.center={center}",
        f"monitors.scattered.center={center}",
        "sources.0.size=[1.2,1.2,1.2]",
        "monitors.scattered.size=[1.4,1.4,1.4]",
        "stop.time=25",
        *words,
        **options,
    )
    f = results["monitors/scattered/frequency"]
    exact = mie_efficiency(2 - 1.5**2 / (f**2 + 0.1j * f), np.pi * f)
    return 4 * results["monitors/scattered/cross_section"] / (np.pi / 4) / exact - 1


def test_a_metal_sphere_scatters_as_mie_says(run, device):
    def rms(*words):
        return np.sqrt(np.mean(metal_sphere_errors(run, *words, device=device) ** 2))

    coarse, fine = rms(20), rms(40)
    assert fine < 0.6 * coarse, "curved metal converges at first order"
    assert coarse < rms(20, "smoothing=none")


def test_the_far_field_of_an_electric_and_a_magnetic_dipole_has_the_right_phase(run):
    place = np.array([0.1, -0.15, 0.05])
    results = run(
        CONFIG / "fdtd/dipole.yaml",
        "cell=[2.4,2.4,2.4]",
        "pml_thickness=0.4",
        f"sources=[{{kind: current, component: ex, center: {place.tolist()}}},"
        " {kind: current, component: hy, amplitude: 0.5}]",
        "monitors.pattern.frequencies=0.6",
        "monitors.pattern.phi=[20, 130, 260]",
    )
    theta, phi = np.meshgrid(
        *(np.radians(results[f"monitors/pattern/{name}"]) for name in ("theta", "phi")), indexing="ij"
    )
    k = 2 * np.pi * 0.6
    delay = np.exp(
        -1j
        * k
        * (np.sin(theta) * (place[0] * np.cos(phi) + place[1] * np.sin(phi)) + place[2] * np.cos(theta))
    )
    e_theta = 0.3j * (np.cos(theta) * np.cos(phi) * delay + 0.5 * np.cos(phi))
    e_phi = 0.3j * (-np.sin(phi) * delay - 0.5 * np.cos(theta) * np.sin(phi))
    assert np.max(abs(results["monitors/pattern/e_theta"][0] - e_theta)) < 0.006
    assert np.max(abs(results["monitors/pattern/e_phi"][0] - e_phi)) < 0.006


def test_frames_hold_what_a_probe_sees_and_are_listed_for_paraview(device):
    words = [
        "resolution=10",
        "cell=[6,5,0]",
        "pml_thickness=0.5",
        "pulse.tau=0.5",
        "monitors={movie: {kind: frames, every: 1.5, center: [1, 0, 0], size: [2, 1, 0]},"
        " at: {kind: probe, component: ez, center: [0.3, -0.4, 0]}}",
        "stop.time=8",
    ]
    case = CONFIG / "fdtd/ring_ez.yaml"
    program.fieldwork("run", case, *words, "-o", "film", "--max-steps", 71, "--device", device, status=75)
    results = program.run(case, *words, "--resume", folder="film", device=device, ranks=3)
    assert results["monitors/movie/time"] == pytest.approx([1.5, 3, 4.5, 6, 7.5])
    listed = {item.text.strip() for item in ElementTree.parse("film/movie.xmf").iter("DataItem")}
    for number, time in enumerate(results["monitors/movie/time"]):
        name = f"snapshots/movie_{number:06}.h5"
        frame = program.Results("film", name)
        assert f"{name}:/ez" in listed
        assert frame["ez"].shape == (1, 11, 21)
        assert (frame["x"][3], frame["y"][1]) == pytest.approx((0.3, -0.4))
        assert frame["ez"][0, 1, 3] == results["monitors/at/value"][round(time / 0.05) - 1]
