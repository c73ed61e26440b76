"""Which way a body faces, and poses without their place and heading."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import LEFT_ANKLE, LEFT_HIP, LEFT_SHOULDER, PELVIS, RIGHT_HIP, RIGHT_SHOULDER, THORAX
from posefold.geometry.rotations import nearest_axis, normalised

Z_UP = np.array([0.0, 0.0, 1.0])


def usual_up(poses: Array) -> Array:
    """The coordinate axis along which the spine mostly points, or the leg if there is no spine."""
    spine = np.nansum(poses[:, THORAX] - poses[:, PELVIS], axis=0)
    return nearest_axis(spine if spine.any() else np.nansum(poses[:, LEFT_HIP] - poses[:, LEFT_ANKLE], axis=0))


def body_axes(poses: Array, up: Array = Z_UP, *, steady: bool = False) -> Array:
    """Forward, left and up as the columns of a matrix for each pose, facing as the hips do.

    Hips and shoulders swing against each other in gait, so a `steady` heading lies between the two.
    """
    left = normalised(poses[:, LEFT_HIP] - poses[:, RIGHT_HIP])
    if steady:
        left = left + normalised(poses[:, LEFT_SHOULDER] - poses[:, RIGHT_SHOULDER])
    up = np.broadcast_to(normalised(up), left.shape)
    forward = normalised(np.cross(left, up))
    return np.stack([forward, np.cross(up, forward), up], axis=2)


def body_centred(poses: Array, up: Array = Z_UP, *, steady: bool = False) -> Array:
    """With the mean of the known joints at the origin, facing +X, and Z up."""
    known = np.maximum(np.isfinite(poses).sum(axis=1, keepdims=True), 1)
    return (poses - np.nansum(poses, axis=1, keepdims=True) / known) @ body_axes(poses, up, steady=steady)


def view_angles(poses: Array, camera_centre: Array, up: Array = Z_UP) -> Array:
    """Radians: 0 faces the camera, and a quarter turn faces the right of its upright picture."""
    forward, left, _ = ((camera_centre - poses[:, PELVIS])[:, None] @ body_axes(poses, up))[:, 0].T
    return np.arctan2(-left, forward) % (2 * np.pi)
