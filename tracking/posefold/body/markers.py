"""The jointed body's shape, and the markers that ride on its segments.

A shape is a vector of millimetres, shared by both sides. Every marker's place on its segment, and a sphere's radius,
is a linear function of it. The markers are the POINTS of a result, the KEYPOINTS that networks find, and the spheres
between which the surface's capsules run.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from posefold.arrays import Array
from posefold.body.proportions import LENGTH_OF_BONE, OWN_LENGTH, average_lengths, height_of
from posefold.body.segments import SEGMENTS
from posefold.body.skeleton import KEYPOINTS, POINTS, SIDES

USUAL_HEIGHT_MM = 1720
# The bones, in the order of OWN_LENGTH, with the share by which each differs between people of one height.
_BONES = {
    "spine": 0.04, "hips": 0.06, "shoulders": 0.05, "neck": 0.05,
    "thigh": 0.03, "shank": 0.03, "upper_arm": 0.04, "forearm": 0.04,
}  # fmt: skip
# The mean at the usual height, and the standard deviation. `_x`, `_y` and `_z` are offsets, and `_r` is a radius.
_SURFACE = {
    "seat_x": (14, 12), "seat_y": (56, 10), "seat_z": (13, 12), "seat_r": (117, 10),
    "waist_x": (55, 12), "waist_y": (46, 10), "waist_r": (105, 12),
    "chest_x": (55, 12), "chest_y": (48, 10), "chest_z": (-2, 10), "chest_r": (124, 10),
    "collar_x": (6, 10), "collar_z": (92, 10), "collar_r": (59, 6),
    "chin_x": (22, 8), "chin_z": (-46, 8), "chin_r": (75, 5),
    "crown_x": (-15, 8), "crown_z": (30, 8), "crown_r": (99, 6),
    "shoulder_x": (-13, 5), "shoulder_y": (-20, 6), "shoulder_z": (6, 6), "shoulder_r": (72, 6),
    "biceps_r": (53, 5), "elbow_r": (41, 4), "forearm_r": (43, 4),
    "wrist_r": (29, 4), "fingers_z": (-106, 12), "fingers_r": (41, 4),
    "hip_x": (15, 6), "hip_y": (-12, 10), "hip_r": (97, 7),
    "thigh_x": (20, 5), "thigh_r": (78, 6), "knee_x": (3, 4), "knee_r": (60, 5),
    "calf_x": (-17, 4), "calf_r": (63, 5),
    "ankle_x": (-4, 3), "ankle_r": (46, 5),
    "sole": (86, 8), "heel_x": (-8, 5), "heel_r": (45, 4), "toe_x": (176, 10), "toe_r": (36, 4),
}  # fmt: skip
# Where networks put their keypoints, from the joints' centres. It differs with the person, and with their clothes.
_KEYPOINT_OFFSETS = {
    "kp_nose_x": (87, 10), "kp_nose_z": (-23, 10), "kp_ear_x": (12, 8), "kp_ear_y": (53, 8), "kp_ear_z": (-8, 8),
    "kp_shoulder_x": (-4, 6), "kp_shoulder_y": (-8, 8), "kp_shoulder_z": (23, 8),
    "kp_elbow_z": (10, 6), "kp_wrist_z": (1, 6), "kp_hand_z": (-74, 12),
    "kp_hip_x": (5, 10), "kp_hip_y": (-6, 8), "kp_hip_z": (-2, 10),
    "kp_knee_x": (3, 5), "kp_knee_z": (-4, 8), "kp_ankle_x": (4, 5), "kp_ankle_z": (10, 8),
    "kp_heel_x": (-30, 8), "kp_heel_z": (45, 6), "kp_toe_x": (-2, 12), "kp_toe_z": (20, 6),
}  # fmt: skip
SHAPE_NAMES = (*_BONES, *_SURFACE, *_KEYPOINT_OFFSETS)
BONE_LENGTHS = slice(0, len(_BONES))
_LENGTHS = average_lengths(USUAL_HEIGHT_MM)[OWN_LENGTH]
_MEAN, _SPREAD = np.array(
    [*zip(_LENGTHS, _LENGTHS * list(_BONES.values()), strict=True), *_SURFACE.values(), *_KEYPOINT_OFFSETS.values()]
).T
_IS_RADIUS = np.array([name.endswith("_r") for name in SHAPE_NAMES])
_IS_TRUNK_RADIUS = np.isin(SHAPE_NAMES, ("seat_r", "waist_r", "chest_r", "hip_r"))

# Each name stands for its own coordinate of a shape, so that the sums below are linear maps.
_s = SimpleNamespace(**dict(zip(SHAPE_NAMES, np.eye(len(SHAPE_NAMES)), strict=True)))
_BACKBONE = 0.05 * _s.spine  # how far the spine runs behind the line from the hips to the shoulders
# A segment's origin in its parent's axes. Here and below, y is outward.
_ORIGINS = {
    "pelvis": (0, 0, 0),
    "abdomen": (-_BACKBONE, 0, 0.2 * _s.spine),
    "chest": (0, 0, 0.3 * _s.spine),
    "head": (_BACKBONE, 0, 0.5 * _s.spine + 0.4 * _s.neck),
    "girdle": (_BACKBONE, 0.06 * _s.shoulders, 0.5 * _s.spine),
    "upper_arm": (0, 0.44 * _s.shoulders, 0),
    "forearm": (0, 0, -_s.upper_arm),
    "hand": (0, 0, -_s.forearm),
    "thigh": (0, 0.5 * _s.hips, 0),
    "shank": (0, 0, -_s.thigh),
    "foot": (0, 0, -_s.shank),
}
_HEAD_X, _HEAD_Z = 0.14 * _s.neck, 0.59 * _s.neck
# A marker's segment, and its place there.
_POINTS = {
    "pelvis": ("pelvis", 0, 0, 0),
    "thorax": ("chest", _BACKBONE, 0, 0.5 * _s.spine),
    "head": ("head", _HEAD_X, 0, _HEAD_Z),
    "shoulder": ("upper_arm", 0, 0, 0),
    "elbow": ("forearm", 0, 0, 0),
    "wrist": ("hand", 0, 0, 0),
    "hip": ("thigh", 0, 0, 0),
    "knee": ("shank", 0, 0, 0),
    "ankle": ("foot", 0, 0, 0),
    "heel": ("foot", _s.heel_x - 0.7 * _s.heel_r, 0, -_s.sole),
    "toe": ("foot", _s.toe_x + 0.7 * _s.toe_r, 0, -_s.sole),
    "nose": ("head", _HEAD_X + 0.45 * _s.neck, 0, _HEAD_Z),
    "sacrum": ("pelvis", -0.24 * _s.spine, 0, 0.18 * _s.spine),
    "sternum": ("chest", _BACKBONE + 0.2 * _s.spine, 0, 0.5 * _s.spine),
    "lateral_knee": ("thigh", 0, _s.knee_r, -_s.thigh),
    "lateral_elbow": ("upper_arm", 0, _s.elbow_r, -_s.upper_arm),
}
_KEYPOINTS = {
    "nose": ("head", _HEAD_X + _s.kp_nose_x, 0, _HEAD_Z + _s.kp_nose_z),
    "ear": ("head", _HEAD_X + _s.kp_ear_x, _s.kp_ear_y, _HEAD_Z + _s.kp_ear_z),
    "shoulder": ("girdle", _s.kp_shoulder_x, 0.44 * _s.shoulders + _s.kp_shoulder_y, _s.kp_shoulder_z),
    "elbow": ("upper_arm", 0, 0, _s.kp_elbow_z - _s.upper_arm),
    "wrist": ("forearm", 0, 0, _s.kp_wrist_z - _s.forearm),
    "hand": ("hand", 0, 0, _s.kp_hand_z),
    "hip": ("pelvis", _s.kp_hip_x, 0.5 * _s.hips + _s.kp_hip_y, _s.kp_hip_z),
    "knee": ("thigh", _s.kp_knee_x, 0, _s.kp_knee_z - _s.thigh),
    "ankle": ("shank", _s.kp_ankle_x, 0, _s.kp_ankle_z - _s.shank),
    "heel": ("foot", _s.kp_heel_x, 0, _s.kp_heel_z - _s.sole),
    "toe": ("foot", _s.toe_x + _s.kp_toe_x, 0, _s.kp_toe_z - _s.sole),
}
# These end with a radius. A sphere on the trunk that lies off its middle has a twin on the other side.
_SPHERES = {
    "seat": ("pelvis", _s.seat_x, _s.seat_y, _s.seat_z, _s.seat_r),
    "waist": ("abdomen", _s.waist_x, _s.waist_y, 0.22 * _s.spine, _s.waist_r),
    "chest": ("chest", _s.chest_x, _s.chest_y, 0.3 * _s.spine + _s.chest_z, _s.chest_r),
    "collar": ("chest", _s.collar_x, 0, 0.5 * _s.spine + _s.collar_z, _s.collar_r),
    "chin": ("head", _HEAD_X + _s.chin_x, 0, _HEAD_Z + _s.chin_z, _s.chin_r),
    "crown": ("head", _HEAD_X + _s.crown_x, 0, _HEAD_Z + _s.crown_z, _s.crown_r),
    "shoulder": ("girdle", _s.shoulder_x, 0.44 * _s.shoulders + _s.shoulder_y, _s.shoulder_z, _s.shoulder_r),
    "biceps": ("upper_arm", 0, 0, -0.45 * _s.upper_arm, _s.biceps_r),
    "elbow": ("forearm", 0, 0, 0, _s.elbow_r),
    "forearm": ("forearm", 0, 0, -0.25 * _s.forearm, _s.forearm_r),
    "wrist": ("hand", 0, 0, 0, _s.wrist_r),
    "fingers": ("hand", 0, 0, _s.fingers_z, _s.fingers_r),
    "hip": ("thigh", _s.hip_x, _s.hip_y, -0.15 * _s.thigh, _s.hip_r),
    "thigh": ("thigh", _s.thigh_x, 0, -0.55 * _s.thigh, _s.thigh_r),
    "knee": ("thigh", _s.knee_x, 0, -_s.thigh, _s.knee_r),
    "calf": ("shank", _s.calf_x, 0, -0.28 * _s.shank, _s.calf_r),
    "ankle": ("shank", _s.ankle_x, 0, -0.92 * _s.shank, _s.ankle_r),
    "heel": ("foot", _s.heel_x, 0, _s.heel_r - _s.sole, _s.heel_r),
    "instep": ("foot", 0.2 * _s.toe_x, 0, 1.1 * _s.heel_r - 0.9 * _s.sole, 1.1 * _s.heel_r),
    "toe": ("foot", _s.toe_x, 0, 0.55 * _s.toe_r - _s.sole, _s.toe_r),  # a forefoot is wider than it is thick
}
_CENTRAL_SPHERES = ("collar", "chin", "crown")
# The spheres at each capsule's ends, and the segment whose skin it is.
_CAPSULES = (
    ("seat", "waist", "pelvis"), ("waist", "chest", "chest"), ("collar", "shoulder", "girdle"),
    ("collar", "chin", "head"), ("chin", "crown", "head"),
    ("shoulder", "biceps", "upper_arm"), ("biceps", "elbow", "upper_arm"),
    ("forearm", "wrist", "forearm"), ("wrist", "fingers", "hand"),
    ("hip", "thigh", "thigh"), ("thigh", "knee", "thigh"), ("knee", "calf", "shank"), ("calf", "ankle", "shank"),
    ("heel", "toe", "foot"), ("instep", "toe", "foot"),
)  # fmt: skip


def _split(name: str) -> tuple[str, str]:
    side, _, rest = name.partition("_")
    return (side, rest) if side in SIDES else ("left", name)


def _segment(name: str, side: str) -> int:
    return SEGMENTS.index(name if name in SEGMENTS else f"{side}_{name}")


def _linear_map(coordinates: tuple[Any, ...], side: str) -> Array:
    rows = np.zeros((4, len(SHAPE_NAMES)))
    for row, coordinate in zip(rows, coordinates, strict=False):
        row += coordinate
    rows[1] *= 1 if side == "left" else -1
    return rows


def _sides(sphere: str) -> tuple[str, ...]:
    return SIDES[:1] if sphere in _CENTRAL_SPHERES else SIDES


_SPHERE_NAMES = [(side, name) for name in _SPHERES for side in _sides(name)]
_MARKERS = [
    *((side, _POINTS[name]) for side, name in map(_split, POINTS)),
    *((side, _KEYPOINTS[name]) for side, name in map(_split, KEYPOINTS)),
    *((side, _SPHERES[name]) for side, name in _SPHERE_NAMES),
]
MARKERS = len(_MARKERS)
FIRST_KEYPOINT, FIRST_SPHERE = len(POINTS), len(POINTS) + len(KEYPOINTS)
MARKER_SEGMENT = np.array([_segment(str(marker[0]), side) for side, marker in _MARKERS])
# Times a shape, these give each marker's x, y, z and radius on its segment, and each segment's origin on its parent.
MARKER_FROM_SHAPE = np.array([_linear_map(marker[1:], side) for side, marker in _MARKERS])
ORIGIN_FROM_SHAPE = np.array([_linear_map(_ORIGINS[name], side)[:3] for side, name in map(_split, SEGMENTS)])


def sphere(name: str, side: str) -> int:
    """Its index among the markers."""
    return FIRST_SPHERE + _SPHERE_NAMES.index((side if name not in _CENTRAL_SPHERES else "left", name))


_SIDED_CAPSULES = [(start, end, segment, side) for start, end, segment in _CAPSULES for side in _sides(end)]
CAPSULE_MARKERS = np.array([(sphere(start, side), sphere(end, side)) for start, end, _, side in _SIDED_CAPSULES])
CAPSULE_SEGMENT = np.array([_segment(segment, side) for _, _, segment, side in _SIDED_CAPSULES])


def average_shape(height_mm: float) -> Array:
    scale = height_mm / USUAL_HEIGHT_MM
    return _MEAN * np.where(_IS_RADIUS, scale**0.7, scale)  # girth grows more slowly than length


def lengths_of_shape(shape: Array) -> Array:
    """Of the 15 joints' bones, when the body stands straight."""
    return shape[LENGTH_OF_BONE]


def height_of_shape(shape: Array) -> float:
    return height_of(lengths_of_shape(shape))


def shape_covariance(shape: Array, height_share: float) -> Array:
    """Round a guess whose height may be off by this share. Loose clothes widen every part, and weight the trunk."""
    together = np.array([height_share * shape, 6.0 * _IS_RADIUS, 12.0 * _IS_TRUNK_RADIUS])
    return np.diag(_SPREAD**2) + together.T @ together
