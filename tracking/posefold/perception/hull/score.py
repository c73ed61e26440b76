"""How well poses fit a hull.

Overlap is the thesis's s1 (equation 4.21): the share of each part that lies inside the hull, less what the parts
before it already explain. It is one-sided, since nothing asks the body to fill the hull. Contact is the other side:
the share of the bounding edges that the body just touches.
"""

from typing import NamedTuple

import cv2
import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.body.contact import TOUCH_MM, capsule_gaps, has_moved, nearest_gap, pack_segments
from posefold.body.kinematics import BONES, HIPS, SHOULDERS, SPINE
from posefold.body.shape import CAPSULE_ENDS, CAPSULE_PART, CAPSULES, SPHERES, Body, place_spheres
from posefold.geometry.vectors import clamp, minus, perpendiculars, row, unit
from posefold.perception.hull.cones import Cones, Hull, look_up

_POINTS = 16
# Points that fill a cylinder evenly, on a spiral: the share of its length, and the two offsets in radii.
_RANK = np.arange(_POINTS)
_SPIRAL_RADIUS = np.sqrt((_RANK * 7 % _POINTS + 0.5) / _POINTS)
_SPIRAL = np.array(
    [(_RANK + 0.5) / _POINTS, _SPIRAL_RADIUS * np.cos(2.4 * _RANK), _SPIRAL_RADIUS * np.sin(2.4 * _RANK)], single
)
_PARTS = len(set(CAPSULE_PART))
_CAPSULE_SHARE_OF_PART = 1 / np.bincount(CAPSULE_PART)[CAPSULE_PART]
_FIRST_POINT_OF_NEXT_PART = _POINTS * np.array([np.flatnonzero(part == CAPSULE_PART)[-1] + 1 for part in CAPSULE_PART])
# What is left of a point's overlap for each silhouette that lacks it, so that a hole does not erase a limb.
_DOUBT = 0.25
_SOFT_PX = 5
_SOFT_MM = 20.0


class _Memory(NamedTuple):
    """What is known of the last pose scored. Most poses differ from it in a few capsules, and only those are redone."""

    spheres: Array
    gaps: Array
    points: Array
    inside: Array
    overlap: Array


class HullScore:
    def __init__(self, hull: Hull, body: Body, *, contact_weight: float) -> None:
        self._sizes = body.bent_sizes
        self._contact_weight = contact_weight
        self._segments = pack_segments(hull.edges)
        masks = hull.cones.masks
        # Soft borders give the search a slope to follow.
        softened = np.empty_like(masks)
        for soft, mask, (width, height) in zip(softened, masks, hull.cones.sizes, strict=True):
            soft[:height, :width] = cv2.blur(mask[:height, :width], (_SOFT_PX, _SOFT_PX))
        self._cones = hull.cones._replace(masks=softened)
        self._memory = _Memory(
            np.zeros((SPHERES, 4)),
            np.empty((CAPSULES, len(hull.edges)), single),
            np.empty((3, CAPSULES * _POINTS), single),
            np.empty(CAPSULES * _POINTS, single),
            np.empty(BONES),
        )

    def total(self, poses: Array) -> Array:
        return _scores(poses, self._sizes, self._segments, self._cones, self._memory, self._contact_weight)

    def by_part(self, pose: Array) -> Array:
        self.total(pose[None])
        return self._memory.overlap.copy()


@kernel
def _scores(poses: Array, sizes: Array, segments: Array, cones: Cones, memory: _Memory, contact_weight: float) -> Array:
    scores = np.empty(len(poses))
    spheres = np.empty((SPHERES, 4))
    unexplained = np.empty(CAPSULES * _POINTS, single)
    moved, values = np.empty(CAPSULES, np.int64), np.empty(CAPSULES * _POINTS, np.int32)
    points = np.empty((3, CAPSULES * _POINTS), single)
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        count = 0
        for capsule in range(CAPSULES):
            first, second = CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1]
            if has_moved(spheres, memory.spheres, first) or has_moved(spheres, memory.spheres, second):
                capsule_gaps(segments, spheres, first, second, memory.gaps[capsule])
                _fill_with_points(spheres, first, second, points, count * _POINTS)
                moved[count] = capsule
                count += 1
        _remember(memory, spheres, moved[:count], points, cones, values)
        overlap = _overlap(memory, unexplained)
        scores[n] = (1 - contact_weight) * overlap + contact_weight * _contact(memory.gaps)
    return scores


