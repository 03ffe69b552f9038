"""Lenstool files and catalogs: the ways in which they may be written, and the one message for a bad one."""

import random
import re
import shutil
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

from lens_cases import CLUSTER, FLAT, grid, group, section, write_model, write_points
from program import Results, assert_same_bits, fieldwork, refusal

DPIE = {"profile": 81, "ellipticity": 0.3, "core_radius": 1, "cut_radius": 50, "v_disp": 800}
ON_SKY = {"runmode": {"reference": "3 359.999 -30.5"}}
LAWS = {
    "filein": "1 galaxies.txt",
    "zlens": 0.39,
    "mag0": 19,
    "sigma": "0 200 0",
    "cut": "0 8 0",
    "core": 0.1,
}
KPC = 5.29020547  # an arcsec, at z = 0.39


def assert_same_maps(run, model, other, tolerance=1e-7):
    maps, other_maps = (group(run(path, grid(8, half_width=15)), "maps") for path in (model, other))
    for name in ("alpha_x", "alpha_y", "psi"):
        np.testing.assert_allclose(maps[name], other_maps[name], rtol=tolerance, atol=tolerance)


def copy_cluster(change=lambda text: text, folder="."):
    Path(folder).mkdir(exist_ok=True)
    for name in ("cluster.par", "cluster_galaxies.txt"):
        (Path(folder) / name).write_bytes(change((CLUSTER.parent / name).read_text()).encode())
    return Path(folder) / "cluster.par"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n\n").rstrip(),
        lambda text: text.replace("\n    ", "\n").replace("\n", "  # a remark\n"),
        lambda text: text.replace("potential", "potentiel")
        .replace("profile", "profil")
        .replace("finish", "fini\nnot read"),
        lambda text: text.replace("3 150.000000 -20.000000", "1 10:00:00.0 -20:00:00"),
        lambda text: text.replace("3 150.000000 -20.000000", "1 10:00:00.0 \u221220:00:00"),
        lambda text: text.replace(" -", " \u2212"),
    ],
)
def test_files_as_people_save_them(run, change):
    assert_same_bits(run(copy_cluster(change, "mes modèles"), grid(9)), run(CLUSTER, grid(9)))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("x_centre", "x_center"),
        ("v_disp", "V_DISP"),
        ("cut_radius_kpc", "cut_radius_kcp"),
        ("mag0", "MAG0"),
        ("H0", "h0"),
        ("omegaM", "omegam"),
        ("cosmolog", "COSMOLOG"),
        ("reference", "Reference"),
    ],
)
def test_a_misspelt_keyword_is_not_passed_over(right, wrong):
    model = copy_cluster(lambda text: re.sub(rf"(?m)^(\s*){right}", rf"\g<1>{wrong}", text, count=1))
    assert re.search(rf"cluster.par:\d+: '{wrong}\w*' looks like '{right}'", refusal(model))


def test_lenstools_own_keywords_are_not_taken_for_misspelt_ones(run):
    def change(text):
        text = re.sub(r"(?m)^fini", "champ\nlmin 4750\nlmax 9350\nend\nfini", text)
        return re.sub(r"(?m)^\s*v_disp", "exposant 0\nv_disp", text)

    assert_same_bits(run(copy_cluster(change), grid(9)), run(CLUSTER, grid(9)))


def retyped(text, draw):
    """The same words and numbers, with other blanks, remarks, spellings and line ends."""

    def respelt(word):
        if not re.fullmatch(r"-?\d+\.\d+", word):
            return word
        exponent = f"{Decimal(word):E}"
        return draw.choice(
            [word, word + "00", exponent, exponent.replace("E", "d"), word.replace("-", "\u2212")]
        )

    def blanks(least):
        return "".join(draw.choices(" \t", k=draw.randint(least, 3)))

    lines = []
    for line in text.splitlines():
        lines += draw.choices(["", blanks(1), "# été: 1 2 3"], k=draw.choice([0, 0, 1, 2]))
        words = "".join(blanks(i > 0) + respelt(word) for i, word in enumerate(line.split()))
        lines.append(words + draw.choice(["", blanks(1), " # end"]))
    end = draw.choice(["\n", "\r\n", "\r"])
    return draw.choice(["", "\ufeff"]) + end.join(lines) + draw.choice(["", end])


