"""A figure's place in its run folder."""

import contextlib
import fcntl
from pathlib import Path


def hand_to_run(figure: Path) -> None:
    """Lists the figure among the run's files, so that it goes when the run is replaced or continued. The
    list of a live run is that run's alone, and a folder without a list or a lock is left as it is."""
    with contextlib.suppress(OSError), figure.with_name("lock").open("rb+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with figure.with_name("fieldwork.files").open("rb+") as names:
            if figure.name.encode() not in names.read().splitlines():
                names.write(f"{figure.name}\n".encode())
