"""The figure of the person in each frame of one camera, with no help from any other."""

from collections.abc import Iterator

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import KEYPOINTS
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.perception.hull.stream import silhouettes
from posefold.perception.keypoints.crops import Square
from posefold.perception.keypoints.networks import NETWORKS
from posefold.perception.pictures import FOOTAGE_SAMPLES, background_of, working_camera, working_size
from posefold.perception.segmentation.background import Background
from posefold.perception.segmentation.figure import Figure
from posefold.perception.segmentation.silhouette import BackgroundSubtractor, Silhouette, silhouette_from_mask

# The picture's edge may cut this share of the person's height: the tip of a foot, and no more.
_LONGEST_CUT = 0.07
_SMALLEST_HEIGHT_PX = 24
_TRIAL_PICTURES = 3
_HIPS = [KEYPOINTS.index("left_hip"), KEYPOINTS.index("right_hip")]
# Below this overlap with the network's mask, the footage's median is taken not to be the empty scene.
_LEAST_OVERLAP = 0.6


def figures(view: View, *, start: int = 0, up: Array | None = None) -> Iterator[Figure | None]:
    """In the pixels of the view's working size; None without a whole person. With `up`, the camera may be rolled."""
    camera = working_camera(view)
    for seen in _silhouettes(view, start):
        if seen is None:
            yield None
            continue
        roll = 0.0 if up is None else _roll_at(camera, seen.outline.mean(axis=0), up)
        figure = Figure.of(seen.mask, seen.corner, roll)
        is_whole = _cut_px(seen, camera) <= _LONGEST_CUT * figure.height
        yield figure if is_whole and figure.height >= _SMALLEST_HEIGHT_PX else None


def _silhouettes(view: View, start: int) -> Iterator[Silhouette | None]:
    if view.masks:
        return silhouettes(view, start=start)
    samples = [] if view.background else view.footage.samples(working_size(view), FOOTAGE_SAMPLES)
    background = Background.from_samples(samples) if samples else background_of(view)
    subtractor = BackgroundSubtractor(background)

    def subtract(picture: Array) -> Silhouette | None:
        return subtractor.silhouette(picture, background.gain_of(picture))

    # Someone on a treadmill, or walking at the camera, is in the median too; and a camera in the hand has none.
    overlaps: list[float] = []
    for picture in samples[2::4]:
        if len(overlaps) < _TRIAL_PICTURES and (by_network := _NetworkMasks()(picture)):
            overlaps.append(_overlap(by_network, subtract(picture), picture))
    use_network = bool(overlaps) and np.median(overlaps) < _LEAST_OVERLAP
    return map(_NetworkMasks() if use_network else subtract, view.footage.frames(working_size(view), start=start))


class _NetworkMasks:
    """Looks where the person was in the last picture, or else everywhere."""

    def __init__(self) -> None:
        self._square: Square | None = None

    def __call__(self, picture: Array) -> Silhouette | None:
        height, width = picture.shape[:2]
        if self._square is None:
            whole = Square(np.array([width, height]) / 2, np.array([0, -max(width, height) / 2]))
            self._square = next((square for _, square in NETWORKS.detector.detect(picture, whole)), None)
        found = self._square and NETWORKS.look(picture, self._square)
        if not (found and found[1]):
            self._square = None
            return None
        points, mask = found[0][:14], found[1]
        hips = points[_HIPS, :2].mean(axis=0)
        self._square = Square(hips, np.array([0, -1.5 * np.linalg.norm(points[:, :2] - hips, axis=1).max()]))
        return silhouette_from_mask(mask.within(0, 0, width, height))


def _overlap(first: Silhouette, second: Silhouette | None, picture: Array) -> float:
    if second is None:
        return 0.0
    a, b = (
        cv2.warpAffine(seen.mask, np.column_stack([np.eye(2), seen.corner]), picture.shape[1::-1])
        for seen in (first, second)
    )
    return cv2.countNonZero(cv2.min(a, b)) / cv2.countNonZero(cv2.max(a, b))


def _cut_px(seen: Silhouette, camera: Camera) -> int:
    (left, top), (rows, columns), (width, height) = seen.corner, seen.mask.shape, camera.known_size
    edges = [
        (left == 0, seen.mask[:, 0]),
        (top == 0, seen.mask[0]),
        (left + columns == width, seen.mask[:, -1]),
        (top + rows == height, seen.mask[-1]),
    ]
    return sum(int(np.count_nonzero(edge)) for is_the_pictures, edge in edges if is_the_pictures)


def _roll_at(camera: Camera, pixel: Array, up: Array) -> float:
    point = camera.centre + camera.rays(pixel[None])[0]
    x, y = np.diff(camera.project(np.array([point, point + 0.01 * up])), axis=0)[0]
    return float(np.arctan2(x, -y))
