"""Making a camera of a file's numbers, with a message for those that cannot be one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.geometry.camera import Camera

LIMIT_MB = 4
MOST_CAMERAS = 1000
# In the file's own unit, and the millimetres in that unit if it is known.
Cameras = tuple[list[Camera], float | None]
_LEVEL_AT_THE_ORIGIN = {"rotation": [np.pi / 2, 0, 0], "translation": [0, 0, 0]}
_MOST_SKEW = 0.003
_LARGEST_SENSOR_PX = 50_000


def few_cameras[Entry](path: Path, entries: Iterable[Entry]) -> list[Entry]:
    """Each entry is a camera's, and has not been read yet."""
    listed = list(entries)
    if len(listed) > MOST_CAMERAS:
        raise InputError(f"{path}: has {len(listed):,} cameras, over the limit of {MOST_CAMERAS:,}. Keep those in use.")
    return listed


def camera_from(path: Path, name: str, entries: dict[str, Any], *, is_alone: bool = False) -> Camera:
    """From `matrix`, `distortions`, `rotation`, `translation`, and any of `size`, `fisheye` and `rotation_count`.

    A camera that `is_alone` needs no pose and no distortions.
    """

    def numbers(key: str, *counts: int) -> Array:
        values = np.array([] if isinstance(entries.get(key), str) else entries.get(key, []), float).ravel()
        if len(values) not in counts or not (np.abs(values) < 1e9).all():
            wanted = " or ".join(map(str, counts))
            raise InputError(f"{path}: camera {name} needs {wanted} numbers for its {key}. Correct that entry.")
        return values

    if not name.strip():
        raise InputError(f"{path}: a camera has no name. Name each after its own video.")
    if is_alone:
        has_pose = entries.keys() & _LEVEL_AT_THE_ORIGIN.keys()
        entries = {"distortions": [0] * 5} | ({} if has_pose else _LEVEL_AT_THE_ORIGIN) | entries
    if "matrix" not in entries:
        raise InputError(f"{path}: camera {name} has no intrinsics. Add its matrix, with the focal length.")
    matrix = numbers("matrix", 9).reshape(3, 3)
    if min(matrix[0, 0], matrix[1, 1]) < 1 or not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1], atol=1e-6):
        raise InputError(f"{path}: camera {name}'s matrix must read [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]. Correct it.")
    if abs(matrix[0, 1]) > _MOST_SKEW * matrix[0, 0]:
        raise InputError(f"{path}: camera {name}'s pixels are skewed, which is not supported. Calibrate without skew.")
    matrix[0, 1] = 0
    turn = numbers("rotation", 3, 9)
    rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) or np.linalg.det(rotation) < 0:
        raise InputError(f"{path}: camera {name}'s rotation is not a rotation matrix. Correct that entry.")
    size = None
    if entries.get("size") is not None:
        width, height = (max(1, round(value)) for value in numbers("size", 2))
        size = (width, height)
        if max(size) > _LARGEST_SENSOR_PX:
            raise InputError(
                f"{path}: camera {name}'s size is over the limit of {_LARGEST_SENSOR_PX:,} px a side. Correct it."
            )
    fisheye = entries.get("fisheye", False)
    if not isinstance(fisheye, bool):
        raise InputError(f"{path}: camera {name}'s fisheye must be true or false. Correct that entry.")
    return Camera(
        name,
        size,
        matrix,
        numbers("distortions", *((4,) if fisheye else (4, 5, 8, 12, 14))),
        rotation,
        numbers("translation", 3),
        fisheye=fisheye,
        turns_to_upright=int(entries.get("rotation_count", 0)) % 4,
        caveat=str(entries.get("caveat", "")),
    )
