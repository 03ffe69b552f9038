"""Whole maps of the example cluster: methods, precisions, splits, and FITS."""

from pathlib import Path

import numpy as np
import pytest

import program
from lens_cases import (
    CLUSTER,
    FIELDS,
    assert_double_tolerances,
    assert_single_tolerances,
    assert_within,
    grid,
    group,
    write_model,
    write_points,
)
from program import CONFIG, Results, assert_same_bits, fieldwork

EXAMPLE = CONFIG / "lens/cluster.yaml"
SPHERE = {"profile": 0, "v_disp": 1000, "x_centre": 0.3}


@pytest.mark.parametrize(("nx", "ny"), [(2, 2), (33, 31), (257, 130), (1031, 17), (5, 1100)])
def test_tree_against_direct(run, device, nx, ny):
    tree, direct = (
        run(CLUSTER, grid(nx, ny), f"method={name}", device=device) for name in ("tree", "direct")
    )
    assert tree["maps/mu"].shape == (ny, nx)
    np.testing.assert_allclose(tree["maps/x"], np.linspace(-100, 100, nx), atol=1e-13)
    assert tree["maps/y"][[0, -1]].tolist() == [-100, 100]
    assert_double_tolerances(group(tree, "maps"), group(direct, "maps"))


def test_map_equals_points_at_its_nodes(run, device):
    maps = group(
        run(CLUSTER, grid(70, 45), "maps=[alpha,kappa,gamma,mu,psi,time,mass]", device=device), "maps"
    )
    x, y = np.meshgrid(maps["x"], maps["y"])
    points = group(
        run(CLUSTER, "grid=none", "maps=[time,mass]", write_points(x=x.ravel(), y=y.ravel())), "points"
    )
    assert_double_tolerances({name: maps[name].ravel() for name in FIELDS}, points)
    for name in ("time", "mass"):
        np.testing.assert_allclose(maps[name].ravel(), points[name], rtol=1e-8)


@pytest.mark.parametrize("precision", ["double", "mixed", "single"])
@pytest.mark.parametrize("maps", ["alpha", "mu", "psi", "[alpha,kappa]", "[gamma,psi]"])
def test_any_choice_of_maps(run, device, maps, precision):
    case = (CLUSTER, grid(90, 70), "method=tree")
    found = group(run(*case, f"maps={maps}", f"precision={precision}", device=device), "maps")
    exact = group(run(*case), "maps")
    assert {name.rstrip("12").removesuffix("_x").removesuffix("_y") for name in found} == {
        "x",
        "y",
        *maps.strip("[]").split(","),
    }
    assert_single_tolerances(found, exact)
    for name in found.keys() - {"x", "y"}:
        assert found[name].dtype == (np.float32 if precision == "single" and name != "psi" else np.float64)
    if "mu" in found:
        assert_within(
            {"mu": 1 / found["mu"]}, {"mu": 1 / exact["mu"]}, {"mu": 1e-4 * np.fmax(1, 1 / abs(exact["mu"]))}
        )


@pytest.mark.parametrize("method", ["tree", "direct"])
@pytest.mark.parametrize("tolerance", [1e-2, 1e-3, 1e-7])
def test_mixed_meets_its_tolerance(run, device, method, tolerance):
    window = "grid={size: [330, 250], x: [-60, 40], y: [-30, 45]}"
    exact = group(run(CLUSTER, window, "method=direct", device=device), "maps")
    mixed = run(
        CLUSTER, window, f"method={method}", "precision=mixed", f"tolerance={tolerance}", device=device
    )
    bounds = {"mu": tolerance * abs(exact["mu"]), "alpha_x": tolerance, "alpha_y": tolerance, "psi": 1e-6}
    assert_within(group(mixed, "maps"), exact, bounds)
    redone = mixed.attrs["maps"]["pixels_euler"] + mixed.attrs["maps"]["pixels_sis"]
    assert redone == 330 * 250 if tolerance == 1e-7 else redone < 0.1 * 330 * 250


