"""Sweeps, ranks, files and bad input."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest

import program
from blackhole_cases import BINARY, MAPS, case, points_file, scene
from program import CONFIG, assert_same_bits, fieldwork, refusal


def everything(spin, inclination, **keys):
    alpha, beta = np.random.default_rng(2).uniform(-9, 9, (2, 301))
    return case(
        spin,
        inclination,
        {"radii": [7, 9, 30]},
        image={"size": [277, 23], "half_width": 12, "supersample": 2},
        points={"file": points_file(alpha, beta), "crossings": 3},
        line_profile={"bins": 31},
        spectrum=BINARY | {"energies_kev": [0.5, 2, 5]},
        **keys,
    )


@pytest.mark.parametrize(
    ("spin", "inclination", "keys"),
    [
        (0.9, 70, {}),
        ([-0.4, 0.99], [10, 50, 85], {"precision": "single"}),
        (0, [30, 80], {"method": "circle"}),
    ],
)
def test_ranks_give_the_same_bits(run, device, spin, inclination, keys):
    whole = everything(spin, inclination, **keys)
    alone = run(whole, device=device)
    for ranks in (2, 3):
        shared = run(whole, device=device, ranks=ranks)
        assert_same_bits(shared, alone)
        assert_same_bits(shared.attrs["image"], alone.attrs["image"])


def test_a_sweep_stacks_the_single_runs(run, device):
    sweep = run(everything({"from": -0.6, "to": 0.6, "count": 3}, [0, 77]), device=device)
    assert list(sweep["sweep/spin"]) == [-0.6, 0, 0.6]
    for i, j in [(0, 1), (1, 0), (2, 1)]:
        single = run(everything(sweep["sweep/spin"][i].item(), [0, 77][j]), device=device)
        stacked = [path for path in single if sweep[path].shape != single[path].shape]
        assert len(stacked) == 26
        for path in stacked:
            assert np.array_equal(sweep[path][i, j], single[path]), path
        for name, flux in single.attrs["image"].items():
            assert sweep[f"image/{name}"][i, j] == sweep.attrs["image"][name][i, j] == flux
    with h5py.File(sweep.folder / "results.h5") as file:
        assert [axis.label for axis in file["image/g"].dims] == ["spin", "inclination", "beta", "alpha"]


@pytest.mark.parametrize("supersample", [1, 26], ids=["traced together", "each by itself"])
def test_small_and_large_images_of_a_sweep_match_the_single_run(run, device, supersample):
    image = {"size": [43, 37], "supersample": supersample, "maps": ["g", "line"]}
    sweep = run(case([0.3, 0.9], [20, 70], image=image), device=device)
    single = run(case(0.9, 20, image=image), device=device)
    for name in ("g", "line"):
        assert np.array_equal(sweep[f"image/{name}"][1, 0], single[f"image/{name}"])
    assert sweep["image/line_flux"][1, 0] == single.attrs["image"]["line_flux"]


def test_a_list_of_one_is_a_sweep_and_stays_one_in_the_record(run):
    for spin, shape in [([0.5], (1, 1, 8, 8)), (0.5, (8, 8))]:
        results = run(case(spin, 30, image=8))
        assert results["image/g"].shape == shape
        assert_same_bits(run(results.folder / "case.yaml"), results)


def test_a_stopped_sweep_resumes_on_other_ranks(run, device):
    whole = program.case_file(everything([0, 0.8, 0.9], [20, 60, 70]))
    for ranks, steps in [(1, 3), (2, 5)]:
        fieldwork(
            "run",
            whole,
            "-o",
            "cut",
            "--resume",
            "--device",
            device,
            "--max-steps",
            steps,
            ranks=ranks,
            status=75,
        )
    assert_same_bits(program.run(whole, "--resume", folder="cut", device=device), run(whole, device=device))


@pytest.mark.parametrize("precision", ["double", "single"])
def test_instruction_sets_and_the_gpu_agree(run, device, precision):
    whole = everything([0, 0.95], 72, precision=precision)
    default = run(whole, device=device)
    done = program.start(
        "run", program.case_file(whole), "-o", "plain", "--device", "cpu", env={"FIELDWORK_CPU": "baseline"}
    )
    if "baseline" in done.communicate()[1]:
        pytest.skip("built without the baseline instruction set")
    for path, expected in program.Results("plain").items():
        scale = (1e-9 if precision == "double" else 1e-3) * abs(expected).max()
        assert np.mean(abs(default[path] - expected) > scale) < 1e-3, path


@pytest.mark.parametrize("spin", [0.94, [0, 0.5, 0.9]])
def test_fits_holds_the_maps(run, spin):
    fits, wcs = (pytest.importorskip(f"astropy.{name}") for name in ("io.fits", "wcs"))
    results = run(scene("K", [50, 31], center=[1, -2], fits=True) | {"spin": spin}, ranks=2)
    for name in MAPS:
        with fits.open(results.folder / f"{name}.fits") as file:
            file.verify("exception")
            assert np.array_equal(file[0].data, results[f"image/{name}"].astype(np.float32))
            header = file[0].header
    corner = wcs.WCS(header, naxis=2).pixel_to_world_values(49, 0)
    np.testing.assert_allclose(corner, [results["image/alpha"][49], results["image/beta"][0]])
    assert header["SPIN"] == spin if spin == 0.94 else (header["SPIN0002"], header["INCL0000"]) == (0.9, 75)


def test_memory_does_not_grow_with_the_image():
    for words in [[], ["method=circle", "spin=0"]]:
        plan = fieldwork("check", program.case_file(scene("K", 32768)), *words, "--device", "gpu").stdout
        sizes = re.findall(
            r"([\d.]+) ([kMG])B", next(line for line in plan.splitlines() if line.startswith("memory"))
        )
        assert 1e8 < sum(float(size) * {"k": 1e3, "M": 1e6, "G": 1e9}[unit] for size, unit in sizes) < 2e9


@pytest.mark.parametrize(
    "path",
    sorted([*CONFIG.glob("blackhole/*.yaml"), *CONFIG.glob("bench/blackhole*")]),
    ids=lambda path: path.name,
)
def test_examples_run(run, path):
    text = path.read_text()
    smaller = {"image:": ["image.size=128"], "line_profile:": ["spin.count=3", "inclination.count=2"]}
    results = run(path, *[word for key, words in smaller.items() if key in text for word in words])
    shining = [
        values for name, values in results.items() if name.endswith(("/line", "/bolometric", "photon_flux"))
    ]
    assert shining
    assert all(np.isfinite(values).all() and values.sum() > 0 for values in shining)
    assert results.stderr == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("spin=1", "(-1, 1)"),
        ("spin=[0,-1]", "(-1, 1)"),
        ("spin={from: 0,to: 1,count: 3}", "(-1, 1)"),
        ("spin={from: 0,to: 0.9,count: 3,spacing: log}", "cannot reach or cross 0"),
        ("inclination=90", "[0, 90)"),
        ("inclination=-1", "[0, 90)"),
        ("disk.r_in=2", "[2.023593105, 20)"),
        ("disk.r_in=20", "[2.023593105, 20)"),
        ("disk.r_in=4;spin=[0.9,0]", "[6, 20), from the ISCO at spin 0"),
        ("disk.r_out=8;spin=-0.9", "above 8.71735228"),
        ("method=pixel", "takes spin 0 only"),
        ("method=circle;spin=[0,0.1]", "takes spin 0 only"),
        ("method=table;spin=0;image.orders=4", "from 0 to 3"),
        ("line_profile.orders=5", "from 0 to 4"),
        ("line_profile.g=[1,0.5]", "a lower and then a higher edge"),
        ("spectrum.mass_msun=10", "accretion_g_per_s is missing"),
        ("image=null", "nothing to compute"),
        ("disk.r_out=1e6;line_profile={bins: 16384,refine: 8}", "lower refine or bins"),
        ("precision=single;disk.r_in=19.5;line_profile={}", "use precision: double"),
        ("precision=single;image.center=[5,0];image.half_width=1e-6", "use precision: double"),
        ("precision=single;disk.r_out=1e6;disk.emissivity_exponent=8", "use precision: double"),
        ("spin={from: 0,to: 0.9,count: 2000};inclination={from: 0,to: 80,count: 2000}", "at most 1000000"),
    ],
)
def test_refusals_name_what_is_allowed(words, message):
    assert message in refusal(scene("K", 16), *words.split(";"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n", "rays.txt:1: points need the columns alpha and beta"),
        ("1 2 3\n", "rays.txt:1: points need the two columns"),
        ("1 2\n3 nan\n", "rays.txt:2"),
        ("1 2\n3 1e30\n", "rays.txt:2: alpha and beta are in gravitational radii"),
    ],
)
def test_bad_points_are_refused(text, message):
    Path("rays.txt").write_text(text)
    assert message in refusal(case(0, 30, points="rays.txt"))


@pytest.mark.parametrize(
    "text", ["-7 2.5\n", "id;Beta [M];Alpha [M]\r\nfirst;2,5;-7\r\n", "# beta alpha\n2.5 -7\n"]
)
def test_points_are_read_by_name_or_place(run, text):
    Path("rays.txt").write_text(text)
    results = run(case(0, 30, points="rays.txt"))
    assert (results["points/alpha"], results["points/beta"]) == ([-7], [2.5])


def test_doubtful_keys_warn(run):
    results = run(scene("K", 4), "disk.emissivity_exponent=3", "steps=10")
    assert "an index of 3 is -3 here" in results.stderr
    assert "steps has no effect" in results.stderr


@pytest.mark.parametrize(
    ("spin", "inclination", "r_out", "size"),
    [(0.998, 30, 2, 600), (0.998, 85, 6.4, 600), (0, 0, 20, [900, 300])],
)
def test_the_default_screen_holds_the_whole_disk(run, spin, inclination, r_out, size):
    results = run(
        case(spin, inclination, {"r_out": r_out}, image={"size": size, "maps": ["g"]}, line_profile={})
    )
    assert results.stderr == ""
    assert not results["image/g"][[0, -1]].any() and not results["image/g"][:, [0, -1]].any()
    assert results.attrs["image"]["line_flux"] == pytest.approx(results["line_profile/total_flux"], rel=1e-2)


def test_an_image_too_coarse_for_its_flux_warns(run):
    disk = {"r_out": 300, "emissivity_exponent": -3}
    coarse = case(0.9, 60, disk, image={"size": 256, "maps": []}, line_profile={})
    assert "do not resolve the disk's inner edge" in run(coarse).stderr
    mended = run(coarse, "image.supersample=12")
    assert mended.stderr == ""
    assert mended.attrs["image"]["line_flux"] == pytest.approx(mended["line_profile/total_flux"], rel=1e-2)
