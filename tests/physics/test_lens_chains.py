"""Uncertainties from a Lenstool chain."""

from pathlib import Path

import numpy as np
import pytest

from lens_cases import grid, group, read_table, write_model, write_points
from program import Results, assert_same_bits, fieldwork, refusal

CLUMP = {"profile": 81, "ellipticity": 0.3, "core_radius_kpc": 20, "cut_radius": 200, "v_disp": 900}
NFW = {"profile": 12, "c": 4, "m200": 1e14, "x_centre": 25, "nid": "east"}
LAWS = {"filein": "1 galaxies.txt", "zlens": 0.39, "mag0": 19, "sigma": "1 50 300", "cutkpc": "0 40 0"}
HEADER = [
    "Nsample",
    "O1 : x (arcsec)",
    "O1 : epot",
    "1 : rc (arcsec)",
    "east : M200 (Msol)",
    "Redshift of 1.2",
    "Pot0 sigma (km/s)",
    "Pot rcut (arcsec)",
    "Chi2",
]
ROWS = np.random.default_rng(5).uniform(
    [1, -1, 0.1, 3, 5e13, 1.8, 150, 3, 0], [9, 1, 0.2, 4, 2e14, 2.2, 250, 9, 9], (7, 9)
)
STATISTICS = {
    "mean": lambda values: np.mean(values, axis=0),
    "std": lambda values: np.std(values, axis=0),
    **{f"p{p}": lambda values, p=p: np.percentile(values, p, axis=0) for p in (16, 50, 84)},
}


def write_fitted(row=None):
    Path("galaxies.txt").write_text(
        "".join(f"{i} {9 * i - 20} {5 * i - 8} 2 1.5 {30 * i} {19 + i / 4} 0\n" for i in range(5))
    )
    Path("arcs.dat").write_text("#REFERENCE 3 10 30\n1.1 1 22 1 1 0 0 0\n1.2 0 -15 1 1 0 0 0\n")
    clump, nfw, laws, z = CLUMP, NFW, LAWS, "1 1 3"
    if row is not None:
        clump = {
            **CLUMP,
            "x_centre": row[1],
            "ellipticity": 0,
            "ellip_pot": row[2],
            "core_radius_kpc": 0,
            "core_radius": row[3],
        }
        nfw, laws, z = (
            {**NFW, "m200": row[4]},
            {**LAWS, "sigma": f"0 {row[6]} 0", "cut": f"0 {row[7]} 0"},
            f"0 {row[5]} 0",
        )
    image = {"multfile": "1 arcs.dat", "sigposArcsec": 0.5, "z_m_limit": f"1 1.0 {z}"}
    return write_model(clump, nfw, potfile=laws, runmode={"reference": "3 10 30"}, image=image)


def write_chain(header=HEADER, rows=ROWS, tail=""):
    lines = [f"#{name}" for name in header] + [" ".join(map(str, row)) for row in rows]
    Path("bayes.dat").write_text("\n".join(lines) + "\n" + tail)
    return "samples=bayes.dat"


