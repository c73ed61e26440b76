"""The jointed body's tree of segments, and the layout of its pose vector.

Each segment's axes are forward (x), left (y) and up (z) when the person stands straight with their arms down.
A pose vector is the pelvis's position, then the free components of each segment's rotation vector from its parent.
"""

from typing import NamedTuple

import numpy as np

from posefold.body.skeleton import SIDES, other_side


class _Joint(NamedTuple):
    """What joins a segment to its parent. `limits` has each free axis's range in degrees, on the left side."""

    parent: str
    limits: dict[str, tuple[float, float]]


_FREE = (-720, 720)
_TRUNK = {
    "pelvis": _Joint("", {"x": _FREE, "y": _FREE, "z": _FREE}),
    "abdomen": _Joint("pelvis", {"x": (-30, 30), "y": (-30, 55), "z": (-20, 20)}),
    "chest": _Joint("abdomen", {"x": (-30, 30), "y": (-30, 40), "z": (-40, 40)}),
    "head": _Joint("chest", {"x": (-45, 45), "y": (-65, 65), "z": (-80, 80)}),
}
_LIMBS = {
    "girdle": _Joint("chest", {"x": (-15, 45), "z": (-30, 25)}),
    "upper_arm": _Joint("girdle", {"x": (-90, 190), "y": (-190, 90), "z": (-130, 130)}),
    "forearm": _Joint("upper_arm", {"y": (-155, 10)}),
    "hand": _Joint("forearm", {"x": (-80, 80), "y": (-80, 80)}),
    "thigh": _Joint("pelvis", {"x": (-50, 100), "y": (-145, 45), "z": (-55, 70)}),
    "shank": _Joint("thigh", {"y": (-10, 160)}),
    "foot": _Joint("shank", {"y": (-45, 70), "z": (-35, 45)}),
}
_JOINTS = _TRUNK | {
    f"{side}_{name}": joint._replace(parent=joint.parent if joint.parent in _TRUNK else f"{side}_{joint.parent}")
    for side in SIDES
    for name, joint in _LIMBS.items()
}

SEGMENTS = tuple(_JOINTS)  # parents come before their children
PARENT = np.array([SEGMENTS.index(joint.parent) if joint.parent else -1 for joint in _JOINTS.values()])

_TURNS = [(segment, axis) for segment, joint in _JOINTS.items() for axis in joint.limits]
DOF_NAMES = ("x", "y", "z", *(f"{segment}.{axis}" for segment, axis in _TURNS))
DOFS = len(DOF_NAMES)
POSITION, ORIENTATION, JOINT_ANGLES = slice(0, 3), slice(3, 6), slice(6, DOFS)
# For each degree of freedom: the segment that it moves, and its axis.
DOF_SEGMENT = np.array([0, 0, 0, *(SEGMENTS.index(segment) for segment, _ in _TURNS)])
DOF_AXIS = np.array([0, 1, 2, *("xyz".index(axis) for _, axis in _TURNS)])

# A mirror image exchanges the sides, and reverses turns about x and z.
MIRROR_DOF = np.array([0, 1, 2, *(3 + _TURNS.index((other_side(segment), axis)) for segment, axis in _TURNS)])
MIRROR_SIGN = np.array([1, -1, 1, *(1 if axis == "y" else -1 for _, axis in _TURNS)])
_SIDE_SIGN = np.where([name.startswith("right") for name in DOF_NAMES], MIRROR_SIGN, 1)
_LEFT_LIMITS = np.radians([_JOINTS[segment].limits[axis] for segment, axis in _TURNS])
# The least and the most radians of each of the JOINT_ANGLES.
JOINT_LIMITS = np.sort(_LEFT_LIMITS * _SIDE_SIGN[3:, None], axis=1)[3:]


def dofs_of(*segments: str) -> list[int]:
    """The indices in a pose vector of these segments' rotations."""
    return [index for index, name in enumerate(DOF_NAMES) if name.partition(".")[0] in segments]
