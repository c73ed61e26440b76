"""How well poses fit a hull.

Overlap is the thesis's s1 (equation 4.21): the share of each part that lies inside the hull, less what the parts
before it already explain. It is one-sided, since nothing asks the body to fill the hull. Contact is the other side:
the share of the bounding edges that the body just touches.
"""

from typing import NamedTuple

import cv2
import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.contact import capsule_gaps, pack_segments
from posefold.body.kinematics import BONES, HIPS, SHOULDERS, SPINE
from posefold.body.shape import CAPSULE_ENDS, CAPSULE_PART, CAPSULES, SPHERES, Body, place_spheres
from posefold.geometry.vectors import along, minus, perpendiculars, row, unit
from posefold.observe.hull import Cones, Hull, mask_at

single = np.float32
_POINTS = 16
# Points that fill a cylinder evenly, on a spiral: the share of its length, and the two offsets in radii.
_RANK = np.arange(_POINTS)
_SPIRAL_RADIUS = np.sqrt((_RANK * 7 % _POINTS + 0.5) / _POINTS)
_SPIRAL = np.column_stack(
    [(_RANK + 0.5) / _POINTS, _SPIRAL_RADIUS * np.cos(2.4 * _RANK), _SPIRAL_RADIUS * np.sin(2.4 * _RANK)]
)
_PARTS = len(set(CAPSULE_PART))
_CAPSULE_SHARE_OF_PART = 1 / np.bincount(CAPSULE_PART)[CAPSULE_PART]
_FIRST_POINT_OF_NEXT_PART = _POINTS * np.array([np.flatnonzero(part == CAPSULE_PART)[-1] + 1 for part in CAPSULE_PART])
# What is left of a point's overlap for each silhouette that lacks it, so that a hole does not erase a limb.
_DOUBT = 0.25
_SOFT_PX = 5
_SOFT_MM = 20.0
# An edge that misses by this much counts 71%, and ever less beyond, so stray edges pull only a little.
_TOUCH_MM = 14.0


class _Memory(NamedTuple):
    """What is known of the last pose scored. Most poses differ from it in a few capsules, and only those are redone."""

    spheres: Array
    gaps: Array
    points: Array
    inside: Array
    overlap: Array


class HullScore:
    def __init__(self, hull: Hull, body: Body, *, contact_weight: float) -> None:
        self._sizes = body.sizes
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
    nearest = np.empty(segments.shape[1], single)
    unexplained = np.empty(CAPSULES * _POINTS, single)
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        for capsule in range(CAPSULES):
            first, second = CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1]
            if _moved(spheres, memory.spheres, first) or _moved(spheres, memory.spheres, second):
                capsule_gaps(segments, spheres, first, second, memory.gaps[capsule])
                _sample(spheres, capsule, cones, memory)
        for sphere in range(SPHERES):
            for column in range(4):
                memory.spheres[sphere, column] = spheres[sphere, column]
        overlap = _overlap(memory, unexplained)
        scores[n] = (1 - contact_weight) * overlap + contact_weight * _contact(memory.gaps, nearest)
    return scores


@kernel
def _moved(spheres: Array, before: Array, sphere: int) -> bool:
    change = 0.0
    for column in range(4):
        change += abs(spheres[sphere, column] - before[sphere, column])
    return change > 1e-6


@kernel
def _sample(spheres: Array, capsule: int, cones: Cones, memory: _Memory) -> None:
    """Fill one capsule with points, and look each up in the silhouettes."""
    first, second = CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1]
    start = row(spheres, first)
    axis = minus(row(spheres, second), start)
    across, other_across = perpendiculars(unit(axis))
    for k in range(_POINTS):
        share = _SPIRAL[k, 0]
        radius = spheres[first, 3] + share * (spheres[second, 3] - spheres[first, 3])
        point = along(along(start, axis, share), across, radius * _SPIRAL[k, 1])
        point = along(point, other_across, radius * _SPIRAL[k, 2])
        inside = 1.0
        for camera in range(len(cones.masks)):
            inside *= _DOUBT + (1 - _DOUBT) / 255 * mask_at(cones, camera, point)
        index = capsule * _POINTS + k
        memory.points[0, index], memory.points[1, index], memory.points[2, index] = point
        memory.inside[index] = inside


@kernel
def _overlap(memory: _Memory, unexplained: Array) -> float:
    """The mean over the parts; each part's own is left in the memory."""
    spheres, zero, one = memory.spheres, single(0), single(1)
    unexplained[:] = 1
    memory.overlap[:] = 0
    for capsule in range(CAPSULES):
        total = 0.0
        for index in range(capsule * _POINTS, (capsule + 1) * _POINTS):
            total += memory.inside[index] * unexplained[index]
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
            share = min(max((px * ax + py * ay + pz * az) * per_axis_squared, zero), one)
            px, py, pz = px - share * ax, py - share * ay, pz - share * az
            gap = np.sqrt(px * px + py * py + pz * pz) - radius - share * taper
            rest[k] = min(rest[k], max(one + gap * single(1 / _SOFT_MM), zero))
    overlap = memory.overlap.sum() / _PARTS
    memory.overlap[HIPS] = memory.overlap[SHOULDERS] = memory.overlap[SPINE]
    return float(overlap)


@kernel
def _contact(gaps: Array, nearest: Array) -> float:
    nearest[:] = 1e9
    for capsule in range(CAPSULES):
        capsule_row = gaps[capsule]
        for edge in range(len(nearest)):
            nearest[edge] = min(nearest[edge], capsule_row[edge])
    total = single(0)
    for edge in range(len(nearest)):
        miss = nearest[edge] * single(1 / _TOUCH_MM)
        total += single(1) / np.sqrt(single(1) + miss * miss)
    return float(total / len(nearest))
