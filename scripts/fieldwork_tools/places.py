"""Where the rest of fieldwork lies, in an installation or a checkout."""

import os
import shutil
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]  # holds scripts/ and jobs/


def find_program() -> str:
    """The fieldwork beside this command, else the one on the PATH, else the checkout's."""
    folders = [Path(sys.argv[0]).absolute().parent, *os.get_exec_path(), TOP / "build/release/bin"]
    program = shutil.which("fieldwork", path=os.pathsep.join(map(str, folders)))
    if not program:
        sys.exit("error: the program `fieldwork` is not on the PATH")
    return program
