"""Between joint positions and bone directions.

Directions are unit vectors in the trunk's axes (forward, left, up). They say nothing of a person's size, place or
heading, nor of a limb's twist, which no silhouette shows. Kernels take batches of poses, (N, 15, 3).
"""

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel
from posefold.body.skeleton import BONE_ENDS, PELVIS, THORAX, Bone
from posefold.geometry.vectors import Axes, Vector, along, axes_about, from_axes, minus, put, row, to_axes, unit

BONES = len(Bone)
SPINE, HIPS, SHOULDERS = int(Bone.SPINE), int(Bone.HIPS), int(Bone.SHOULDERS)


@inner_kernel
def bone_direction(pose: Array, bone: int) -> Vector:
    """In the world's axes."""
    return unit(minus(row(pose, BONE_ENDS[bone, 1]), row(pose, BONE_ENDS[bone, 0])))


@inner_kernel
def trunk_axes(pose: Array) -> Axes:
    """Up runs along the spine; left lies midway between the hips' and the shoulders' lines."""
    left = along(bone_direction(pose, HIPS), bone_direction(pose, SHOULDERS), 1.0)
    return axes_about(bone_direction(pose, SPINE), left)


@inner_kernel
def _attach(pose: Array, bone: int, direction: Vector, length: float) -> None:
    start, end = BONE_ENDS[bone, 0], BONE_ENDS[bone, 1]
    if bone in (HIPS, SHOULDERS):
        put(pose, start, along(row(pose, PELVIS if bone == HIPS else THORAX), direction, -length / 2))
    put(pose, end, along(row(pose, start), direction, length))


@kernel
def directions_of(poses: Array) -> Array:
    """Each bone's direction in the trunk's axes, (N, 12, 3)."""
    directions = np.empty((len(poses), BONES, 3))
    for n in range(len(poses)):
        axes = trunk_axes(poses[n])
        for bone in range(BONES):
            put(directions[n], bone, to_axes(axes, bone_direction(poses[n], bone)))
    return directions


@kernel
def with_directions(pose: Array, lengths: Array, bones: Array, directions: Array) -> Array:
    """Copies of one pose, with the bones flagged in `bones` turned to `directions` (N, 12, 3), of any length.

    The other bones keep their direction in the world, and so follow their parents.
    """
    poses = np.empty((len(directions), len(pose), 3))
    axes = trunk_axes(pose)
    for n in range(len(directions)):
        put(poses[n], PELVIS, row(pose, PELVIS))
        for bone in range(BONES):
            direction = unit(from_axes(axes, row(directions[n], bone))) if bones[bone] else bone_direction(pose, bone)
            _attach(poses[n], bone, direction, lengths[bone])
    return poses


@kernel
def with_lengths(poses: Array, lengths: Array) -> Array:
    """Restore the bones' lengths, from the pelvis outwards, each bone aiming at where its far end was.

    So a moved elbow leaves the wrist nearly in place, and a search can treat the joints as nearly independent.
    """
    restored = poses.copy()
    for n in range(len(poses)):
        for bone in range(BONES):
            _attach(restored[n], bone, bone_direction(restored[n], bone), lengths[bone])
    return restored
