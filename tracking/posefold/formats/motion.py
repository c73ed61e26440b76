"""Motion as the 15 joints over time, and finding those joints among a file's own names."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import (
    HEAD,
    JOINTS,
    LEFT_ANKLE,
    LEFT_HIP,
    LEFT_SHOULDER,
    PELVIS,
    RIGHT_ANKLE,
    RIGHT_HIP,
    RIGHT_SHOULDER,
    SIDES,
    THORAX,
)
from posefold.errors import InputError
from posefold.geometry.rotations import nearest_axis, rotation_about

MOTION_LIMIT_MB = 512
MOST_SKELETON_JOINTS = 1000
# In order of preference: where a skeleton has both, `LeftArm` is the shoulder and `LeftShoulder` the collar bone.
_JOINT_NAMES = {
    "shoulder": ("arm", "upperarm", "uparm", "shldr", "humerus", "shoulder"),
    "elbow": ("elbow", "forearm", "lowerarm", "lowarm", "radius"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "femur", "hip"),
    "knee": ("knee", "lowerleg", "lowleg", "shin", "calf", "tibia", "leg"),
    "ankle": ("ankle", "foot"),
}
# On a marker set these name a spot on the skin halfway along a bone, not the joint above it.
_SEGMENT_NAMES = {name for joint, names in _JOINT_NAMES.items() for name in names if name != joint}


@dataclass(frozen=True, eq=False)
class Motion:
    """`joints` is (frames, 15, 3), in millimetres. NaN marks a gap. A motion may start after its sequence does."""

    joints: Array
    fps: float
    first_frame: int = 0

    @property
    def times(self) -> Array:
        return (self.first_frame + np.arange(len(self.joints))) / self.fps

    def at(self, times: Array) -> Array:
        """Poses at other times, interpolated; NaN outside the motion."""
        frames = times * self.fps - self.first_frame
        frames = np.where(np.abs(frames - np.rint(frames)) < 1e-3, np.rint(frames), frames)
        before, after = (self.joints[f(frames).astype(int).clip(0, len(self.joints) - 1)] for f in (np.floor, np.ceil))
        poses = before + (frames % 1)[:, None, None] * (after - before)
        poses[(frames < 0) | (frames > len(self.joints) - 1)] = np.nan
        return poses


def find_joints(path: Path, points: dict[str, Array], *, named_by_segment: bool) -> Array:
    """The 15 joints among named points (frames, 3). The pelvis and the thorax are always midpoints.

    A skeleton file names a joint after the segment that starts there; a marker file does not.
    """
    by_plain_name = {re.sub(r"^.*:|[^a-z0-9]", "", name.lower()): point for name, point in points.items()}
    joints = np.full((len(next(iter(points.values()), [])), len(JOINTS), 3), np.nan)
    missing = []
    for side in SIDES:
        for joint, names in _JOINT_NAMES.items():
            usable = [name for name in names if named_by_segment or name not in _SEGMENT_NAMES]
            spellings = (s for n in usable for s in (side + n, side[0] + n, n + side, n + side[0]))
            spelling = next((s for s in spellings if s in by_plain_name), None)
            if spelling:
                joints[:, JOINTS.index(f"{side}_{joint}")] = by_plain_name[spelling]
            else:
                missing.append(f"{side}_{joint}")
    if missing:
        raise InputError(f"{path}: has no joint named {', '.join(missing)}. Supply joint centres under those names.")
    joints[:, PELVIS] = (joints[:, LEFT_HIP] + joints[:, RIGHT_HIP]) / 2
    joints[:, THORAX] = (joints[:, LEFT_SHOULDER] + joints[:, RIGHT_SHOULDER]) / 2
    upright_head = joints[:, THORAX] + 0.45 * (joints[:, THORAX] - joints[:, PELVIS])
    joints[:, HEAD] = by_plain_name.get("head", upright_head)
    return joints


def turned_z_up(joints: Array) -> Array:
    """For formats that state no up axis: take the one along which the person mostly stands."""
    up = nearest_axis(np.mean(joints[:, THORAX] - (joints[:, LEFT_ANKLE] + joints[:, RIGHT_ANKLE]) / 2, axis=0))
    hinge = np.cross(up, [0, 0, 1]) if up[2] == 0 else np.array([1, 0, 0])
    return joints @ rotation_about(hinge, np.arccos(up[2])).round().T
