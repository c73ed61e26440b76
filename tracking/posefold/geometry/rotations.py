"""Rotation matrices and directions, broadcast over leading axes."""

import cv2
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


def rotation_vectors(matrices: Array) -> Array:
    """Axis times angle, (..., 3), of rotation matrices (..., 3, 3). SciPy's takes a fifth of a second to import."""
    vectors = [cv2.Rodrigues(matrix)[0] for matrix in np.ascontiguousarray(matrices).reshape(-1, 3, 3)]
    return np.reshape(vectors, matrices.shape[:-1])


def cardan_angles(matrices: Array, axes: str) -> Array:
    """The inverse of `euler_product` for three different axes. Of the two solutions, it is the one that turns least."""
    i, j, k = ("xyz".index(axis) for axis in axes)
    sign = 1 if (j - i) % 3 == 1 else -1
    first = np.arctan2(-sign * matrices[..., j, k], matrices[..., k, k])
    last = np.arctan2(-sign * matrices[..., i, j], matrices[..., i, i])
    usual = np.stack([first, np.arcsin((sign * matrices[..., i, k]).clip(-1, 1)), last], axis=-1)
    other = (usual * (1, -1, 1) + 2 * np.pi) % (2 * np.pi) - np.pi
    return np.where((np.abs(other).sum(axis=-1) < np.abs(usual).sum(axis=-1))[..., None], other, usual)


def nearest_equivalent(vectors: Array, near: Array) -> Array:
    """Each rotation vector, or the one that goes the other way round if that is nearer to `near`."""
    other = vectors - 2 * np.pi * normalised(vectors)
    return np.where(
        (np.vecdot(other - near, other - near) < np.vecdot(vectors - near, vectors - near))[..., None], other, vectors
    )
