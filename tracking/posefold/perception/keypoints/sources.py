"""Keypoints of one person in one camera, from the network or from ready files."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from posefold.arrays import Array, Size
from posefold.body.markers import FIRST_KEYPOINT
from posefold.body.proportions import height_of
from posefold.body.skeleton import (
    HEAD,
    LEFT_HIP,
    LEFT_SHOULDER,
    MIRROR_JOINT,
    PELVIS,
    RIGHT_HIP,
    RIGHT_SHOULDER,
    THORAX,
    bone_lengths,
)
from posefold.data.observations import Cue, observed
from posefold.formats.openpose import KeypointFiles
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised
from posefold.perception.keypoints.crops import Mask, Square, closer_squares
from posefold.perception.keypoints.networks import NETWORKS
from posefold.perception.pictures import working_size

ARMS, LEGS = slice(LEFT_SHOULDER, LEFT_HIP), slice(LEFT_HIP, None)
_FURTHEST_READY_PERSON_MM = 500
_SHOULDER_DROP = 0.03  # of the spine


@dataclass(frozen=True, eq=False)
class Sighting:
    """A ray (15, 3) towards each joint from `apex`, and a weight from 0 to 1. The pelvis and thorax have none.

    `keypoints` are all that were found, as observations.
    """

    apex: Array
    rays: Array
    weights: Array
    keypoints: Array
    mask: Mask | None = None

    @classmethod
    def from_points(cls, camera: Camera, points: Array, mask: Mask | None = None) -> Self:
        x_y_weight = joint_pixels(points)
        seen = np.flatnonzero(points[:, 2] > 0)
        on_plane = camera.undistort(points[:, :2])[seen, :2]
        keypoints = observed(Cue.KEYPOINT, on_plane, marker=FIRST_KEYPOINT + seen, weight=points[seen, 2].clip(0, 1))
        return cls(camera.centre, camera.rays(x_y_weight[:, :2]), x_y_weight[:, 2].clip(0, 1), keypoints, mask)

    def misses(self, poses: Array) -> Array:
        """Each joint's distance from its ray."""
        offsets = poses - self.apex
        return np.linalg.norm(offsets - self.rays * (offsets * self.rays).sum(axis=-1, keepdims=True), axis=-1)

    def mean_miss(self, pose: Array) -> float:
        return float(self.misses(pose) @ self.weights / self.weights.sum()) if self.weights.any() else np.inf

    def swapped(self, limbs: slice) -> Self:
        order = np.arange(len(self.rays))
        order[limbs] = MIRROR_JOINT[limbs]
        return replace(self, rays=self.rays[order], weights=self.weights[order])

    def sided_like(self, pose: Array) -> Self:
        """With the arms, and the legs, swapped if they then fit a pose clearly better. Networks confuse the sides."""
        sighting = self
        for limbs in (ARMS, LEGS):
            other = sighting.swapped(limbs)
            if other.misses(pose)[limbs].sum() < 0.5 * sighting.misses(pose)[limbs].sum():
                sighting = other
        return sighting


def joint_pixels(points: Array) -> Array:
    """Each joint's x, y and weight, from those of the KEYPOINTS. The head is between the ears."""
    head = np.append(points[:2, :2].mean(axis=0), points[:2, 2].min())
    x_y_weight = np.vstack([head, head, head, points[2:14]])
    x_y_weight[:HEAD, 2] = 0
    # Keypoint models mark a shoulder near its top, above the joint's centre.
    shoulders, hips = x_y_weight[[LEFT_SHOULDER, RIGHT_SHOULDER]], x_y_weight[[LEFT_HIP, RIGHT_HIP]]
    if shoulders[:, 2].all() and hips[:, 2].all():
        x_y_weight[[LEFT_SHOULDER, RIGHT_SHOULDER], :2] += _SHOULDER_DROP * (hips - shoulders)[:, :2].mean(axis=0)
    return x_y_weight


class KeypointSource(Protocol):
    """For one camera, at the size of the pictures that it is given."""

    def find_people(self, frame: int, picture: Array, up: Array, effort: int) -> list[Array]:
        """A ray to each person's hips. More `effort` (0 to 2) looks harder."""

    def sight(self, frame: int, picture: Array, pose: Array) -> Sighting | None:
        """The person who is about at `pose`."""


@dataclass(frozen=True)
class NetworkKeypoints:
    camera: Camera

    def find_people(self, frame: int, picture: Array, up: Array, effort: int) -> list[Array]:
        size = np.array(self.camera.known_size)
        up_px = normalised((self.camera.rotation @ up)[:2]) * size.max() / 2
        squares = [
            [Square(size / 2, up_px)],
            closer_squares(size, up_px),
            # The rig's idea of up may be wrong.
            [Square(size / 2, turned) for turned in (-up_px, up_px[::-1] * (1, -1), up_px[::-1] * (-1, 1))],
        ][effort]
        hips = [person.centre for square in squares for _, person in NETWORKS.detector.detect(picture, square)]
        return list(self.camera.rays(np.array(hips))) if hips else []

    def sight(self, frame: int, picture: Array, pose: Array) -> Sighting | None:
        if not self.camera.sees(pose[PELVIS]):
            return None
        # The network was trained on people who are upright and fill a circle round their hips.
        crown = pose[HEAD] + 0.075 * height_of(bone_lengths(pose[None])) * normalised(pose[HEAD] - pose[THORAX])
        pixels = self.camera.project(np.vstack([pose, crown]))
        radius = np.linalg.norm(pixels - pixels[PELVIS], axis=1).max()
        square = Square(pixels[PELVIS], 1.35 * radius * normalised(pixels[THORAX] - pixels[PELVIS]))
        found = NETWORKS.look(picture, square)
        return found and Sighting.from_points(self.camera, *found)


@dataclass(frozen=True)
class ReadyKeypoints:
    """`camera` is at the size of the footage that the keypoints were found in."""

    camera: Camera
    files: KeypointFiles

    def _sightings(self, frame: int) -> list[Sighting]:
        sightings = [Sighting.from_points(self.camera, points) for points in self.files.people(frame)]
        return [sighting for sighting in sightings if np.count_nonzero(sighting.weights) >= 6]

    def find_people(self, frame: int, picture: Array, up: Array, effort: int) -> list[Array]:
        hips = [LEFT_HIP, RIGHT_HIP]
        return [
            normalised(s.rays[hips].sum(axis=0)) for s in self._sightings(frame) if s.weights[hips].all() and not effort
        ]

    def sight(self, frame: int, picture: Array, pose: Array) -> Sighting | None:
        nearest = min(self._sightings(frame), key=lambda sighting: sighting.mean_miss(pose), default=None)
        return nearest if nearest and nearest.mean_miss(pose) < _FURTHEST_READY_PERSON_MM else None


def keypoint_source(view: View, size: Size | None = None) -> KeypointSource | None:
    """The network's takes pictures of this size, or else of the view's working size."""
    if view.keypoints:
        return ReadyKeypoints(view.camera, view.keypoints)
    return NetworkKeypoints(view.camera.resized(size or working_size(view))) if view.video else None
