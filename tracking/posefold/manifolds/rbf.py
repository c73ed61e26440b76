"""Radial basis function networks: the mappings that a spectral embedding lacks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from posefold.arrays import Array


@dataclass(frozen=True, eq=False)
class RbfNetwork:
    """Gaussian units of one width, with a linear term, which keeps it sensible away from the training data."""

    centres: Array
    width: float
    weights: Array

    @classmethod
    def fit(cls, inputs: Array, outputs: Array, *, centres: Array, width: float, ridge: float) -> Self:
        units = _units(inputs, centres, width)
        gram = units.T @ units / len(units) + ridge * np.eye(units.shape[1])
        return cls(centres, width, np.linalg.solve(gram, units.T @ outputs / len(units)))

    def __call__(self, inputs: Array) -> Array:
        return _units(inputs, self.centres, self.width) @ self.weights


def squared_distances(a: Array, b: Array) -> Array:
    """Between every row of `a` and every row of `b`."""
    return np.maximum(np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T, 0)


def _units(inputs: Array, centres: Array, width: float) -> Array:
    gaussians = np.exp(squared_distances(inputs, centres) / (-2 * width**2))
    return np.concatenate([gaussians, inputs, np.ones_like(inputs[:, :1])], axis=1)
