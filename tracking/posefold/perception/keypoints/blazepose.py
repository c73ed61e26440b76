"""Google's BlazePose networks (Apache-2.0), on LiteRT: a person detector, and landmarks with a mask in a crop."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import KEYPOINTS
from posefold.errors import InputError
from posefold.perception.keypoints.crops import Mask, Square

_DETECTOR_FILE, _LANDMARKS_FILE = "pose_detection.tflite", "pose_landmark_full.tflite"
_DETECTOR_PX, _LANDMARKS_PX = 224, 256
# The centre of each of the detector's anchors: the cells of three grids, with two, two and six to a cell.
_ANCHORS = np.concatenate([
    np.repeat((np.stack(np.meshgrid(np.arange(cells), np.arange(cells)), -1).reshape(-1, 2) + 0.5) / cells, count, 0)
    for cells, count in ((28, 2), (14, 2), (7, 6))
])  # fmt: skip
_LEAST_DETECTION = 0.3
_MOST_PEOPLE = 4
# Of its 33 landmarks, those that are the KEYPOINTS. A hand is between the knuckles of its first and last fingers.
_LAYOUT = {
    "nose": [0], "left_ear": [7], "right_ear": [8], "left_shoulder": [11], "right_shoulder": [12],
    "left_elbow": [13], "right_elbow": [14], "left_wrist": [15], "right_wrist": [16],
    "left_hand": [17, 19], "right_hand": [18, 20], "left_hip": [23], "right_hip": [24],
    "left_knee": [25], "right_knee": [26], "left_ankle": [27], "right_ankle": [28],
    "left_heel": [29], "right_heel": [30], "left_toe": [31], "right_toe": [32],
}  # fmt: skip
_MIXES = np.array([np.eye(33)[_LAYOUT[name]].mean(axis=0) for name in KEYPOINTS])
_HEAT_MAP_REACH, _LEAST_HEAT = np.arange(-3, 4), 0.5
_interpreters = threading.local()
_stderr_lock = threading.Lock()


class BlazePose:
    """A detector, a keypoint model and a segmenter. One pass of its landmark network serves the last two."""

    def __init__(self) -> None:
        self._latest = threading.local()

    def detect(self, picture: Array, square: Square) -> list[tuple[float, Square]]:
        picture_from_crop = square.picture_from_crop(_DETECTOR_PX)
        boxes, logits = _infer(_DETECTOR_FILE, square.crop(picture, _DETECTOR_PX) * 2 - 1, 2)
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

    def keypoints(self, picture: Array, square: Square) -> Array | None:
        values, presence, _, heat_maps = self._landmark_outputs(picture, square)
        if presence[0] < 0.5:
            return None
        landmarks, picture_from_crop = values.reshape(-1, 5)[:33].astype(float), square.picture_from_crop(_LANDMARKS_PX)
        in_crop = _MIXES @ _refined(landmarks[:, :2], heat_maps) - 0.5
        pixels = in_crop @ picture_from_crop[:, :2].T + picture_from_crop[:, 2]
        inside = ((pixels >= 0) & (pixels < picture.shape[1::-1])).all(axis=1)
        return np.column_stack([pixels, inside * (_MIXES @ _sigmoid(landmarks[:, 3]))])

    def segment(self, picture: Array, square: Square) -> Mask | None:
        _, presence, logits, _ = self._landmark_outputs(picture, square)
        return Mask(logits[..., 0], square.picture_from_crop(_LANDMARKS_PX)) if presence[0] >= 0.5 else None

    def _landmark_outputs(self, picture: Array, square: Square) -> list[Array]:
        latest = self._latest
        if getattr(latest, "square", None) is not square or latest.picture is not picture:
            latest.outputs = _infer(_LANDMARKS_FILE, square.crop(picture, _LANDMARKS_PX), 4)
            latest.square, latest.picture = square, picture
        return latest.outputs


def _refined(points: Array, heat_maps: Array) -> Array:
    """Each landmark at the centre of its heat map's peak, where one is near, as MediaPipe does."""
    scale = len(heat_maps) / _LANDMARKS_PX
    xs, ys = (points * scale).astype(int).T[..., None] + _HEAT_MAP_REACH
    inside = ((ys >= 0) & (ys < len(heat_maps)))[:, :, None] & ((xs >= 0) & (xs < len(heat_maps)))[:, None]
    last, each = len(heat_maps) - 1, np.arange(len(points))[:, None, None]
    heat = inside * _sigmoid(heat_maps[ys.clip(0, last)[:, :, None], xs.clip(0, last)[:, None], each])
    centres = np.column_stack([np.vecdot(heat.sum(axis=1), xs), np.vecdot(heat.sum(axis=2), ys)])
    centres /= scale * (heat.sum(axis=(1, 2))[:, None] + 1e-9)
    return np.where(heat.max(axis=(1, 2))[:, None] >= _LEAST_HEAT, centres, points)


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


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
