"""What a study runs: its points, and the case at each."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from fieldwork_tools.refusal import Refusal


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
        if not (folder / "study.json").exists():
            raise Refusal(f"{folder} holds no study; give a case file, or the folder of an earlier study")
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


def size_in(value: object) -> float:
    """0 for all but a positive number."""
    try:
        return max(float(str(value)), 0)
    except ValueError:
        return 0


def weak_overrides(case: Path, overrides: list[str], key: str, factors: list[float]) -> list[str]:
    """One for each factor. Of a list the last positive item grows: that is the axis that ranks split, since
    0 is a flat one. A number that is written without a point stays whole."""
    value = given_value(case, overrides, key)
    if isinstance(value, list) and (places := [place for place, item in enumerate(value) if size_in(item)]):
        return weak_overrides(case, overrides, f"{key}.{places[-1]}", factors)
    if not (number := size_in(value)):
        raise Refusal(f"--weak {key}: the case gives that key no number above 0; add {key}=VALUE")
    is_count = number.is_integer() and "." not in str(value)
    return [f"{key}={round(number * factor) if is_count else number * factor}" for factor in factors]
