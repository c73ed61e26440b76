"""Telling the person from the floor, the walls and the furniture, in depth images."""

from collections.abc import Iterator

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised

_FAR_MM = 65_535.0
# A plane is the room's if it is larger than a person, with next to nothing behind it.
_PLANE_MM, _LEAST_PLANE_M2, _MOST_BEHIND = 20.0, 1.6, 0.04
_PLANE_TRIALS, _MOST_PLANES = 150, 6
_STEP_MM = 150
_LEAST_PIECE_M2, _PERSON_M2, _PERSON_SPAN_MM = 0.06, (0.15, 1.8), (550, 2900)
# How far a limb may be in front of the trunk or behind it, and how far the trunk goes in a frame.
_REACH_MM, _STRIDE_MM = 950, 500


class DepthBackground:
    """What is nearer than `limit` is not the room. `plane` has each pixel's point at a depth of 1."""

    def __init__(self, camera: Camera, samples: list[Array], *, empty: bool) -> None:
        """The samples are of the `empty` scene, or else from all through the recording."""
        width, height = camera.known_size
        pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).reshape(-1, 2)
        self.plane = camera.undistort(pixels).reshape(height, width, 3).astype(np.float32)
        self._pixel_m2_at_a_mm = 1e-6 / (camera.matrix[0, 0] * camera.matrix[1, 1])
        self._furthest = np.max(samples, axis=0).astype(np.float32)
        self.limit = np.min([np.full((height, width), _FAR_MM), *self._room_planes(samples[0])], axis=0)
        still = np.array(samples, np.float32)
        for sample, depth in zip(still, [] if empty else samples, strict=False):
            if (person := self.person(depth)) is not None:
                sample[cv2.dilate(person, np.ones((5, 5), np.uint8)) > 0] = 0
        unknown = np.count_nonzero(still == 0, axis=0)
        usual = np.take_along_axis(
            np.sort(still, axis=0), np.minimum((unknown + len(still)) // 2, len(still) - 1)[None], 0
        )[0]
        usual = np.where(3 * unknown <= 2 * len(still), usual - _noise_mm(usual), _FAR_MM)
        self.limit = np.minimum(self.limit, cv2.erode(usual, np.ones((3, 3), np.uint8))).astype(np.float32)

    def person(self, depth: Array, before: Array | None = None) -> Array | None:
        """Their mask, as 0 and 1. They are whoever is near the place `before`, or else whoever moves most."""
        near = ((depth > 0) & (depth < self.limit)).view(np.uint8)
        square = np.ones((3, 3), np.uint8)
        step = cv2.dilate(depth * near, square) > depth.astype(np.int32) + _STEP_MM
        _, labels, boxes, middles = cv2.connectedComponentsWithStats(near & ~step, connectivity=4)
        ranked = []
        for label in np.argsort(-boxes[1:, cv2.CC_STAT_AREA])[:6] + 1:
            left, top, width, height, count = boxes[label]
            box = np.s_[top : top + height, left : left + width]
            own = labels[box] == label
            depths = depth[box][own].astype(np.float32)
            place = self.plane[round(middles[label, 1]), round(middles[label, 0])] * depths.mean()
            area_m2 = count * place[2] ** 2 * self._pixel_m2_at_a_mm
            if area_m2 > _LEAST_PIECE_M2:
                moving = np.mean(self._furthest[box][own] > depths + 2 * _STEP_MM)
                followed = before is not None and np.linalg.norm(place - before) < _STRIDE_MM
                off_centre = np.linalg.norm(place[:2]) / place[2]
                ranked.append((2 * followed + moving + 0.3 * min(area_m2, 0.5) - 0.3 * off_centre, label, place[2]))
        for _, label, middle_mm in sorted(ranked, reverse=True):
            # An arm in front of the trunk is a piece of its own, and may have a shadow round it.
            within = near & (np.abs(depth - middle_mm) < _REACH_MM)
            _, joined = cv2.connectedComponents(
                cv2.dilate(cv2.morphologyEx(within, cv2.MORPH_OPEN, square[1:, 1:]), square, iterations=2)
            )
            mask = within & (joined == joined[labels == label].max())
            area_m2 = np.count_nonzero(mask) * middle_mm**2 * self._pixel_m2_at_a_mm
            span_mm = 1000 * max(cv2.boundingRect(mask)[2:]) * middle_mm * np.sqrt(self._pixel_m2_at_a_mm)
            if _PERSON_M2[0] < area_m2 < _PERSON_M2[1] and _PERSON_SPAN_MM[0] < span_mm < _PERSON_SPAN_MM[1]:
                return mask
        return None

    def _room_planes(self, depth: Array) -> Iterator[Array]:
        """By RANSAC. Each comes as the depth at which a pixel's ray gets within its noise."""
        rng, sparse = np.random.default_rng(0), np.s_[::5, ::5]
        everything = left = (self.plane[sparse] * depth[sparse][..., None])[depth[sparse] > 0]
        for _ in range(_MOST_PLANES):
            if len(left) < 50:
                return
            a, b, c = left[rng.integers(len(left), size=(3, _PLANE_TRIALS))]
            normals = normalised(np.cross(b - a, c - a) + 1e-6)
            distances = np.abs(left @ normals.T - np.vecdot(normals, a))
            on_it = distances[:, (distances < _PLANE_MM).sum(axis=0).argmax()] < _PLANE_MM + _noise_mm(left[:, 2]) / 4
            if on_it.sum() < 20:
                return
            middle = left[on_it].mean(axis=0)
            normal = np.linalg.svd(left[on_it] - middle, full_matrices=False)[2][2]
            normal *= np.sign(normal @ middle)
            offset = normal @ middle
            area_m2 = 25 * self._pixel_m2_at_a_mm * (left[on_it, 2] ** 3).sum() / max(offset, 300)
            behind = everything @ normal - offset > _STEP_MM + _noise_mm(everything[:, 2])
            if area_m2 > _LEAST_PLANE_M2 and offset > 200 and behind.mean() < _MOST_BEHIND:
                reached = np.minimum((offset - _PLANE_MM / 2) / np.maximum(self.plane @ normal, 1e-3), _FAR_MM)
                yield np.where(reached < 12_000, reached - _noise_mm(reached), _FAR_MM)
            left = left[np.abs(left @ normal - offset) > _PLANE_MM + _noise_mm(left[:, 2]) / 2]


def _noise_mm(depth_mm: Array) -> Array:
    """A reading is seldom off by more. That of a triangulating sensor grows with the distance squared."""
    return 20 + 5e-6 * depth_mm**2