@inner_kernel
def _fill_with_points(spheres: Array, first: int, second: int, points: Array, offset: int) -> None:
    start = row(spheres, first)
    axis = minus(row(spheres, second), start)
    across, other_across = perpendiculars(unit(axis))
    radius, taper = single(spheres[first, 3]), single(spheres[second, 3] - spheres[first, 3])
    for c in range(3):
        coordinates = points[c, offset:]
        for k in range(_POINTS):
            sideways = _SPIRAL[1, k] * single(across[c]) + _SPIRAL[2, k] * single(other_across[c])
            share = _SPIRAL[0, k]
            coordinates[k] = single(start[c]) + share * single(axis[c]) + (radius + share * taper) * sideways


@inner_kernel
def _remember(memory: _Memory, spheres: Array, moved: Array, points: Array, cones: Cones, values: Array) -> None:
    """Keep the moved capsules' points, and how far inside all the silhouettes each is."""
    for sphere in range(SPHERES):
        for column in range(4):
            memory.spheres[sphere, column] = spheres[sphere, column]
    for n in range(len(moved)):
        memory.inside[moved[n] * _POINTS :][:_POINTS] = 1
        for c in range(3):
            kept, new = memory.points[c, moved[n] * _POINTS :], points[c, n * _POINTS :]
            for k in range(_POINTS):
                kept[k] = new[k]
    for camera in range(len(cones.masks)):
        look_up(cones, camera, points, len(moved) * _POINTS, values)
        for n in range(len(moved)):
            inside, seen = memory.inside[moved[n] * _POINTS :], values[n * _POINTS :]
            for k in range(_POINTS):
                inside[k] *= single(_DOUBT) + single((1 - _DOUBT) / 255) * single(seen[k])


@inner_kernel
def _overlap(memory: _Memory, unexplained: Array) -> float:
    """The mean over the parts; each part's own is left in the memory."""
    spheres, zero, one = memory.spheres, single(0), single(1)
    unexplained[:] = 1
    memory.overlap[:] = 0
    for capsule in range(CAPSULES):
        total, inside, own = zero, memory.inside[capsule * _POINTS :], unexplained[capsule * _POINTS :]
        for k in range(_POINTS):
            total += inside[k] * own[k]
        memory.overlap[CAPSULE_PART[capsule]] += _CAPSULE_SHARE_OF_PART[capsule] * total / _POINTS

        first, second = CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1]
        x, y, z = single(spheres[first, 0]), single(spheres[first, 1]), single(spheres[first, 2])
        ax, ay, az = single(spheres[second, 0]) - x, single(spheres[second, 1]) - y, single(spheres[second, 2]) - z
        radius, taper = single(spheres[first, 3]), single(spheres[second, 3] - spheres[first, 3])
        per_axis_squared = one / (ax * ax + ay * ay + az * az + one)
        later = _FIRST_POINT_OF_NEXT_PART[capsule]
        xs, ys, zs, rest = (
            memory.points[0, later:],
            memory.points[1, later:],
            memory.points[2, later:],
            unexplained[later:],
        )
        for k in range(len(rest)):
            px, py, pz = xs[k] - x, ys[k] - y, zs[k] - z
            share = clamp((px * ax + py * ay + pz * az) * per_axis_squared, zero, one)
            px, py, pz = px - share * ax, py - share * ay, pz - share * az
            gap = np.sqrt(px * px + py * py + pz * pz) - radius - share * taper
            rest[k] *= clamp(one + gap * single(1 / _SOFT_MM), zero, one)
    overlap = memory.overlap.sum() / _PARTS
    memory.overlap[HIPS] = memory.overlap[SHOULDERS] = memory.overlap[SPINE]
    return float(overlap)


@inner_kernel
def _contact(gaps: Array) -> float:
    total = single(0)
    for edge in range(gaps.shape[1]):
        miss = nearest_gap(gaps, edge) * single(1 / TOUCH_MM)
        total += single(1) / np.sqrt(single(1) + miss * miss)
    return float(total / gaps.shape[1])
