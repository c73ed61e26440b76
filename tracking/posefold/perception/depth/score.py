"""How well poses fit a depth camera's scan (the thesis, section 6.4).

Area is s1: the share of the body that lies within the silhouette. Like overlap with a hull it is one-sided, and
contact with the outline is the other side. Depth is s3, made a similarity so that it can be added, and taken both
ways: from each measured point to the body, and from any of the body that stands in front of the measured surface.
"""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.body.contact import capsule_gaps, has_moved, nearest_gap
from posefold.body.kinematics import BONES, HIPS, SHOULDERS, SPINE
from posefold.body.shape import CAPSULE_ENDS, CAPSULE_PART, CAPSULES, SPHERES, Body, place_spheres
from posefold.geometry.vectors import along, clamp, dot, minus, row
from posefold.perception.depth.scan import Scan

_SAMPLES = 4
_TOUCH_MM, _ASTRAY_MM = 20.0, 35.0
# A capsule is not as round as a limb, and may stick out by this share of its radius.
_SLACK = 0.35
_POINTS_SHARE_OF_DEPTH = 0.72
_CAPSULES_OF_PART = np.maximum(np.bincount(CAPSULE_PART, minlength=BONES), 1)


class _Seen(NamedTuple):
    """`projection` leads to the pixels of `maps`, without the lens's distortion; `weights` are the rays'."""

    rays: Array
    weights: Array
    maps: Array
    projection: Array


class _Memory(NamedTuple):
    """Of the last pose scored, so that only the capsules that moved are redone. `fits` is for area and depth."""

    spheres: Array
    gaps: Array
    fits: Array


class ScanScore:
    def __init__(self, scan: Scan, body: Body, *, contact_weight: float, depth_weight: float) -> None:
        self._sizes = body.bent_sizes
        outline, points = (1 - depth_weight) * contact_weight, depth_weight * _POINTS_SHARE_OF_DEPTH
        counts = np.array([scan.outline.shape[1], len(scan.points)])
        weights = np.repeat((outline, points) / np.maximum(counts, 1), counts).astype(single)
        self._fit_weights = np.array([1 - depth_weight - outline, depth_weight - points]) / CAPSULES
        # The crop is shifted by what the lens does at the person's middle.
        projection = scan.camera.pixel_from_world
        middle = projection @ (*scan.centre, 1)
        projection[:2] += np.outer(
            scan.camera.project(scan.centre) - middle[:2] / middle[2] - scan.corner, projection[2]
        )
        self._seen = _Seen(scan.rays, weights, scan.maps, projection)
        self._memory = _Memory(
            np.zeros((SPHERES, 4)), np.empty((CAPSULES, len(weights)), single), np.empty((CAPSULES, 2))
        )

    def total(self, poses: Array) -> Array:
        return _scores(poses, self._sizes, self._seen, self._memory, self._fit_weights)

    def by_part(self, pose: Array) -> Array:
        """How far each part keeps out of the space that the camera sees to be empty."""
        self.total(pose[None])
        parts = np.bincount(CAPSULE_PART, self._memory.fits.prod(axis=1), BONES) / _CAPSULES_OF_PART
        parts[HIPS] = parts[SHOULDERS] = parts[SPINE]
        return parts

    def gaps(self, pose: Array) -> Array:
        """Of each of the scan's rays from each capsule."""
        self.total(pose[None])
        return self._memory.gaps.copy()


@kernel
def _scores(poses: Array, sizes: Array, seen: _Seen, memory: _Memory, fit_weights: Array) -> Array:
    scores, spheres = np.empty(len(poses)), np.empty((SPHERES, 4))
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        total = 0.0
        for capsule in range(CAPSULES):
            first, second = CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1]
            if has_moved(spheres, memory.spheres, first) or has_moved(spheres, memory.spheres, second):
                capsule_gaps(seen.rays, spheres, first, second, memory.gaps[capsule])
                memory.fits[capsule, 0], memory.fits[capsule, 1] = _fits(seen, spheres, first, second)
            total += fit_weights[0] * memory.fits[capsule, 0] + fit_weights[1] * memory.fits[capsule, 1]
        for sphere in range(SPHERES):
            for column in range(4):
                memory.spheres[sphere, column] = spheres[sphere, column]
        scores[n] = total + _contact(memory.gaps, seen.weights)
    return scores


@inner_kernel
def _fits(seen: _Seen, spheres: Array, first: int, second: int) -> tuple[float, float]:
    """How far a capsule keeps within the silhouette, and behind the measured surface."""
    p, maps, within, behind = seen.projection, seen.maps, 0.0, 0.0
    start = row(spheres, first)
    axis = minus(row(spheres, second), start)
    for sample in range(_SAMPLES):
        share = (sample + 0.75) / _SAMPLES
        centre = along(start, axis, share)
        radius = (1 - _SLACK) * (spheres[first, 3] + share * (spheres[second, 3] - spheres[first, 3]))
        depth = max(dot(row(p, 2), centre) + p[2, 3], 1.0)
        u = clamp((dot(row(p, 0), centre) + p[0, 3]) / depth, 0.0, maps.shape[2] - 1.001)
        v = clamp((dot(row(p, 1), centre) + p[1, 3]) / depth, 0.0, maps.shape[1] - 1.001)
        x, y = int(u), int(v)
        upper = maps[0, y, x] + (u - x) * (maps[0, y, x + 1] - maps[0, y, x])
        lower = maps[0, y + 1, x] + (u - x) * (maps[0, y + 1, x + 1] - maps[0, y + 1, x])
        outside = max(upper + (v - y) * (lower - upper) + radius, 0.0)
        # Outside the silhouette, the space is empty at any depth.
        ahead = max(maps[1, int(v + 0.5), int(u + 0.5)] - depth + radius, outside, 0.0)
        within += 1 / np.sqrt(1 + (outside / _ASTRAY_MM) ** 2)
        behind += 1 / np.sqrt(1 + (ahead / _ASTRAY_MM) ** 2)
    return within / _SAMPLES, behind / _SAMPLES


@inner_kernel
def _contact(gaps: Array, weights: Array) -> float:
    total = single(0)
    for ray in range(gaps.shape[1]):
        miss = nearest_gap(gaps, ray) * single(1 / _TOUCH_MM)
        total += weights[ray] / np.sqrt(single(1) + miss * miss)
    return float(total)
