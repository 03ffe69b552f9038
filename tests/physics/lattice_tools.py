"""Gauge files and lattice formulas in numpy, sharing nothing with the program.

Links are complex arrays [t, z, y, x, mu, row, column].
"""

import os
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

LONG = pytest.mark.skipif("FIELDWORK_LONG_TESTS" not in os.environ, reason="set FIELDWORK_LONG_TESTS")
# Each run on a GPU waits its turn for a context, so these take the GPU only among the long tests.
GPU_IF_LONG = pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=LONG)], indirect=True)

GAMMA = np.array(
    [
        [[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]],
        [[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
        [[0, 0, 1j, 0], [0, 0, 0, -1j], [-1j, 0, 0, 0], [0, 1j, 0, 0]],
        [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
    ]
)


def adjoint(m):
    return m.conj().swapaxes(-1, -2)


def ahead(field, mu, steps=1):
    return np.roll(field, -steps, 3 - mu)


def random_su3(shape, seed, spread=np.inf):
    """Uniform in the group, or scattered about the unit matrix."""
    noise = np.random.default_rng(seed).normal(size=(*shape, 3, 3, 2)) @ [1, 1j]
    q, r = np.linalg.qr(noise + np.eye(3) / spread)
    q = q * np.sign(np.diagonal(r, axis1=-2, axis2=-1))[..., None, :]
    return q / np.linalg.det(q)[..., None, None] ** (1 / 3)


def random_links(size, seed, spread=0.25):
    return random_su3((*size[::-1], 4), seed, spread)


def gauge_transformed(links, seed):
    g = random_su3(links.shape[:4], seed)
    return np.stack([g @ links[..., mu, :, :] @ adjoint(ahead(g, mu)) for mu in range(4)], axis=4)


def line(links, mu, length):
    product = links[..., mu, :, :]
    for step in range(1, length):
        product = product @ ahead(links[..., mu, :, :], mu, step)
    return product


def mean_trace(matrices):
    return np.trace(matrices, axis1=-2, axis2=-1).mean() / 3


def loop(links, mu, nu, width=1, height=1):
    across, up = line(links, mu, width), line(links, nu, height)
    return mean_trace(across @ ahead(up, mu, width) @ adjoint(up @ ahead(across, nu, height))).real


def plaquette(links):
    return np.mean([loop(links, mu, nu) for nu in range(4) for mu in range(nu)])


def flux_phases(width, height, flux):
    """u_x and u_y, as [y, x]."""
    y, x = np.indices((height, width))
    b = 2 * np.pi * flux / (width * height)
    return np.exp(-1j * b * width * y * (x == width - 1)), np.exp(1j * b * x)


def dirac_matrix(links, kappa, flux=0, time_sign=-1):
    links = links.copy()
    for mu, phases in enumerate(flux_phases(links.shape[3], links.shape[2], flux)):
        links[..., mu, :, :] *= phases[..., None, None]
    links[-1, ..., 3, :, :] *= time_sign
    sites = np.arange(links[..., 0, 0, 0].size).reshape(links.shape[:4])
    hops = np.zeros((sites.size, sites.size, 4, 3, 4, 3), complex)
    for mu in range(4):
        u, there = links[..., mu, :, :].reshape(-1, 3, 3), ahead(sites, mu).ravel()
        hops[sites.ravel(), there] += np.einsum("ab,nij->naibj", np.eye(4) - GAMMA[mu], u)
        hops[there, sites.ravel()] += np.einsum("ab,nij->naibj", np.eye(4) + GAMMA[mu], adjoint(u))
    return np.eye(12 * sites.size) - kappa * hops.transpose(0, 2, 3, 1, 4, 5).reshape(12 * sites.size, -1)


def propagator(links, *options):
    """From the origin, as [t, the rest]."""
    matrix = dirac_matrix(links, *options)
    return np.linalg.solve(matrix, np.eye(len(matrix), 12)).reshape(len(links), -1)


def nersc_checksum(data, order=">"):
    return int(np.frombuffer(data, order + "u4").sum(dtype=np.uint64)) % 2**32


def write_nersc(path, links, rows=3, bits=64, order=">", newline="\n", **changes):
    data = np.ascontiguousarray(links[..., :rows, :]).astype(f"{order}c{bits // 4}").tobytes()
    header = {
        "DATATYPE": "4D_SU3_GAUGE" + "_3x3" * (rows == 3),
        **{f"DIMENSION_{axis + 1}": links.shape[3 - axis] for axis in range(4)},
        "CHECKSUM": f"{nersc_checksum(data, order):x}",
        "PLAQUETTE": f"{plaquette(links):.6f}",
        "LINK_TRACE": f"{mean_trace(links).real:.6f}",
        "FLOATING_POINT": f"IEEE{bits}{'BIG' if order == '>' else 'LITTLE'}",
    } | changes
    lines = [f"{key} = {value}" for key, value in header.items() if value is not None]
    Path(path).write_bytes(newline.join(["BEGIN_HEADER", *lines, "END_HEADER", ""]).encode() + data)
    return str(Path(path).resolve())


def read_nersc(path):
    text, data = Path(path).read_bytes().split(b"END_HEADER\n", 1)
    header = dict(line.split(" = ") for line in text.decode().splitlines()[1:])
    assert header["DATATYPE"] == "4D_SU3_GAUGE_3x3"
    assert int(header["CHECKSUM"], 16) == nersc_checksum(data)
    shape = [int(header[f"DIMENSION_{axis}"]) for axis in (4, 3, 2, 1)]
    element = {"IEEE32BIG": ">c8", "IEEE64BIG": ">c16"}[header["FLOATING_POINT"]]
    links = np.frombuffer(data, element).reshape(*shape, 4, 3, 3).astype(complex)
    assert abs(float(header["PLAQUETTE"]) - plaquette(links)) < 1e-6
    assert abs(float(header["LINK_TRACE"]) - mean_trace(links).real) < 1e-6
    return links


def scidac_checksums(data, sites):
    length, sums = len(data) // sites, [0, 0]
    for site in range(sites):
        crc = zlib.crc32(data[site * length : (site + 1) * length])
        for i, turn in enumerate((site % 29, site % 31)):
            sums[i] ^= (crc << turn | crc >> 32 - turn) % 2**32
    return sums


def read_lime(path):
    content, records = Path(path).read_bytes(), {}
    while content:
        magic, version, _, length, name = struct.unpack(">IHHQ128s", content[:144])
        assert (magic, version) == (0x456789AB, 1)
        records[name.rstrip(b"\0").decode()] = content[144 : 144 + length]
        content = content[144 + length + -length % 8 :]
    return records


def write_lime(path, records):
    Path(path).write_bytes(
        b"".join(
            struct.pack(">IHHQ128s", 0x456789AB, 1, 0, len(data), name.encode())
            + data
            + bytes(-len(data) % 8)
            for name, data in records.items()
        )
    )
    return str(Path(path).resolve())


def ildg_records(links):
    data = links.astype(">c16").tobytes()
    extents = "".join(f"<l{axis}> {n} </l{axis}>\n" for axis, n in zip("tzyx", links.shape, strict=False))
    a, b = scidac_checksums(data, links[..., 0, 0, 0].size)
    kind = "<field>su3gauge</field><precision>64</precision>"
    return {
        "ildg-format": f"<ildgFormat>{kind}{extents}</ildgFormat>\0".encode(),
        "ildg-binary-data": data,
        "scidac-checksum": f"<scidacChecksum><suma>{a:x}</suma><sumb>{b:x}</sumb></scidacChecksum>".encode(),
    }


def read_ildg(path):
    records = read_lime(path)

    def element(record, name):
        return re.search(f"<{name}>(.*?)</{name}>", records[record].decode())[1]

    shape = [int(element("ildg-format", f"l{axis}")) for axis in "tzyx"]
    data = records["ildg-binary-data"]
    stated = [int(element("scidac-checksum", name), 16) for name in ("suma", "sumb")]
    assert stated == scidac_checksums(data, int(np.prod(shape)))
    bits = int(element("ildg-format", "precision"))
    return np.frombuffer(data, f">c{bits // 4}").reshape(*shape, 4, 3, 3).astype(complex)


def case(**keys):
    return {"solver": "lattice", **keys}


def on_split(split):
    """The options of `run` for ranks along z and t."""
    ranks = split[0] * split[1]
    return {"ranks": ranks, "env": {"OMP_NUM_THREADS": "1"} if ranks > 1 else {}}


def cautious_error(series, least_tau):
    """Of a short chain's mean. Its own mean takes the square of that error off each autocovariance."""
    count, deviations = len(series), series - series.mean()
    sums = np.cumsum(np.correlate(deviations, deviations, "full")[count - 1 :]) / (deviations @ deviations)
    window = np.argmax(np.arange(count) >= 4 * (sums - 0.5))
    tau = max((sums[window] - 0.5) * (1 + (2 * window + 1) / count), least_tau)
    return np.sqrt(2 * tau * deviations.var() / (count - 2 * tau))


def distance_in_errors(name, mean, own_error, value, error):
    distance = abs(mean - value) / np.hypot(own_error, error)
    print(
        f"{name} is {mean:.7g} +- {own_error:.2g}, against {value:.7g} +- {error:.2g}: {distance:.1f} errors"
    )
    return distance


def assert_average(results, name, value, error=0.0):
    """Within four combined standard errors."""
    mean, own_error = results[f"averages/{name}/mean"], results[f"averages/{name}/error"]
    assert distance_in_errors(name, mean, own_error, value, error) < 4
