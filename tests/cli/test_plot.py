"""`fieldwork-plot`: that each kind of run gets its panels, and that these show the run's numbers."""

import fcntl
import importlib
import itertools
import resource
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from program import CONFIG, ROOT, call, fieldwork, only_error

pytest.importorskip("matplotlib")

from matplotlib.figure import Figure

from fieldwork_tools import interpreter
from fieldwork_tools.plot.drawing import linear_norm, show_map
from fieldwork_tools.plot.labels import with_error
from fieldwork_tools.plot.page import save_page

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

SHORT_CHAIN = "size=[4,4,4,8] update.thermalize=4 update.count=6 measure.every=2 save=null"
GEOMETRY = "geometry_xy geometry_xz geometry_yz"


def plot(*words, status=0, **options):
    command = (sys.executable, ROOT / "scripts/fieldwork-plot")
    return call(*command, *words, status=status, env={"OPENBLAS_NUM_THREADS": "1"}, **options)


def panels_of(file):
    return importlib.import_module(f"fieldwork_tools.plot.{file.attrs['solver']}").panels(file)


def drawn(results, name):
    figure = Figure()
    with h5py.File(results.folder / "results.h5") as file:
        panels_of(file)[name](figure.add_subplot())
    return figure.axes[0]


def value_at(axes, x, y):
    (image, *_) = axes.images
    left, right, bottom, top = image.get_extent()
    rows, columns = image.get_array().shape
    assert image.origin == "lower"
    return image.get_array()[
        int((y - bottom) / (top - bottom) * rows), int((x - left) / (right - left) * columns)
    ]


def labelled(axes, text):
    (artist,) = (artist for artist in axes.get_children() if text in str(artist.get_label()))
    return artist


@pytest.mark.parametrize(
    "case, words, names",
    [
        ("lens/images", "grid.size=64", "mu kappa image_plane source_plane"),
        ("lens/cluster", "grid.size=[40,2] maps=[gamma]", "gamma1 gamma2 points"),
        (
            "lens/isothermal",
            "grid.size=5 maps=[mass,time] grid.x=[5,9]",
            "mass time image_plane source_plane",
        ),
        ("blackhole/kerr", "image.size=32 line_profile.bins=20", "bolometric g line line_profile"),
        ("blackhole/kerr", "image.size=16 image.maps=order image.center=[99,99] spin=[0,0.5]", "order"),
        (
            "blackhole/iron_lines",
            "spin.count=2 inclination.count=2",
            "line_profile line_profile_by_inclination",
        ),
        ("blackhole/spectrum", "", "spectrum disk_flux"),
        ("blackhole/rays", "", "rays"),
        (
            "nbody/king_cluster",
            "bodies.count=200 end_time=1",
            "bodies lagrangian_radii energy_error virial_ratio",
        ),
        ("nbody/cold_collapse", "bodies.count=20001 end_time=0 snapshots=false", "bodies bodies_xz"),
        (
            "lattice/quenched",
            f"{SHORT_CHAIN} measure.flow.until=0.2 measure.wilson_loops=[2,2]",
            "plaquette polyakov flow charge wilson_loops",
        ),
        (
            "lattice/two_flavours",
            f"{SHORT_CHAIN} update.count=2 measure.condensate.vectors=1",
            "plaquette polyakov delta_h effective_mass condensate",
        ),
        ("fdtd/dipole", "resolution=8 stop.time=4", f"{GEOMETRY} flux pattern.far_field"),
        ("fdtd/film", "stop.time=6 monitors.m.kind=frames monitors.m.every=1", "geometry_z m.frame fraction"),
        (
            "fdtd/slab_oblique",
            "bloch=[[0.1,0,0],[0.3,0,0]] monitors.m.kind=dft monitors.m.size=[0,0,0] "
            "monitors.m.frequencies=0.8",
            "geometry_z m.spectrum fraction",
        ),
        ("fdtd/bands", "resolution=8 stop.time=60", "geometry_xy bands"),
        ("fdtd/cavity", "resolution=10 stop.time=30", f"{GEOMETRY} resonances"),
        ("fdtd/waveguide_gap", "resolution=10", "geometry_xy modes n_eff"),
        ("fdtd/pml", "resolution=8 stop.time=2", f"{GEOMETRY} probes"),
        ("mandelbrot/set", "size=32", "iterations"),
    ],
)
def test_each_kind_of_run_has_its_panels(run, case, words, names):
    results = run(CONFIG / f"{case}.yaml", *words.split())
    with h5py.File(results.folder / "results.h5") as file:
        panels = panels_of(file)
        assert list(panels) == names.split()
        save_page(panels, "title", Path("x.png"), 30)
    assert Path("x.png").read_bytes().startswith(b"\x89PNG")


