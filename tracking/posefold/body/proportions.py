"""An average adult's bones, and how people differ from them."""

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES, with_directions
from posefold.body.skeleton import JOINTS, LEFT_HIP, LEFT_SHOULDER, MIRROR_BONE, RIGHT_HIP, RIGHT_SHOULDER, THORAX, Bone

# Between joint centres, as shares of the height, in the order of Bone.
_SHARES = np.array([0.27, 0.11, 0.203, 0.142, 0.238, 0.25, 0.238, 0.25, 0.158, 0.143, 0.158, 0.143])
_SHARE_SPREAD = np.array([0.04, 0.08, 0.05, 0.05, 0.04, 0.04, 0.04, 0.04, 0.04, 0.05, 0.04, 0.05])
_HEIGHT_SPREAD = 0.05
# Left and right share a length: these bones have one of their own, and every bone indexes them.
OWN_LENGTH, LENGTH_OF_BONE = np.unique(np.minimum(np.arange(BONES), MIRROR_BONE), return_inverse=True)
# Each bone's direction in someone who stands: forward, left and up.
UPRIGHT = np.array([(0, 0, 1), (0, 1, 0), (0, 1, 0), (0.14, 0, 0.99), *[(0, 0, -1)] * 8], float)
_HEIGHT_BONES = [Bone.SPINE, Bone.NECK, Bone.LEFT_THIGH, Bone.LEFT_SHANK]


def average_lengths(height_mm: float) -> Array:
    return _SHARES * height_mm


def height_of(lengths: Array) -> float:
    return float(lengths[_HEIGHT_BONES].sum() / _SHARES[_HEIGHT_BONES].sum())


def length_covariance(lengths: Array) -> Array:
    """Of the OWN_LENGTH bones round a guess: each differs by itself, and all together with the height."""
    own = lengths[OWN_LENGTH]
    return np.diag((own * _SHARE_SPREAD[OWN_LENGTH]) ** 2) + np.outer(own, own) * _HEIGHT_SPREAD**2


def poses_from(directions: Array, lengths: Array) -> Array:
    """With the pelvis at the origin, facing +X, and Z up."""
    facing_x = np.zeros((len(JOINTS), 3))
    facing_x[[THORAX, LEFT_SHOULDER, RIGHT_SHOULDER], 2] = 1
    facing_x[[LEFT_HIP, LEFT_SHOULDER], 1], facing_x[[RIGHT_HIP, RIGHT_SHOULDER], 1] = 1, -1
    return with_directions(facing_x, lengths, np.ones(BONES, bool), directions)


def standing_pose(lengths: Array, pelvis: Array, up: Array) -> Array:
    """Facing any way."""
    forward = np.cross(up, np.eye(3)[np.abs(up).argmin()])
    forward /= np.linalg.norm(forward)
    return poses_from(UPRIGHT[None], lengths)[0] @ np.array([forward, np.cross(up, forward), up]) + pelvis
