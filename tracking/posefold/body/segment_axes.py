"""Inverse kinematics in closed form: the jointed body's segments from the points of a result.

With the LANDMARKS, this gives back the axes of the body that made them. With the 15 joints alone, what those leave
open is taken as usual: the pelvis tilts with the trunk, and a straight limb is not twisted.
"""

from collections.abc import Mapping

import numpy as np

from posefold.arrays import Array
from posefold.body.segments import DOF_AXIS, DOF_SEGMENT, PARENT, SEGMENTS
from posefold.body.skeleton import SIDES
from posefold.geometry.rotations import normalised, rotation_about, rotation_vectors

# From the pelvis's backward axis up to the sacrum, and from the head's own up to the line of the neck.
_SACRUM_RADIANS, _NECK_RADIANS = np.arctan2(0.18, 0.24), 0.14
_TWIST_SHOWS_AT = np.sin(np.radians(15))  # a limb that is bent by this much says as much as the usual twist


def segment_axes(points: Mapping[str, Array]) -> dict[str, Array]:
    """Forward, left and up as the rows of (frames, 3, 3), for each segment that the named points show."""
    spine = points["thorax"] - points["pelvis"]
    hips, shoulders = (points[f"left_{joint}"] - points[f"right_{joint}"] for joint in ("hip", "shoulder"))
    axes = {"pelvis": _about_left(hips, spine), "chest": _about_left(shoulders, spine)}
    if "sacrum" in points:
        tilted = _about_left(hips, points["sacrum"] - points["pelvis"])
        axes["pelvis"] = _pitched(tilted, np.pi / 2 - _SACRUM_RADIANS)
    if "sternum" in points:
        axes["chest"] = _about_left(shoulders, np.cross(points["sternum"] - points["thorax"], shoulders))
    neck = points["head"] - points["thorax"]
    axes["head"] = _pitched(_about_up(neck, axes["chest"][:, 1]), -_NECK_RADIANS)
    if "nose" in points:
        facing = points["nose"] - points["head"]
        axes["head"] = _about_left(left := np.cross(neck, facing), np.cross(facing, left))
    for side, outward in zip(SIDES, (1, -1), strict=True):
        for trunk, upper, lower, joints, bends_back in (
            ("pelvis", "thigh", "shank", ("hip", "knee", "ankle"), 1),
            ("chest", "upper_arm", "forearm", ("shoulder", "elbow", "wrist"), -1),
        ):
            root, middle, end = (points[f"{side}_{joint}"] for joint in joints)
            upper_up, lower_up = normalised(root - middle), normalised(middle - end)
            if (lateral := points.get(f"{side}_lateral_{joints[1]}")) is not None:
                hinge = outward * (lateral - middle)
            else:
                hinge = _likely_hinge(axes[trunk], upper_up, bends_back * np.cross(upper_up, lower_up))
            axes[f"{side}_{upper}"], axes[f"{side}_{lower}"] = _about_up(upper_up, hinge), _about_up(lower_up, hinge)
        if f"{side}_toe" in points and f"{side}_heel" in points:
            heel = points[f"{side}_heel"]
            sole = points[f"{side}_toe"] - heel
            left = np.cross(points[f"{side}_ankle"] - heel, sole)
            axes[f"{side}_foot"] = _about_left(left, np.cross(sole, left))
    return axes


def poses_from_points(points: Mapping[str, Array]) -> Array:
    """Pose vectors (frames, DOFS) that lie near the points. A segment that they do not show follows its parent."""
    known = segment_axes(points)
    pelvis, chest = known["pelvis"], known["chest"]
    known["abdomen"] = _about_up(pelvis[:, 2] + chest[:, 2], pelvis[:, 1] + chest[:, 1])
    axes: list[Array] = []
    for name, parent in zip(SEGMENTS, PARENT, strict=True):
        axes.append(known[name] if name in known else axes[parent])
    outer = [np.broadcast_to(np.eye(3), pelvis.shape), *(axes[parent] for parent in PARENT[1:])]
    turns = rotation_vectors(np.stack(outer, axis=1) @ np.stack(axes, axis=1).swapaxes(2, 3))
    return np.column_stack([points["pelvis"], turns[:, DOF_SEGMENT[3:], DOF_AXIS[3:]]])


def _about_up(up: Array, roughly_left: Array) -> Array:
    up, forward = normalised(up), normalised(np.cross(roughly_left, up))
    return np.stack([forward, np.cross(up, forward), up], axis=1)


def _about_left(left: Array, roughly_up: Array) -> Array:
    left, forward = normalised(left), normalised(np.cross(left, roughly_up))
    return np.stack([forward, left, np.cross(forward, left)], axis=1)


def _pitched(axes: Array, radians: float) -> Array:
    """Tipped forward."""
    return rotation_about(np.array([0, 1, 0]), -radians) @ axes


def _likely_hinge(trunk: Array, up: Array, bend: Array) -> Array:
    """The normal of a bent limb's plane; for a straight one, the trunk's left, swung along with the limb."""
    halfway = normalised(trunk[:, 2] + up)
    untwisted = trunk[:, 1] - 2 * halfway * np.vecdot(halfway, trunk[:, 1])[:, None]
    return bend * np.linalg.norm(bend, axis=1, keepdims=True) + _TWIST_SHOWS_AT**2 * untwisted
