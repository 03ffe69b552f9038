import numpy as np
import pytest

from program import CONFIG, fieldwork


def escape_counts(x, y, iterations):
    cx, cy = np.meshgrid(x, y)
    zx, zy, counts = (np.zeros_like(cx) for _ in range(3))
    inside = np.ones(cx.shape, bool)
    with np.errstate(all="ignore"):
        for _ in range(iterations):
            zx, zy = zx * zx - zy * zy + cx, 2 * zx * zy + cy
            inside &= zx * zx + zy * zy <= 4
            counts += inside
    return counts


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("nx", "ny"), [(203, 101), (2, 2)])
def test_counts_equal_numpy(run, device, ranks, nx, ny):
    results = run(
        CONFIG / "mandelbrot/set.yaml", f"size=[{nx},{ny}]", "iterations=300", device=device, ranks=ranks
    )
    x, y = results["image/x"], results["image/y"]
    np.testing.assert_allclose(x, np.linspace(-2, 1, nx), atol=1e-15)
    np.testing.assert_allclose(y, np.linspace(-1.5, 1.5, ny), atol=1e-15)
    assert np.array_equal(results["image/iterations"], escape_counts(x, y, 300))


@pytest.mark.parametrize("ranks", [1, 2])
def test_devices_checks_the_gpu(gpu, ranks):
    assert "test passed" in fieldwork("devices", "--test", ranks=ranks).stdout
