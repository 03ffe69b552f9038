"""Critical lines, the images of sources, and a model's score on its observed images."""

import csv
from pathlib import Path

import numpy as np
import pytest

from lens_cases import CLUSTER, grid, group, read_table, write_model, write_points
from program import CONFIG, Results, assert_same_bits, fieldwork, refusal

SPHERE = {"profile": 0, "v_disp": 1000}
EINSTEIN = 4 * 7.209970e-6 * 1000**2 * 0.70718439  # of SPHERE, for z = 2
SEARCHED = ["a2744", "as1063", "macs1149", "smacs0723"]


def write_sources(**columns):
    return write_points("sources.csv", **columns).replace("points=", "sources=")


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def distance_to_lines(x, y, lines, prefix=""):
    vertices = lines[f"{prefix}x"] + 1j * lines[f"{prefix}y"]
    is_segment = (np.diff(lines["line"]) == 0) & (np.diff(vertices) != 0)
    start, along = vertices[:-1][is_segment], np.diff(vertices)[is_segment]
    offset = (x + 1j * y)[:, None] - start
    return np.abs(offset - np.clip((offset / along).real, 0, 1) * along).min(axis=1)


def test_einstein_ring_is_one_closed_line(run, device):
    results = run(
        write_model(SPHERE), grid(101, half_width=30), "maps=[]", "critical_lines=true", device=device
    )
    lines = group(results, "critical_lines")
    assert not group(results, "maps")
    assert set(lines["line"]) == {0}
    assert set(lines["is_tangential"]) == {1}
    assert (lines["x"][0], lines["y"][0]) == (lines["x"][-1], lines["y"][-1])
    np.testing.assert_allclose(np.hypot(lines["x"], lines["y"]), EINSTEIN, rtol=1e-8)
    np.testing.assert_allclose(np.hypot(lines["caustic_x"], lines["caustic_y"]), 0, atol=1e-9)
    assert np.abs(np.diff(lines["x"] + 1j * lines["y"])).max() < 0.6 * np.sqrt(2)


def test_lines_are_polished_and_written_as_regions(run, device):
    results = run(
        CLUSTER, "grid={size: [300, 260], x: [-30, 40], y: [-30, 30]}", "critical_lines=true", device=device
    )
    lines = group(results, "critical_lines")
    there = group(run(CLUSTER, "grid=none", write_points(x=lines["x"], y=lines["y"])), "points")
    assert np.abs(1 / there["mu"]).max() < 1e-7
    np.testing.assert_allclose(lines["caustic_x"], lines["x"] - there["alpha_x"], atol=1e-9)
    assert set(lines["is_tangential"]) == {0, 1}
    assert lines["x"].min() == -30  # a line leaves the grid
    regions = (results.folder / "critical_lines.reg").read_text().splitlines()
    assert regions[2] == "fk5"
    assert len(regions) == 3 + len(set(lines["line"]))
    ra, dec = map(float, regions[3].removeprefix("polygon(").split(",")[:2])
    assert (-(ra - 150) * 3600 * np.cos(np.radians(20)), (dec + 20) * 3600) == pytest.approx(
        (lines["x"][0], lines["y"][0]), abs=1e-5
    )


def test_images_of_an_isothermal_sphere(run, device):
    sources = write_sources(
        id=["=pair", "single", "in front", "no z", "far"],
        x=[3, 30, 3, 3, 5000],
        y=[0] * 5,
        z=[2, 2, 0.1, "", 2],
    )
    results = run(write_model(SPHERE), "grid=none", sources, device=device)
    images = group(results, "images")
    assert images["source"].tolist() == [0, 0, 1, 2, 4]
    assert images["parity"].tolist() == [1, -1, 1, 1, 1]
    np.testing.assert_allclose(
        images["x"], [3 + EINSTEIN, 3 - EINSTEIN, 30 + EINSTEIN, 3, 5000 + EINSTEIN], atol=2e-7
    )
    np.testing.assert_allclose(
        images["mu"][:4], [1 + EINSTEIN / 3, 1 - EINSTEIN / 3, 1 + EINSTEIN / 30, 1], rtol=1e-7
    )
    np.testing.assert_allclose(images["delay"], [0, 60.053966 * 2 * 3 * EINSTEIN, 0, 0, 0], rtol=1e-7)
    assert results.stderr == ""
    rows = read_csv(results.folder / "images.csv")
    assert [row["id"] for row in rows] == ["'=pair", "'=pair", "single", "in front", "far"]
    assert [float(row["mu"]) for row in rows] == pytest.approx(images["mu"], rel=1e-11)


