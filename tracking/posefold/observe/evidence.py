"""One frame's outlines and keypoints, and how well poses fit them."""

from dataclasses import dataclass

import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.body.contact import match_rays
from posefold.body.kinematics import BONES
from posefold.body.shape import CAPSULE_PART, CAPSULES, SPHERES, Body, place_spheres
from posefold.observe.keypoints import Sighting
from posefold.observe.outline import COLOUR_BINS, NO_OUTLINE, Outline

TOUCH_MM = 14.0
_KEYPOINT_MM = 45.0
# A keypoint counts as this many outline rays.
_KEYPOINT_RAYS = 3.0
_PALETTE_MEMORY = 0.98
# What a ray still counts for on a capsule that has never shown its colour.
_UNLIKE = 0.3


@dataclass(frozen=True, eq=False)
class Evidence:
    """With the index of the camera that each ray and each sighting comes from."""

    outline: Outline
    sightings: list[Sighting]
    ray_cameras: Array
    sighting_cameras: list[int]


NO_EVIDENCE = Evidence(NO_OUTLINE, [], np.empty(0, int), [])


class Palette:
    """How often each capsule's outline has had each colour."""

    def __init__(self) -> None:
        self._counts = np.zeros((CAPSULES, COLOUR_BINS), single)

    def learn(self, colours: Array, capsules: Array) -> None:
        self._counts *= _PALETTE_MEMORY
        np.add.at(self._counts, (capsules, colours), 1)

    def likeness(self, colours: Array) -> Array:
        """(CAPSULES, N): 1 where a colour is as usual on a capsule as anywhere, or nothing is known."""
        shares = (self._counts[:, colours] + single(0.5)) / (self._counts.sum(axis=1, keepdims=True) + single(2))
        return np.ascontiguousarray(np.minimum(_UNLIKE + 4 * shares / shares.max(axis=0), 1), single)


class EvidenceScore:
    """The share of the rays, through outlines and keypoints, that the body meets."""

    def __init__(self, evidence: Evidence, body: Body, palette: Palette | None) -> None:
        self.evidence, self._sizes = evidence, body.bent_sizes
        rays, sightings = evidence.outline.rays, evidence.sightings
        self.likeness = (
            palette.likeness(evidence.outline.colours) if palette else np.ones((CAPSULES, rays.shape[1]), single)
        )
        # For each sighting and joint: the camera's centre, the ray and the weight.
        self.keypoints = np.zeros((len(sightings), 15, 7))
        for packed, sighting in zip(self.keypoints, sightings, strict=True):
            packed[:, :3], packed[:, 3:6], packed[:, 6] = sighting.apex, sighting.rays, sighting.weights

    def total(self, poses: Array) -> Array:
        return _scores(poses, self._sizes, self.evidence.outline.rays, self.likeness, self.keypoints)

    def by_part(self, pose: Array) -> Array:
        """The share of the rays nearest to each part that touch it."""
        spheres = np.empty((SPHERES, 4))
        place_spheres(pose, self._sizes, spheres)
        gaps, capsules = match_rays(self.evidence.outline.rays, spheres)
        parts = CAPSULE_PART[capsules]
        return np.bincount(parts, np.abs(gaps) < 2 * TOUCH_MM, BONES) / np.maximum(np.bincount(parts, None, BONES), 1)


@kernel
def _scores(poses: Array, sizes: Array, rays: Array, likeness: Array, keypoints: Array) -> Array:
    scores, spheres = np.empty(len(poses)), np.empty((SPHERES, 4))
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        gaps, capsules = match_rays(rays, spheres)
        total, count = 0.0, float(len(gaps))
        for ray in range(len(gaps)):
            total += likeness[np.uint64(capsules[ray]), ray] / np.sqrt(
                single(1) + (gaps[ray] * single(1 / TOUCH_MM)) ** 2
            )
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
