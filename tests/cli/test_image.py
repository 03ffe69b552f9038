"""`fieldwork image`, against SciPy's and Pillow's resamplers."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import ndimage

from pictures import read_png
from program import CONFIG, fieldwork, only_error


def store(values, labels=()):
    with h5py.File("data.h5", "w") as file:
        file["values"] = values
        for axis, label in zip(file["values"].dims, labels, strict=False):
            axis.label = label


def picture(*words, place="data.h5", dataset="values", device="cpu", **options):
    fieldwork("image", place, dataset, "-o", "x.png", "--device", device, *words, **options)
    return read_png("x.png")


def grays(*words, **options):
    return picture("--colors", "gray", *words, **options)[..., 0]


def assert_levels(found, heights):
    assert found.shape == heights.shape
    assert np.abs(found - 255 * np.clip(heights, 0, 1)).max() <= 0.5 + 1e-4


@pytest.mark.parametrize(
    "shape, size",
    [
        ((7, 5), (64, 97)),
        ((90, 131), (41, 17)),
        ((33, 9), (5, 100)),
        ((1, 6), (3, 13)),
        ((700, 2100), (901, 1503)),
    ],
)
def test_scaling_is_scipys(device, shape, size):
    values = np.random.default_rng(1).uniform(-0.1, 1.1, shape)
    store(values)
    expected = ndimage.zoom(values, np.divide(size, shape), order=1, mode="nearest", grid_mode=True)
    assert_levels(grays("--size", f"{size[1]}x{size[0]}", "--range", "0,1", device=device), expected)


def test_enlarging_is_pillows():
    pillow = pytest.importorskip("PIL.Image")
    values = np.random.default_rng(2).random((12, 19), dtype=np.float32)
    store(values)
    expected = np.array(pillow.fromarray(values).resize((95, 60), pillow.BILINEAR))
    grays("--size", "95", "--range", "0,1")
    assert_levels(np.array(pillow.open("x.png"))[::-1, :, 0], expected)


def test_nan_is_transparent_and_does_not_spread(device):
    store([[0, np.nan, 2], [np.inf, 1, -np.inf]])
    pixels = picture("--colors", "gray", device=device)
    assert pixels[..., 3].tolist() == [[255, 0, 255], [255, 255, 255]]
    assert pixels[..., 0].tolist() == [[0, 0, 255], [255, 128, 0]]


def test_a_run_gives_the_cpus_picture_on_the_gpu(gpu, run):
    folder = run(CONFIG / "mandelbrot/set.yaml", "size=[301,200]").folder
    options = {"place": folder, "dataset": "/image/iterations"}
    pictures = [picture("--size", "777x333", "--scale", "log", device=d, **options) for d in ("cpu", gpu)]
    assert np.array_equal(*pictures)


def test_defaults_show_a_run_at_its_size_with_brightness_for_value(run):
    results = run(CONFIG / "mandelbrot/set.yaml", "size=[60,40]", "iterations=30", "y=[-0.5,1.5]")
    counts = results["image/iterations"]
    brightness = picture(place=results.folder, dataset="image/iterations", ranks=2)[..., :3] @ [
        0.3,
        0.59,
        0.11,
    ]
    assert np.abs(brightness - 255 * (counts - counts.min()) / np.ptp(counts)).max() < 1.01


def test_log_shows_magnitudes():
    store([[1e-3, -1e-2, 0.0], [1e-1, -1.0, 10.0]])
    assert_levels(grays("--scale", "log"), np.array([[0, 1, 0], [2, 3, 4]]) / 4)


def test_a_pole_does_not_take_the_range():
    values = np.tile(np.linspace(0, 1, 50), (50, 1))
    values[20, 20] = 1e9
    store(values)
    assert_levels(grays(), values)


def test_signed_colors_put_white_at_zero():
    store([[-1.0, 0.0, 4.0]])
    blue, white, red = picture("--colors", "signed")[0, :, :3].astype(int)
    assert white.min() >= 254 and blue[2] > blue[0] > 128 and red[0] > 4 * red[2]


@pytest.mark.parametrize("words, index", [("z=3", np.s_[3]), ("y=0", np.s_[:, 0]), ("x=5", np.s_[:, :, 5])])
def test_slices(words, index):
    values = np.random.default_rng(3).random((4, 5, 6))
    store(values)
    assert_levels(grays("--slice", words, "--range", "0,1"), values[index])


def test_labelled_axes_flat_axes_and_complex_values():
    values = np.random.default_rng(4).random((2, 3, 5, 1, 6, 2)) @ [0.7, 0.7j]
    store(values, ["bloch", "frequency", "z", "y", "x"])
    found = grays("--slice", "frequency=2", "--slice", "bloch=1", "--range", "0,1")
    assert_levels(found, np.abs(values[1, 2, :, 0]))


def test_a_huge_map_is_read_in_part():
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("values", (200_000, 100_000), "f8", fillvalue=0.25, chunks=(1, 100_000))
    assert_levels(grays("--size", "50", "--range", "0,1"), np.full((100, 50), 0.25))


@pytest.mark.parametrize(
    "words, message",
    [
        ("data.h5 nothing", "datasets of two axes or more are: values"),
        ("absent values", "absent is neither"),
        (
            "data.h5 values",
            "[z: 4][y: 5][x: 6], which leaves 3 axes for a picture; hold one with, say, --slice z=2",
        ),
        ("data.h5 values --slice z=4", "from 0 to 3"),
        ("data.h5 values --slice t=0", "AXIS=INDEX"),
        ("data.h5 values --slice z=0,y=0", "needs two axes"),
        ("data.h5 values --slice z=0,z=1", "twice"),
        ("data.h5 values --slice z=0 --scale log", "no finite values but 0"),
        ("data.h5 values --size 0x3", "--size takes"),
        ("data.h5 values --range 1,1", "two different numbers"),
        ("data.h5 values --range 0,1 --scale log", "above 0"),
        ("data.h5 values --colors pink", "helix | gray | signed"),
        ("data.h5 values -o data.h5", "must end in .png"),
    ],
)
def test_refusals(words, message):
    store(np.zeros((4, 5, 6)))
    assert message in only_error(fieldwork("image", "-o", "x.png", *words.split(), status=2).stderr)
    assert [path.name for path in Path().iterdir()] == ["data.h5"]
