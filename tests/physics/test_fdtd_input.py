"""What is refused before a run, and what a run says."""

import json
import re

import h5py
import numpy as np
import pytest

import program
from program import CONFIG, ROOT, refusal

MIE, FILM, GAP = (CONFIG / f"fdtd/{name}.yaml" for name in ("mie", "film", "waveguide_gap"))


@pytest.mark.parametrize(
    ("case", "words", "message"),
    [
        (MIE, "courant=0.6", "unstable in vacuum at courant 0.6; courant: 0.57 would work"),
        (MIE, "materials.glass.eps=-3", "materials.glass.eps takes"),
        (MIE, "geometry.0.material=glas", "no material 'glas'; the nearest is 'glass'"),
        (MIE, "geometry.0.radius=null", "a sphere needs radius"),
        (MIE, "geometry.0.radius=0.7", "sources.0 crosses an interface near"),
        (MIE, "sources.0.center=[0,0,5]", "sources.0 lies outside the cell; keep it between z = -1 and 1"),
        (MIE, "sources.0.size=[1.3,2.4,1.3]", "total-field box lies in the PML"),
        (MIE, "sources.0.polarization=z", "cannot be polarized along its direction"),
        (MIE, "sources.0.size=[1,1,0]", "a sheet spans the cell"),
        (
            MIE,
            "monitors.at={kind: probe,component: ex,center: [1.2,0,0]}",
            "monitors.at lies wholly in the PML",
        ),
        (MIE, "monitors.scattered.frequencies=[0.5,2.5]", "does not excite frequency 2.5"),
        (MIE, "monitors.scattered.frequencies=-1", "frequency -1 is not between 0 and"),
        (MIE, "monitors.scattered.size=[1,0,0]", "must be a plane or a box"),
        (MIE, "resolution=3000", "memory a rank"),
        (MIE, "resolution=9000", "a plane across z would hold"),
        (MIE, "resolution=10004 geometry.0={shape: box,size: [2,2,1.3],material: vacuum}", "would hold"),
        (MIE, "resolution=10004 geometry.0.radius=0.7", "sources.0 crosses an interface near"),
        (MIE, "boundaries=periodic geometry.0.radius=40", "wraps across the periodic walls"),
        (
            MIE,
            "monitors.scattered.frequencies=[" + "{from: 0.2,to: 0.9,count: 100000}," * 21 + "1]",
            "in all",
        ),
        (MIE, "resolution=1e7", "more than the 10000000"),
        (MIE, "pml_thickness=1.5", "leave no room"),
        (MIE, "pulse.f0=30", "which this grid cannot carry"),
        (MIE, "pulse=null", "has no pulse"),
        (MIE, "stop=null", "stop needs time or steps"),
        (MIE, "sources=null", "nothing to record"),
        (MIE, "bloch=[0.1,0,0]", "which is not periodic"),
        (MIE, "boundaries.x=[periodic,pml]", "periodic on one side only"),
        (MIE, "boundaries.x=periodic resolution=24.1", "resolution: 24 fits"),
        (MIE, "cell=[0,0,0]", "every axis of the cell is flat"),
        (FILM, "bloch=[0.7,0,0]", "does not propagate at frequency 0.6"),
        (FILM, "cell.0=0.1 boundaries.x=pmc", "the wall along x that it touches; make that wall pec"),
        (FILM, "bloch=[0.1,0.1,0]", "give s or p"),
        (FILM, "sources.0.direction=+x", "runs along a flat axis"),
        (FILM, "background=layer", "meets a conducting or dispersive material"),
        (GAP, "monitors.input.modes=40", "of the modes of monitors.input propagate"),
        (GAP, "monitors.input.size=[1,3,0]", "must be a plane across its direction"),
        (GAP, "materials.core.drude={fp: 5}", "meets a negative eps"),
    ],
)
def test_bad_input_is_refused_with_its_cause(case, words, message):
    assert message in refusal(case, *re.split(r"(?<!:) ", words), "--device", "cpu")


def test_a_run_checks_the_part_of_a_face_that_planning_had_no_time_for():
    # The sheet lies on the rim of a box of the background, so that each of its points has to be looked at.
    case = {
        "solver": "fdtd",
        "cell": [200, 0, 0.03],
        "resolution": 1000,
        "materials": {"glass": {"eps": 2}},
        "geometry": [
            {"shape": "box", "center": [0, 0, 1], "size": [300, 1, 2], "material": "vacuum"},
            {"shape": "box", "center": [99, 0, 0], "size": [0.01, 1, 1], "material": "glass"},
        ],
        "pulse": {"f0": 1, "tau": 1},
        "sources": [{"kind": "plane_wave", "direction": "+z", "polarization": "x", "size": [300, 0, 0]}],
        "stop": {"steps": 2},
    }
    assert "crosses an interface near (98.99" in refusal(program.case_file(case), "--device", "cpu")