def test_a_model_reads_the_same_however_it_is_typed(run):
    clean = run(CLUSTER, grid(9))
    for seed in range(12):
        draw = random.Random(seed)
        assert_same_bits(run(copy_cluster(partial(retyped, draw=draw), f"seed {seed}"), grid(9)), clean)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (
            {"core_radius_kpc": 2 * KPC, **DPIE, "cut_radius_kpc": 30 * KPC},
            {"core_radius": 2, "cut_radius": 30},
        ),
        ({"core_radius_kpc": 0}, {}),
        ({"ellipticity": 0, "ellip_pot": 0.5}, {"ellipticity": 0.8}),
        ({"ellip_pot": 0.5}, {}),
        ({"ellipticite": 0.7}, {"ellipticity": 0.7}),
        ({"ellipticity": 0.0003}, {"ellipticity": 0}),
        ({"angle_pos": 546.3}, {"angle_pos": 6.3}),
        (
            {"x_centre_wcs": 0.001, "y_centre_wcs": -30.499},
            {"x_centre": -7.2 * np.cos(np.radians(30.5)), "y_centre": 3.6},
        ),
    ],
)
def test_halo_keywords(run, written, meant):
    assert_same_maps(
        run, write_model({**DPIE, **written}, **ON_SKY), write_model({**DPIE, **meant}, path="meant.par")
    )


@pytest.mark.parametrize(
    ("kind", "header", "position"),
    [
        (1, "", "3 -7.2"),
        (3, "", f"{359.999 - 3 / 3600 / np.cos(np.radians(30.5)):.12f} -30.502"),
        (
            3,
            "#REFERENCE 3 359.999 -30.501\n",
            f"{3 * np.cos(np.radians(30.501)) / np.cos(np.radians(30.5)):.12f} -3.6",
        ),
    ],
)
def test_potfile_scales_galaxies_by_their_light(run, kind, header, position):
    Path("galaxies.txt").write_text(f"{header}# a remark\nA7 {position} 2 1 40 16.5 0")
    model = write_model(
        **ON_SKY, potfile0={**LAWS, "filein": f"{kind} galaxies.txt", "vdslope": "0 5 0", "cutkpc": "0 1 0"}
    )
    galaxy = {
        "profile": 81,
        "x_centre": 3,
        "y_centre": -7.2,
        "ellipticity": 0.6,
        "angle_pos": 40,
        "v_disp": 200 * 10**0.2,
        "cut_radius": 8 * 10**0.5,
        "core_radius": 0.1 * 10**0.5,
    }
    assert_same_maps(run, model, write_model(galaxy, path="meant.par"))


def test_south_by_less_than_a_degree(run):
    model = write_model(DPIE, runmode={"reference": "1 01:30:00 -00:30:00"})
    recorded = run(model, grid(2)).attrs["model"]
    assert (recorded["reference_ra"], recorded["reference_dec"]) == (22.5, -0.5)


def test_nlens_cuts_the_list_and_says_so(run):
    model = write_model(DPIE, {**DPIE, "x_centre": 9}, grille={"nlentille": 1})
    assert "the last 1 of 2 halos are left out" in run(model, grid(2)).stderr
    assert_same_maps(run, model, write_model(DPIE, path="meant.par"), 0)


def test_profile_5_only_on_request(run):
    halo = {"ellipticity": 0.3, "v_disp": 700}
    model = write_model({"profile": 5, **halo})
    assert "model.par:2: profile 5" in refusal(model)
    assert_same_bits(
        run(model, grid(4), "profile_5=isothermal"), run(write_model({"profile": 1, **halo}), grid(4))
    )


