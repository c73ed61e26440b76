"""What the readers of text files share."""

import csv
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError

MEGABYTE = 2**20
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_LONGEST_LINE = 200_000
_STUMBLES = (ValueError, LookupError, TypeError, OverflowError, RecursionError, SyntaxError, csv.Error)


def check_size(path: Path, limit_mb: int) -> None:
    try:
        if path.stat().st_size > limit_mb * MEGABYTE:
            raise InputError(f"{path}: the file is over the limit of {limit_mb} MB for its kind. Supply a smaller one.")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


@contextmanager
def open_text(path: Path, *, limit_mb: int) -> Iterator[TextIO]:
    check_size(path, limit_mb)
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def read_text(path: Path, *, limit_mb: int) -> str:
    with open_text(path, limit_mb=limit_mb) as file:
        return file.read()


def read_lines(path: Path, *, limit_mb: int, most_lines: int) -> Generator[str]:
    """Without their ends. The whole file is checked, in constant memory, before the first is given."""
    with open_text(path, limit_mb=limit_mb) as file:
        count = 0
        while block := file.read(_LONGEST_LINE):
            if len(block) == _LONGEST_LINE and "\n" not in block:
                raise InputError(f"{path}: has a line over the limit of {_LONGEST_LINE:,} characters. Export it again.")
            if (count := count + block.count("\n")) > most_lines:
                raise InputError(f"{path}: is over the limit of {most_lines:,} lines for its kind. Split it up.")
        file.seek(0)
        yield from (line.removesuffix("\n") for line in file)


def numbers_in(text: str) -> Array:
    """Between any usual separators. Lines that start with no number are titles or comments."""
    lines = (line.split("#")[0] for line in text.split("\n") if re.match(r'[\s"\[]*[-+.0-9]', line))
    return np.array([word for line in lines for word in re.split(r'[\s,;"\[\]]+', line) if word], float)


@contextmanager
def parsing(path: Path, kind: str, *stumbles: type[Exception]) -> Iterator[None]:
    """Turn a parser's stumble over a damaged file into a message that names the file."""
    caught: tuple[type[Exception], ...] = (*_STUMBLES, *stumbles)
    try:
        yield
    except caught as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else cause
        remedy = "Export it again" + ", as UTF-8 text" * (path.suffix.lower() != ".c3d")
        raise InputError(f"{path}: not a valid {kind} file ({cause[:200]}). {remedy}.") from error