def test_a_fitted_lens_shows_residuals_and_uncertainties(run, reference):
    folder = reference / "lens/macs1149"
    words = f"grid.size=16 maps=mu runmode=false observed=true samples={folder}/bayes.dat samples.count=2"
    results = run(folder / "bestopt.par", *words.split())
    assert sum(bar.get_height() for bar in drawn(results, "residuals").patches) == len(results["observed/x"])
    assert np.array_equal(
        labelled(drawn(results, "image_plane"), "predicted").get_xdata(), results["observed/x"]
    )
    low, median, high = (results[f"samples/maps/abs_mu/p{percent}"][8, 5] for percent in (16, 50, 84))
    shown = value_at(drawn(results, "uncertainty"), results["maps/x"][5], results["maps/y"][8])
    assert shown == pytest.approx(100 * (high - low) / 2 / median)


def test_lens_maps_lines_and_images_lie_where_they_are(run):
    results = run(CONFIG / "lens/isothermal.yaml", "grid={size: [81, 61], x: [-3, 5], y: [-4, 2]}")
    einstein = np.hypot(results["critical_lines/x"][0], results["critical_lines/y"][0])
    assert value_at(drawn(results, "mu"), 3, -1) == pytest.approx(1 / (1 - einstein / np.hypot(3, 1)))
    kappa = drawn(results, "kappa")
    assert np.allclose(np.hypot(*labelled(kappa, "critical lines").get_data()), einstein)
    assert labelled(kappa, "critical lines").get_path_effects()
    expected = np.outer([0.5 + einstein, 0.5 - einstein], [0.8, 0.6])
    assert np.allclose(labelled(kappa, "images").get_offsets(), expected)
    assert "arcsec" in kappa.get_xlabel() and kappa.child_axes[0].get_ylabel() == r"$\kappa$"


def test_the_approaching_side_is_blue_and_a_profile_is_a_density(run):
    results = run(CONFIG / "blackhole/kerr.yaml", "image.size=50", "line_profile={g: [0, 2], bins: 40}")
    axes = drawn(results, "g")
    red, _, blue, _ = axes.images[0].to_rgba(value_at(axes, -10, 0))
    assert blue > red and value_at(axes, 10, 0) < 1 < value_at(axes, -10, 0)
    heights, edges, _ = drawn(results, "line_profile").patches[0].get_data()
    shares = results["line_profile/energy_flux"] / results["line_profile/total_flux"]
    assert heights * np.diff(edges) == pytest.approx(shares, rel=1e-12)


def test_nbody_panels_have_the_runs_units_and_radii(run):
    results = run(CONFIG / "nbody/king_cluster.yaml", "bodies.count=150", "end_time=1")
    axes = drawn(results, "lagrangian_radii")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("time [Myr]", "radius [pc]")
    assert np.array_equal(labelled(axes, "50%").get_ydata(), results["series/lagrangian_radii"][:, 4])
    assert np.array_equal(
        drawn(results, "bodies").collections[0].get_offsets(), results["bodies/position"][:, :2]
    )


def test_the_flow_scale_lies_on_its_curve(run):
    words = [*SHORT_CHAIN.split(), "beta=5.5", "measure={every: 2, flow: {step: 0.05, until: 2}}"]
    axes = drawn(run(CONFIG / "lattice/quenched.yaml", *words), "flow")
    (t0,), (height,) = labelled(axes, "t_0").get_data()
    assert np.interp(t0, *labelled(axes, "$t^2 E$, clover").get_data()) == pytest.approx(height, abs=1e-3)


