"""Forward kinematics of the jointed body: from pose vectors to its segments and markers in the world."""

import math
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel
from posefold.body.markers import MARKER_FROM_SHAPE, MARKER_SEGMENT, MARKERS, ORIGIN_FROM_SHAPE
from posefold.body.segments import DOF_AXIS, DOF_SEGMENT, DOFS, PARENT
from posefold.body.skeleton import LEFT_SHOULDER, POINTS, RIGHT_SHOULDER, THORAX
from posefold.geometry.vectors import Axes, Vector, along, cross, dot, from_axes, put, row


class PosedBody(NamedTuple):
    """In the world, for each frame.

    `axes` (frames, segments, 3, 3) has each segment's forward, left and up as rows, and `origins` its joint.
    `markers` (frames, MARKERS, 4) end with a radius. `dof_axes` (frames, DOFS, 3) is the direction of each shift,
    and the angular velocity for a unit rate of each turn.
    """

    axes: Array
    origins: Array
    markers: Array
    dof_axes: Array

    @property
    def points(self) -> Array:
        """The POINTS of a result. The shoulders move on the chest, and the thorax is by definition between them."""
        points = self.markers[:, : len(POINTS), :3].copy()
        points[:, THORAX] = (points[:, LEFT_SHOULDER] + points[:, RIGHT_SHOULDER]) / 2
        return points


def pose_body(poses: Array, shape: Array) -> PosedBody:
    """Of pose vectors (frames, DOFS)."""
    return PosedBody(*_pose_body(np.ascontiguousarray(poses), ORIGIN_FROM_SHAPE @ shape, MARKER_FROM_SHAPE @ shape))


@inner_kernel
def axes_of(axes: Array, segment: int) -> Axes:
    return row(axes[segment], 0), row(axes[segment], 1), row(axes[segment], 2)


@inner_kernel
def _series(turn: Vector, v: Vector, first: float, second: float) -> Vector:
    """Rodrigues's formula and the exponential map's Jacobian are both of this form."""
    across = cross(turn, v)
    return along(along(v, across, first), cross(turn, across), second)


@kernel
def _pose_body(poses: Array, offsets: Array, places: Array) -> tuple[Array, Array, Array, Array]:
    count, segments = len(poses), len(PARENT)
    axes, origins = np.empty((count, segments, 3, 3)), np.empty((count, segments, 3))
    markers, dof_axes = np.empty((count, MARKERS, 4)), np.empty((count, DOFS, 3))
    world, turns = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)), np.zeros((segments, 3))
    for n in range(count):
        for dof in range(3):
            put(dof_axes[n], dof, world[dof])
        for dof in range(3, DOFS):
            turns[DOF_SEGMENT[dof], DOF_AXIS[dof]] = poses[n, dof]
        for segment in range(segments):
            parent, turn = PARENT[segment], row(turns, segment)
            outer = world if parent < 0 else axes_of(axes[n], parent)
            start = row(poses, n) if parent < 0 else row(origins[n], parent)
            put(origins[n], segment, along(start, from_axes(outer, row(offsets, segment)), 1.0))
            angle = max(math.sqrt(dot(turn, turn)), 1e-4)
            sine, versine = math.sin(angle) / angle, (1 - math.cos(angle)) / angle**2
            for axis in range(3):
                put(axes[n, segment], axis, from_axes(outer, _series(turn, world[axis], sine, versine)))
            for dof in range(3, DOFS):
                if DOF_SEGMENT[dof] == segment:
                    rate = _series(turn, world[DOF_AXIS[dof]], versine, (1 - sine) / angle**2)
                    put(dof_axes[n], dof, from_axes(outer, rate))
        for marker in range(MARKERS):
            segment = MARKER_SEGMENT[marker]
            offset = from_axes(axes_of(axes[n], segment), row(places, marker))
            put(markers[n], marker, along(row(origins[n], segment), offset, 1.0))
            markers[n, marker, 3] = places[marker, 3]
    return axes, origins, markers, dof_axes
