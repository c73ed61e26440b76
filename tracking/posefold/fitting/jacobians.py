"""Residuals, and the chain rule that takes their derivatives to the unknowns.

A term gives its derivatives with respect to a few *features* of the posed body: a marker's coordinates, a segment's
motion, a joint angle, a camera's correction. `feature_jacobians` has each feature's with respect to the unknowns.
"""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.body.markers import MARKER_FROM_SHAPE, MARKER_SEGMENT, MARKERS, ORIGIN_FROM_SHAPE, SHAPE_NAMES
from posefold.body.segments import DOF_SEGMENT, DOFS, PARENT, SEGMENTS
from posefold.fitting.window import Rays, Window
from posefold.geometry.vectors import Vector, minus, row

# Features, in order: x, y, z and radius of each marker; each segment's shift and turn, about its origin and in the
# world's axes; the pose vector; each camera's three corrections.
FIRST_TWIST = 4 * MARKERS
FIRST_DOF = FIRST_TWIST + 6 * len(SEGMENTS)
FIRST_CORRECTION = FIRST_DOF + DOFS
SHAPES = len(SHAPE_NAMES)
XYZ = np.arange(3)
_NO_CAMERAS = np.empty(0, int)


class Residuals(NamedTuple):
    """Rows in the order of their `frames`, which index the window's. The cost is the sum of (weight * value)².

    `gradients` (N, K) are the values' derivatives with respect to `features` (N, K), of the frames that are `steps`
    (K,) after the row's own. A row that spans frames has no say in the constants. An observation's row has its camera.
    """

    frames: Array
    values: Array
    weights: Array
    features: Array
    gradients: Array
    steps: Array
    cameras: Array = _NO_CAMERAS


def cauchy(misses: Array, reach: Array | float) -> Array:
    """The root of the weight that a miss keeps under Cauchy's loss."""
    return 1 / np.sqrt(1 + (misses / reach) ** 2)


def fading(misses: Array, reach: Array | float) -> Array:
    """As `cauchy`, but far misses pull ever less: between that loss and Geman and McClure's."""
    root = cauchy(misses, reach)
    return root * np.sqrt(root)


def correction_columns(rays: Rays, points: Array, normals: Array, velocities: Array) -> tuple[Array, Array]:
    """Features and gradients (N, 3) for the cameras' corrections, of distances along `normals` from rays to points."""
    by_turn = np.matvec(rays.turn_axes, np.cross(normals, points - rays.origins))
    gradients = np.column_stack([by_turn, np.vecdot(normals, velocities)])
    return FIRST_CORRECTION + 3 * rays.cameras[:, None] + XYZ, gradients


def feature_jacobians(window: Window, *, with_constants: bool) -> Array:
    """(frames, features, unknowns). The unknowns are the frame's pose, then the shape and the cameras' corrections."""
    corrections = window.constants.corrections.size
    columns = DOFS + with_constants * (SHAPES + corrections)
    table = np.zeros((len(window.frames), FIRST_CORRECTION + corrections, columns), single)
    body, is_free = window.body, np.ones(len(window.frames), bool) if window.held is None else ~window.held
    _fill(table, body.axes, body.origins, body.markers, body.dof_axes, is_free)
    return table


@kernel
def _fill(table: Array, axes: Array, origins: Array, markers: Array, dof_axes: Array, is_free: Array) -> None:
    for n in range(len(table)):
        if not is_free[n]:
            continue
        jacobians = table[n]
        for segment in range(len(PARENT)):
            parent, own = PARENT[segment], FIRST_TWIST + 6 * segment
            if parent >= 0:
                outer, lever = FIRST_TWIST + 6 * parent, minus(row(origins[n], segment), row(origins[n], parent))
                _carry(jacobians, own, outer, lever, axes[n, parent], ORIGIN_FROM_SHAPE[segment])
                for axis in range(3, 6):
                    for column in range(DOFS):
                        jacobians[own + axis, column] = jacobians[outer + axis, column]
            for dof in range(DOFS):
                if DOF_SEGMENT[dof] == segment:
                    jacobians[FIRST_DOF + dof, dof] = 1
                    for axis in range(3):
                        jacobians[own + axis + (3 if dof >= 3 else 0), dof] = dof_axes[n, dof, axis]
        for marker in range(MARKERS):
            segment = MARKER_SEGMENT[marker]
            twist, lever = FIRST_TWIST + 6 * segment, minus(row(markers[n], marker), row(origins[n], segment))
            _carry(jacobians, 4 * marker, twist, lever, axes[n, segment], MARKER_FROM_SHAPE[marker])
            for column in range(min(SHAPES, table.shape[2] - DOFS)):
                jacobians[4 * marker + 3, DOFS + column] = MARKER_FROM_SHAPE[marker, 3, column]
        for correction in range(table.shape[2] - DOFS - SHAPES):
            jacobians[FIRST_CORRECTION + correction, DOFS + SHAPES + correction] = 1


@inner_kernel
def _carry(jacobians: Array, point: int, twist: int, lever: Vector, axes: Array, from_shape: Array) -> None:
    """A point at the end of a `lever` moves with its segment's twist, and along the segment's axes with the shape."""
    for axis in range(3):
        first, second = (axis + 1) % 3, (axis + 2) % 3
        moved, shift = jacobians[point + axis], jacobians[twist + axis]
        about_first, about_second = jacobians[twist + 3 + first], jacobians[twist + 3 + second]
        along_first, along_second = single(lever[first]), single(lever[second])
        for column in range(DOFS):
            moved[column] = shift[column] + about_first[column] * along_second - about_second[column] * along_first
        x, y, z = axes[0, axis], axes[1, axis], axes[2, axis]
        for column in range(min(SHAPES, len(moved) - DOFS)):
            own = x * from_shape[0, column] + y * from_shape[1, column] + z * from_shape[2, column]
            moved[DOFS + column] = shift[DOFS + column] + own