def test_patches_are_clipped_to_the_grid(run, device):
    """One halo is on a corner, one beside an edge, and two share their pixels; a patch is 7 x 7."""
    centres = [(-20, -20), (22, 0), (0, 0), (1, 0), (500, 0)]
    model = write_model(*({"profile": 0, "v_disp": 200, "x_centre": x, "y_centre": y} for x, y in centres))
    results = run(model, grid(41, half_width=20), "precision=mixed", device=device)
    assert results.attrs["maps"]["pixels_sis"] == 4 * 4 + 2 * 7 + 8 * 7


@pytest.mark.parametrize(
    "settings",
    ["method=tree", "method=direct precision=mixed", "method=tree precision=mixed", "precision=single"],
)
def test_same_bits_on_any_rank_count(run, device, settings):
    case = (EXAMPLE, "grid.size=[150,700]", *settings.split())
    one = run(*case, device=device)
    for ranks in (2, 3):
        several = run(*case, device=device, ranks=ranks)
        assert_same_bits(several, one)
        assert several.attrs["maps"] == one.attrs["maps"]
        assert (several.folder / "mu.fits").read_bytes() == (one.folder / "mu.fits").read_bytes()


def test_more_ranks_than_bands(run, device):
    assert_same_bits(
        run(EXAMPLE, "grid.size=9", device=device, ranks=3), run(EXAMPLE, "grid.size=9", device=device)
    )


def test_resumed_maps_and_counts(run, device):
    case = (EXAMPLE, "grid.size=[100,600]", "precision=mixed", "method=tree")
    for ranks in (1, 2):
        fieldwork(
            "run",
            *case,
            "-o",
            "run",
            "--resume",
            "--max-steps",
            1,
            "--device",
            device,
            ranks=ranks,
            status=75,
        )
    assert not Path("run/mu.fits").exists()
    fieldwork("run", *case, "-o", "run", "--resume", "--device", device)
    resumed, unbroken = Results("run"), run(*case, device=device)
    assert_same_bits(resumed, unbroken)
    assert resumed.attrs["maps"] == unbroken.attrs["maps"]
    assert Path("run/kappa.fits").read_bytes() == (unbroken.folder / "kappa.fits").read_bytes()


def test_auto_takes_the_method_with_less_work(run, device):
    assert run(CLUSTER, grid(1024), "maps=mu", device=device).attrs["maps"]["method"] == "tree"
    assert run(write_model(SPHERE), grid(600), "maps=mu", device=device).attrs["maps"]["method"] == "direct"


def test_auto_knows_that_a_small_map_leaves_a_gpu_idle():
    assert "direct sum" in fieldwork("check", CLUSTER, grid(256), "--device", "gpu").stdout
    assert "tile tree" in fieldwork("check", CLUSTER, grid(1024), "--device", "gpu").stdout
    assert "tile tree" in fieldwork("check", CLUSTER, grid(256), "--device", "cpu").stdout


def test_memory_does_not_grow_with_the_map():
    for device in ("cpu", "gpu"):
        plan = fieldwork("check", CLUSTER, "grid.size=32768", "precision=mixed", "--device", device).stdout
        memory = next(line for line in plan.splitlines() if line.startswith("memory a rank"))
        assert "MB" in memory
        assert "GB" not in memory
        assert "output: 60.1 GB" in plan


