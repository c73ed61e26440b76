"""How well 15-point poses meet one frame's rays, through its scan and its keypoints."""

import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.body.contact import TOUCH_MM, match_rays
from posefold.body.shape import CAPSULE_ENDS, SPHERES, Body, place_spheres
from posefold.perception.keypoints.sources import Sighting

_KEYPOINT_MM = 45.0
# A keypoint counts as this many outline rays.
_KEYPOINT_RAYS = 3.0


class RayScore:
    """The share of the rays, through outlines and keypoints, that the body meets."""

    def __init__(self, rays: Array, sightings: list[Sighting], body: Body) -> None:
        self.rays, self.sightings, self._body = rays, sightings, body
        # For each sighting and joint: the camera's centre, the ray and the weight.
        self.keypoints = np.zeros((len(sightings), 15, 7))
        for packed, sighting in zip(self.keypoints, sightings, strict=True):
            packed[:, :3], packed[:, 3:6], packed[:, 6] = sighting.apex, sighting.rays, sighting.weights

    def total(self, poses: Array) -> Array:
        return _scores(poses, self._body.bent_sizes, self.rays, self.keypoints)


@kernel
def _scores(poses: Array, sizes: Array, rays: Array, keypoints: Array) -> Array:
    scores, spheres = np.empty(len(poses)), np.empty((SPHERES, 4))
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        gaps, _ = match_rays(rays, spheres, CAPSULE_ENDS)
        total, count = 0.0, float(len(gaps))
        for ray in range(len(gaps)):
            total += single(1) / np.sqrt(single(1) + (gaps[ray] * single(1 / TOUCH_MM)) ** 2)
        for sighting in keypoints:
            for joint in range(len(sighting)):
                squared, depth = 0.0, 0.0
                for axis in range(3):
                    offset = poses[n, joint, axis] - sighting[joint, axis]
                    squared, depth = squared + offset * offset, depth + offset * sighting[joint, 3 + axis]
                total += (
                    _KEYPOINT_RAYS * sighting[joint, 6] / np.sqrt(1 + abs(squared - depth * depth) / _KEYPOINT_MM**2)
                )
                count += _KEYPOINT_RAYS * sighting[joint, 6]
        scores[n] = total / max(count, 100.0)
    return scores
