"""Optical flow on the person, by Lucas and Kanade's method, at points along the body's capsules."""

from typing import Any

import cv2
import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.markers import CAPSULE_MARKERS, average_shape
from posefold.body.posing import pose_body
from posefold.body.segments import DOFS
from posefold.data.observations import NO_OBSERVATIONS, Cue, observed
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised

_SPACING_MM, _PATCH_MM, _PATCH_PX = 130.0, 70.0, (7, 21)
_LEVELS, _UNTIL = 2, (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)
_ROUND_TRIP_PX = 0.7
# A patch's summed squared gradient at which its texture leaves as much doubt as everything else does.
_PLAIN_TEXTURE, _LEAST_WEIGHT = 1000.0, 0.1


def _sample_points() -> Array:
    """Each row mixes the body's markers into a point on a capsule's axis."""
    markers = pose_body(np.zeros((1, DOFS)), average_shape(1720)).markers[0, :, :3]
    mixes, each = [], np.eye(len(markers))
    for first, second in CAPSULE_MARKERS:
        count = max(1, round(np.linalg.norm(markers[first] - markers[second]) / _SPACING_MM))
        mixes += [each[first] + (n + 0.5) / count * (each[second] - each[first]) for n in range(count)]
    return np.array(mixes)


_MIXES = _sample_points()


def measure_flow(camera: Camera, pictures: tuple[Array, Array], markers: Array, *, backward: bool) -> Array:
    """Observations from the first picture to the second, with the body's `markers` (2, MARKERS, 4) about as in each.

    A patch with only an edge in it gives one, across the edge; one with texture gives two. With `backward`, the
    second picture is the earlier, and they run from it.
    """
    if not camera.faces(markers[0, 0, :3]):
        return NO_OBSERVATIONS
    starts, guesses = camera.project(_MIXES @ markers[..., :3]).astype(np.float32)
    px_per_mm = camera.matrix[0, 0] / np.linalg.norm(markers[0, 0, :3] - camera.centre)
    side = int(np.clip(_PATCH_MM * px_per_mm, *_PATCH_PX)) | 1
    both = np.vstack([starts, guesses])
    corner = np.maximum(both.min(axis=0) - 3 * side, 0).astype(int)
    right, bottom = np.minimum(both.max(axis=0) + 3 * side, camera.known_size).astype(int)
    if min(right - corner[0], bottom - corner[1]) < 2 * side:
        return NO_OBSERVATIONS
    first, second = (cv2.cvtColor(p[corner[1] : bottom, corner[0] : right], cv2.COLOR_BGR2GRAY) for p in pictures)
    starts, guesses = starts - corner.astype(np.float32), guesses - corner.astype(np.float32)
    options: dict[str, Any] = {"winSize": (side, side), "criteria": _UNTIL, "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
    ends, found, _ = cv2.calcOpticalFlowPyrLK(first, second, starts, guesses, maxLevel=_LEVELS, **options)
    returns, back, _ = cv2.calcOpticalFlowPyrLK(second, first, ends, starts.copy(), maxLevel=0, **options)
    textures, directions = np.linalg.eigh(_structure_tensors(first, starts, side // 2))
    directions = directions.swapaxes(1, 2)
    weights = textures / (textures + _PLAIN_TEXTURE) * found * back
    weights *= np.abs(np.matvec(directions, returns - starts)) < _ROUND_TRIP_PX
    points, which = np.nonzero(weights > _LEAST_WEIGHT)
    if not len(points):
        return NO_OBSERVATIONS
    before, after = camera.undistort(np.vstack([starts[points], ends[points]]) + corner).reshape(2, -1, 3)
    before, after = (after, before) if backward else (before, after)
    rays, across = normalised(before), np.column_stack([directions[points, which], np.zeros(len(points))])
    angles = np.vecdot(normalised(across - rays * np.vecdot(across, rays)[:, None]), after) / np.vecdot(rays, after)
    return observed(Cue.FLOW, before[:, :2], direction=across[:, :2], value=angles, weight=weights[points, which])


@kernel
def _structure_tensors(grey: Array, centres: Array, reach: int) -> Array:
    tensors = np.zeros((len(centres), 2, 2))
    for n in range(len(centres)):
        column, line = int(centres[n, 0] + 0.5), int(centres[n, 1] + 0.5)
        for y in range(max(line - reach, 1), min(line + reach + 1, grey.shape[0] - 1)):
            for x in range(max(column - reach, 1), min(column + reach + 1, grey.shape[1] - 1)):
                across, down = (1.0 * grey[y, x + 1] - grey[y, x - 1]) / 2, (1.0 * grey[y + 1, x] - grey[y - 1, x]) / 2
                tensors[n, 0, 0] += across * across
                tensors[n, 1, 0] += across * down
                tensors[n, 1, 1] += down * down
        tensors[n, 0, 1] = tensors[n, 1, 0]
    return tensors