def test_fits_holds_the_maps_on_the_sky(run):
    fits, wcs = pytest.importorskip("astropy.io.fits"), pytest.importorskip("astropy.wcs")
    results = run(EXAMPLE, "grid={size: [61, 41], x: [-20, 40], y: [-10, 10]}")
    for name in FIELDS:
        with fits.open(results.folder / f"{name}.fits") as file:
            file.verify("exception")
            assert np.array_equal(file[0].data, results[f"maps/{name}"].astype(np.float32))
            header = file[0].header
    assert (header["BUNIT"], header["ZSOURCE"]) == ("arcsec2", 2)
    assert header["DLS_DS"] == pytest.approx(results.attrs["maps"]["dls_over_ds"], rel=1e-15)
    del header["RADECSYS"]
    ra, dec = wcs.WCS(header).wcs_pix2world([20, 0], [20, 0], 0)
    np.testing.assert_allclose(ra, [150, 150 + 20 / 3600 / np.cos(np.radians(20))], atol=3e-7, rtol=0)
    np.testing.assert_allclose(dec, [-20, -20 - 10 / 3600], atol=3e-7, rtol=0)


RUNMODE_MAPS = [
    ("dpl 1 31 3 a.fits b.fits", 3, lambda maps: maps["alpha_x"]),
    ("dpl 1 31 3 b.fits a.fits", 3, lambda maps: maps["alpha_y"]),
    ("ampli 1 31 3 a.fits", 3, lambda maps: maps["mu"]),
    ("ampli 2 31 3 ../../a.fits", 3, lambda maps: abs(maps["mu"])),
    ("ampli 3 31 3 /tmp/a", 3, lambda maps: 2.5 * np.log10(abs(maps["mu"]))),
    ("ampli 5 31 3 a.fits", ".inf", lambda maps: maps["kappa"]),
    ("ampli 6 31 3 a.fits", ".inf", lambda maps: np.hypot(maps["gamma1"], maps["gamma2"])),
    ("shear 1 31 3 a.fits", 3, lambda maps: np.hypot(maps["gamma1"], maps["gamma2"])),
    ("shear 3 31 3 a.fits", 3, lambda maps: maps["gamma1"]),
    ("shear 4 31 3 a.fits", 3, lambda maps: maps["gamma2"]),
    ("poten 1 31 3 a.fits", 3, lambda maps: maps["psi"]),
    ("poten 3 31 3 a.fits", ".inf", lambda maps: maps["psi"]),
    ("time 1 31 3 a.fits", 3, lambda maps: maps["time"]),
    ("time 2 31 3 a.fits", 3, lambda maps: maps["time"] / 365.25),
    ("mass 1 31 0.39 a.fits", 2, lambda maps: maps["kappa"]),
    ("mass 3 31 0.39 a.fits", 2, lambda maps: maps["mass"] * (2 * 5.29020547) ** 2),
    ("mass 4 31 0.39 a.fits", 2, lambda maps: maps["mass"]),
]


@pytest.mark.parametrize(("line", "z", "expected"), RUNMODE_MAPS, ids=[entry[0] for entry in RUNMODE_MAPS])
def test_runmode_requests(run, device, line, z, expected):
    keyword, values = line.split(" ", 1)
    model = write_model(SPHERE, runmode={keyword: values}, champ={"dmax": 30})
    folder = run(model, "grid=none", device=device).folder
    everything = {"solver": "lens", "model": model, "source_redshift": z, "grid": {"size": 31}}
    plain = run(everything, "maps=[alpha,kappa,gamma,mu,psi,time,mass]")
    assert not list(plain.folder.glob("*.fits"))
    image = np.frombuffer((folder / "a.fits").read_bytes(), ">f4", 31 * 31, offset=2880).reshape(31, 31)
    np.testing.assert_allclose(image, expected(group(plain, "maps")), rtol=2e-6, atol=1e-12)


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_ranks_with_unequal_threads_cut_the_same_bands(run, method):
    words = (CLUSTER, "grid.size=[2500,1100]", "maps=[mu]", f"method={method}")
    rank = (program.PROGRAM, "run", *words, "-o", "unequal", "--device", "cpu")
    ranks = [("-n", 1, "-x", f"OMP_NUM_THREADS={threads}", *rank) for threads in (1, 4)]
    program.call("mpirun", "--oversubscribe", "--bind-to", "none", *ranks[0], ":", *ranks[1])
    assert_same_bits(program.Results("unequal"), run(*words))
