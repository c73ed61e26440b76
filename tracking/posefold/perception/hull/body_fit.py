"""Sizing the body to the person, so that it just touches the bounding edges."""

from dataclasses import replace

import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.body.contact import capsule_gaps, nearest_gap, pack_segments
from posefold.body.shape import (
    BENDS,
    CAPSULE_ENDS,
    CAPSULES,
    FREE_SIZES,
    SIZE_SPREAD,
    SPHERES,
    Body,
    bent,
    place_spheres,
)

# Neighbouring edges err together, so each counts for less than its own error suggests.
_EDGE_NOISE_MM = 20.0
_OUTLIER_MM = 15.0
_STEPS = 4
_FREE_INDEX = tuple(FREE_SIZES.T)


class BodyFit:
    """A least-squares estimate of the sizes, from a first guess and every frame added so far."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self._information = np.diag(SIZE_SPREAD[_FREE_INDEX] ** -2.0)

    def add(self, pose: Array, edges: Array, *, weight: float = 1.0) -> None:
        segments = pack_segments(edges)
        before = self.body.sizes[_FREE_INDEX]
        sizes = self.body.sizes.copy()
        for _ in range(_STEPS):
            gaps, jacobian = _gaps_and_jacobian(pose, sizes, segments)
            weighted = jacobian * (weight / _EDGE_NOISE_MM**2 / (1 + (gaps / _OUTLIER_MM) ** 2))
            information = self._information + weighted @ jacobian.T
            descent = self._information @ (before - sizes[_FREE_INDEX]) - weighted @ gaps
            sizes[_FREE_INDEX] += np.linalg.solve(information, descent)
        self._information = information
        self.body = replace(self.body, sizes=sizes)


@kernel
def _gaps_and_jacobian(pose: Array, sizes: Array, segments: Array) -> tuple[Array, Array]:
    """Each edge's distance from the body, and how it changes with a millimetre more of each free size."""
    gaps = _body_gaps(pose, sizes, segments)
    jacobian = np.empty((len(FREE_SIZES), len(gaps)))
    for index in range(len(FREE_SIZES)):
        larger = sizes.copy()
        larger[FREE_SIZES[index, 0], FREE_SIZES[index, 1]] += 1
        larger_gaps = _body_gaps(pose, larger, segments)
        for edge in range(len(gaps)):
            jacobian[index, edge] = larger_gaps[edge] - gaps[edge]
    return gaps, jacobian


@kernel
def _body_gaps(pose: Array, sizes: Array, segments: Array) -> Array:
    spheres = np.empty((SPHERES, 4))
    place_spheres(pose, bent(sizes, np.zeros(BENDS)), spheres)
    gaps, nearest = np.empty((CAPSULES, segments.shape[1]), single), np.empty(segments.shape[1], single)
    for capsule in range(CAPSULES):
        capsule_gaps(segments, spheres, CAPSULE_ENDS[capsule, 0], CAPSULE_ENDS[capsule, 1], gaps[capsule])
    for edge in range(len(nearest)):
        nearest[edge] = nearest_gap(gaps, edge)
    return nearest
