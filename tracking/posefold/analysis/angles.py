"""Joint angles in degrees, between the segments' own axes. docs/results.md states their conventions."""

from collections.abc import Iterable

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_axes
from posefold.body.segment_axes import segment_axes
from posefold.body.skeleton import SIDES
from posefold.data.motion import Motion
from posefold.geometry.rotations import cardan_angles, normalised

_RESTS_ON = {
    "hip": ("hip", "knee"),
    "knee": ("hip", "knee", "ankle"),
    "ankle": ("knee", "ankle", "heel", "toe"),
    "shoulder": ("shoulder", "elbow"),
    "elbow": ("shoulder", "elbow", "wrist"),
}
_OF_THE_TRUNK = ["pelvis", "thorax", "left_hip", "right_hip"]


def joint_angles(motion: Motion, up: Array) -> dict[str, Array]:
    """By frame. The ankles' are there only where the feet are known."""
    points = motion.points
    axes = segment_axes(points)
    level = body_axes(motion.joints, up).swapaxes(1, 2)  # it faces as the pelvis does
    forward, left, upward = np.matvec(level, normalised(points["thorax"] - points["pelvis"])).T
    _, obliquity, tilt = _cardan(level, axes["pelvis"], "zxy")
    angles = {
        "pelvis_tilt": tilt,
        "pelvis_obliquity": obliquity,
        "trunk_flexion": np.arctan2(forward, upward),
        "trunk_lean": np.arcsin(left.clip(-1, 1)),
        "trunk_rotation": _cardan(axes["pelvis"], axes["chest"])[2],
    }
    for side, outward in zip(SIDES, (1, -1), strict=True):
        for root, middle, trunk, upper, lower, bends_back in (
            ("hip", "knee", "pelvis", "thigh", "shank", 1),
            ("shoulder", "elbow", "chest", "upper_arm", "forearm", -1),
        ):
            above, below = axes[f"{side}_{upper}"], axes[f"{side}_{lower}"]
            pitch, roll, twist = _cardan(axes[trunk], above)
            angles[f"{side}_{root}_flexion"] = -pitch
            angles[f"{side}_{root}_abduction"] = outward * roll
            angles[f"{side}_{root}_rotation"] = -outward * twist
            bend = np.arccos(np.vecdot(above[:, 2], below[:, 2]).clip(-1, 1))
            angles[f"{side}_{middle}_flexion"] = np.copysign(bend, bends_back * np.vecdot(above[:, 0], below[:, 2]))
        if f"{side}_foot" in axes:
            angles[f"{side}_ankle_dorsiflexion"] = -_cardan(axes[f"{side}_shank"], axes[f"{side}_foot"])[0]
    return {name: np.degrees(radians) for name, radians in angles.items()}


def angle_confidences(angles: Iterable[str], confidences: dict[str, Array]) -> dict[str, Array]:
    """Each angle's is that of the least sure point that it rests on. Empty if the points have none."""
    found = {}
    for angle in angles if confidences else ():
        side, _, rest = angle.partition("_")
        points = [f"{side}_{name}" for name in _RESTS_ON[rest.split("_")[0]]] if side in SIDES else _OF_THE_TRUNK
        found[angle] = np.min([confidences[name] for name in points if name in confidences], axis=0)
    return found


def _cardan(parent: Array, child: Array, order: str = "yxz") -> Array:
    """By default: flexion, then abduction, then rotation."""
    return cardan_angles(parent @ child.swapaxes(1, 2), order).T
