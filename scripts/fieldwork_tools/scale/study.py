"""What a study runs: its points, and the case at each."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml


class Refusal(Exception):
    """Bad input, before anything is run."""


@dataclass
class Point:
    ranks: int
    threads: int
    words: list[str]  # the case with its overrides and its device

    @property
    def name(self) -> str:
        return f"{self.ranks}x{self.threads}"


@dataclass
class Study:
    weak_key: str | None
    steps: int | None
    points: list[Point]

    def save(self, folder: Path) -> None:
        (folder / "study.json").write_text(json.dumps(asdict(self), indent=1))

    @staticmethod
    def load(folder: Path) -> "Study":
        saved = json.loads((folder / "study.json").read_text())
        return Study(saved["weak_key"], saved["steps"], [Point(**point) for point in saved["points"]])


def given_value(case: Path, overrides: list[str], key: str) -> object:
    """The value that the last word on the matter gives a key, or None. Scalars are left as text."""
    statements = [("", case.read_text("utf-8-sig"))] if case.suffix.lower() != ".par" else []
    statements += [(f"{path}.", text) for path, _, text in (word.partition("=") for word in overrides)]
    value: Any = None
    for path, text in statements:
        if f"{key}.".startswith(path):
            value = yaml.load(text, yaml.BaseLoader)
            for name in filter(None, f"{key}.".removeprefix(path).split(".")):
                value = (dict(enumerate(value)) if isinstance(value, list) else value) or {}
                value = value.get(int(name) if name.isdigit() else name) if isinstance(value, dict) else None
    return value


def weak_overrides(case: Path, overrides: list[str], key: str, factors: list[float]) -> list[str]:
    """One for each factor. Of a list it is the last item that grows: that is the axis that ranks split.
    A number that is written without a point stays whole."""
    value = given_value(case, overrides, key)
    if isinstance(value, list) and value:
        return weak_overrides(case, overrides, f"{key}.{len(value) - 1}", factors)
    try:
        number = float(str(value))
    except ValueError:
        raise Refusal(f"--weak {key}: the case gives that key no number; add {key}=VALUE") from None
    is_count = number.is_integer() and "." not in str(value)
    return [f"{key}={round(number * factor) if is_count else number * factor}" for factor in factors]
