"""Gauge observables and pure-gauge chains."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lattice_tools as tools
import program
from lattice_tools import GPU_IF_LONG, assert_average, case, on_split
from program import CONFIG, assert_same_bits, fieldwork, refusal


@pytest.mark.parametrize(
    "size", [[2, 2, 2, 2], [6, 10, 2, 4], [16, 8, 4, 2], [12, 20, 2, 6], [22, 22, 2, 2]], ids=str
)
@GPU_IF_LONG
def test_loops_on_any_shape(run, device, size):
    links = tools.random_links(size, seed=1)
    given = case(start=tools.write_nersc("u", links), measure={"wilson_loops": [2, size[3]]})
    for precision, tolerance in [("double", 1e-13), ("single", 1e-6)]:
        results = run(given, f"precision={precision}", device=device)
        assert abs(results["series/plaquette"][0] - tools.plaquette(links)) < tolerance
        assert (
            abs(results["series/polyakov"][0] - tools.mean_trace(tools.line(links, 3, size[3]))) < tolerance
        )
        loops = [
            [np.mean([tools.loop(links, mu, 3, r, t + 1) for mu in range(3)]) for t in range(size[3])]
            for r in (1, 2)
        ]
        assert_allclose(results["measurements/wilson_loops"][0], loops, rtol=0, atol=tolerance)


def test_observables_are_gauge_invariant(run, device):
    links = tools.random_links([4, 6, 4, 4], seed=2)
    files = [tools.write_nersc("a", links), tools.write_nersc("b", tools.gauge_transformed(links, seed=3))]
    measure = {"wilson_loops": [2, 3], "flow": {"until": 0.1}, "pion": True}
    results = run(case(start=files, quarks={"kappa": 0.12, "flux": 1}, measure=measure), device=device)
    assert abs(np.diff(results["series/link_trace"])[0]) > 0.3
    for path in ("series/plaquette", "series/polyakov", *(f"measurements/{name}" for name in INVARIANTS)):
        assert_allclose(results[path][0], results[path][1], rtol=1e-8, atol=1e-13, err_msg=path)


INVARIANTS = ["wilson_loops", "flow/e_plaquette", "flow/e_clover", "flow/q", "pion"]


def test_two_crossed_fluxes_have_a_charge_of_two_and_do_not_flow(run, device):
    along_first, along_second = tools.flux_phases(8, 8, 1)
    phases = np.ones((8, 8, 8, 8, 4), complex)
    phases[..., 0], phases[..., 1] = along_first, along_second
    phases[..., 2], phases[..., 3] = along_first[..., None, None], along_second[..., None, None]
    links = np.stack([phases, phases.conj(), np.ones_like(phases)], -1)[..., None] * np.eye(3)
    results = run(case(start=tools.write_nersc("u", links), measure={"flow": {"until": 0.04}}), device=device)
    b = 2 * np.pi / 64
    assert_allclose(results["measurements/flow/q"], [[2 * (np.sin(b) / b) ** 2] * 3], rtol=1e-12)
    assert_allclose(results["measurements/flow/time"], [0, 0.02, 0.04])


def test_the_twist_of_unit_links(run, device):
    results = run(case(size=[6, 4, 2, 2], twist=1.3), device=device)
    assert abs(results["series/plaquette"][0] - (1 - (1 - np.cos(1.3)) / (9 * 6))) < 1e-14


@pytest.mark.parametrize("twist", [0, 2.1])
@GPU_IF_LONG
def test_overrelaxation_keeps_the_action(run, device, twist):
    start = case(size=[8, 4, 4, 6], start="hot", twist=twist)
    update = {"algorithm": "overrelaxation", "thermalize": 0, "count": 3}
    before, after = run(start, device=device), run(start | {"beta": 6, "update": update}, device=device)
    assert_allclose(after["series/plaquette"], before["series/plaquette"][0], rtol=0, atol=1e-13)
    assert len(set(after["series/link_trace"])) == 3


def one_plaquette_mean(beta):
    """Of Re tr U / 3 under the weight exp(beta Re tr U / 3), by Weyl's integration formula."""
    a, b = np.meshgrid(*[np.linspace(0, 2 * np.pi, 64, endpoint=False)] * 2)
    trace = (np.cos(a) + np.cos(b) + np.cos(a + b)) / 3
    weight = (np.sin((a - b) / 2) * np.sin(a + b / 2) * np.sin(a / 2 + b)) ** 2 * np.exp(beta * trace)
    return (trace * weight).sum() / weight.sum()


