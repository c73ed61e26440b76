"""C3D marker files. Coordinates stay in the file's own axes."""

import math
import struct
import warnings
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.formats.limits import check_duration
from posefold.formats.motion.joints import MOTION_LIMIT_MB, check_extent, motion_from
from posefold.formats.text import MM_PER_UNIT, check_size, parsing

_NOT_POINTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS")
_MOST_NAMES = 10_000
_STUMBLES = (
    AssertionError,
    AttributeError,
    ArithmeticError,
    EOFError,
    MemoryError,
    OSError,
    RuntimeError,
    struct.error,
)


def read_c3d(path: Path) -> Motion:
    return motion_from(path, *read_points(path))


def read_points(path: Path) -> tuple[dict[str, Array], float, int]:
    """Each marker in millimetres, with NaN where it is missing; the rate; and the first frame."""
    import c3d

    class Reader(c3d.Reader):
        @property
        def first_frame(self) -> int:
            """The library counts this number's upper word as 65,535."""
            words = self.get("TRIAL:ACTUAL_START_FIELD")
            return int(words.uint16_array[:2] @ np.array([1, 2**16]) if words else self.header.first_frame)

    check_size(path, MOTION_LIMIT_MB)
    with parsing(path, "C3D", *_STUMBLES), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        reader = Reader(file)
        unit, fps = reader.get("POINT:UNITS").string_value.strip(" \0").lower(), float(reader.point_rate)
        if unit not in MM_PER_UNIT or not 0 < fps < 1e5:
            raise ValueError(f"it needs a positive rate and a unit of mm, cm or m, not {fps:g} and {unit!r}")
        if 8 * int(reader.frame_count) * int(reader.point_used) > path.stat().st_size or not reader.point_used:
            raise ValueError(f"it promises {reader.frame_count} frames of {reader.point_used} points, and is shorter")
        count, used = int(reader.frame_count), int(reader.point_used)
        check_extent(path, count, used, 3 * count * used)
        check_duration(path, count / fps)
        for name in ("LABELS", *_NOT_POINTS):  # the library makes a cell for each name that they claim
            if (names := reader.get(f"POINT:{name}")) and math.prod(names.dimensions[1:]) > _MOST_NAMES:
                raise ValueError(f"POINT:{name} claims over {_MOST_NAMES:,} names")
        frames = np.array([points[:, :4] for _, points, _ in reader.read_frames(analog_transform=False)], float)
        if len(frames) < max(reader.frame_count, 1):
            raise ValueError(f"it promises {reader.frame_count} frames, and holds {len(frames)}")
        places = frames[..., :3] * MM_PER_UNIT[unit]
        places[(frames[..., 3] < 0) | ~places.any(axis=2) | ~(np.abs(places) < 1e9).all(axis=2)] = np.nan
        listed = (reader.get(f"POINT:{name}") for name in _NOT_POINTS)
        others = {name.strip() for names in listed if names and names.num_elements for name in names.string_array}
        points: dict[str, Array] = {}
        for name, point in zip((label.strip() for label in reader.point_labels), places.swapaxes(0, 1), strict=False):
            if name not in others:
                points.setdefault(name, point)
        subjects = {name.split(":")[0] for name in points if ":" in name}
        ends = [name.split(":")[1] for name in points if ":" in name]
        if len(set(ends)) < len(ends):
            raise ValueError(f"it holds several people: {', '.join(sorted(subjects))}. Keep one")
        return points, fps, max(int(reader.first_frame) - 1, 0)


def write_points(
    path: Path, points: dict[str, Array], fps: float, first_frame: int, residuals_mm: Array | float = 0.0
) -> None:
    """A point's residual is how far off it may be. The file holds them in whole millimetres, up to 255."""
    import c3d

    places = np.stack(list(points.values()), axis=1)
    frames = np.zeros((*places.shape[:2], 5), np.float32)
    frames[..., :3], frames[..., 3] = (
        np.nan_to_num(places),
        np.where(np.isfinite(places).all(axis=2), np.clip(residuals_mm, 0, 255), -1),
    )
    with path.open("wb") as file, warnings.catch_warnings(action="ignore"):  # of having no analog channels
        writer = c3d.Writer(point_rate=fps, point_units="mm")
        writer.add_frames([(frame, np.empty((0, 0))) for frame in frames])
        writer.set_point_labels(list(points))
        writer.set_start_frame(first_frame + 1)
        writer.write(file)
