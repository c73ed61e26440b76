"""TRC marker files. Coordinates stay in the file's own axes."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.formats.limits import MOST_FRAMES, check_duration, check_frame_count
from posefold.formats.motion.joints import MOTION_LIMIT_MB, check_extent, motion_from
from posefold.formats.number_table import parse_table, table_lines
from posefold.formats.text import MM_PER_UNIT, parsing, read_lines

# Each frame may be followed by an empty line.
_MOST_LINES = 2 * MOST_FRAMES + 100
_LAST_FRAME_NUMBER = 2**31


def read_trc(path: Path) -> Motion:
    lines = read_lines(path, limit_mb=MOTION_LIMIT_MB, most_lines=_MOST_LINES)
    with closing(lines), parsing(path, "TRC"):
        top = next(dropwhile(lambda line: not line.lstrip(' "').lower().startswith("datarate"), lines), None)
        if top is None:
            raise ValueError("the line that starts with DataRate is missing")
        separator = next((mark for mark in "\t;," if mark in top), "\t")
        remaining = (line if separator == "," else line.replace(",", ".") for line in chain([top], lines))
        rows = [[cell.strip() for cell in row] for row in islice(_rows(remaining, separator), 4)]
        names, frames, cells = [name for name in rows[2][2:] if name], [], 0
        for line in remaining:
            if line.strip(f' \t"{separator}'):
                frames.append(line)
                cells += line.count(separator) + 1
                check_extent(path, len(frames), len(names), cells)
        if not frames:
            raise ValueError("it has no frames")
        header = dict(zip((cell.lower() for cell in rows[0]), rows[1], strict=False))
        fps, unit = float(header["datarate"] or "nan"), header["units"].lower()
        if unit not in MM_PER_UNIT or not 0 < fps < 1e5:
            raise ValueError(f"it needs a positive DataRate and Units of mm, cm or m, not {fps:g} and {unit!r}")
        check_duration(path, len(frames) / fps)
        # Motion Analysis counts more markers than it names, and adds stray ones after those.
        has_unnamed = float(header.get("nummarkers") or 0) > len(names)
        table = _table(frames, separator, len(names), has_unnamed)
        numbers, times, values = table[:, 0], table[:, 1].copy(), table[:, 2:]
        for index in np.flatnonzero(np.diff(numbers) != 1)[:1]:  # rows that are lost or repeated
            raise ValueError(f"frame {numbers[index + 1]:g} follows frame {numbers[index]:g}")
        if not abs(numbers[0]) < _LAST_FRAME_NUMBER:
            raise ValueError(f"its first frame is {numbers[0]:g}, over the limit of {_LAST_FRAME_NUMBER:,}")
        values[~(np.abs(values) < 1e9)] = np.nan
        markers = values.reshape(len(table), len(names), 3) * MM_PER_UNIT[unit]
        motion = motion_from(
            path, dict(zip(names, markers.swapaxes(0, 1), strict=True)), fps, max(int(numbers[0]) - 1, 0)
        )
        # Other programs round the times, or start them anywhere.
        is_uneven = (np.diff(times) > 0).all() and np.ptp(times - motion.times) > max(0.25 / fps, 0.0011)
        if not is_uneven:
            return motion
        check_duration(path, np.ptp(times))
        check_frame_count(path, np.ptp(times) * fps)  # as it is at an even rate
        return replace(motion, uneven_times=times)


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return (row for row in csv.reader(lines, delimiter=separator) if any(map(str.strip, row)))


def _table(lines: list[str], separator: str, markers: int, has_unnamed: bool) -> Array:
    """Each frame's number, time and coordinates. Ragged rows are read cell by cell."""
    columns = 2 + 3 * markers
    with suppress(ValueError):
        if lines[0].count(separator) < columns and (table := parse_table(lines, separator)).shape[1] == columns:
            return table
    table = np.full((len(lines), columns), np.nan)
    for values, cells in zip(table, _rows(lines, separator), strict=True):
        if len(cells) < 2:
            raise ValueError(f"frame {cells[0]} has no time")
        if not has_unnamed and any(map(str.strip, cells[columns:])):  # a shifted row would pass as other markers
            raise ValueError(f"frame {cells[0]} has more values than there are markers")
        values[: len(cells)] = [float(cell.strip() or "nan") for cell in cells[:columns]]
    return table


def write_trc(path: Path, motion: Motion) -> None:
    """TRC numbers its frames from 1. Gaps are empty cells."""
    count, rate, points = len(motion.joints), f"{motion.fps:.8g}", motion.points
    with path.open("w", encoding="utf-8") as file:
        file.write(
            f"PathFileType\t4\t(X/Y/Z)\t{path.name}\n"
            "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames\n"
            f"{rate}\t{rate}\t{count}\t{len(points)}\tmm\t{rate}\t{motion.first_frame + 1}\t{count}\n"
        )
        file.write("Frame#\tTime\t" + "\t\t\t".join(points) + "\t\t\n")
        file.write("\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(points)) for axis in "XYZ") + "\n\n")
        rows = zip(motion.times.tolist(), table_lines(np.hstack(list(points.values())), 2, "\t"), strict=True)
        for number, (time, cells) in enumerate(rows, motion.first_frame + 1):
            file.write(f"{number}\t{time:.6f}{cells}\n")
