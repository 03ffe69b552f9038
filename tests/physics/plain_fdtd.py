"""The Yee scheme with CPML, poles and conductivity, one step at a time and as textbooks give it.

It takes cases with staircase boxes, point currents and probes, and any walls but absorbers.
"""

import numpy as np

COMPONENTS = ["ex", "ey", "ez", "hx", "hy", "hz"]


def is_half(component, axis):
    return component == axis if component < 3 else component - 3 != axis


class Axis:
    """Arrays hold all its nodes, the last one too unless the axis is periodic."""

    def __init__(self, case, number):
        self.number, self.h = number, 1 / case["resolution"]
        self.is_flat = case["cell"][number] == 0
        self.walls = ["periodic"] * 2 if self.is_flat else case["boundaries"]["xyz"[number]]
        self.is_periodic = self.walls[0] == "periodic"
        self.cells = max(round(case["cell"][number] / self.h), 1)
        self.count = self.cells + (not self.is_periodic)
        self.k = case["bloch"][number]
        self.phase = np.exp(2j * np.pi * self.k * self.cells * self.h)
        self.layer = case.get("pml_thickness", 1) / self.h

    def along(self, values):
        return np.reshape(values, [-1 if axis == self.number else 1 for axis in range(3)])

    def places(self, half):
        return np.arange(self.count) + 0.5 * half

    def inside(self, half, center, size):
        offset = (self.places(half) - self.cells / 2) * self.h - center
        if self.is_periodic:
            period = self.cells * self.h
            offset = (offset + period / 2) % period - period / 2
        return self.along((abs(offset) < size / 2) | self.is_flat)

    def holds_when_moved(self, half, center, size):
        """A conductor that falls between the nodes also holds the nearest."""
        node = (round(center / self.h + self.cells / 2) - self.cells / 2) * self.h
        return self.inside(half, node if abs(center - node) > size / 2 else center, size)

    def is_live(self, half):
        live = np.ones(self.count, bool)
        if not self.is_periodic:
            live[0] = half or self.walls[0] == "pmc"
            live[-1] = not half and self.walls[1] == "pmc"
        return self.along(live)

    def depth(self, half, sides=(True, True)):
        ends = [self.places(half), self.cells - self.places(half)]
        depths = [
            (wall == "pml" and counts) * np.clip(1 - end / self.layer, 0, 1)
            for wall, end, counts in zip(self.walls, ends, sides, strict=True)
        ]
        return self.along(np.maximum(*depths))

    def difference(self, field, is_forward):
        field = np.moveaxis(field, self.number, 0)
        beside = np.roll(field, -1 if is_forward else 1, 0)
        beside[-1 if is_forward else 0] *= self.phase if is_forward else 1 / self.phase
        slope = beside - field if is_forward else field - beside
        if not is_forward and not self.is_periodic:  # H is odd about a magnetic wall
            slope[0], slope[-1] = 2 * field[0], -2 * field[-2]
        return np.moveaxis(slope, 0, self.number)

    def weights(self, half, position, is_source):
        if self.is_flat:
            turn = np.exp(1j * np.pi * self.k * self.h * half)
            return self.along([turn if is_source else (1 + 1 / self.phase) / 2 if half else 1])
        hat = np.maximum(1 - abs(self.places(half) - position / self.h - self.cells / 2), 0)
        return self.along(hat / self.h if is_source else hat)


def pulse(time, f0, tau):
    late = time - 6 * tau
    return np.exp(-(late**2) / (2 * tau**2)) * np.sin(2 * np.pi * f0 * late) * (abs(late) <= 6 * tau)


