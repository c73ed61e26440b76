"""Laying the jointed body through 15 joints, as from a triangulation, a start pose or another method."""

import numpy as np

from posefold.arrays import Array
from posefold.body.segment_axes import poses_from_points
from posefold.body.segments import DOFS
from posefold.body.skeleton import JOINTS
from posefold.data.observations import NO_OBSERVATIONS
from posefold.fitting.solver import fit_poses
from posefold.fitting.window import Constants, Scene, Window

_FRAMES_AT_ONCE = 200


def poses_through(joints: Array, scene: Scene, constants: Constants) -> Array:
    """Pose vectors for joints (frames, 15, 3), each frame by itself. A frame that lacks a joint is NaN."""
    poses, whole = np.full((len(joints), DOFS), np.nan), np.flatnonzero(np.isfinite(joints.sum(axis=(1, 2))))
    for start in range(0, len(whole), _FRAMES_AT_ONCE):
        targets = joints[frames := whole[start : start + _FRAMES_AT_ONCE]]
        rough = poses_from_points(dict(zip(JOINTS, targets.swapaxes(0, 1), strict=True)))
        apart = 3 * np.arange(len(frames))  # so that no term ties them together
        poses[frames] = fit_poses(
            Window(apart, rough, NO_OBSERVATIONS, scene, constants, targets=targets), (1, 1)
        ).poses
    return poses
