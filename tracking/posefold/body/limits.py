"""What a body cannot do: turn a joint too far, or put a limb through itself."""

import math

import numpy as np

from posefold.arrays import Array, inner_kernel
from posefold.body.kinematics import HIPS, SHOULDERS, SPINE, bone_direction
from posefold.body.shape import CAPSULE_ENDS, CAPSULE_NAMES, CAPSULE_PART
from posefold.body.skeleton import LEFT_ARM, LEFT_LEG, RIGHT_ARM, RIGHT_LEG, Bone
from posefold.geometry.vectors import along, clamp, cross, dot, minus, row

# Two bones, and the least and the most degrees between their directions.
_ANGLES = [
    *((*limb, 0, 150) for limb in (LEFT_LEG, RIGHT_LEG, LEFT_ARM, RIGHT_ARM)),
    (SPINE, Bone.NECK, 0, 50),
    (HIPS, SHOULDERS, 0, 55),
    (SPINE, HIPS, 65, 115),
    (SPINE, SHOULDERS, 65, 115),
]
_ANGLE_BONES = np.array([angle[:2] for angle in _ANGLES])
_ANGLE_COSINES = np.cos(np.radians([angle[:1:-1] for angle in _ANGLES]))
_KNEES = np.array([LEFT_LEG, RIGHT_LEG])
_OVERSTRETCH = 0.08
_MM_PER_RADIAN = 250.0

_NAMES = np.array(CAPSULE_NAMES)
_TRUNK = np.flatnonzero(np.isin(_NAMES, ("waist", "chest")))
_ARM_SPHERES = CAPSULE_ENDS[np.isin(_NAMES, ("elbow", "wrist", "fingers")), 1]
# A sphere, and a capsule that it must stay out of.
_APART = np.array(
    [(sphere, capsule) for sphere in _ARM_SPHERES for capsule in _TRUNK]
    + [
        (CAPSULE_ENDS[capsule, 1], other)
        for name in ("knee", "ankle")
        for capsule in np.flatnonzero(name == _NAMES)
        for other in np.flatnonzero(name == _NAMES)
        if CAPSULE_PART[other] != CAPSULE_PART[capsule]
    ]
)
# Flesh and clothes give this much.
_GIVE_MM = 30.0
LIMITS = len(_ANGLES) + len(_KNEES) + len(_APART)


@inner_kernel
def excesses(pose: Array, spheres: Array, excess: Array) -> None:
    """By how many millimetres each of the LIMITS is passed; 0 where it is kept."""
    for index in range(len(_ANGLE_BONES)):
        cosine = dot(bone_direction(pose, _ANGLE_BONES[index, 0]), bone_direction(pose, _ANGLE_BONES[index, 1]))
        excess[index] = _MM_PER_RADIAN * (cosine - clamp(cosine, _ANGLE_COSINES[index, 0], _ANGLE_COSINES[index, 1]))
    for index in range(len(_KNEES)):
        hinge = cross(bone_direction(pose, _KNEES[index, 0]), bone_direction(pose, _KNEES[index, 1]))
        backwards = -dot(hinge, bone_direction(pose, HIPS)) - _OVERSTRETCH
        excess[len(_ANGLE_BONES) + index] = _MM_PER_RADIAN * max(backwards, 0.0)
    for index in range(len(_APART)):
        sphere, first, second = _APART[index, 0], CAPSULE_ENDS[_APART[index, 1], 0], CAPSULE_ENDS[_APART[index, 1], 1]
        offset, axis = (
            minus(row(spheres, sphere), row(spheres, first)),
            minus(row(spheres, second), row(spheres, first)),
        )
        share = clamp(dot(offset, axis) / (dot(axis, axis) + 1.0), 0.0, 1.0)
        across = along(offset, axis, -share)
        reach = spheres[sphere, 3] + spheres[first, 3] + share * (spheres[second, 3] - spheres[first, 3])
        excess[len(_ANGLE_BONES) + len(_KNEES) + index] = max(reach - _GIVE_MM - math.sqrt(dot(across, across)), 0.0)