def test_faint_image_beside_a_point_mass(run, device):
    results = run(
        write_model({"profile": 7, "masse": 1}),
        "grid=none",
        write_sources(x=[0.001, 400], y=[0, 0]),
        device=device,
    )
    x, mu = results["images/x"].reshape(2, 2), results["images/mu"].reshape(2, 2)
    np.testing.assert_allclose(x.sum(axis=1), [0.001, 400], atol=1e-7)
    np.testing.assert_allclose(x.prod(axis=1), x[0].prod(), rtol=1e-7)
    np.testing.assert_allclose(mu.sum(axis=1), 1, atol=1e-4)


def test_a_ring_is_reported_as_incomplete(run):
    results = run(write_model(SPHERE), "grid=none", write_sources(x=[2, 0], y=[0, 0]))
    assert results["sources/is_complete"].tolist() == [1, 0]
    assert "an image is missing for 1 sources" in results.stderr


def test_pairs_appear_just_inside_a_caustic(run, device):
    """Far closer to each other than any grid would resolve."""
    model = write_model(
        {"profile": 81, "ellipticity": 0.5, "core_radius": 5, "cut_radius": 300, "v_disp": 1000}
    )
    lines = group(run(model, grid(64, half_width=60), "critical_lines=true"), "critical_lines")
    on_fold = lines["caustic_x"][7] + 1j * lines["caustic_y"][7]
    around = on_fold + 1e-6 * np.exp(2j * np.pi * np.arange(6) / 6)
    results = run(model, "grid=none", write_sources(x=around.real, y=around.imag), device=device)
    counts = np.bincount(results["images/source"])
    assert counts.max() - counts.min() == 2
    assert np.abs(results["images/mu"]).max() > 1000
    assert results["sources/is_complete"].all()


def test_random_positions_are_found_from_their_sources(run, device):
    x, y = np.random.default_rng(3).normal(0, 25, (2, 30))
    z = np.linspace(0.5, 8, 30)
    traced = group(run(CLUSTER, "grid=none", write_points(x=x, y=y, z=z)), "points")
    results = run(
        CLUSTER,
        "grid=none",
        write_sources(x=x - traced["alpha_x"], y=y - traced["alpha_y"], z=z),
        device=device,
    )
    images = group(results, "images")
    misses = np.hypot(images["x"] - x[images["source"]], images["y"] - y[images["source"]])
    assert images["source"][misses < 1e-8].tolist() == list(range(30))
    assert results["sources/is_complete"].all()


@pytest.mark.parametrize(
    ("halo", "nearest"),
    [
        ({"profile": 12, "c": 5, "m200": 1e15}, 1e-5),
        ({"profile": 12, "c": 10, "m200": 2e15, "ellipticity": 0.6, "angle_pos": 20}, 1e-5),
        ({"profile": 12, "c": 3, "m200": 1e13, "ellipticity": 0.1}, 1e-3),
        (SPHERE, 1e-3),
        ({"profile": 81, "ellipticity": 0.5, "cut_radius": 50, "v_disp": 1000}, 1e-3),
    ],
)
def test_images_beside_a_cusp_are_found(run, device, halo, nearest):
    model = write_model(halo)
    at = np.geomspace(nearest, 1, 30) * np.exp(2.4j * np.arange(30))
    traced = group(run(model, "grid=none", write_points(x=at.real, y=at.imag)), "points")
    sources = write_sources(x=at.real - traced["alpha_x"], y=at.imag - traced["alpha_y"])
    results = run(model, "grid=none", sources, device=device)
    images = group(results, "images")
    misses = np.abs(images["x"] + 1j * images["y"] - at[images["source"]])
    assert images["source"][misses < 1e-8].tolist() == list(range(30))
    assert results["sources/is_complete"].all()


def test_no_line_and_no_image_give_empty_tables(run, device):
    case = (grid(8, half_width=2), "maps=[]", "critical_lines=true", write_sources(x=[1], y=[1], z=[-99]))
    results = run(write_model(SPHERE), *case, device=device, ranks=2)
    assert results["critical_lines/x"].shape == results["images/x"].shape == (0,)
    assert read_csv(results.folder / "images.csv") == []


