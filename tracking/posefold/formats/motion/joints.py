"""Finding the 15 joints among a motion file's own names."""

from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import (
    HEAD,
    JOINTS,
    LANDMARKS,
    LEFT_ANKLE,
    LEFT_HIP,
    LEFT_SHOULDER,
    PELVIS,
    RIGHT_ANKLE,
    SIDES,
    THORAX,
)
from posefold.data.columns import stacked_columns
from posefold.data.motion import Motion, with_midpoints
from posefold.errors import InputError
from posefold.formats.limits import check_frame_count
from posefold.formats.motion.markers import MAPPING_FILE, has_skin_markers, joints_from_markers, mapped_joints, plain
from posefold.geometry.rotations import nearest_axis, rotation_about

MOTION_LIMIT_MB = 512
MOST_POINTS = 1000
_MOST_POSITIONS = 30_000_000
# Up to this many positions, a file need not hold a number for each.
_FEW_POSITIONS = 500_000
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


def check_extent(path: Path, frames: int, points: int, values: int) -> None:
    """Before the positions of so many joints or markers are made, of a file that has so many `values`."""
    check_frame_count(path, frames)
    if points > MOST_POINTS:
        raise InputError(f"{path}: is over the limit of {MOST_POINTS:,} joints or markers. Export only the body's.")
    if frames * points > _MOST_POSITIONS:
        raise InputError(
            f"{path}: has {frames:,} frames of {points} joints or markers, over the limit of {_MOST_POSITIONS:,} "
            "positions. Export fewer of either."
        )
    if frames * points > max(values, _FEW_POSITIONS):
        raise InputError(
            f"{path}: has {points} joints or markers, but only {values // frames} values a frame. Export it again, "
            "without those that never move."
        )


def motion_from(path: Path, markers: dict[str, Array], fps: float, first_frame: int) -> Motion:
    """Of a marker file's named points."""
    joints = find_joints(path, markers, named_by_segment=False)
    return Motion(joints, fps, first_frame, stacked_columns(markers, LANDMARKS))


def find_joints(path: Path, points: dict[str, Array], *, named_by_segment: bool) -> Array:
    """The 15 joints among named points (frames, 3). The pelvis and the thorax are always midpoints.

    A skeleton file names a joint after the segment that starts there; a marker file does not. A marker set may be
    of the legs alone.
    """
    by_plain_name = {plain(name): point for name, point in reversed(points.items())}
    found = {"head": by_plain_name["head"]} if "head" in by_plain_name else {}
    for side in SIDES:
        for joint, names in _JOINT_NAMES.items():
            usable = [name for name in names if named_by_segment or name not in _SEGMENT_NAMES]
            spellings = (s for n in usable for s in (side + n, side[0] + n, n + side, n + side[0]))
            if spelling := next((s for s in spellings if s in by_plain_name), None):
                found[f"{side}_{joint}"] = by_plain_name[spelling]
    needed = JOINTS[LEFT_SHOULDER:]
    if not (named_by_segment or found.keys() >= set(needed)) and has_skin_markers(by_plain_name):
        found, needed = joints_from_markers(by_plain_name), JOINTS[LEFT_HIP:]
    mapped = {} if points.keys() >= set(JOINTS) else mapped_joints(path, by_plain_name)  # our own files need none
    found, needed = found | mapped, JOINTS[LEFT_HIP:] if mapped else needed
    if missing := [name for name in needed if name not in found]:
        raise InputError(
            f"{path}: has no joint named {', '.join(missing)}, nor the usual markers for one. Put a {MAPPING_FILE} "
            f'beside it, with lines like: {missing[0]} = ["MARKER", "OTHER_MARKER"]'
        )
    gap = np.full_like(found["left_hip"], np.nan)
    joints = with_midpoints(np.stack([found.get(name, gap) for name in JOINTS], axis=1))
    if "head" not in found:
        joints[:, HEAD] = joints[:, THORAX] + 0.45 * (joints[:, THORAX] - joints[:, PELVIS])
    return joints


def turned_z_up(joints: Array) -> Array:
    """For formats that state no up axis: take the one along which the person mostly stands."""
    up = nearest_axis(np.mean(joints[:, THORAX] - (joints[:, LEFT_ANKLE] + joints[:, RIGHT_ANKLE]) / 2, axis=0))
    hinge = np.cross(up, [0, 0, 1]) if up[2] == 0 else np.array([1, 0, 0])
    return joints @ rotation_about(hinge, np.arccos(up[2])).round().T
