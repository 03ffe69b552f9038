#!/usr/bin/env python3
"""Writes docs/keys/SOLVER.md from `fieldwork help`, for each solver of the program that is named."""

import argparse
import re
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "docs/keys"
HEADING = """\
<!-- Written by scripts/make_key_pages.py from the solver's table of keys. -->
# Keys of `{solver}`

{summary}. `fieldwork help {solver}` prints the same list.

| key | takes | default | meaning |
|---|---|---|---|
"""


def as_cell(text: str) -> str:
    return re.sub(r"([|*<\\])", r"\\\1", text)


def as_row(key: str, takes: str, meaning: str) -> str:
    if takes != (takes := takes.removesuffix("; may change on --resume")):
        meaning += " May change on --resume."
    takes, _, default = takes.partition("; default ")
    default = "required" if takes.endswith("; required") else default and f"`{default}`"
    return f"| `{key}` | {as_cell(takes.removesuffix('; required'))} | {default} | {as_cell(meaning)} |\n"


def pages(program: Path) -> dict[Path, str]:
    text = subprocess.run([program, "help"], check=True, capture_output=True, text=True).stdout
    return {
        FOLDER / f"{solver}.md": HEADING.format(solver=solver, summary=summary[0].upper() + summary[1:])
        + "".join(as_row(*key) for key in re.findall(r"^  (\S+): (.*)\n +(.*)", keys, re.MULTILINE))
        for solver, summary, keys in re.findall(r"^(\w+): (.*)\n((?:  .*\n)+)", text, re.MULTILINE)
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="such as build/release/bin/fieldwork")
    for path, page in pages(parser.parse_args().program.resolve()).items():
        path.write_text(page)