def test_default_grid_is_the_field_and_the_record_has_it(run):
    model = write_model({**DPIE, "x_centre": 40}, champ={"dmax": 30, "xmin": -10})
    results = run(model, "maps=kappa")
    assert "not the strongest; set grid.x and grid.y" in results.stderr
    recorded = yaml.safe_load(results.attrs["/"]["case"])
    assert recorded["grid"] == {"size": [1024, 1024], "x": [-10, 30], "y": [-30, 30]}
    again = run(results.folder / "case.yaml")
    assert_same_bits(again, results)
    assert again.stderr == ""


@pytest.mark.parametrize(
    ("halo", "sections", "expected"),
    [
        ({"profile": 13}, {}, "model.par:2: profile 13 is not supported"),
        ({"ellipticity": 1}, {}, "model.par:3: the ellipticity is 1"),
        ({"ellipticity": "0,3"}, {}, "model.par:3: ellipticity takes a number"),
        ({"cut_radius": 0.5}, {}, "model.par:5: the cut radius (0.5 arcsec) must be larger"),
        ({"v_disp": ""}, {}, "model.par:6: v_disp needs 1 value"),
        ({"v_disp": 1e200}, {}, "model.par:1: this halo's centre, radii or dispersion are out of all range"),
        ({"v_disp": 0}, {}, "model.par:1: no halo has any strength"),
        ({"z_lens": 0}, {}, "model.par:7: 'potential' needs a z_lens"),
        ({"z_lens": 2.5}, {}, "source_redshift 2 is not behind the lens, which is at z = 2.5 (model.par:1)"),
        ({"profile": 12}, {}, "model.par:5: an NFW halo with m200 or r200 needs a concentration"),
        ({"profile": 12, "c": 4, "alpha": 1.2}, {}, "model.par:8: the generalised NFW"),
        ({"profile": 14, "kappa": 0.1}, {}, "model.par:7: a shear with a convergence"),
        ({"x_centre_wcs": 3}, {}, "model.par:7: a centre in RA and Dec needs a `reference`"),
        ({}, {"multiscale": {}}, "model.par:9: a 'multiscale' section changes the model"),
        ({}, {"Potential": DPIE}, "model.par:9: 'Potential' holds halos"),
        ({}, {"cosmology": {**FLAT, "model": 2}}, "model.par:13: only cosmological model 1"),
        ({}, {"cosmology": {"omegaM": 0.01, "omegaX": 1.5}}, "beyond all distances in the cosmology"),
        ({}, {"champ": {"xmin": 30}}, "model.par:9: x runs from 30 to 20"),
        ({}, {"runmode": {"reference": "3 150"}}, "model.par:10: a reference point is"),
        (
            {},
            {"runmode": {"ampli": "1 100 0.2 a.fits"}},
            "model.par:10: the source redshift 0.2 is not behind",
        ),
        ({}, {"runmode": {"dpl": "1 100 2 a.fits a.fits"}}, "model.par:10: another map is written to a.fits"),
        ({}, {"runmode": {"dpl": "1 100 2 a.fits"}}, "model.par:10: dpl needs a file name"),
        ({}, {"potfile": LAWS}, "model.par:10: cannot read galaxies.txt: No such file"),
        (
            {},
            {"potfile": {**LAWS, "vdscatter": "1 5 0"}},
            "model.par:16: vdscatter draws the galaxies at random",
        ),
        (
            {},
            {"potfile": {**LAWS, "filein": "2 galaxies.txt"}},
            "model.par:10: a potfile needs `filein 1 FILE`",
        ),
    ],
)
def test_bad_model(tmp_path, halo, sections, expected):
    assert expected in refusal(write_model({**DPIE, **halo}, **sections)).replace(f"{tmp_path}/", "")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1 3 4 1 2 0 20 0", "galaxies.txt:2: the axes are a = 1 and b = 2"),
        ("1 3 4 2 1 0 2", "galaxies.txt:2: a line has 8"),
        ("1 3 4 2 1 0 0 5", "galaxies.txt:2: the magnitude is 0"),
        ("1 3 north 2 1 0 20 0", "galaxies.txt:2: 'north' in column 3"),
        ("", "holds no line of `id X Y a b angle mag lum`"),
    ],
)
def test_bad_galaxy(line, expected):
    Path("galaxies.txt").write_text(f"# galaxies\n{line}")
    assert expected in refusal(write_model(potfile=LAWS))


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_usual_mistakes_end_every_rank(ranks):
    model = copy_cluster()
    text = model.read_text()
    Path("case.yml").write_text("solver: lens\nmodel: cluster.par\nsource_redshift: 0.3\n")
    assert "case.yml:3: source_redshift 0.3 is not behind the lens" in refusal("case.yml", ranks=ranks)
    assert "cannot read" in refusal(model, "points=nowhere.csv", ranks=ranks)
    model.write_text(text[: text.index("v_disp")])
    assert "cluster.par:13: the file ends inside the section 'potential'" in refusal(model, ranks=ranks)
    model.write_text(text[: text.index("potfile")])
    assert "the file ends without `fini`" in refusal(model, ranks=ranks)
    model.write_text(text.replace("0.38\n    end\n", "0.38\n", 1))
    assert "cluster.par:15: 'potential' comes before the `end`" in refusal(model, ranks=ranks)
    model.write_text(text)
    Path("cluster_galaxies.txt").unlink()
    assert "cluster.par:45: cannot read" in refusal(model, ranks=ranks)