def asked_for(nx=600, ny=40):
    return (
        grid(nx, ny, 40),
        "maps=[alpha,kappa,gamma,mu,psi,time,mass]",
        "observed=true",
        write_points(x=[3, -20, 1], y=[4, 9, 1], z=[1, 5, 0.1]),
    )


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_statistics_equal_numpys_over_the_single_runs(run, device, method):
    singles = [run(write_fitted(row), *asked_for(), "method=direct") for row in ROWS]
    results = run(write_fitted(), *asked_for(), write_chain(), f"method={method}", device=device)
    assert results.stderr == ""
    names = {path.rsplit("/", 1)[0] for path in group(results, "samples") if path.endswith("/mean")}
    chi2 = [single.attrs["observed"]["chi2"] for single in singles]
    np.testing.assert_allclose(results["samples/observed/chi2"], chi2, rtol=1e-9)
    assert len(names) == 2 * 9 + 2
    for name in names:
        values = np.array([single[name.replace("abs_", "")] for single in singles])
        values = np.abs(values) if "abs_mu" in name else values
        largest = np.fmax(1, np.abs(values).max(axis=0))
        for statistic, reduce in STATISTICS.items():
            found, expected = results[f"samples/{name}/{statistic}"], reduce(values)
            assert np.array_equal(np.isnan(found), np.isnan(expected))
            assert np.nanmax(np.abs(found - expected) / largest ** (2 if "abs_mu" in name else 1)) < 1e-7, (
                f"{name}/{statistic}"
            )


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_many_samples_some_without_their_galaxies(run, device, method):
    rows = ROWS[:3].copy()
    rows[1, HEADER.index("Pot0 sigma (km/s)")] = 0
    repeats = [131, 5, 14]
    asked = ("grid={size: [270, 37], x: [-40, 40], y: [-6, 6]}", "maps=kappa")
    singles = [run(write_fitted(row), *asked, "method=direct")["maps/kappa"] for row in rows]
    chain = write_chain(rows=np.repeat(rows, repeats, axis=0))
    results = run(write_fitted(), *asked, chain, f"method={method}", device=device)
    expected = np.average(singles, axis=0, weights=repeats)
    np.testing.assert_allclose(results["samples/maps/kappa/mean"], expected, rtol=1e-7, atol=1e-7)


def test_same_bits_on_three_ranks_and_across_checkpoints(run, device):
    case = (write_fitted(), *asked_for(50, 130), write_chain(), "method=tree")
    one = run(*case, device=device)
    assert_same_bits(run(*case, device=device, ranks=3), one)
    for _ in range(3):
        fieldwork("run", *case, "-o", "run", "--device", device, "--resume", "--max-steps", 3, status=75)
    fieldwork("run", *case, "-o", "run", "--device", device, "--resume", ranks=2)
    assert_same_bits(Results("run"), one)


def test_memory_does_not_grow_with_samples_times_pixels():
    chain = write_chain(rows=np.tile(ROWS, (1000, 1)))
    plan = fieldwork("check", write_fitted(), grid(16384), "maps=mu", chain, "--device", "gpu").stdout
    gigabytes, unit = plan.split("memory a rank: ")[1].split()[:2]
    assert unit == "GB"
    assert float(gigabytes) < 3


def test_one_row_with_crlf_is_that_rows_model(run):
    single = run(write_fitted(ROWS[0]), *asked_for(9, 5))
    chain = write_chain(rows=ROWS[:1])
    Path("bayes.dat").write_bytes(Path("bayes.dat").read_bytes().replace(b"\n", b"\r\n"))
    results = run(write_fitted(), *asked_for(9, 5), chain, ranks=2)
    for name in ("maps/psi", "points/kappa", "observed/delay"):
        assert not results[f"samples/{name}/std"].any()
        np.testing.assert_allclose(results[f"samples/{name}/p84"], single[name], rtol=1e-9)


@pytest.mark.parametrize(
    ("ids", "family"),
    [(("11", "12"), "1"), (("A1", "A2"), "A"), (("A1", "A2"), "A1"), (("1.1a", "1.1b"), "1.1")],
)
def test_redshift_columns_find_their_family(run, ids, family):
    def score(z, *words):
        Path("arcs.dat").write_text(
            f"#REFERENCE 3 10 30\n{ids[0]} 1 22 1 1 0 0 0\n{ids[1]} 0 -15 1 1 0 0 0\n"
        )
        image = {"multfile": "1 arcs.dat", "sigposArcsec": 0.5, "z_m_limit": f"1 {family} 0 {z} 0"}
        model = write_model(CLUMP, runmode={"reference": "3 10 30"}, image=image)
        return run(model, "grid=none", "observed=true", *words)

    results = score(2, write_chain([f"Redshift of {ids[1]}", "Redshift of 9.1"], [[3, 4]]))
    np.testing.assert_allclose(results["samples/observed/delay/p50"], score(3)["observed/delay"], rtol=1e-9)
    assert results["samples/observed/delay/p50"].max() != results["observed/delay"].max()
    assert "the column 'Redshift of 9.1' has no effect" in results.stderr


