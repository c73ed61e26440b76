"""The up direction and the floor, from where a person's feet were."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, LEFT_ANKLE, RIGHT_ANKLE, bone_lengths, leg_length
from posefold.data.track import Track
from posefold.geometry.rotations import nearest_axis, normalised

_ANKLE_HEIGHT_SHARE, _LEG_SHARE = 0.05, 0.488
# A calibration's axis that is this near the way the person stands is a better up than the person.
_NEAR_AXIS = np.cos(np.radians(12))


def find_floor(poses: Array) -> tuple[Array, float]:
    """The floor is where `point @ up` equals the height returned."""
    spans = poses[:, HEAD] - poses[:, [LEFT_ANKLE, RIGHT_ANKLE]].mean(axis=1)
    lengths = np.linalg.norm(spans, axis=1)
    up = normalised(np.median(spans[lengths >= np.percentile(lengths, 75)], axis=0))  # where they stand tallest
    up = nearest_axis(up) if np.abs(up).max() > _NEAR_AXIS else up
    lower_ankles = (poses[:, [LEFT_ANKLE, RIGHT_ANKLE]] @ up).min(axis=1)
    standing = np.percentile(lower_ankles, 35)  # low, since a runner is often in the air
    return up, float(standing - _ANKLE_HEIGHT_SHARE * leg_length(bone_lengths(poses)) / _LEG_SHARE)


def floor_of(result: Track) -> tuple[Array, float]:
    """As `find_floor` gives it. A result without a whole pose has Z up."""
    poses = result.motion.joints[np.isfinite(result.motion.joints).all(axis=(1, 2))]
    if not len(poses):
        return np.array([0.0, 0.0, 1.0]), 0.0
    return find_floor(poses)