@pytest.mark.parametrize("ranks", [1, 3])
def test_map_too_large_for_the_disk(ranks):
    if shutil.disk_usage(".").free > 3e12:
        pytest.skip("needs a disk with less than 3 TB free")
    Path("case.yml").write_text(f"solver: lens\nmodel: {CLUSTER}\ngrid:\n  size: 262144\n")
    assert "case.yml:4: the output takes 3.85 TB" in refusal("case.yml", ranks=ranks)


def test_time_needs_one_lens_plane():
    model = write_model(DPIE, {**DPIE, "z_lens": 0.8})
    assert "time and mass need a single lens redshift" in refusal(model, "maps=time")


def test_key_without_effect_warns(run):
    assert (
        "command line (tolerance=0.01): tolerance has no effect"
        in run(CLUSTER, grid(2), "tolerance=0.01").stderr
    )
    assert run(CLUSTER, grid(2)).stderr == ""


def test_catalog_on_the_sky_with_its_own_column_names(run):
    model = write_model(DPIE, **ON_SKY)
    Path("sky.csv").write_text(
        'ID;RA (deg);Dec (deg);z_phot;x\n007;0,001;-30,499;1,5;1024\n"a;""b""";359,998;-30,5;3;7\n'
    )
    assert "points.columns.z=z_phot" in refusal(model, "points=sky.csv")
    assert "has no column 'zbest'" in refusal(model, "points=sky.csv", "points.columns.z=zbest")
    found = group(run(model, "grid=none", "points=sky.csv", "points.columns.z=z_phot"), "points")
    assert found["id"].tolist() == [b"007", b'a;"b"']
    squeeze = np.cos(np.radians(30.5))
    plain = group(
        run(model, "grid=none", write_points(x=[-7.2 * squeeze, 3.6 * squeeze], y=[3.6, 0], z=[1.5, 3])),
        "points",
    )
    for name in ("x", "y", "z", "mu"):
        np.testing.assert_allclose(found[name], plain[name], rtol=1e-9, atol=1e-9)
    assert run(model, "grid=none", "points=sky.csv", "points.columns.z=none")["points/z"].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2 3\n4 5 6\n", "points.txt:1: the header must name"),
        ("x,y\n1,2\n3,far\n", "points.txt:3: 'far' in column 2"),
        ("x,y,z\n1,2,3\n3,4\n", "points.txt:3: this row has 2 cells"),
        ("ra,dec\n1,2\n", "has no `reference` line"),
        ("", "no rows"),
        ("# RA Dec (J2000)\n1 2\n", "points.txt:2: these could be degrees or arcsec"),
        ("ra,delta,x,y\n1,2,3,4\n", "points.txt:1: there is a column for only one of ra and dec"),
    ],
)
def test_bad_points(text, expected):
    Path("points.txt").write_text(text)
    assert expected in refusal(write_model(DPIE), "points=points.txt")


