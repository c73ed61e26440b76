"""A made-up person who goes round a circle."""

import numpy as np

from posefold.body.kinematics import BONES
from posefold.body.proportions import poses_from
from posefold.body.shape import Body
from posefold.body.skeleton import Bone
from posefold.data.motion import Motion
from posefold.geometry.rotations import rotation_about
from posefold.manifolds.action import PLACES, Action

_CIRCLE_MM = 1200
_STRIDE_MM = 1350
_LENGTHS_MM = np.array([490, 180, 360, 240, 430, 420, 430, 420, 290, 255, 290, 255], float)


def demo_body() -> Body:
    return Body.average(_LENGTHS_MM)


def round_a_circle(action: Action, body: Body, frames: int, fps: float) -> Motion:
    """The action's typical cycle, with a slow sway of each limb added so that it is not on the manifold."""
    times = np.arange(frames) / fps
    cycles = times / action.seconds
    table = action.whole_body.directions.reshape(PLACES, -1)
    directions = np.column_stack([np.interp(cycles * PLACES, np.arange(PLACES), c, period=PLACES) for c in table.T])
    directions = directions.reshape(frames, BONES, 3)
    sway = np.random.default_rng(0).uniform(0, 2 * np.pi, (BONES - Bone.LEFT_THIGH, 3))
    directions[:, Bone.LEFT_THIGH :] += 0.05 * np.sin(2 * times[:, None, None] + sway)
    directions[:, [Bone.LEFT_UPPER_ARM, Bone.RIGHT_UPPER_ARM], 1] += (0.12, -0.12)  # clear of the trunk

    poses = poses_from(directions, body.lengths)
    soles = [(spheres[:, 2] - spheres[:, 3]).min() for spheres in map(body.spheres, poses)]
    poses += (0, -_CIRCLE_MM, -np.mean(soles))
    turns = rotation_about(np.array([0, 0, 1]), cycles * _STRIDE_MM / _CIRCLE_MM)
    return Motion(poses @ turns.swapaxes(1, 2), fps)
