"""Joint angles in degrees. docs/results.md states their conventions."""

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_axes
from posefold.body.skeleton import JOINTS, PELVIS, SIDES, THORAX
from posefold.data.motion import Motion
from posefold.geometry.rotations import normalised

# When the sole is level, the line from the middle of the heel to the middle of the toes falls by this much.
_FLAT_FOOT_DEG = 3.6


def joint_angles(motion: Motion, up: Array) -> dict[str, Array]:
    """By frame. The ankles' are there only where the feet are known."""
    points, poses = motion.points, motion.joints
    spine, level = normalised(poses[:, THORAX] - poses[:, PELVIS]), body_axes(poses, up)
    pelvis = body_axes(poses, spine)
    chest = body_axes(poses[:, [JOINTS.index(name.replace("hip", "shoulder")) for name in JOINTS]], spine)
    forward, left, upward = _within(level, spine)
    twist = _within(pelvis, chest[..., 0])
    angles = {
        "trunk_flexion": np.arctan2(forward, upward),
        "trunk_lean": np.arcsin(left),
        "trunk_rotation": np.arctan2(twist[1], twist[0]),
    }
    for side, outward in zip(SIDES, (1, -1), strict=True):
        for root, middle, end, axes in (("hip", "knee", "ankle", pelvis), ("shoulder", "elbow", "wrist", chest)):
            upper, lower = (
                normalised(points[f"{side}_{b}"] - points[f"{side}_{a}"]) for a, b in ((root, middle), (middle, end))
            )
            forward, left, upward = _within(axes, upper)
            angles[f"{side}_{root}_flexion"] = np.arctan2(forward, -upward)
            angles[f"{side}_{root}_abduction"] = np.arcsin(outward * left)
            angles[f"{side}_{middle}_flexion"] = np.arccos(np.vecdot(upper, lower).clip(-1, 1))
            if end == "ankle" and motion.feet is not None:
                foot = normalised(points[f"{side}_toe"] - points[f"{side}_heel"])
                angles[f"{side}_ankle_dorsiflexion"] = np.radians(_FLAT_FOOT_DEG) - np.arcsin(
                    np.vecdot(foot, lower).clip(-1, 1)
                )
    return {name: np.degrees(radians) for name, radians in angles.items()}


def _within(axes: Array, directions: Array) -> Array:
    return (directions[:, None] @ axes)[:, 0].T.clip(-1, 1)
