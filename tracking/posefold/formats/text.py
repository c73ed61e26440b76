"""What the readers of text files share."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from posefold.errors import InputError

MEGABYTE = 2**20


def read_text(path: Path, *, limit_mb: int) -> str:
    try:
        if path.stat().st_size > limit_mb * MEGABYTE:
            raise InputError(f"{path}: the file is over the limit of {limit_mb} MB for its kind. Supply a smaller one.")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Turn a parser's stumble over a damaged file into a message that names the file."""
    try:
        yield
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, SyntaxError, csv.Error) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: not a valid {kind} file ({cause[:200]}). Export it again, as UTF-8 text.") from error
