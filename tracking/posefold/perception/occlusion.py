"""Telling one person's observations from their neighbours', in a camera where bodies overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.markers import CAPSULE_MARKERS
from posefold.body.skeleton import BONE_ENDS, JOINTS, PELVIS
from posefold.data.observations import Cue
from posefold.geometry.camera import Camera

# An outline or a patch of flow this near another's body may be theirs.
_CLEAR_MM = 40.0
# A keypoint that is this far outside its own body, and on another's, has gone over to them.
_STRAYED_MM = 50.0
# Round the bones, what is painted over of a neighbour, and what is spared of the person themself.
_PAINTED_MM, _SPARED_MM = 190.0, 170.0
_MOST_HIDDEN_SHARE = 0.5


class Neighbour(NamedTuple):
    """Someone else's `markers` in this frame, and how far they move by the next."""

    markers: Array
    step_mm: Array

    def joints(self, lead: int = 0) -> Array:
        return self.markers[: len(JOINTS), :3] + lead * self.step_mm


def own_observations(observations: Array, camera: Camera, markers: Array, others: Sequence[Neighbour]) -> Array:
    """Of one camera's, those that are of the body with these `markers`, and not of or behind another."""
    if not (others and len(observations)):
        return observations
    points, cues = observations["point"].astype(float), observations["cue"]
    own_mm, own_depth = _gaps_mm(points, camera, markers)
    is_kept = np.ones(len(points), bool)
    for other in others:
        gaps_mm, depth = _gaps_mm(points, camera, other.markers)
        is_before = depth < own_depth
        is_hidden = is_before & (gaps_mm < np.where(cues == Cue.FLOW, _CLEAR_MM, 0))
        has_strayed = (cues == Cue.KEYPOINT) & (gaps_mm < _CLEAR_MM) & (own_mm > _STRAYED_MM)
        is_their_edge = (cues <= Cue.NETWORK_OUTLINE) & (gaps_mm < np.maximum(own_mm, 0) + _CLEAR_MM)
        is_kept &= ~(is_hidden | has_strayed | is_their_edge)
    return observations[is_kept]


def is_mostly_hidden(camera: Camera, joints: Array, others: Sequence[Neighbour], lead: int) -> bool:
    """Whether neighbours will then stand before most of these joints."""
    if not others:
        return False
    seen = joints @ camera.rotation.T + camera.translation
    points, is_hidden = seen[:, :2] / np.maximum(seen[:, 2:], 1), np.zeros(len(joints), bool)
    for other in others:
        gaps_mm, depth = _gaps_mm(points, camera, other.markers + np.append(lead * other.step_mm, 0))
        is_hidden |= (gaps_mm < _CLEAR_MM) & (depth < seen[PELVIS, 2])
    return bool(is_hidden.mean() > _MOST_HIDDEN_SHARE)


def painted_over(picture: Array, camera: Camera, others: Sequence[Array], spared: Array | None = None) -> Array:
    """A network follows whoever is most prominent in its crop, so the `others`, by their joints, are taken out."""
    if picture.ndim < 3 or not others:
        return picture
    mask = np.zeros(picture.shape[:2], np.uint8)
    for joints in others:
        draw_bones(mask, camera, joints, _PAINTED_MM, 255)
    if spared is not None:
        draw_bones(mask, camera, spared, _SPARED_MM, 0)
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return picture
    painted, box = picture.copy(), np.s_[top : top + height, left : left + width]
    plain = cv2.resize(np.median(picture[::32, ::32], axis=(0, 1), keepdims=True).astype(np.uint8), (width, height))
    painted[box] = cv2.copyTo(plain, mask[box], picture[box].copy())
    return painted


def draw_bones(mask: Array, camera: Camera, joints: Array, radius_mm: float, value: int) -> None:
    if camera.faces(joints[PELVIS]):
        px_per_mm = camera.matrix[0, 0] / np.linalg.norm(joints[PELVIS] - camera.centre)
        lines = camera.project(joints).clip(-1e4, 1e4).astype(np.int32)[BONE_ENDS]
        cv2.polylines(mask, list(lines), False, value, int(np.clip(2 * radius_mm * px_per_mm, 1, 2000)))


def _gaps_mm(points: Array, camera: Camera, markers: Array) -> tuple[Array, float]:
    """How far outside a body's silhouette points of the plane z = 1 are, at its depth; and that depth."""
    seen = markers[:, :3] @ camera.rotation.T + camera.translation
    depths = np.maximum(seen[:, 2:], 1)
    discs, depth = np.hstack([seen[:, :2], markers[:, 3:]]) / depths, float(depths[PELVIS, 0])
    return (depth * _gaps(points, discs, CAPSULE_MARKERS) if depth > 1 else np.full(len(points), np.inf)), depth


@kernel
def _gaps(points: Array, discs: Array, capsules: Array) -> Array:
    gaps = np.full(len(points), 1e9)
    for first, second in capsules:
        x, y, radius = discs[first]
        across, down, growth = discs[second, 0] - x, discs[second, 1] - y, discs[second, 2] - radius
        for n in range(len(points)):
            u, v = points[n, 0] - x, points[n, 1] - y
            share = min(max((u * across + v * down) / (across * across + down * down + 1e-12), 0.0), 1.0)
            gaps[n] = min(gaps[n], np.hypot(u - share * across, v - share * down) - radius - share * growth)
    return gaps
