"""Stages that search without a manifold: the body's place in the room, the trunk's posture, and free limbs."""

from dataclasses import dataclass

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.kinematics import bone_direction, trunk_axes
from posefold.body.skeleton import (
    BONE_ENDS,
    LEFT_ARM,
    LEFT_HIP,
    LEFT_LEG,
    LEFT_SHOULDER,
    PELVIS,
    RIGHT_ARM,
    RIGHT_HIP,
    RIGHT_LEG,
    RIGHT_SHOULDER,
    THORAX,
    TRUNK,
    Bone,
)
from posefold.geometry.vectors import along, cross, minus, perpendiculars, put, row
from posefold.trackers.search import Search
from posefold.trackers.thesis.climb import climb

_CHAINS = (LEFT_LEG, RIGHT_LEG, LEFT_ARM, RIGHT_ARM, (Bone.NECK,))
# How far from the pelvis the joints lie, on the whole, about the forward, left and up axes.
_LEVER_MM = (500.0, 500.0, 180.0)
FORWARD, LEFT, UP = range(3)
# Each row is an axis of the trunk, and how far each joint goes along it.
_TRUNK_MOVES = (
    *((axis, {PELVIS: 1, LEFT_HIP: 1, RIGHT_HIP: 1}) for axis in (FORWARD, LEFT, UP)),
    *((axis, {THORAX: 1, LEFT_SHOULDER: 1, RIGHT_SHOULDER: 1}) for axis in (FORWARD, LEFT)),
    *((axis, {LEFT_HIP: 1, RIGHT_HIP: -1}) for axis in (FORWARD, UP)),
    *((axis, {LEFT_SHOULDER: 1, RIGHT_SHOULDER: -1}) for axis in (FORWARD, UP)),
)
_TRUNK_MOVE_AXIS = np.array([axis for axis, _ in _TRUNK_MOVES])
_TRUNK_MOVE_SHARES = np.array([[shares.get(joint, 0) for joint in range(15)] for _, shares in _TRUNK_MOVES], float)


@dataclass(frozen=True)
class PlaceBody:
    """Shift and turn the body as a whole (the thesis, equation 4.11). One climb for each probe length."""

    probes_mm: tuple[float, ...]

    def __call__(self, search: Search) -> None:
        for probe_mm in self.probes_mm:
            climb(search, rigid_moves(search.pose, probe_mm))


@dataclass(frozen=True)
class FreeTrunk:
    """Move the pelvis, the thorax and the two girdles, while the elbows, knees and head stay."""

    probe_mm: float
    threshold: float = 1.0

    def __call__(self, search: Search) -> None:
        if search.needs_search(5, TRUNK, self.threshold):
            climb(search, trunk_moves(search.pose, self.probe_mm))


@dataclass(frozen=True)
class FreeLimbs:
    """Limb correction (section 4.3.2), which is level 5: turn each segment that scores under the threshold."""

    probe_mm: float
    threshold: float = 1.0
    label = "level_5"

    def __call__(self, search: Search) -> None:
        for chain in _CHAINS:
            if bones := [int(bone) for bone in chain if search.needs_search(5, (bone,), self.threshold)]:
                climb(search, segment_moves(search.pose, np.array(bones), self.probe_mm))


@kernel
def rigid_moves(pose: Array, probe_mm: float) -> Array:
    moves = np.empty((6, len(pose), 3))
    axes = trunk_axes(pose)
    for axis in range(3):
        for joint in range(len(pose)):
            swing = cross(axes[axis], minus(row(pose, joint), row(pose, PELVIS)))
            put(moves[axis], joint, along((0.0, 0.0, 0.0), axes[axis], probe_mm))
            put(moves[3 + axis], joint, along((0.0, 0.0, 0.0), swing, probe_mm / _LEVER_MM[axis]))
    return moves


@kernel
def trunk_moves(pose: Array, probe_mm: float) -> Array:
    moves = np.empty((len(_TRUNK_MOVE_AXIS), len(pose), 3))
    axes = trunk_axes(pose)
    for move in range(len(moves)):
        for joint in range(len(pose)):
            distance = probe_mm * _TRUNK_MOVE_SHARES[move, joint]
            put(moves[move], joint, along((0.0, 0.0, 0.0), axes[_TRUNK_MOVE_AXIS[move]], distance))
    return moves


@kernel
def segment_moves(pose: Array, bones: Array, probe_mm: float) -> Array:
    moves = np.zeros((2 * len(bones), len(pose), 3))
    for index in range(len(bones)):
        sideways = perpendiculars(bone_direction(pose, bones[index]))
        for side in range(2):
            put(moves[2 * index + side], BONE_ENDS[bones[index], 1], along((0.0, 0.0, 0.0), sideways[side], probe_mm))
    return moves
