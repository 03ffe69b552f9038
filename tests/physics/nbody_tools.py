"""Bodies in and out of the N-body solver, and plain NumPy sums to hold it against."""

import itertools

import numpy as np
import pytest

# Fewer bodies than this run on the CPU even beside a GPU.
ENOUGH_FOR_A_GPU = 130
# Fewer are left to rank 0, or to only some of three ranks.
ENOUGH_FOR_THREE_RANKS = {"cpu": 520, "gpu": 3500}
# A mass that changes nothing, but is no test particle.
LIGHT = 1e-30
_numbers = itertools.count()


def on_devices(names, both=(), cpu=(), gpu=()):
    """Parametrizes a test, keeping off the GPU what tells no more there: a process costs it a context."""
    chosen = [("cpu", *values) for values in (*both, *cpu)] + [("gpu", *values) for values in (*both, *gpu)]
    return pytest.mark.parametrize(["device", *names.split()], chosen, indirect=["device"])


def write_bodies(bodies):
    path = f"bodies{next(_numbers)}.txt"
    np.savetxt(path, bodies, fmt="%.17g")
    return path


def case(bodies, **keys):
    """A case for a table of m x y z vx vy vz, a path, or a model's keys."""
    if isinstance(bodies, np.ndarray):
        bodies = write_bodies(bodies)
    return {"solver": "nbody", "bodies": bodies if isinstance(bodies, dict) else str(bodies), **keys}


def filled_for(device, bodies, mass=0):
    """Adds far bodies, so that a GPU takes the bodies itself."""
    if device == "cpu" or len(bodies) >= ENOUGH_FOR_A_GPU:
        return bodies
    far = np.zeros((ENOUGH_FOR_A_GPU - len(bodies), 7))
    far[:, 0] = mass
    far[:, 1:4] = bodies[:, 1:4].mean(0)
    far[:, 3] += 1e3 * np.ptp(bodies[:, 1:4], axis=0).max() * (1 + np.arange(len(far)))
    return np.vstack([bodies, far])


def spread_for(device, ranks, bodies, mass=LIGHT):
    """Returns a table that the device takes and all ranks share, and the rows of the bodies in it."""
    if ranks == 1:
        return filled_for(device, bodies, mass), np.arange(len(bodies))
    table = np.zeros((ENOUGH_FOR_THREE_RANKS[device], 7))
    table[:, 0] = mass
    directions = np.random.default_rng(1).normal(size=(len(table), 3))
    table[:, 1:4] = (
        100 * np.abs(bodies[:, 1:4]).max() * directions / np.linalg.norm(directions, axis=1)[:, None]
    )
    rows = np.linspace(0, len(table) - 1, len(bodies)).astype(int)
    table[rows] = bodies
    return table, rows


def random_cluster(count, seed=1):
    """Unequal masses, with some test particles among them."""
    random = np.random.default_rng(seed)
    masses = random.lognormal(size=count) * (random.random(count) > 0.05 * (count > 3))
    return np.column_stack(
        [masses / masses.sum(), random.normal(0, 0.6, (count, 3)), random.normal(0, 0.35, (count, 3))]
    )


def orbiting_cluster(count):
    """A galaxy's mass, and a cluster of unit mass that circles it 80000 away at a speed of 4000."""
    return np.vstack(
        [[8e4 * 4e3**2, 0, 0, 0, 0, 0, 0], random_cluster(count) + np.array([0, 8e4, 0, 0, 0, 4e3, 0])]
    )


def bodies_of(results, count=None):
    names = ["mass", "position", "velocity"]
    return np.column_stack([results[f"bodies/{name}"] for name in names])[:count]


def newton(bodies, G=1.0, softening=0.0, targets=None, length=None):
    """Accelerations and potentials, in extended precision. A `length` makes the law negexp."""
    mass, position = bodies[:, 0].astype(np.longdouble), bodies[:, 1:4].astype(np.longdouble)
    accelerations, potentials = [], []
    for i in range(len(bodies)) if targets is None else targets:
        others = (np.arange(len(bodies)) != i) & (mass > 0)
        d = position[others] - position[i]
        inverse = 1 / np.sqrt((d * d).sum(1) + softening**2)
        depth = pull = 1
        if length:
            s = 1 / (inverse * length)
            depth, pull = -np.expm1(-s), -np.expm1(-s) - s * np.exp(-s)
        accelerations.append(G * (mass[others] * pull * inverse**3) @ d)
        potentials.append(-G * mass[others] @ (depth * inverse))
    return np.array(accelerations, float), np.array(potentials, float)


def jerks(bodies, law, targets):
    """In extended precision. `law` has a case's keys."""
    mass, motion = bodies[:, 0].astype(np.longdouble), bodies[:, 1:].astype(np.longdouble)
    found = []
    for i in targets:
        others = np.arange(len(bodies)) != i
        d, u = np.hsplit(motion[others] - motion[i], 2)
        r = np.sqrt((d * d).sum(1) + law.get("softening", 0) ** 2)
        share, rise = 1, 0
        if "length" in law:
            s = r / law["length"]
            share, rise = -np.expm1(-s) - s * np.exp(-s), s * s * np.exp(-s)
        bend = (rise - 3 * share) * (d * u).sum(1) / r**5
        found.append(law.get("G", 1) * (mass[others] * share / r**3 @ u + mass[others] * bend @ d))
    return np.array(found, float)


def relative_errors(vectors, expected):
    return np.linalg.norm(vectors - expected, axis=1) / np.linalg.norm(expected, axis=1)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