def probe_traces(case, damped):
    """`damped` lists where the PML damps poles, such as "ey at -x"."""
    axes = [Axis(case, number) for number in range(3)]
    h = axes[0].h
    dt, shape = case["courant"] * h, [axis.count for axis in axes]

    def product(component, factor):
        x, y, z = (factor(axis, is_half(component, axis.number)) for axis in axes)
        return x * y * z

    def point(entry, is_source):
        component = COMPONENTS.index(entry["component"])
        return component, product(
            component, lambda a, half: a.weights(half, entry["center"][a.number], is_source)
        )

    names = np.full([6, *shape], "vacuum", object)
    for box in case["geometry"]:
        for c in range(6):
            inside = product(
                c, lambda a, half, b=box: a.inside(half, b["center"][a.number], b["size"][a.number])
            )
            if box["material"] == "pec" and c < 3:
                inside = inside | product(
                    c,
                    lambda a, half, b=box: a.holds_when_moved(
                        half, b["center"][a.number], b["size"][a.number]
                    ),
                )
            names[c][inside] = box["material"]
    response, conductivity, poles = np.ones(names.shape), np.zeros(names.shape), []
    for name, material in case["materials"].items():
        where = names == name
        response[:3][where[:3]], response[3:][where[3:]] = material.get("eps", 1), material.get("mu", 1)
        conductivity[:3][where[:3]] = material.get("conductivity", 0)
        terms = material.get("drude", []) + material.get("lorentz", [])
        plasma = sum(
            pole.get("fp", 0) ** 2 + pole.get("delta_eps", 0) * pole.get("f0", 0) ** 2 for pole in terms
        )
        for pole in terms:
            top = np.sqrt(pole.get("f0", 0) ** 2 + plasma / material["eps"])
            w, g = 2 * np.pi * pole.get("f0", 0) * dt, np.pi * pole["gamma"] * dt
            strength = (2 * np.pi * pole.get("fp", 0) * dt) ** 2 + pole.get("delta_eps", 0) * w**2
            poles.append({"w": w, "g": g, "strength": strength * where[:3], "now": 0, "before": 0})
            poles[-1]["share"] = (top - pole.get("f0", 0)) / (top + pole.get("f0", 0))
    live = np.array([product(c, lambda a, half: a.is_live(half)) for c in range(6)])
    live[:3] &= names[:3] != "pec"
    loss = conductivity * dt / (2 * response)

    def spared(c, axis, half):
        sides = [f"{COMPONENTS[c]} at {sign}{'xyz'[axis.number]}" in damped for sign in "-+"]
        return np.exp(-2 * 3.2 / h * axis.depth(half, sides) ** 3 * dt)

    friction = 1 - np.array([product(c, lambda a, half, c=c: spared(c, a, half)) for c in range(3)])
    fields, psi = np.zeros(names.shape, complex), {}
    sources = [point(source, True) for source in case["sources"]]
    probes = {name: point(monitor, False) for name, monitor in case["monitors"].items()}

    def curl(component, time):
        is_h, total = component >= 3, 0
        for sign, turn in [(1, 1), (-1, 2)]:
            axis, other = axes[(component + turn) % 3], (component + 3 - turn) % 3 + 3 * (not is_h)
            slope = axis.difference(fields[other], is_h) / h
            b = np.exp(-3.2 / h * axis.depth(is_h) ** 3 * dt)
            psi[component, turn] = b * psi.get((component, turn), 0) + (b - 1) * slope
            total = total + sign * (slope + psi[component, turn])
        current = sum(weights for c, weights in sources if c == component) * pulse(time, **case["pulse"])
        return -total - current if is_h else total - current

    traces = {name: [] for name in probes}
    for step in range(case["stop"]["steps"]):
        fields[3:] += live[3:] * dt / response[3:] * [curl(c, step * dt) for c in (3, 4, 5)]
        change = dt * np.array([curl(c, (step + 0.5) * dt) for c in range(3)])
        for pole in poles:
            w, g, now = pole["w"], pole["g"], pole["now"]
            kept = 1 - pole["share"] * friction
            force = pole["strength"] * fields[:3] - w**2 * now
            new = now + (kept * (1 - g) * (now - pole["before"]) + (1 + kept) / 2 * force) / (1 + g)
            change -= new - now
            pole.update(before=now, now=new)
        fields[:3] = live[:3] * ((1 - loss[:3]) * fields[:3] + change / response[:3]) / (1 + loss[:3])
        for name, (component, weights) in probes.items():
            traces[name].append(np.sum(weights * fields[component]))
    return {name: np.array(trace) for name, trace in traces.items()}
