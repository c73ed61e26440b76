"""OpenPose's JSON: one file a frame, with x, y and confidence for each point of each person."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.documents import parse_json
from posefold.formats.folders import visible_entries
from posefold.formats.text import parsing, read_text

# Each layout's indices of the KEYPOINTS, or -1: the ears, the limbs' joints, the nose, the hands, then the feet.
_BODY_25 = (18, 17, 5, 6, 7, 2, 3, 4, 12, 13, 14, 9, 10, 11, 0, -1, -1, 21, 19, 24, 22)
_COCO_18 = (17, 16, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10, 0, *[-1] * 6)
_COCO_ORDER = (3, 4, 5, 7, 9, 6, 8, 10, 11, 13, 15, 12, 14, 16, 0, -1, -1)
# Models that begin with COCO's points, by how many they have: BODY_25B, HALPE's two, and COCO's whole body.
_FEET_AFTER_COCO = {25: (21, 19, 24, 22), 26: (24, 20, 25, 21), 136: (24, 20, 25, 21), 133: (19, 17, 22, 20)}
_FRAMES_TO_TELL_LAYOUT = 30
_LIMIT_MB, _MOST_PEOPLE, _MOST_ITEMS = 4, 200, 200_000


@dataclass(frozen=True)
class KeypointFiles:
    path: Path
    files: list[Path | None]
    layout: tuple[int, ...]

    @classmethod
    def open(cls, path: Path) -> Self:
        files = [file for file in visible_entries(path) if file.suffix.lower() == ".json"] if path.is_dir() else []
        spread = files[:: len(files) // _FRAMES_TO_TELL_LAYOUT + 1]
        people = [person for file in spread for person in _read_people(file)]
        if not people:
            raise InputError(f"{path}: holds no keypoints. Put one OpenPose .json file for each frame in it.")
        return cls(path, [*files], _layout(people))

    def picked(self, frames: Array) -> Self:
        return replace(self, files=[self.files[frame] if 0 <= frame < len(self.files) else None for frame in frames])

    def people(self, frame: int) -> list[Array]:
        """Each person's KEYPOINTS as x, y and confidence."""
        people = _read_people(file) if frame < len(self.files) and (file := self.files[frame]) else []
        layout = np.array(self.layout)
        return [person[layout] * (layout >= 0)[:, None] for person in people if len(person) > layout.max()]


def _read_people(file: Path) -> list[Array]:
    with parsing(file, "OpenPose"):
        people = parse_json(file, read_text(file, limit_mb=_LIMIT_MB), _MOST_ITEMS)["people"]
        if len(people) > _MOST_PEOPLE:
            raise InputError(f"{file}: is over the limit of {_MOST_PEOPLE} people in a frame. Keep those who matter.")
        found = [np.array(person["pose_keypoints_2d"], float).reshape(-1, 3) for person in people]
        if any(0 < len(person) < 17 for person in found):
            raise ValueError("a person has under 17 points")
    return [np.where((np.abs(person) < 1e6).all(axis=1, keepdims=True), person, 0) for person in found if len(person)]


def _layout(people: list[Array]) -> tuple[int, ...]:
    """The files do not name their model. In BODY_25, point 1 is the neck, midway between points 2 and 5."""
    if len(people[0]) == 18:
        return _COCO_18
    points = np.array([person[[1, 2, 5]] for person in people])
    neck, right, left = points[(points[..., 2] > 0).all(axis=1), :, :2].swapaxes(0, 1)
    off_middle = np.linalg.norm(neck - (left + right) / 2, axis=1) / (np.linalg.norm(left - right, axis=1) + 1e-9)
    if len(people[0]) == 25 and len(neck) and np.median(off_middle) < 0.25:
        return _BODY_25
    return (*_COCO_ORDER, *_FEET_AFTER_COCO.get(len(people[0]), (-1,) * 4))


def holds_keypoints(folder: Path) -> bool:
    files = [file for file in visible_entries(folder) if file.suffix.lower() == ".json"]
    return len(files) > 1 and '"people"' in read_text(files[len(files) // 2], limit_mb=_LIMIT_MB)
