"""Motion as the 15 joints over time, and finding those joints among a file's own names."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import (
    FEET,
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
from posefold.formats.motion.markers import MAPPING_FILE, has_skin_markers, joints_from_markers, mapped_joints, plain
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
    """`joints` is (frames, 15, 3), in millimetres. NaN marks a gap. A motion may start after its sequence does.

    `feet` is (frames, 4, 3), for the FEET, where they are known. `uneven_times` is for a video of variable rate.
    With `is_humaneva`, the joints are that data set's own.
    """

    joints: Array
    fps: float
    first_frame: int = 0
    feet: Array | None = None
    uneven_times: Array | None = None
    is_humaneva: bool = False

    @property
    def times(self) -> Array:
        even = (self.first_frame + np.arange(len(self.joints))) / self.fps
        return even if self.uneven_times is None else self.uneven_times

    @property
    def points(self) -> dict[str, Array]:
        feet = {} if self.feet is None else dict(zip(FEET, self.feet.swapaxes(0, 1), strict=True))
        return dict(zip(JOINTS, self.joints.swapaxes(0, 1), strict=True)) | feet

    def at(self, times: Array) -> Array:
        """Poses at other times, interpolated; NaN outside the motion."""
        return self._interpolated(self.joints, times)

    def even(self) -> Self:
        """At a constant rate, for formats and measures that have no other."""
        if self.uneven_times is None:
            return self
        first, last = int(np.ceil(self.times[0] * self.fps - 1e-3)), int(self.times[-1] * self.fps + 1e-3)
        times = np.arange(first, max(first, last) + 1) / self.fps
        feet = None if self.feet is None else self._interpolated(self.feet, times)
        return replace(self, joints=self.at(times), first_frame=first, feet=feet, uneven_times=None)

    def timed(self, times: Array) -> "Motion":
        """With its frames taken at these times, if there is one for each and they differ from the even ones."""
        is_even = len(times) != len(self.joints) or np.allclose(times, self.times, atol=0.1 / self.fps)
        return self if is_even else replace(self, uneven_times=times)

    def moved(self, rotation: Array, shift: Array | float = 0.0) -> Self:
        feet = None if self.feet is None else self.feet @ rotation.T + shift
        return replace(self, joints=self.joints @ rotation.T + shift, feet=feet)

    def _interpolated(self, points: Array, times: Array) -> Array:
        own, step = self.times, 1 / self.fps
        frames = np.interp(times, [own[0] - step, *own, own[-1] + step], np.arange(-1, len(own) + 1))
        frames = np.where(np.abs(frames - np.rint(frames)) < 1e-3, np.rint(frames), frames)
        before, after = (points[f(frames).astype(int).clip(0, len(own) - 1)] for f in (np.floor, np.ceil))
        poses = before + (frames % 1)[:, None, None] * (after - before)
        poses[(frames < 0) | (frames > len(own) - 1)] = np.nan
        return poses


def motion_from(path: Path, markers: dict[str, Array], fps: float, first_frame: int) -> Motion:
    """Of a marker file's named points."""
    feet = np.stack([markers[name] for name in FEET], axis=1) if markers.keys() >= set(FEET) else None
    return Motion(find_joints(path, markers, named_by_segment=False), fps, first_frame, feet)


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


def with_midpoints(joints: Array) -> Array:
    joints[:, PELVIS] = (joints[:, LEFT_HIP] + joints[:, RIGHT_HIP]) / 2
    joints[:, THORAX] = (joints[:, LEFT_SHOULDER] + joints[:, RIGHT_SHOULDER]) / 2
    return joints


def turned_z_up(joints: Array) -> Array:
    """For formats that state no up axis: take the one along which the person mostly stands."""
    up = nearest_axis(np.mean(joints[:, THORAX] - (joints[:, LEFT_ANKLE] + joints[:, RIGHT_ANKLE]) / 2, axis=0))
    hinge = np.cross(up, [0, 0, 1]) if up[2] == 0 else np.array([1, 0, 0])
    return joints @ rotation_about(hinge, np.arccos(up[2])).round().T
