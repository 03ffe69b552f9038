"""`fieldwork-view` in a real window under Xvfb, with key presses from xdotool."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import program
from pictures import read_png

VIEWER = program.PROGRAM.with_name("fieldwork-view")
pytestmark = pytest.mark.skipif(
    not (VIEWER.exists() and shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs a build with GLFW, Xvfb and xdotool",
)

POSITIONS = np.array([[1.5, 0.25, -0.5], [-0.5, 1, 0.75], [-1, -1.25, -0.25]])
VELOCITIES = np.array([[0, 4, 3], [2, -1, -1], [-2, -3, -2]], float)


@pytest.fixture(scope="module")
def display():
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    yield {**os.environ, "DISPLAY": ":" + server.stdout.readline().strip()}
    server.terminate()
    server.communicate()


def wait_for(condition):
    program.wait_for(condition, pause=0.02)


class Window:
    def __init__(self, display, words):
        self.display, self.saved = display, 0
        self.process = subprocess.Popen([VIEWER, *words], env=display, stdout=subprocess.PIPE, text=True)
        search = ("search", "--onlyvisible", "--name", " - fieldwork-view")
        wait_for(lambda: self.xdotool(*search))
        self.id = self.xdotool(*search)
        self.xdotool("windowfocus", "--sync", self.id)

    def xdotool(self, *words):
        return subprocess.run(
            ["xdotool", *words], env=self.display, capture_output=True, text=True
        ).stdout.strip()

    def press(self, keys):
        self.xdotool("key", "--delay", "8", *keys.split())

    def shows(self, text):
        wait_for(lambda: text in self.xdotool("getwindowname", self.id))

    def picture(self):
        path = Path(f"view_{self.saved:03}.png")
        self.saved += 1
        self.press("p")
        wait_for(path.exists)
        return read_png(path)[..., 0]

    def screen(self):
        grab = pytest.importorskip("PIL.ImageGrab").grab(xdisplay=self.display["DISPLAY"])
        box = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", self.id).split())
        x, y, width, height = (int(box[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        return np.array(grab)[y : y + height, x : x + width, 0][::-1]

    def quit(self):
        self.press("Escape")
        return program.finish(self.process, timeout=60).stdout


@pytest.fixture
def view(display):
    windows = []
    yield lambda *words: windows.append(Window(display, words)) or windows[-1]
    for window in windows:
        window.process.kill()
        window.process.communicate()


def write_snapshot(number, positions=POSITIONS, velocities=VELOCITIES):
    folder = Path("run/snapshots")
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / "part", "w") as file:
        file.create_group("Header").attrs["Time"] = number / 2
        file["PartType1/Masses"] = np.ones(len(positions))
        file["PartType1/Coordinates"] = positions
        file["PartType1/Velocities"] = velocities
    (folder / "part").rename(folder / f"snapshot_{number:06}.hdf5")


def assert_shows(picture, vectors, half_width):
    spots, count = ndimage.label(picture)
    assert set(np.unique(picture)) == {0, 255}
    found = np.array(ndimage.center_of_mass(picture, spots, range(1, count + 1)))[:, ::-1] + 0.5
    size = np.array(picture.shape[::-1])
    expected = (size + vectors[:, :2] / half_width * size.min()) / 2
    assert found.shape == expected.shape
    assert np.abs(found[np.argsort(found[:, 0])] - expected[np.argsort(expected[:, 0])]).max() <= 0.51


def turned(vectors, axes, degrees):
    return Rotation.from_euler(axes, degrees, degrees=True).apply(vectors)


def test_keys_turn_zoom_and_swap(view):
    write_snapshot(0, POSITIONS + 1e9, VELOCITIES + 7)
    window = view("run", "--half-width", "2.5")
    window.shows("positions within 2.5")
    first = window.picture()
    assert first.shape == (512, 512)
    assert_shows(first, POSITIONS, 2.5)
    window.press("Down " * 12 + "Up " * 2 + "Left " * 20 + "Right " * 5 + "z " * 9 + "Z Z")
    assert_shows(window.picture(), turned(POSITIONS, "xyz", [10, -15, 7]), 2.5)
    window.press("r minus minus plus")
    assert_shows(window.picture(), POSITIONS, 5)
    window.press("plus s")
    window.shows("velocities within 5.1")
    assert_shows(window.picture(), VELOCITIES, 5.1)
    window.xdotool("windowsize", "--sync", window.id, "400", "300")
    window.press("s")
    assert_shows(window.picture(), POSITIONS, 2.5)
    assert_shows(window.screen(), POSITIONS, 2.5)
    assert "saved view_004.png" in window.quit()


def test_dragging_turns_and_the_wheel_zooms(view):
    write_snapshot(0)
    window = view("run", "--half-width", "2.5")
    window.shows("positions within 2.5")
    for words in ("100 100", "mousedown 1", "175 100", "175 150", "mouseup 1", "300 300"):
        move = ("mousemove", "--sync", "--window", window.id) if words[0].isdigit() else ()
        window.xdotool(*move, *words.split())
    dragged = turned(POSITIONS, "yx", [30, 20])
    assert_shows(window.picture(), dragged, 2.5)
    window.xdotool("click", "--repeat", "4", "--delay", "8", "5")
    window.shows("positions within 5")
    assert_shows(window.picture(), dragged, 5)
    window.quit()


def test_it_plays_steps_and_follows(view):
    for number in (0, 1, 4):
        write_snapshot(number, POSITIONS * (1 + number / 10))
    window = view("run", "--half-width", "4")
    window.shows("snapshot 4, t = 2,")
    write_snapshot(5, -POSITIONS)
    window.shows("snapshot 5, t = 2.5,")
    assert_shows(window.picture(), -POSITIONS, 4)
    for key, number in [("comma", 4), ("comma", 1), ("End", 5), ("Home", 0), ("period", 1)]:
        window.press(key)
        window.shows(f"snapshot {number}, t = {number / 2:g}, positions within 4, paused")
    assert_shows(window.picture(), 1.1 * POSITIONS, 4)
    window.press("space")
    window.shows("snapshot 5,")
    shutil.rmtree("run/snapshots")  # as --overwrite does
    write_snapshot(0)
    window.shows("snapshot 0,")
    window.quit()


def test_a_million_bodies_are_all_drawn_once_the_view_rests(view):
    positions = np.random.default_rng(1).normal(size=(1_000_000, 3))
    write_snapshot(0, positions, positions)
    window = view("run")
    window.shows("snapshot 0,")
    window.press("Left " * 20)
    whole = window.picture()
    assert whole[256, 256] > 2 * whole[256, 100:120].mean() > 0
    wait_for(lambda: np.abs(window.screen().astype(int) - whole).max() <= 8)
    assert "frames a second" in window.quit()


def write_frames(display, *words, status=0):
    process = subprocess.Popen(
        [VIEWER, *words, "--frames", "movie"],
        env=display,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    return program.finish(process, status, timeout=60)


def test_frames_take_the_view_from_options(display):
    for number in range(2):
        write_snapshot(number)
    write_frames(
        display,
        "run",
        *["--size", "900x700", "--turn", "30,0,45", "--spin", "20", "--zoom", "0.5", "--velocities"],
    )
    start = turned(VELOCITIES, "xyz", [30, 0, 45])
    assert_shows(read_png("movie/frame_000000.png")[..., 0], start, 10.2)
    assert_shows(read_png("movie/frame_000001.png")[..., 0], turned(start, "y", 20), 10.2)
    assert "already holds frames" in write_frames(display, "run", status=2).stderr


@pytest.mark.parametrize("snapshots, frames", [("true", 9), ("false", 1)])
def test_frames_follow_a_live_run_to_its_end(display, snapshots, frames):
    case = program.CONFIG / "nbody/three_bodies.yaml"
    words = [
        f"snapshots={snapshots}",
        "integrator=rk4",
        "eta=null",
        "step=1e-6",
        "end_time=2",
        "output_every=0.25",
    ]
    running = program.start("run", case, *words, "-o", "run", "--device", "cpu")
    assert f"{frames} frames" in write_frames(display, "run", "--half-width", "2").stdout
    program.finish(running)
    last = read_png(f"movie/frame_{frames - 1:06}.png")[..., 0]
    assert_shows(last, program.Results("run")["bodies/position"], 2)


def test_refusals(display, run):
    other = run(program.CONFIG / "mandelbrot/set.yaml", "size=8").folder
    assert "holds no bodies" in write_frames(display, other, status=2).stderr
    in_window = subprocess.run([VIEWER, other], env=display, capture_output=True, text=True, timeout=60)
    assert in_window.returncode == 2 and "holds no bodies" in in_window.stderr
    assert "no snapshots" in write_frames(display, "absent", status=2).stderr
    assert "three angles" in write_frames(display, other, "--turn", "1,2", status=2).stderr
    for positions, message in [(POSITIONS[:, 0], "is not 3 by 3"), (POSITIONS * np.nan, "not finite")]:
        write_snapshot(0, positions)
        assert message in write_frames(display, "run", status=2).stderr
    headless = {name: value for name, value in display.items() if "DISPLAY" not in name}
    assert "xvfb-run" in write_frames(headless, other, status=1).stderr
    assert not Path("movie").exists()


def test_only_the_viewer_links_opengl():
    libraries = [subprocess.check_output(["ldd", path], text=True) for path in (VIEWER, program.PROGRAM)]
    assert [("libOpenGL" in text, "libglfw" in text) for text in libraries] == [(True, True), (False, False)]
