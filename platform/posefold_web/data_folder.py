"""The one folder that holds everything a server stores."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Uploads and jobs stop short of this, so that the database can still be written, and the bin emptied.
_RESERVE_BYTES = 200 * 2**20
_BALLAST_BYTES, _SHED_BYTES = 32 * 2**20, 2**20


def data_folder() -> Path:
    """Created on first use, and readable by its owner alone."""
    folder = Path(os.environ.get("POSEFOLD_DATA") or Path.home() / ".posefold").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key() -> str:
    path = data_folder() / "secret_key"
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        with path.open("a") as file:  # if two processes start at once, both use the first line
            print(secrets.token_urlsafe(50), file=file)
    return path.read_text().split()[0]


def keep_ballast() -> None:
    """A file to give up when something else has filled the disk, since emptying the bin must write to the database."""
    with suppress(OSError):
        ballast = data_folder() / "ballast"
        if not ballast.exists() or ballast.stat().st_size < _BALLAST_BYTES:
            check_space(_BALLAST_BYTES)
            ballast.write_bytes(os.urandom(_BALLAST_BYTES))


def shed_ballast() -> None:
    """If the disk is full; and only a little, since whatever filled it may take that too."""
    ballast = data_folder() / "ballast"
    with suppress(OSError):
        if shutil.disk_usage(data_folder()).free < _SHED_BYTES:
            os.truncate(ballast, max(ballast.stat().st_size - _SHED_BYTES, 0))


@contextmanager
def without_ballast() -> Iterator[None]:
    (data_folder() / "ballast").unlink(missing_ok=True)
    try:
        yield
    finally:
        keep_ballast()


def check_space(needed_bytes: int = 0) -> None:
    if shutil.disk_usage(data_folder()).free < needed_bytes + _RESERVE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
