"""Scenes and formulas that the black-hole tests share."""

import numpy as np

MAPS = ["radius", "order", "g", "mu_e", "line", "bolometric", "polarization_angle"]
SCENES = {"S": (0, 80, 12, 15), "K": (0.94, 75, 20, 25), "X": (0.998, 85, 20, 8)}
BINARY = {"mass_msun": 10, "accretion_g_per_s": 1e18, "distance_kpc": 10, "color_correction": 1.7}


def case(spin, inclination, disk=None, **keys):
    return {"solver": "blackhole", "spin": spin, "inclination": inclination, "disk": disk or {}, **keys}


def scene(name, size, **image):
    spin, inclination, r_out, half_width = SCENES[name]
    return case(spin, inclination, {"r_out": r_out}, image={"size": size, "half_width": half_width, **image})


def points_file(alpha, beta, path="rays.csv"):
    np.savetxt(path, np.column_stack([alpha, beta]), delimiter=",", header="alpha,beta", comments="")
    return path


def angle_between(first, second):
    """Of two lines, in degrees."""
    return np.abs((first - second + 90) % 180 - 90)


def l1_error(profile, expected):
    return np.abs(profile - expected).sum() / expected.sum()
