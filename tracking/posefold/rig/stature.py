"""The floor, and people's heights, from their triangulated keypoints."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, LEFT_ANKLE, RIGHT_ANKLE, THORAX, Bone, bone_lengths, leg_length
from posefold.data.motion import with_midpoints
from posefold.geometry.rotations import normalised
from posefold.perception.keypoints.following import CROWN

_ANKLE_SHARE = 0.068  # of the lower ankle's keypoint, on average
# Those who move lean, so the way that they stand counts as only this much spread of the feet, in heights.
_STANDING_WEIGHT = 0.12
# From the ankle through the knee, the hips and the shoulders to the ears, or to the crown, as shares of the height.
# Unlike the head's height over the floor, that holds for someone who crouches or is on tiptoe.
_CHAIN_SHARES = {HEAD: 0.856, CROWN: 0.938}


def floor_and_heights(points: Array, people: Array) -> tuple[Array, Array, list[float]]:
    """Up, a point of the floor under the middle of the motion, and the people's heights in their order.

    `points` and `people` are as in a Bundle. Someone who is never seen whole is passed over.
    """
    is_whole = np.isfinite(points[:, HEAD:]).all(axis=(1, 2))
    points, people = points[is_whole], people[is_whole]
    heights = [_height(points[people == person]) for person in np.unique(people)]
    height = heights[0]
    ankles = points[:, [LEFT_ANKLE, RIGHT_ANKLE]]
    standing = up = normalised(np.median(points[:, HEAD] - ankles.mean(axis=1), axis=0))
    for _ in range(5):
        lower = ankles[np.arange(len(ankles)), (ankles @ up).argmin(axis=1)]
        grounded = lower[lower @ up <= np.percentile(lower @ up, 70)]
        middle = grounded.mean(axis=0)
        offsets = (grounded - middle) / height
        spread = offsets.T @ offsets / len(offsets) + _STANDING_WEIGHT**2 * (np.eye(3) - np.outer(standing, standing))
        up = np.linalg.eigh(spread)[1][:, 0]
        up *= np.sign(up @ standing)
    return up, middle - _ANKLE_SHARE * height * up, heights


def _height(points: Array) -> float:
    poses = with_midpoints(points.copy())
    lengths = bone_lengths(poses)
    necks = {top: np.linalg.norm(points[:, top] - poses[:, THORAX], axis=1) for top in _CHAIN_SHARES}
    below = leg_length(lengths) + lengths[Bone.SPINE]
    return float(
        np.mean([(below + np.nanmedian(n)) / _CHAIN_SHARES[top] for top, n in necks.items() if np.isfinite(n).any()])
    )
