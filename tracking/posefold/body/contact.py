"""How near line segments come to the body's capsules."""

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.body.shape import CAPSULES
from posefold.geometry.vectors import clamp, least

# A ray that misses by this much counts 71%, and ever less beyond, so stray ones pull only a little.
TOUCH_MM = 14.0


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
def _capsule(spheres: Array, first: int, second: int) -> tuple[float, ...]:
    """Its start, its axis, and that axis's squared length."""
    x, y, z = single(spheres[first, 0]), single(spheres[first, 1]), single(spheres[first, 2])
    ax, ay, az = single(spheres[second, 0]) - x, single(spheres[second, 1]) - y, single(spheres[second, 2]) - z
    return x, y, z, ax, ay, az, ax * ax + ay * ay + az * az + single(1)


@inner_kernel
def _approach(segments: Array, n: int, capsule: tuple[float, ...]) -> tuple[float, float, float, float]:
    x, y, z, ax, ay, az, axis_squared = capsule
    zero, one = single(0), single(1)
    wx, wy, wz = x - segments[0, n], y - segments[1, n], z - segments[2, n]
    dx, dy, dz = segments[3, n], segments[4, n], segments[5, n]
    axis_along, start_along = ax * dx + ay * dy + az * dz, wx * dx + wy * dy + wz * dz
    start_on_axis = wx * ax + wy * ay + wz * az
    # The closest points of the two lines, each then kept within its ends.
    share = (axis_along * start_along - start_on_axis) / (axis_squared - axis_along * axis_along + one)
    distance = clamp(start_along + clamp(share, zero, one) * axis_along, zero, segments[6, n])
    share = clamp((distance * axis_along - start_on_axis) * (one / axis_squared), zero, one)
    return wx + share * ax - distance * dx, wy + share * ay - distance * dy, wz + share * az - distance * dz, share


@inner_kernel
def closest_approach(
    segments: Array, n: int, spheres: Array, first: int, second: int
) -> tuple[float, float, float, float]:
    """The shortest vector from a packed segment to a capsule's axis, and the share of the axis at which it ends."""
    return _approach(segments, n, _capsule(spheres, first, second))


@inner_kernel
def capsule_gaps(segments: Array, spheres: Array, first: int, second: int, gaps: Array) -> None:
    """Each packed segment's distance from the capsule between two spheres; negative where it cuts the capsule."""
    capsule = _capsule(spheres, first, second)
    radius, taper = single(spheres[first, 3]), single(spheres[second, 3] - spheres[first, 3])
    for n in range(len(gaps)):
        x, y, z, share = _approach(segments, n, capsule)
        gaps[n] = np.sqrt(x * x + y * y + z * z) - radius - share * taper


@kernel
def match_rays(rays: Array, spheres: Array, ends: Array) -> tuple[Array, Array]:
    """Each outline ray's gap from the body, and the capsule that it is from.

    Rays are packed segments with three more rows: the way into the silhouette. A capsule on a ray's outer side
    cannot have made that outline, and is passed over. `ends` has each capsule's two spheres.
    """
    gaps = np.empty((len(ends), rays.shape[1]), single)
    for index in range(len(ends)):
        first, second = ends[index, 0], ends[index, 1]
        capsule, its_gaps = _capsule(spheres, first, second), gaps[index]
        radius, taper = single(spheres[first, 3]), single(spheres[second, 3] - spheres[first, 3])
        for n in range(len(its_gaps)):
            x, y, z, share = _approach(rays, n, capsule)
            outside = single(1000) if x * rays[7, n] + y * rays[8, n] + z * rays[9, n] < 0 else single(0)
            its_gaps[n] = np.sqrt(x * x + y * y + z * z) - radius - share * taper + outside
    nearest, capsules = np.empty(rays.shape[1], single), np.empty(rays.shape[1], np.int32)
    for n in range(len(nearest)):
        gap, which = gaps[0, n], np.int32(0)
        for index in range(1, len(ends)):
            which, gap = np.int32(index) if gaps[index, n] < gap else which, least(gap, gaps[index, n])
        nearest[n], capsules[n] = gap, which
    return nearest, capsules


@inner_kernel
def nearest_gap(gaps: Array, segment: int) -> float:
    """A segment's distance from the whole body, given its gaps (CAPSULES, N) from each capsule."""
    nearest = gaps[0, segment]
    for capsule in range(1, CAPSULES):
        nearest = least(nearest, gaps[capsule, segment])
    return nearest


@inner_kernel
def has_moved(spheres: Array, before: Array, sphere: int) -> bool:
    change = 0.0
    for column in range(4):
        change += abs(spheres[sphere, column] - before[sphere, column])
    return change > 1e-6