def test_same_bits_on_three_ranks_and_across_a_checkpoint(run, device):
    model = write_model(
        {**SPHERE, "profile": 1, "ellipticity": 0.4}, {**SPHERE, "v_disp": 200, "x_centre": 20}
    )
    x, y = np.random.default_rng(4).normal(0, 5, (2, 300))
    case = (model, grid(130, half_width=40), "maps=[]", "critical_lines=true", write_sources(x=x, y=y))
    one = run(*case, device=device)
    assert_same_bits(run(*case, device=device, ranks=3), one)
    fieldwork("run", *case, "-o", "run", "--device", device, "--max-steps", 1, status=75)
    fieldwork("run", *case, "-o", "run", "--device", device, "--resume", ranks=2)
    assert_same_bits(Results("run"), one)


def test_observed_images_of_a_sphere(run, device):
    """Each image is 0.3 arcsec too far out, which leaves the source where it was."""
    squeeze = 3600 * np.cos(np.radians(30))
    west, east = 10 - (3.3 + EINSTEIN) / squeeze, 10 + (EINSTEIN - 2.7) / squeeze
    Path("arcs.dat").write_text(
        f"7.1 {west} 30 1 1 0 0 0\n7.2 {east} 30 1 1 0 0 0\n"
        f"#REFERENCE 3 10 30\n70a 0 {EINSTEIN + 1} 1 1 0 2 0\n"
    )
    image = {"multfile": "1 arcs.dat", "sigposArcsec": 0.5, "z_m_limit": "1 7 0 2.0 0 0"}
    results = run(
        write_model(SPHERE, runmode={"reference": "3 10 30"}, image=image),
        "grid=none",
        "observed=true",
        device=device,
    )
    observed, unseen = group(results, "observed"), group(results, "counter_images")
    np.testing.assert_allclose(observed["residual"], [0.3, 0.3, 0], atol=1e-6)
    np.testing.assert_allclose(observed["source_x"], [3, 3, 0], atol=1e-6)
    assert results.attrs["observed"]["chi2"] == pytest.approx(2 * 0.09 / 0.25, rel=1e-5)
    assert results.attrs["observed"]["rms"] == pytest.approx(np.sqrt(0.06), rel=1e-5)
    assert unseen["family"].tolist() == [b"70"]
    np.testing.assert_allclose(unseen["y"], 1 - EINSTEIN, atol=1e-6)
    assert [row["id"] for row in read_csv(results.folder / "observed.csv")] == ["7.1", "7.2", "70a"]
    assert results.stderr == ""


def test_two_images_with_the_same_nearest_are_parted(run):
    Path("arcs.dat").write_text("#REFERENCE 3 10 30\n1.1 30 0 1 1 0 2 0\n1.2 5 0 1 1 0 2 0\n")
    model = write_model(SPHERE, runmode={"reference": "3 10 30"})
    results = run(model, "grid=none", "observed={file: arcs.dat, sigma: 1}")
    np.testing.assert_allclose(results["observed/x"], [17.5, 17.5 - 2 * EINSTEIN], atol=1e-6)
    assert results["counter_images/x"].size == 0


def test_images_that_the_model_does_not_give_are_marked(run):
    """The source of 1.1 and 1.2 lies outside the Einstein radius, and so has one image, between them."""
    Path("arcs.dat").write_text(
        "#REFERENCE 3 10 30\n1.1 50 0 1 1 0 2 0\n1.2 56 0 1 1 0 2 0\n"
        f"2.1 0 {3.3 + EINSTEIN} 1 1 0 2 0\n2.2 0 {2.7 - EINSTEIN} 1 1 0 2 0\n"
    )
    model = write_model(SPHERE, runmode={"reference": "3 10 30"})
    results = run(model, "grid=none", "observed={file: arcs.dat, sigma: 1}")
    assert results["observed/is_shared"].tolist() == [1, 1, 0, 0]
    assert results.attrs["observed"]["chi2"] == pytest.approx(18.18)
    assert results.attrs["observed"]["rms_unshared"] == pytest.approx(0.3, abs=1e-6)
    assert "gives 2 images no predicted image of their own (1.1, 1.2)" in results.stderr


