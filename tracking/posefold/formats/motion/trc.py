"""TRC marker files. Coordinates stay in the file's own axes."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold.data.motion import Motion
from posefold.formats.motion.joints import MOTION_LIMIT_MB, motion_from
from posefold.formats.text import MM_PER_UNIT, parsing, read_text


def read_trc(path: Path) -> Motion:
    lines = read_text(path, limit_mb=MOTION_LIMIT_MB).splitlines()
    with parsing(path, "TRC"):
        top = next((n for n, line in enumerate(lines) if line.lstrip(' "').lower().startswith("datarate")), None)
        if top is None:
            raise ValueError("the line that starts with DataRate is missing")
        separator = next((mark for mark in "\t;," if mark in lines[top]), "\t")
        with_points = lines[top:] if separator == "," else (line.replace(",", ".") for line in lines[top:])
        rows = [row for row in csv.reader(with_points, delimiter=separator) if any(map(str.strip, row))]
        rows[:3] = [[cell.strip() for cell in row] for row in rows[:3]]
        if len(rows) < 5:
            raise ValueError("it has no frames")
        header = dict(zip((cell.lower() for cell in rows[0]), rows[1], strict=False))
        fps, unit = float(header["datarate"] or "nan"), header["units"].lower()
        if unit not in MM_PER_UNIT or not 0 < fps < 1e5:
            raise ValueError(f"it needs a positive DataRate and Units of mm, cm or m, not {fps:g} and {unit!r}")
        names = [name for name in rows[2][2:] if name]
        frames = rows[4:]
        if len(frames) * len(names) > 4 * sum(map(len, frames)):
            raise ValueError("its rows are far shorter than its list of markers")
        values = np.full((len(frames), 3 * len(names)), np.nan)
        for frame, cells in zip(values, frames, strict=True):
            coordinates = [float(cell.strip() or "nan") for cell in cells[2 : 2 + len(frame)]]
            frame[: len(coordinates)] = coordinates
        numbers = [float(cells[0].strip() or "nan") for cells in frames]
        # Motion Analysis counts more markers than it names, and adds stray ones after those.
        has_unnamed = float(header.get("nummarkers") or 0) > len(names)
        _check_rows(frames, numbers, max(map(len, frames)) if has_unnamed else 2 + 3 * len(names))
        values[~(np.abs(values) < 1e9)] = np.nan
        markers = values.reshape(len(frames), len(names), 3) * MM_PER_UNIT[unit]
        motion = motion_from(
            path, dict(zip(names, markers.swapaxes(0, 1), strict=True)), fps, max(int(numbers[0]) - 1, 0)
        )
        times = np.array([float(cells[1].strip() or "nan") for cells in frames])
        # Other programs round the times, or start them anywhere.
        is_uneven = (np.diff(times) > 0).all() and np.ptp(times - motion.times) > max(0.25 / fps, 0.0011)
        return replace(motion, uneven_times=times) if is_uneven else motion


def _check_rows(frames: list[list[str]], numbers: list[float], columns: int) -> None:
    """Rows that are lost, repeated or shifted would otherwise pass as other frames or other markers."""
    for index in np.flatnonzero(np.diff(numbers) != 1)[:1]:
        raise ValueError(f"frame {numbers[index + 1]:g} follows frame {numbers[index]:g}")
    for cells in frames:
        if any(map(str.strip, cells[columns:])):
            raise ValueError(f"frame {cells[0]} has more values than there are markers")


def write_trc(path: Path, motion: Motion) -> None:
    """TRC numbers its frames from 1. Gaps are empty cells."""
    count, rate, points = len(motion.joints), f"{motion.fps:.8g}", motion.points
    row_format = "%d\t%.6f" + "\t%.2f" * (3 * len(points)) + "\n"
    with path.open("w", encoding="utf-8") as file:
        file.write(
            f"PathFileType\t4\t(X/Y/Z)\t{path.name}\n"
            "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames\n"
            f"{rate}\t{rate}\t{count}\t{len(points)}\tmm\t{rate}\t{motion.first_frame + 1}\t{count}\n"
        )
        file.write("Frame#\tTime\t" + "\t\t\t".join(points) + "\t\t\n")
        file.write("\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(points)) for axis in "XYZ") + "\n\n")
        for number, row in enumerate(
            np.column_stack([motion.times, *points.values()]).tolist(), motion.first_frame + 1
        ):
            file.write((row_format % (number, *row)).replace("nan", ""))
