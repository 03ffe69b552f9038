"""Checks that a folder includes only from itself and from the folders below it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ["core", "io", "driver"]  # lowest first; the solvers stand side by side above them


def room_of(path: str) -> str:
    """'lens' for src/lens/x.c and for the include lens/x.h; 'cuda/lens' for cuda/lens/x.cu."""
    parts = path.removeprefix("src/").split("/")
    return "/".join(parts[:2]) if parts[0] == "cuda" else parts[0]


def may_include(room: str, other: str) -> bool:
    if room.startswith("cuda/"):
        return other in (room, room.removeprefix("cuda/"), "cuda/core", "core")
    if room in SHARED:
        return other in SHARED[: SHARED.index(room) + 1]
    return other == room or (room, other) == ("cli", "image") or other in SHARED


def faults(path: str, text: str) -> list[str]:
    return [
        f"{path}:{number}: {room_of(path)} may not include {match[1]}"
        for number, line in enumerate(text.splitlines(), 1)
        if (match := re.match(r'\s*#\s*include "(.+)"', line))
        and match[1] != "version.h"
        and not may_include(room_of(path), room_of(match[1]))
    ]


def main() -> int:
    found = [
        fault
        for folder in ("src", "io", "cuda")
        for file in sorted((ROOT / folder).rglob("*"))
        if file.suffix in (".c", ".h", ".cu", ".cuh")
        for fault in faults(file.relative_to(ROOT).as_posix(), file.read_text())
    ]
    sys.stderr.writelines(f"{fault}\n" for fault in found)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