@pytest.mark.parametrize("algorithm", ["heatbath", "metropolis"])
@pytest.mark.parametrize("beta", [0, 1.5])
@GPU_IF_LONG
def test_strong_coupling_gives_the_mean_of_one_plaquette(run, device, algorithm, beta):
    update = {"algorithm": algorithm, "overrelaxation": 0, "thermalize": 20, "count": 400}
    results = run(case(size=[8, 8, 4, 4], beta=beta, precision="single", update=update), device=device)
    mean = one_plaquette_mean(beta)
    assert_average(results, "plaquette", mean + 4 * mean**5)  # with the cubes that a plaquette lies in
    assert results["averages/plaquette/error"] < 3e-4


CHAIN = case(
    size=[8, 4, 6, 8],
    start="hot",
    beta=5.8,
    update={"overrelaxation": 1, "thermalize": 2, "count": 4},
    measure={"every": 2, "wilson_loops": [3, 3], "flow": {"until": 0.02}},
    save={"every": 2},
)


def assert_same_run(results, other):
    assert_same_bits(results, other)
    saved = [
        {path.name: path.read_bytes() for path in one.folder.glob("snapshots/*")} for one in (results, other)
    ]
    assert saved[0] and saved[0] == saved[1]


@pytest.mark.parametrize(
    ("split", "words"),
    [
        ([1, 3], ["precision=single"]),
        ([4, 1], ["save.format=ildg"]),
        ([3, 3], ["size=[4,4,8,10]"]),
        ([2, 2], ["update.algorithm=metropolis", "twist=0.7", "measure=null"]),
    ],
    ids=str,
)
@GPU_IF_LONG
def test_a_chain_is_the_same_on_any_split(run, device, split, words):
    whole = run(CHAIN, *words, device=device)
    assert_same_run(whole, run(CHAIN, *words, f"split={split}", device=device, **on_split(split)))


def test_a_chain_is_the_same_on_any_threads(run):
    larger = [CHAIN, "size=[16,16,4,4]"]
    assert_same_run(*(run(*larger, env={"OMP_NUM_THREADS": count}) for count in "13"))


def test_a_chain_is_the_same_across_checkpoints_and_an_extension(run, device):
    whole = run(CHAIN, device=device)
    words = ["run", program.case_file(CHAIN), "update.count=3", "-o", "parts", "--device", device, "--resume"]
    fieldwork(*words, "--max-steps", 1, status=75)
    fieldwork(*words, "--max-steps", 3, status=75, ranks=2)
    fieldwork(*words)
    assert_same_run(whole, program.run(CHAIN, "--resume", folder="parts", device=device))
    assert "already recorded 4" in fieldwork(*words, status=2).stderr


def test_every_device_draws_the_same_update(run, device):
    """Only the first, since later ones magnify the devices' roundings."""
    first = CHAIN | {"update": {"overrelaxation": 1, "thermalize": 0, "count": 1}}
    plain = run(first, env={"FIELDWORK_CPU": "baseline"})["series/polyakov"]
    assert abs(run(first, device=device)["series/polyakov"] - plain) < 1e-12
    assert abs(run(first, "seed=2", device=device)["series/polyakov"] - plain) > 1e-5


@pytest.mark.parametrize("plane", [[22, 22], [10, 26], [38, 2]], ids=str)
def test_overlapping_patches_give_what_other_patches_do(run, plane):
    """The baseline's vectors are narrower, and so cover a plane in another way."""
    given = case(size=[*plane, 2, 2], start="hot", beta=5.6, save={"every": 1})
    once = {"thermalize": 0, "count": 1}
    sweeps = {"update": once | {"overrelaxation": 0}, "twist": 0.4, "measure": {"wilson_loops": [2, 2]}}
    trajectory = {
        "update": once | {"algorithm": "hmc", "length": 0.1, "steps": 1, "force_residual": 1e-12},
        "quarks": {"kappa": 0.1, "flux": 1, "residual": 1e-12},
        "measure": {"flow": {"until": 0.02}, "condensate": {"vectors": 2}},
    }
    for keys, paths in [
        (sweeps, ["series/polyakov", "measurements/wilson_loops"]),
        (trajectory, ["series/delta_h", "measurements/flow/q", "measurements/condensate"]),
    ]:
        wide, narrow = run(given | keys), run(given | keys, env={"FIELDWORK_CPU": "baseline"})
        for path in paths:
            assert_allclose(wide[path], narrow[path], rtol=0, atol=1e-9, err_msg=path)
        links = [tools.read_nersc(one.folder / "snapshots/000001.nersc") for one in (wide, narrow)]
        assert_allclose(*links, rtol=0, atol=1e-10)


