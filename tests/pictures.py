"""Reads fieldwork's own PNG files, also on a GPU machine that has no imaging library."""

import struct
import zlib
from pathlib import Path

import numpy as np


def read_png(path):
    """[y][x][rgba], with y upwards."""
    data, at, packed = Path(path).read_bytes(), 8, b""
    width, height = struct.unpack(">II", data[16:24])
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1).copy()
    assert set(rows[:, 0]) <= {0, 2}, "only the filters None and Up are read"
    for row in np.flatnonzero(rows[1:, 0]):
        rows[row + 1, 1:] += rows[row, 1:]
    return rows[::-1, 1:].reshape(height, width, 4)