def test_fdtd_geometry_and_fields_keep_their_axes(run):
    case = {
        "solver": "fdtd",
        "cell": [3, 2, 4],
        "resolution": 8,
        "pml_thickness": 0.5,
        "boundaries": {"y": "pec"},
        "materials": {"glass": {"eps": 4}},
        "geometry": [{"shape": "box", "center": [0.5, 0, -1], "size": [0.5, 1, 0.5], "material": "glass"}],
        "pulse": {"f0": 0.5, "tau": 0.5},
        "sources": [{"kind": "current", "component": "ey", "center": [-0.5, 0, 0.75]}],
        "monitors": {"f": {"kind": "dft", "frequencies": 0.5}},
        "stop": {"time": 6},
    }
    results = run(case)
    axes = drawn(results, "geometry_xz")
    assert (value_at(axes, 0.5, -1), value_at(axes, -0.5, 1)) == (4, 1)
    assert labelled(axes, "source").get_xydata().tolist() == [[-0.5, 0.75]]
    layer = labelled(axes, "PML")
    assert sorted(layer.get_patch_transform().transform(layer.get_path().vertices)[:, 0])[::4] == [-1.5, -1]
    assert labelled(drawn(results, "geometry_xy"), "PEC").get_ydata()[0] == -1
    x, y, z = (results[f"monitors/f/{name}"] for name in "xyz")
    assert (
        value_at(drawn(results, "f.0"), x[5], z[20]) == results["monitors/f/ey"][0, 20, len(y) // 2, 5].real
    )


@pytest.mark.parametrize(
    "mean, error, text",
    [
        (0.59372, 0.00123, "0.5937(12)"),
        (12.34, 2.5, "12.3(2.5)"),
        (0.5, np.nan, "0.5"),
        (np.nan, 1, "undetermined"),
    ],
)
def test_errors_are_written_in_the_last_digits(mean, error, text):
    assert with_error(mean, error) == text


def test_the_command_keeps_users_text_as_text(run):
    Path("points.csv").write_text("id,x,y\n$\\bad{$,1,2\n_b,3,4\n")
    folder = run(CONFIG / "lens/cluster.yaml", "grid=none", "points=points.csv").folder.rename("$\\x{$ é")
    done = plot(folder)
    assert (done.stdout, done.stderr) == (f"{folder}/figure.png: points\n", "")
    plot(folder / "results.h5", "-o", "x.pdf", "--panels", "points")
    assert Path("x.pdf").read_bytes().startswith(b"%PDF")
    assert "this run has points" in only_error(plot(folder, "--panels", "mu", status=2).stderr)


@pytest.mark.parametrize(
    "case, words, names",
    [
        ("nbody/plummer", "bodies.count=200 --max-steps 900", "energy_error, virial_ratio"),
        ("lattice/pion", f"{SHORT_CHAIN} --max-steps 5", "plaquette, polyakov"),
    ],
)
def test_an_unfinished_run_shows_its_series(case, words, names):
    fieldwork("run", CONFIG / f"{case}.yaml", *words.split(), "-o", "x", "--device", "cpu", status=75)
    assert plot("x", "--dpi", "30").stdout == f"x/figure.png: {names}\n"


def test_a_figure_goes_with_the_results_that_it_shows():
    words = ("run", ROOT / "tests/cases/nbody.yaml", "-o", "x", "--device", "cpu")
    fieldwork(*words)
    plot("x", "--dpi", "20")
    plot("x", "--dpi", "20", "-o", "x/mine.png")
    fieldwork(*words, "end_time=1", "--resume")
    assert not Path("x/figure.png").exists() and len(list(Path("x/snapshots").iterdir())) == 9
    assert plot("x/results.previous.h5", "--dpi", "20").stdout.startswith("x/results.previous.png: ")
    names = Path("x/fieldwork.files").read_text()
    with open("x/lock", "w") as lock:  # as a live run holds it
        fcntl.lockf(lock, fcntl.LOCK_EX)
        plot("x", "--dpi", "20")
    assert Path("x/fieldwork.files").read_text() == names
    plot("x/results.h5", "--dpi", "20")
    fieldwork(*words, "--overwrite")
    assert sorted(path.name for path in Path("x").glob("*.png")) == ["mine.png", "results.previous.png"]


def test_tick_labels_stay_apart_and_a_narrow_map_has_a_full_color_bar():
    shown, values = [], np.arange(50.0).reshape(25, 2)

    def line(axes):
        shown.append(axes)
        axes.plot([0.6, 0.8], [0, 1])

    def strip(axes):
        shown.append(axes)
        show_map(axes, (np.array([0, 2.5]), np.arange(25), values), "", "gray", linear_norm(values))

    save_page({"line": line, "strip": strip}, "", Path("x.png"), 100)
    boxes = [label.get_window_extent() for label in shown[0].get_xticklabels()]
    assert min(right.x0 - left.x1 for left, right in itertools.pairwise(boxes)) > 10
    assert shown[1].child_axes[0].bbox.width == pytest.approx(15, abs=1)


def test_an_old_python_is_named(monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 18))
    monkeypatch.setattr(interpreter, "SYSTEM_PYTHON", sys.executable)
    with pytest.raises(SystemExit, match=r"Python 3\.10"):
        interpreter.need("sys")


def test_a_geometry_is_drawn_without_its_run():
    done = plot(CONFIG / "fdtd/ring_ez.yaml", "resolution=5000", "--dpi", "40")
    assert done.stdout == "ring_ez.geometry.png: geometry_xy\n"
    assert [path.name for path in Path().iterdir()] == ["ring_ez.geometry.png"]


def test_a_map_of_32768_squared_is_not_loaded_whole(run):
    folder = run(CONFIG / "lens/isothermal.yaml", "grid.size=8", "maps=mu").folder
    with h5py.File(folder / "results.h5", "r+") as file:
        del file["maps"]
        file["maps/x"] = file["maps/y"] = np.linspace(-4, 4, 32768)
        file.create_dataset("maps/mu", (32768, 32768), "f8", fillvalue=2, chunks=(1, 32768))
    limit = 1 << 30  # an eighth of the map
    done = plot(
        folder, "--panels", "mu", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    )
    assert done.stdout.endswith(": mu\n")


@pytest.mark.parametrize(
    "words, message",
    [
        (["absent"], "there is no absent"),
        (["."], "when a run is complete"),
        ([".", "-o", "results.h5"], "must end in"),
        ([CONFIG / "lens/cluster.par"], "no FDTD case"),
        ([CONFIG / "fdtd/mie.yaml", "resolutoin=3"], "resolution"),
    ],
)
def test_refusals(words, message):
    assert message in only_error(plot(*words, status=2).stderr)
    assert not list(Path().iterdir())
