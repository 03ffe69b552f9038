"""Text on figures."""

import math
import re

import h5py

SYMBOLS = {
    "sigma T0^4": r"$\sigma T_0^4$",
    "/ pi": r"/ $\pi$",
    "r_g^2": "$r_g^2$",
    "r_g": "$r_g$",
    "Msun": r"$M_\odot$",
    "arcsec2": "arcsec²",
    "kpc2": "kpc²",
    "^2": "²",
}


def plain(text: str | bytes) -> str:
    """A user's text, which Matplotlib must take neither for a formula nor for a hidden legend entry."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def with_units(name: str, dataset: h5py.Dataset) -> str:
    units = str(dataset.attrs.get("units", "1"))
    if units in ("1", "length", "time"):
        return name
    symbols = re.sub("|".join(map(re.escape, SYMBOLS)), lambda word: SYMBOLS[word[0]], units)
    return f"{name} [{symbols}]"


def with_error(mean: float, error: float) -> str:
    """As in 0.5937(12)."""
    if not math.isfinite(mean):
        return "undetermined"
    if not 0 < error < 10:
        return f"{mean:.6g}"
    digits = 1 - math.floor(math.log10(error))
    return (
        f"{mean:.{digits}f}({error:.1f})" if digits == 1 else f"{mean:.{digits}f}({error * 10**digits:.0f})"
    )
