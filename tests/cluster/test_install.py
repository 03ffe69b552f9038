"""An installation, and each kind of package, runs the main job away from the checkout."""

import os
import shutil
from pathlib import Path

import pytest

from program import PROGRAM, ROOT, Results, call

BUILD = PROGRAM.parent.parent

pytestmark = pytest.mark.skipif(not (BUILD / "CPackConfig.cmake").exists(), reason="needs the build folder")


def pack(generator, pattern):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", Path("packages").resolve())
    (package,) = Path("packages").glob(pattern)
    return package


def installed():
    call("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
    return Path("first").rename("moved hére")


def from_archive():
    call("tar", "-xf", pack("TGZ", "*.tar.gz"))
    return next(Path().glob("fieldwork-*"))


def from_deb():
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    package = pack("DEB", "fieldwork_*.deb")
    needs = call("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in needs for name in ("openmpi-bin", "libhdf5-openmpi", "libyaml", "libcfitsio"))
    call("dpkg-deb", "--extract", package, "root")
    return Path("root/usr")


@pytest.mark.parametrize("install", [installed, from_archive, from_deb])
def test_main_job(install):
    prefix = install().resolve()
    shared = prefix / "share/fieldwork"
    env = {"PATH": os.pathsep.join([str(prefix / "bin"), *os.get_exec_path()])}
    call("fieldwork", "run", shared / "config/lens/cluster.yaml", "grid.size=64", env=env)
    results = Results("cluster.out")
    assert results["maps/mu"].shape == (64, 64)
    assert str(ROOT) not in results.attrs["/"]["case"].replace(str(prefix), "")
    call("fieldwork-plot", "cluster.out", "-o", "figure.png", env=env)
    assert Path("figure.png").stat().st_size > 0
    assert "--weak" in call("fieldwork-scale", "--help", env=env).stdout
    assert {path.name for path in (shared / "jobs").iterdir()} == {
        path.name for path in (ROOT / "jobs").iterdir()
    }
    assert os.access(shared / "jobs/submit", os.X_OK)
    assert not (prefix / "bin/unit_tests").exists()
