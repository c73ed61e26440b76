"""What tells actions apart in a motion, whatever the person's build, place and heading."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posefold.arrays import Array
from posefold.body.heading import Z_UP, body_axes
from posefold.body.kinematics import directions_of
from posefold.body.skeleton import LEFT_ANKLE, RIGHT_ANKLE, Bone, bone_lengths, bone_vectors, leg_length
from posefold.geometry.rotations import normalised

# The spine and the legs are held against the vertical, and the arms against the trunk, so leaning changes little.
_UPRIGHT = [Bone.SPINE, Bone.LEFT_THIGH, Bone.LEFT_SHANK, Bone.RIGHT_THIGH, Bone.RIGHT_SHANK]
_ARMS = list(range(Bone.LEFT_UPPER_ARM, len(Bone)))
TRAIT_BONES = _UPRIGHT + _ARMS
_CLEAR_LEGS, _STEPPING_LEGS_S = 0.15, 0.45
_GROUND_WITHIN_S, _STEP_WITHIN_S = 1.0, 0.15


def traits_of(poses: Array, up: Array, fps: float) -> Array:
    """(frames, 11, 3): the directions of the TRAIT_BONES, and then two numbers from 0 to 1, along Z.

    Those are whether both feet are off the ground, and whether either is on the move. The ground is the lowest that an
    ankle gets at about that time, which also serves on a step or a slope.
    """

    def around(values: Array, seconds: float) -> Array:
        reach = max(round(seconds * fps), 1)
        padded = values[np.arange(-reach, len(values) + reach).clip(0, len(values) - 1)]
        return sliding_window_view(padded, 2 * reach + 1, axis=0)

    ankles = poses[:, [LEFT_ANKLE, RIGHT_ANKLE]] / leg_length(bone_lengths(poses))
    heights, nearby = (ankles @ up).min(axis=1), around(ankles, _STEP_WITHIN_S)
    lifts = heights - around(heights, _GROUND_WITHIN_S).min(axis=1)
    speeds = np.linalg.norm(nearby[..., -1] - nearby[..., 0], axis=2).max(axis=1) / (2 * _STEP_WITHIN_S)
    footwork = np.tanh(np.column_stack([lifts / _CLEAR_LEGS, speeds / _STEPPING_LEGS_S]) ** 2)
    upright = normalised(bone_vectors(poses)[:, _UPRIGHT]) @ body_axes(poses, up, steady=True)
    return np.concatenate([upright, directions_of(poses)[:, _ARMS], footwork[..., None] * Z_UP], axis=1)