def test_changed_catalog_stops_a_resume_but_a_moved_one_does_not(run):
    model = copy_cluster(folder="here")
    fieldwork("run", model, grid(8, 200), "-o", "run", "--max-steps", 1, status=75)
    changed = copy_cluster(
        lambda text: text.replace(" 0\n", " 0.0\n") if "REFERENCE" in text else text, "changed"
    )
    assert "cluster_galaxies.txt: this file differs" in refusal(
        changed, grid(8, 200), "-o", "run", "--resume"
    )
    Path("here").rename("there")
    fieldwork("run", "there/cluster.par", grid(8, 200), "-o", "run", "--resume")
    assert_same_bits(Results("run"), run(CLUSTER, grid(8, 200)))


def test_overwrite_removes_our_fits_files_and_no_others():
    fieldwork("run", CLUSTER, grid(4), "fits=true", "maps=kappa", "-o", "run")
    Path("run/mu.fits").write_text("mine")
    assert "mu.fits is in the way" in refusal(CLUSTER, grid(4), "fits=true", "-o", "run", "--overwrite")
    fieldwork("run", CLUSTER, grid(4), "-o", "run", "--overwrite")
    assert [path.name for path in Path("run").glob("*.fits")] == ["mu.fits"]


def test_sections_that_a_fit_uses_are_passed_over(run):
    fitted = write_model(
        DPIE, limit={"v_disp": "1 100 900 0.1"}, image={"multfile": "1 nowhere.cat"}, grande={"profil": "0 0"}
    )
    Path(fitted).write_text(section("source", {"z_source": 1}) + Path(fitted).read_text())
    assert_same_maps(run, fitted, write_model(DPIE, path="meant.par"), 0)


def test_nameless_columns_at_the_cluster_are_not_taken_for_arcsec(run):
    model = write_model(DPIE, **ON_SKY)
    Path("points.txt").write_text("0.001 -30.499\n")
    assert "these could be degrees or arcsec" in refusal(model, "points=points.txt")
    Path("points.txt").write_text("# my points\n12 -30.499\n")
    assert run(model, "grid=none", "points=points.txt")["points/x"].tolist() == [12]
    Path("points.txt").write_text("x y alpha delta\n1200 1300 0.001 -30.499\n")
    assert "has no column 'dec'" in refusal(model, "points=points.txt", "points.columns.ra=alpha")


def test_galaxy_without_its_last_value_is_left_out_as_in_lenstool(run):
    Path("galaxies.txt").write_text("1 3 4 2 1 0 20 0\n2 5 6 2 1 0 21\n")
    results = run(write_model(potfile=LAWS), grid(2))
    assert results.attrs["model"]["halos"] == 1
    assert "galaxies.txt:2: this line lacks the last" in results.stderr


def test_limits_are_never_read_as_a_halo_that_lacks_its_end():
    model = Path(write_model(DPIE, limit={"v_disp": "1 100 900 0.1"}))
    model.write_text(model.read_text().replace("\tend\n", "", 1))
    assert "model.par:8: 'limit' comes before the `end`" in refusal(model)


def test_path_that_cannot_be_recorded_costs_no_earlier_run():
    fieldwork("run", CLUSTER, grid(2), "-o", "run")
    assert "not UTF-8" in refusal(copy_cluster(folder="mod\udce8les"), grid(2), "-o", "run", "--overwrite")
