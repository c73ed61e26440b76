"""3-vectors as tuples, for kernels: unlike small arrays they need no allocation."""

import math

from posefold.arrays import Array, inner_kernel

Vector = tuple[float, float, float]
Axes = tuple[Vector, Vector, Vector]


@inner_kernel
def row(array: Array, index: int) -> Vector:
    return float(array[index, 0]), float(array[index, 1]), float(array[index, 2])


@inner_kernel
def put(array: Array, index: int, v: Vector) -> None:
    array[index, 0], array[index, 1], array[index, 2] = v


@inner_kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inner_kernel
def along(start: Vector, direction: Vector, distance: float) -> Vector:
    return start[0] + direction[0] * distance, start[1] + direction[1] * distance, start[2] + direction[2] * distance


@inner_kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner_kernel
def unit(v: Vector) -> Vector:
    scale = 1.0 / math.sqrt(dot(v, v) + 1e-18)
    return v[0] * scale, v[1] * scale, v[2] * scale


@inner_kernel
def axes_about(up: Vector, roughly_left: Vector) -> Axes:
    """Forward, left and up, right-handed. `up` is a unit vector and is kept."""
    forward = unit(cross(roughly_left, up))
    return forward, cross(up, forward), up


@inner_kernel
def perpendiculars(direction: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors at right angles to each other and to a unit direction."""
    first, second, _ = axes_about(direction, (1.0, 0.0, 0.0) if abs(direction[0]) < 0.8 else (0.0, 1.0, 0.0))
    return first, second


@inner_kernel
def from_axes(axes: Axes, local: Vector) -> Vector:
    return along(along(along((0.0, 0.0, 0.0), axes[0], local[0]), axes[1], local[1]), axes[2], local[2])


@inner_kernel
def to_axes(axes: Axes, world: Vector) -> Vector:
    return dot(axes[0], world), dot(axes[1], world), dot(axes[2], world)


@inner_kernel
def least(a: float, b: float) -> float:
    """One instruction, where numba's min takes several."""
    return a if a < b else b


@inner_kernel
def clamp(value: float, low: float, high: float) -> float:
    return least(value if value > low else low, high)