def test_averages_follow_from_the_series(run):
    given = case(size=[4] * 4, beta=5.5, precision="single", update={"thermalize": 20, "count": 400})
    results = run(given, "measure={every: 20, flow: {step: 0.05, until: 1.5}}")
    deviations = results["series/plaquette"] - results["series/plaquette"].mean()
    gamma = np.array([np.mean(deviations[: 400 - lag] * deviations[lag:]) for lag in range(200)])
    taus = np.cumsum(gamma) / gamma[0] - 0.5
    tau = taus[np.argmax(np.arange(200) >= 6 * taus)]
    assert_allclose(results["averages/plaquette/tau_int"], tau)
    assert_allclose(results["averages/plaquette/error"], np.sqrt(2 * tau * gamma[0] / 400))
    assert_allclose(
        results["averages/polyakov_susceptibility/mean"], 64 * abs(results["series/polyakov"]).var()
    )
    assert list(results["measurements/update"]) == list(range(20, 401, 20))
    time = results["measurements/flow/time"]
    scaled = time**2 * results["measurements/flow/e_clover"].mean(0)
    assert_allclose(np.interp(results["averages/t0/mean"], time, scaled), 0.3)
    assert 0 < results["averages/t0/error"] < 0.3


@pytest.mark.parametrize(
    "path",
    sorted([*CONFIG.glob("lattice/*.yaml"), *CONFIG.glob("bench/lattice*.yaml")]),
    ids=lambda path: path.stem,
)
def test_the_examples_run(run, path):
    results = run(path, "size=[4,4,4,4]", "update.thermalize=5", "update.count=20")
    assert 0.4 < results["averages/plaquette/mean"] < 0.7


def test_bench_times_the_parts_of_a_case_with_quarks(device):
    words = [
        "size=[4,4,4,4]",
        "update.thermalize=2",
        "quarks.kappa=0.1",
        "--device",
        device,
        "--steps",
        2,
        "--json",
    ]
    timed = json.loads(fieldwork("bench", CONFIG / "bench/lattice_quarks.yaml", *words).stdout)
    assert timed["work"] == 2 * 5 * 4 * 256
    for name in ("dslash", "dslash_in_solve", "solve", "dslash_in_solve_one", "solve_one"):
        part = timed["parts"][name]
        assert part["unit"] == "flop" and part["rate"] > 0 and part["work"] % (1320 * 128) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["size=[4,4,5,4]"], "along z is 5, which is odd"),
        (["size=null"], "size is missing"),
        (["size=[512,512,2,2]"], "an xy plane has 262144 sites"),
        (["size=[256,256,4096,4096]"], "too many sites"),
        (["beta=null"], "beta is missing"),
        (["quarks={kappa: 0.1, flux: 0.5}"], "quarks.flux"),
        (["twist=1", "quarks.kappa=0.1"], "twist cannot be used with quarks"),
        (["twist=1", "measure.flow=true"], "twist cannot be used with the flow"),
        (["measure.pion=true"], "need quarks"),
        (["measure.pion.fit=[1,3]", "quarks.kappa=0.1"], "up to 2"),
        (["measure.wilson_loops=[5,1]"], "as large as [4, 4]"),
        (["split=[1,2]"], "must multiply to the 1 ranks"),
        (["start=[hot,cold]"], "only files"),
        (["start=none*.nersc"], "no file matches"),
        (["update={algorithm: overrelaxation, overrelaxation: 0}"], "does nothing"),
        (["update.algorithm=hmc", "quarks.kappa=[0.1,0.11]"], "hmc takes one kappa"),
        (["update={algorithm: hmc, hasenbusch: 0.12}", "quarks.kappa=0.1"], "must fall"),
        (["update={algorithm: hmc, length: 20, steps: 10}"], "at least 20 steps"),
        (["update={algorithm: hmc, thermalize: 3, unchecked: 4}"], "at most the 3"),
    ],
)
def test_a_bad_case_is_refused(words, message):
    assert message in refusal(case(size=[4] * 4, beta=6, update={"count": 1}), *words)


def test_too_many_ranks_are_refused():
    done = fieldwork("check", program.case_file(case(size=[4] * 4)), "--ranks", 5, status=2)
    assert "5 ranks cannot share this lattice" in done.stderr and "use 4" in done.stderr


def test_a_run_that_is_too_short_to_measure_says_so(run):
    results = run(CHAIN, "measure.every=5")
    assert "nothing will be measured" in results.stderr
    assert results["measurements/wilson_loops"].shape == (0, 3, 3)


def test_a_chain_from_a_file_draws_other_numbers_than_the_one_that_wrote_it(run):
    """At beta = 0 a Metropolis sweep multiplies each link by a matrix that only the random numbers decide."""
    update = {"algorithm": "metropolis", "overrelaxation": 0, "thermalize": 0, "count": 1}
    given = case(size=[2] * 4, beta=0, update=update, save={"every": 1})
    path = run(given).folder / "snapshots/000001.nersc"
    first = tools.read_nersc(path)
    second = tools.read_nersc(run(given, f"start={path}").folder / "snapshots/000001.nersc")
    assert abs(second - first @ first).max() > 1