@pytest.mark.parametrize(
    ("lines", "words", "expected"),
    [
        (
            "1.1 10 30 1 1 0 0 0\n",
            ["observed={file: arcs.dat, sigma: 1}"],
            "arcs.dat:1: the family 1 has no redshift",
        ),
        (
            "1.1 10 30 1 1 0 2 0\n1.2 10 30 1 1 0 3 0\n",
            ["observed={file: arcs.dat, sigma: 1}"],
            "arcs.dat:2: the image 1.2 has z = 3",
        ),
        (
            "1.1 10 30 1 1 0 0.2 0\n",
            ["observed={file: arcs.dat, sigma: 1}"],
            "arcs.dat:1: the redshift 0.2 is not behind",
        ),
        ("", ["observed=arcs.dat"], "give observed.sigma"),
        ("", ["observed=true"], "has no `multfile` line"),
        ("", ["grid=none", "critical_lines=true"], "critical lines are traced on the grid"),
    ],
)
def test_bad_requests(lines, words, expected):
    Path("arcs.dat").write_text(lines)
    assert expected in refusal(write_model(SPHERE, runmode={"reference": "3 10 30"}), *words)


def test_points_come_back_as_csv_and_replace_no_input(run):
    results = run(CONFIG / "lens/cluster.yaml", "grid=none", "fits=null", "source_redshift=null")
    rows = read_csv(results.folder / "points.csv")
    assert list(rows[0])[:6] == ["id", "ra", "dec", "x", "y", "z"]
    assert (rows[2]["id"], rows[4]["mu"], rows[5]["mu"]) == ("007", "1", "")
    assert float(rows[0]["mu"]) == pytest.approx(results["points/mu"][0], rel=1e-11)
    assert "points.csv is in the way" in refusal(CLUSTER, write_points(x=[1], y=[2]), "-o", ".")


@pytest.mark.parametrize("model", SEARCHED)
def test_images_of_real_models(run, reference, device, model):
    expected = read_table(reference / f"lens/{model}/images.csv")
    _, first, source = np.unique(expected["source"], return_index=True, return_inverse=True)
    sources = write_sources(
        x=expected["beta_x"][first], y=expected["beta_y"][first], z=expected["z_s"][first]
    )
    results = run(reference / f"lens/{model}/best.par", "grid=none", "runmode=false", sources, device=device)
    images = group(results, "images")
    misses = np.hypot(images["x"] - expected["x"][:, None], images["y"] - expected["y"][:, None])
    nearest = np.where(images["source"] == source[:, None], misses, np.inf).argmin(axis=1)
    assert misses[np.arange(len(expected)), nearest].max() < 1e-5
    np.testing.assert_allclose(1 / images["mu"][nearest], 1 / expected["mu"], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(images["delay"][nearest], expected["delay_days"], atol=0.01, rtol=0)
    assert [["min", "saddle", "max"][kind] for kind in images["kind"][nearest]] == expected["kind"].tolist()
    assert results["sources/is_complete"].all()


@pytest.mark.parametrize("model", SEARCHED)
def test_critical_lines_of_real_models(run, reference, device, model):
    expected = read_table(reference / f"lens/{model}/critical.csv")
    case = (
        reference / f"lens/{model}/best.par",
        grid(4096),
        "runmode=false",
        "maps=[]",
        "critical_lines=true",
    )
    lines = group(run(*case, device=device), "critical_lines")
    quarter_pixel = 200 / 4095 / 4
    assert distance_to_lines(expected["x"], expected["y"], lines).max() < quarter_pixel
    assert (
        distance_to_lines(expected["caustic_x"], expected["caustic_y"], lines, "caustic_").max()
        < quarter_pixel
    )


def test_score_of_smacs0723(run, reference, device):
    folder = reference / "lens/smacs0723"
    results = run(
        folder / "best.par",
        "grid=none",
        f"observed={folder}/arcs.dat",
        "observed.sigma=0.44271887",
        device=device,
    )
    assert results.attrs["observed"]["chi2"] == pytest.approx(30.87, abs=0.005)
    assert results.attrs["observed"]["rms"] == pytest.approx(0.318, abs=0.0005)


def test_residuals_of_macs1149(run, reference, device):
    folder = reference / "lens/macs1149"
    observed = f"observed={{file: '{folder}/imawcs_spiral_secured.mul', sigma: 0.5}}"
    found = group(run(folder / "best.par", "grid=none", "runmode=false", observed, device=device), "observed")
    rows = (line.split() for line in (folder / "chires.dat").read_text().splitlines())
    authors = {row[1]: float(row[8]) for row in rows if len(row) == 13 and row[3] == "1"}
    differences = np.abs(found["source_residual"] - [authors[name.decode()] for name in found["id"]])
    assert len(differences) == 152
    assert differences.max() < 0.0175
    assert np.median(differences) < 0.0025
