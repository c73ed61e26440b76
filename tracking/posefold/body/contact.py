"""How near line segments come to the body's capsules."""

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.body.shape import CAPSULES
from posefold.geometry.vectors import clamp, least


def pack_segments(ends: Array) -> Array:
    """(N, 2, 3) as rows of start x, y, z, unit direction x, y, z, and length: (7, N)."""
    return _pack_segments(ends.astype(float))


@kernel
def _pack_segments(ends: Array) -> Array:
    packed = np.empty((7, len(ends)), np.float32)
    for n in range(len(ends)):
        x, y, z = ends[n, 1, 0] - ends[n, 0, 0], ends[n, 1, 1] - ends[n, 0, 1], ends[n, 1, 2] - ends[n, 0, 2]
        length = np.sqrt(x * x + y * y + z * z) + 1e-9
        packed[0, n], packed[1, n], packed[2, n] = ends[n, 0, 0], ends[n, 0, 1], ends[n, 0, 2]
        packed[3, n], packed[4, n], packed[5, n], packed[6, n] = x / length, y / length, z / length, length
    return packed


@inner_kernel
def capsule_gaps(segments: Array, spheres: Array, first: int, second: int, gaps: Array) -> None:
    """Each packed segment's distance from the capsule between two spheres; negative where it cuts the capsule."""
    x, y, z, radius = (
        single(spheres[first, 0]),
        single(spheres[first, 1]),
        single(spheres[first, 2]),
        single(spheres[first, 3]),
    )
    ax, ay, az = single(spheres[second, 0]) - x, single(spheres[second, 1]) - y, single(spheres[second, 2]) - z
    taper = single(spheres[second, 3]) - radius
    axis_squared = ax * ax + ay * ay + az * az + single(1)
    per_axis_squared = single(1) / axis_squared
    zero, one = single(0), single(1)
    for n in range(len(gaps)):
        wx, wy, wz = x - segments[0, n], y - segments[1, n], z - segments[2, n]
        dx, dy, dz = segments[3, n], segments[4, n], segments[5, n]
        axis_along, start_along = ax * dx + ay * dy + az * dz, wx * dx + wy * dy + wz * dz
        start_on_axis = wx * ax + wy * ay + wz * az
        # The closest points of the two lines, each then kept within its ends.
        share = (axis_along * start_along - start_on_axis) / (axis_squared - axis_along * axis_along + one)
        distance = clamp(start_along + clamp(share, zero, one) * axis_along, zero, segments[6, n])
        share = clamp((distance * axis_along - start_on_axis) * per_axis_squared, zero, one)
        ex, ey, ez = wx + share * ax - distance * dx, wy + share * ay - distance * dy, wz + share * az - distance * dz
        gaps[n] = np.sqrt(ex * ex + ey * ey + ez * ez) - radius - share * taper


@inner_kernel
def nearest_gap(gaps: Array, segment: int) -> float:
    """A segment's distance from the whole body, given its gaps (CAPSULES, N) from each capsule."""
    nearest = gaps[0, segment]
    for capsule in range(1, CAPSULES):
        nearest = least(nearest, gaps[capsule, segment])
    return nearest
