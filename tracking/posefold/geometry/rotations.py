"""Rotation matrices and directions, broadcast over leading axes."""

import numpy as np

from posefold.arrays import Array


def normalised(vectors: Array) -> Array:
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-24)[..., None]


def rotation_about(axis: Array, radians: Array | float) -> Array:
    """Right-handed rotations about one unit axis, (..., 3, 3) for angles of shape (...)."""
    angle = np.asarray(radians, float)[..., None, None]
    skew = np.cross(np.eye(3), axis)
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * (skew @ skew)


def euler_product(axes: str, radians: Array) -> Array:
    """Rotations about the named axes, multiplied left to right: "zx" gives Rz @ Rx. `radians` is (..., len(axes))."""
    product = np.broadcast_to(np.eye(3), (*radians.shape[:-1], 3, 3))
    for index, name in enumerate(axes.lower()):
        product = product @ rotation_about(np.eye(3)["xyz".index(name)], radians[..., index])
    return product


def nearest_axis(direction: Array) -> Array:
    """The signed coordinate axis closest to a direction."""
    index = np.abs(direction).argmax()
    return np.eye(3)[index] * np.sign(direction[index])


def level_axis(up: Array) -> Array:
    """The horizontal direction nearest to X, or to Y where X is up."""
    hint = np.eye(3)[int(abs(up[0]) > 0.9)]
    return normalised(hint - up * (hint @ up))
