"""Google's BlazePose networks (Apache-2.0), on LiteRT: a person detector, and landmarks with a mask in a crop."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError

_DETECTOR_FILE, _LANDMARKS_FILE = "pose_detection.tflite", "pose_landmark_full.tflite"
_DETECTOR_PX, _LANDMARKS_PX = 224, 256
# The centre of each of the detector's anchors: the cells of three grids, with two, two and six to a cell.
_ANCHORS = np.concatenate([
    np.repeat((np.stack(np.meshgrid(np.arange(cells), np.arange(cells)), -1).reshape(-1, 2) + 0.5) / cells, count, 0)
    for cells, count in ((28, 2), (14, 2), (7, 6))
])  # fmt: skip
_LEAST_DETECTION = 0.3
_MOST_PEOPLE = 4
# The two ears, then our joints from the left shoulder to the right ankle.
_LANDMARKS = [7, 8, 11, 13, 15, 12, 14, 16, 23, 25, 27, 24, 26, 28]
HIPS = [_LANDMARKS.index(23), _LANDMARKS.index(24)]
_interpreters = threading.local()
_stderr_lock = threading.Lock()


@dataclass(frozen=True)
class Square:
    """A square of a picture. `up` runs from its centre to the middle of the side that is to be the top."""

    centre: Array
    up: Array

    def picture_from_crop(self, side_px: int) -> Array:
        """The 2x3 affine map."""
        axes = np.array([[-self.up[1], -self.up[0]], [self.up[0], -self.up[1]]]) * 2 / side_px
        return np.column_stack([axes, self.centre - axes.sum(axis=1) * (side_px - 1) / 2])


@dataclass(frozen=True, eq=False)
class Mask:
    """The network's logits for "person" in a crop."""

    logits: Array
    picture_from_crop: Array

    def within(self, left: int, top: int, right: int, bottom: int) -> Array:
        """As 0 and 255, in a box of the picture."""
        box_from_crop = self.picture_from_crop - [[0, 0, left], [0, 0, top]]
        logits = cv2.warpAffine(self.logits, box_from_crop, (right - left, bottom - top), borderValue=-10.0)
        return np.uint8(255) * (logits > 0)


def closer_squares(size: Array, up: Array) -> list[Square]:
    """Overlapping quarters of a picture, for someone too small to be detected in the whole."""
    return [Square(size * place, 0.6 * up) for place in ((0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.7))]


def detect(picture: Array, square: Square) -> list[tuple[float, Square]]:
    """Each person's score, and the square round them that `landmarks` wants."""
    picture_from_crop = square.picture_from_crop(_DETECTOR_PX)
    boxes, logits = _infer(_DETECTOR_FILE, _crop(picture, picture_from_crop, _DETECTOR_PX) * 2 - 1, 2)
    scores = _sigmoid(logits[:, 0])
    likely = np.flatnonzero(scores > _LEAST_DETECTION)
    scores = scores[likely]
    # After each box come the middle of the hips, and a point over the head.
    points = boxes[likely, 4:8].reshape(-1, 2, 2) + _ANCHORS[likely, None] * _DETECTOR_PX - 0.5
    points = points @ picture_from_crop[:, :2].T + picture_from_crop[:, 2]
    people: list[tuple[float, Square]] = []
    while len(scores) and len(people) < _MOST_PEOPLE:
        best = points[scores.argmax()]
        same = np.linalg.norm(points[:, 1] - best[1], axis=1) <= 0.3 * np.linalg.norm(best[1] - best[0])
        hips, over_head = np.average(points[same], axis=0, weights=scores[same])
        people.append((float(scores.max()), Square(hips, 1.25 * (over_head - hips))))
        points, scores = points[~same], scores[~same]
    return people


def landmarks(picture: Array, square: Square) -> tuple[Array, Mask] | None:
    """14 points as x, y and visibility, and a mask; None if nobody is there. The hips belong at the square's centre."""
    picture_from_crop = square.picture_from_crop(_LANDMARKS_PX)
    values, presence, logits = _infer(_LANDMARKS_FILE, _crop(picture, picture_from_crop, _LANDMARKS_PX), 3)
    if presence[0] < 0.5:
        return None
    points = values.reshape(-1, 5)[_LANDMARKS].astype(float)
    pixels = (points[:, :2] - 0.5) @ picture_from_crop[:, :2].T + picture_from_crop[:, 2]
    inside = ((pixels >= 0) & (pixels < picture.shape[1::-1])).all(axis=1)
    return np.column_stack([pixels, inside * _sigmoid(points[:, 3])]), Mask(logits[..., 0], picture_from_crop)


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _crop(picture: Array, picture_from_crop: Array, side_px: int) -> Array:
    """RGB from 0 to 1. Warping skips pixels, so a crop that shrinks much is made larger and then averaged."""
    finer = int(np.clip(round(np.linalg.norm(picture_from_crop[:, 0])), 1, 4))
    to_finer = np.array([[1, 0, (1 - finer) / 2], [0, 1, (1 - finer) / 2], [0, 0, finer]]) / finer
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(picture, picture_from_crop @ to_finer, (side_px * finer,) * 2, flags=flags)
    crop = cv2.resize(crop, (side_px, side_px), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(crop, cv2.COLOR_BGR2RGB) * np.float32(1 / 255)


def _infer(file: str, crop: Array, outputs: int) -> list[Array]:
    """Each thread has its own interpreters."""
    if not hasattr(_interpreters, file):
        setattr(_interpreters, file, _load(file))
    interpreter, crop_tensor, output_tensors = getattr(_interpreters, file)
    interpreter.set_tensor(crop_tensor, crop[None])
    interpreter.invoke()
    return [interpreter.get_tensor(tensor)[0] for tensor in output_tensors[:outputs]]


def _load(file: str) -> tuple[Any, int, list[int]]:
    from ai_edge_litert.interpreter import Interpreter

    path = Path(os.environ.get("POSEFOLD_MODELS") or Path(__file__).with_name("models"), file)
    try:
        interpreter = Interpreter(str(path), num_threads=1)
    except ValueError as error:
        raise InputError(
            f"{path}: the pose network cannot be loaded. Install Posefold again, or check POSEFOLD_MODELS."
        ) from error
    with _without_stderr():  # LiteRT announces its back end there, and has no setting to stop it
        interpreter.allocate_tensors()
    outputs = sorted(interpreter.get_output_details(), key=lambda output: output["name"])
    return interpreter, interpreter.get_input_details()[0]["index"], [output["index"] for output in outputs]


@contextmanager
def _without_stderr() -> Iterator[None]:
    with _stderr_lock, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