def test_the_advice_for_an_unstable_metal_works(run):
    words = ["resolution=20", "materials.layer.drude.0.fp=15", "stop.time=40"]
    advice = re.search(
        r"unstable in layer .* courant: (\S+) would work, or resolution: (\S+)", refusal(FILM, *words)
    )
    for cure in (f"courant={advice[1]}", f"resolution={advice[2]}"):
        assert np.max(abs(run(FILM, *words, cure)["monitors/transmitted/fraction"])) < 0.1
    refusal(FILM, *words, f"courant={float(advice[1]) * 1.1}")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[[2, np.nan]]], "value number 1"),
        (np.ones((2, 2, 2, 2)), "has 4 axes"),
        ([b"glass"], "cannot read"),
        (None, "has no dataset"),
    ],
)
def test_a_bad_array_is_refused(values, message):
    with h5py.File("design.h5", "w") as file:
        file["other" if values is None else "eps"] = 1 if values is None else values
    assert message in refusal(MIE, "geometry.0={shape: array, file: design.h5, eps: eps, size: [1, 1, 1]}")


def test_a_run_that_ends_with_energy_left_says_so(run):
    assert (
        "of the peak energy left, so spectra may be cut short"
        in run(CONFIG / "fdtd/slab.yaml", "stop.time=11").stderr
    )
    assert "before the sources did" in run(CONFIG / "fdtd/slab.yaml", "stop.time=3").stderr
    assert run(CONFIG / "fdtd/slab.yaml").stderr == ""


def test_diverging_fields_stop_the_run(device):
    # The waves that a thin metal film guides backward grow in a plain PML.
    case = {
        "solver": "fdtd",
        "cell": [3, 3, 0],
        "resolution": 20,
        "materials": {"metal": {"drude": {"fp": 1}}},
        "geometry": [{"shape": "box", "size": [float("inf"), 0.2, 1], "material": "metal"}],
        "pulse": {"f0": 0.8, "tau": 0.5},
        "sources": [{"kind": "current", "component": "hz", "center": [0, 0.15, 0]}],
        "stop": {"time": 300},
        "pml_damps_poles": False,
    }
    path = program.case_file(case)
    failed = program.fieldwork("run", path, "--device", device, status=1)
    steps = int(re.search(r"diverge by step (\d+)", failed.stderr)[1])
    earlier = program.run(path, f"stop.steps={steps - 128}", folder="earlier", device=device)
    assert float(re.search(r"with (\S+) of the peak", earlier.stdout)[1]) < 1e4, (
        "the check before had no cause to stop"
    )
    program.fieldwork("run", path, "boundaries=absorber", "--overwrite", "--device", device)


def test_the_largest_grids_fit_a_card():
    said = program.fieldwork("check", CONFIG / "bench/fdtd_body.yaml", "--device", "gpu").stdout
    assert float(re.search(r"([\d.]+) GB on the GPU", said)[1]) * 1e9 < 60 * 512**3


def test_the_plan_counts_the_memory_of_a_current_that_fills_the_cell():
    def gigabytes(*words):
        said = program.fieldwork("check", CONFIG / "bench/fdtd_body.yaml", "--device", "gpu", *words).stdout
        return float(re.search(r"([\d.]+) GB on the GPU", said)[1])

    assert gigabytes("sources.0.size=[2,2,2]") - gigabytes() > 4 * 24 * 512**3 / 1e9


def test_only_the_coefficients_that_vary_take_memory():
    def gigabytes(material):
        box = "geometry={shape: box, size: [0.5, 0.5, 0.5], material: glass}"
        words = [CONFIG / "bench/fdtd_body.yaml", box, f"materials.glass={material}", "--device", "gpu"]
        return float(re.search(r"([\d.]+) GB on the GPU", program.fieldwork("check", *words).stdout)[1])

    none, electric, magnetic, both = map(gigabytes, ["{eps: 1}", "{eps: 2}", "{mu: 2}", "{eps: 2, mu: 2}"])
    assert none < electric == magnetic < both


def test_slabs_lie_across_the_longest_axis_and_are_thinner_where_there_is_more_to_do():
    def split(case):
        said = program.fieldwork("check", CONFIG / f"bench/fdtd_{case}.yaml", "--ranks", 8).stdout
        return re.search(r"8 slabs along (.), of up to (\d+) planes", said).groups()

    assert split("waveguide")[0] == "x"
    assert 384 / 8 < int(split("metal")[1]) < 2 * 384 / 8


def test_bench_counts_cells_times_steps():
    timed = program.fieldwork("bench", CONFIG / "fdtd/cavity.yaml", "--steps", 7, "--json", "--device", "cpu")
    assert json.loads(timed.stdout)["work"] == 7 * 40 * 32 * 24


def test_frequencies_may_be_spaced_by_ratio(run):
    ranges = "[0.5, {from: 0.6, to: 1.35, count: 3, spacing: log}, {from: 1, to: 0.8, count: 3}]"
    results = run(ROOT / "tests/cases/fdtd.yaml", f"monitors.passing.frequencies={ranges}")
    assert list(results["monitors/passing/frequency"]) == pytest.approx([0.5, 0.6, 0.9, 1.35, 1, 0.9, 0.8])
