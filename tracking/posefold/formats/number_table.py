"""Tables of numbers as lines of text, fast enough for a long recording. NaN is an empty cell."""

from collections.abc import Iterator

import numpy as np

from posefold.arrays import Array

_ROWS_AT_ONCE = 500  # they stay in the processor's cache
_LARGEST = 1e12


def table_lines(values: Array, decimals: int, separator: str) -> Iterator[str]:
    """A line for each row, as "%.2f" writes its cells for 2 `decimals`. A separator comes before every cell."""
    for start in range(0, len(values), _ROWS_AT_ONCE):
        rows = values[start : start + _ROWS_AT_ONCE]
        cells = _cells(rows.ravel(), decimals, separator).reshape(len(rows), -1)
        characters = np.column_stack([cells, np.full(len(rows), ord("\n"), np.uint8)])
        yield from characters.tobytes().translate(None, b"\0").decode().splitlines()


def _cells(values: Array, decimals: int, separator: str) -> Array:
    """A row of characters for each value, padded with zero bytes: separator, sign, digits, point and decimals."""
    is_known = np.abs(values) < _LARGEST
    scaled = np.rint(np.where(is_known, np.abs(values), 0) * 10.0**decimals)
    largest = int(scaled.max())
    left, digits = scaled.astype(np.min_scalar_type(largest)), max(len(str(largest)), decimals + 1)
    columns = []
    for place in range(digits):
        if place == decimals:
            columns.append(np.full(len(values), ord("."), np.uint8))
        tens = left // 10
        digit = (left - 10 * tens).astype(np.uint8) + ord("0")
        columns.append(digit if place <= decimals else digit * (left > 0))
        left = tens
    columns.append(np.signbit(values) * np.uint8(ord("-")))
    return np.vstack([np.full(len(values), ord(separator), np.uint8), np.array(columns[::-1]) * is_known]).T


def parse_table(lines: list[str], separator: str, columns: list[int] | None = None) -> Array:
    """Raises ValueError unless each line has numbers in the `columns`; by default in all, and as many as the rest."""
    empty, filled = separator * 2, f"{separator}nan{separator}"
    whole = (
        (line + separator).replace(empty, filled).replace(empty, filled)[:-1]
        if empty in line or line.endswith(separator)
        else line
        for line in lines
    )
    return np.loadtxt(whole, delimiter=separator, comments=None, quotechar='"', usecols=columns, ndmin=2)