def test_samples_that_lack_an_image_are_marked(run):
    """A weak enough clump images the source only once."""
    chain = write_chain(["O1 : sigma (km/s)"], [[1100], [300]])
    results = run(write_fitted(ROWS[0]), "grid=none", "observed=true", chain)
    assert results["samples/observed/is_shared"].tolist() == [[0, 0], [1, 1]]
    assert "in some samples 2 images have no predicted image of their own" in results.stderr


def test_interrupted_chain_loses_its_short_row(run):
    results = run(write_fitted(), grid(2), write_chain(tail="8 0.1"))
    assert "bayes.dat:17: the last row is short" in results.stderr
    assert results.attrs["samples"]["count"] == 7


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("O9 : x (arcsec)", "is for a halo that"),
        ("O3 : x (arcsec)", "is for a potfile's galaxy"),
        ("Pot1 sigma (km/s)", "is for a potfile that the model does not have"),
        ("O1 : c", "is no parameter of profile 81"),
        ("O1 : emass", "repeats 'O1 : epot'"),
        ("O1 : rcut (kpc)", "is not a parameter, with its unit"),
        ("omegaM", "is not a parameter"),
    ],
)
def test_column_that_does_not_match_the_model(name, expected):
    assert f"bayes.dat:9: the column '{name}' {expected}" in refusal(
        write_fitted(), write_chain([*HEADER[:-1], name])
    )


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ({"header": []}, "a chain starts with a `#` line"),
        ({"rows": []}, "the chain has no rows"),
        ({"rows": [[1, 2], *ROWS]}, "bayes.dat:10: this row has 2 values"),
        ({"rows": [[1, "12x0.0", *ROWS[0][2:]]]}, "bayes.dat:10: '12x0.0' in the column 'O1 : x (arcsec)'"),
        ({"rows": [[1, 0, 0.1, 300, *ROWS[0][4:]]]}, "bayes.dat:10: this row gives no valid model"),
    ],
)
def test_bad_chain(chain, expected):
    assert expected in refusal(write_fitted(), write_chain(**chain))


@pytest.mark.parametrize(("folder", "model"), [("smacs0723/chain", "input.par"), ("macs1149", "bestopt.par")])
def test_points_of_real_chains(run, reference, device, folder, model):
    folder = reference / "lens" / folder
    expected = read_table(folder / "samples_points.csv")
    chain = f"samples={{file: '{folder}/bayes.dat', count: 100}}"
    results = run(
        folder / model,
        "grid=none",
        "runmode=false",
        f"points={folder}/samples_points.csv",
        chain,
        device=device,
    )
    for statistic in STATISTICS:
        kappa, mu = (
            results[f"samples/points/{name}/{statistic}"] - expected[f"{name}_{statistic}"]
            for name in ("kappa", "abs_mu")
        )
        largest = np.fmax(1, expected["abs_mu_max" if statistic in ("mean", "std") else "abs_mu_p84"])
        assert np.all(np.abs(kappa) <= 1e-7 * np.fmax(1, np.abs(expected[f"kappa_{statistic}"])))
        assert np.all(np.abs(mu) <= 1e-6 * largest**2)
    assert "abs_mu_p84" in (results.folder / "points.csv").read_text().partition("\n")[0]


def test_chi2_of_a_real_chain_is_its_own_column(run, reference, device):
    folder = reference / "lens/smacs0723/chain"
    chain = f"samples={folder}/bayes.dat"
    results = run(folder / "input.par", "grid=none", "observed=true", chain, device=device)
    expected = np.loadtxt(folder / "bayes.dat")[:, -1]
    np.testing.assert_allclose(results["samples/observed/chi2"], expected, atol=0.02, rtol=0)
