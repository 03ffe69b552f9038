"""Gets a command a Python that has its modules."""

import importlib.util
import os
import sys

SYSTEM_PYTHON = "/usr/bin/python3"


def need(*modules: str) -> None:
    """Returns if this Python has them and is recent. A distribution installs them for its own, which
    conda or pyenv may hide, so the command otherwise starts again under that one."""
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    is_old = sys.version_info < (3, 10)
    if not missing and not is_old:
        return
    if sys.executable != SYSTEM_PYTHON and os.access(SYSTEM_PYTHON, os.X_OK):
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, "-E", *sys.argv])
    if is_old:
        sys.exit("error: this needs Python 3.10 or later; load a module that has one")
    packages = " ".join(f"python3-{name}" for name in missing)
    sys.exit(
        f"error: Python lacks {', '.join(missing)}; load a module, use pip, or: apt-get install {packages}"
    )
