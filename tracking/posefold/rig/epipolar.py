"""Pairing the people of two views, by how near their joints lie to each other's epipolar lines."""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.geometry.camera import Camera
from posefold.perception.keypoints.matching import cheapest_matches

_NOISE_MM = 30.0
_LEAST_SHARED_WEIGHT = 1.0
# A search without a calibration starts from each two slots in each of this many stretches, and refits the best few.
_STRETCHES, _BEST_STARTS, _REFITS = 5, 6, 3


class PlaneLooks(NamedTuple):
    """On a camera's plane z = 1: `points` (..., slots, joints, 3), their `weights`, and each slot's scale."""

    points: Array
    weights: Array
    mm_per_unit: Array

    def at(self, index: Array | tuple[Array, ...] | None) -> PlaneLooks:
        return PlaneLooks(*(part[index] for part in self))

    def whitening(self) -> Array:
        """The map that centres the points and scales them to a spread of one."""
        points = self.points[self.weights > 0, :2] if self.weights.any() else np.zeros((1, 2))
        (x, y), spread = points.mean(axis=0), points.std(axis=0).mean() + 1e-9
        return np.array([[1, 0, -x], [0, 1, -y], [0, 0, spread]]) / spread


def essential_matrix(a: Camera, b: Camera) -> Array:
    """E, such that b's point @ E @ a's point is 0."""
    turn = b.rotation @ a.rotation.T
    return np.cross(np.eye(3), b.translation - turn @ a.translation) @ turn


def pair_people(a: PlaneLooks, b: PlaneLooks, essential: Array | None) -> tuple[Array, Array, Array]:
    """The slots in `a` and in `b` of each moment's pairs (trials, moments, pairs), the best first, and their fit.

    `a` is by moment, and `b` by trial and moment. The fit is from 1 down towards 0, and exactly 0 for what is no pair.
    Without an essential matrix, each trial gets the epipolar geometry that explains the most people.
    """
    if a.weights.shape[-2] == b.weights.shape[-2] == 1:
        first = np.zeros((*b.weights.shape[:2], 1), int)
        return first, first, np.ones(first.shape)
    scatter = _Scatter(a, b)
    geometry = scatter.best_geometry() if essential is None else essential[None, None]
    ours, theirs, costs = cheapest_matches(-scatter.fits(geometry)[0][:, 0])
    return ours, theirs, -costs


class _Scatter:
    """A squared epipolar error is a quadratic form in the matrix, so each two people's joints are summed just once.

    Axes are trial, hypothesis where there is one, moment, a's slot and b's slot.
    """

    def __init__(self, a: PlaneLooks, b: PlaneLooks) -> None:
        ours, theirs = (np.einsum("...j,...jx,...jy->...jxy", v.weights, v.points, v.points) for v in (a, b))
        self._shared = a.weights @ b.weights.swapaxes(-1, -2)
        sums = np.einsum("tmqjab,mpjcd->tmpqacbd", theirs, ours, optimize=True)
        self._products = sums.reshape(len(sums), -1, 81) / (self._shared.reshape(len(sums), -1, 1) + 1e-9)
        self._ours, self._theirs = (
            own.sum(axis=-3) / (view.weights.sum(axis=-1) + 1e-9)[..., None, None]
            for own, view in ((ours, a), (theirs, b))
        )
        self._a, self._b = a, b

    def fits(self, matrices: Array) -> tuple[Array, Array]:
        """For matrices (trials, hypotheses, 3, 3): the fits by Sampson's distance, and its squared denominators."""
        trials, (moments, ours, theirs) = len(self._shared), self._shared.shape[1:]
        flat, count = matrices.reshape(*matrices.shape[:2], 9), matrices.shape[1]
        errors = (flat[..., None] * flat[..., None, :]).reshape(-1, count, 81) @ self._products.swapaxes(1, 2)
        in_theirs, in_ours = (
            (m.swapaxes(2, 3) @ m).reshape(-1, count, 9)
            for m in (matrices[:, :, :2], matrices.swapaxes(2, 3)[:, :, :2])
        )
        across_theirs = (in_theirs @ self._ours.reshape(-1, 9).T).reshape(-1, count, moments, ours, 1)
        across_ours = (in_ours @ self._theirs.reshape(trials, -1, 9).swapaxes(1, 2)).reshape(
            -1, count, moments, 1, theirs
        )
        slopes = across_theirs / self._b.mm_per_unit[:, None, :, None] ** 2 + 1e-30
        slopes = slopes + across_ours / self._a.mm_per_unit[..., None] ** 2
        squared_mm = np.abs(errors).reshape(slopes.shape) / slopes
        return (self._shared[:, None] > _LEAST_SHARED_WEIGHT) / (1 + squared_mm / _NOISE_MM**2), slopes

    def best_geometry(self) -> Array:
        """Each trial's fundamental matrix (trials, 1, 3, 3), by reweighted least squares from several starts."""
        trials, (moments, ours, theirs) = len(self._shared), self._shared.shape[1:]
        stretch = np.arange(moments) * _STRETCHES // moments
        starts = np.kron(stretch == np.arange(_STRETCHES)[:, None], np.eye(ours * theirs))
        weights = starts * self._shared.reshape(trials, 1, -1)
        whitening = np.kron(self._b.whitening(), self._a.whitening())
        for count in [_BEST_STARTS] * _REFITS + [1]:
            normal = whitening @ (weights @ self._products).reshape(trials, -1, 9, 9) @ whitening.T
            matrices = (np.linalg.eigh(normal)[1][..., 0] @ whitening).reshape(trials, -1, 3, 3)
            fits, slopes = self.fits(matrices)
            explained = np.minimum(fits.max(axis=4).sum(axis=3), fits.max(axis=3).sum(axis=3)).sum(axis=2)
            best = np.arange(trials)[:, None], np.argsort(-explained, axis=1)[:, :count]
            matrices, fits, slopes = matrices[best], fits[best], slopes[best]
            is_mutual = (fits == fits.max(axis=3, keepdims=True)) & (fits == fits.max(axis=4, keepdims=True))
            weights = (is_mutual * fits**2 * self._shared[:, None] / slopes).reshape(trials, matrices.shape[1], -1)
        return matrices
