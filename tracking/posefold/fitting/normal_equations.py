"""The normal equations of a window, and their solution by a block-banded Cholesky factorisation.

A frame is coupled to the next two, and to the constants, which make a dense border. Eliminating the frames leaves a
small system for the constants: the Schur complement. Those of several windows add up.
"""

import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.body.segments import DOFS
from posefold.fitting.jacobians import FIRST_CORRECTION, Residuals

# Levenberg's damping: without evidence, a step of these many millimetres or radians costs as much as one residual.
_DAMPING = np.array([100.0] * 3 + [0.3] * (DOFS - 3)) ** -2
_ROUNDING = 2e-6  # rows are multiplied in single precision


class NormalEquations:
    """`band[t, k]` is the block of frames t + k and t. The last column of `border` and `corner` is the gradient."""

    def __init__(self, jacobians: Array) -> None:
        frames, _, unknowns = jacobians.shape
        self._jacobians, constants = jacobians, unknowns - DOFS
        self.band = np.zeros((frames, 3, DOFS, DOFS))
        self.border = np.zeros((frames, DOFS, constants + 1))
        self.corner = np.zeros((constants + 1, constants + 1))

    def add(self, residuals: Residuals) -> None:
        frames, values, weights, features, gradients, steps, _ = residuals
        if len(frames):
            rows = (frames, values, weights, np.ascontiguousarray(features), np.ascontiguousarray(gradients), steps)
            _accumulate(self.band, self.border, self.corner, self._jacobians, *rows)

    def eliminate_frames(self) -> tuple[Array, Array]:
        """Factorises in place. Returns the information on the constants, and their gradient."""
        _factorise(self.band, self.border)
        solved = self.border.reshape(-1, len(self.corner))
        reduced = self.corner - solved.T @ solved
        return reduced[:-1, :-1], reduced[:-1, -1]

    def pose_steps(self, constants_step: Array) -> Array:
        """After `eliminate_frames`."""
        return _substitute_back(self.band, -self.border @ np.append(constants_step, 1))

    def variances(self, features: Array) -> Array:
        """After `eliminate_frames`: of these features in each frame, with the constants taken as known."""
        jacobians = self._jacobians[:, features, :DOFS]
        return np.vecdot(jacobians @ _pose_covariances(self.band), jacobians)


@kernel
def _accumulate(
    band: Array, border: Array, corner: Array, jacobians: Array,
    frames: Array, values: Array, weights: Array, features: Array, gradients: Array, steps: Array,
) -> None:  # fmt: skip
    span = steps[-1] + 1
    columns = jacobians.shape[2] if span == 1 else DOFS
    width, start = span * columns, 0
    while start < len(frames):
        frame, stop = frames[start], start
        while stop < len(frames) and frames[stop] == frame:
            stop += 1
        rows = np.zeros((stop - start, width + 1), single)
        for n in range(start, stop):
            rows[n - start, width] = weights[n] * values[n]
            for k in range(len(steps)):
                if features[n, k] >= FIRST_CORRECTION and columns == DOFS:
                    continue
                scale, jacobian = single(weights[n] * gradients[n, k]), jacobians[frame + steps[k], features[n, k]]
                own = rows[n - start, steps[k] * columns :]
                for column in range(columns):
                    own[column] += scale * jacobian[column]
        product, start = np.dot(rows.T, rows), stop
        for later in range(span):
            for i in range(DOFS):
                line = product[later * DOFS + i]
                border[frame + later, i, -1] += line[width]
                for earlier in range(later + 1):
                    block, part = band[frame + earlier, later - earlier, i], line[earlier * DOFS :]
                    for j in range(DOFS):
                        block[j] += part[j]
                for j in range(columns - DOFS):
                    border[frame, i, j] += line[DOFS + j]
        for i in range(columns - DOFS):
            for j in range(columns - DOFS + 1):
                corner[i, j] += product[DOFS + i, DOFS + j]


@kernel
def _subtract(matrix: Array, other: Array) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] -= other[i, j]


@kernel
def _invert_cholesky(matrix: Array) -> None:
    """Replaces a symmetric matrix by the inverse of its lower Cholesky factor, by elimination beside an identity."""
    inverse = np.zeros((DOFS, DOFS))
    for i in range(DOFS):
        inverse[i, i] = 1
    for i in range(DOFS):
        scale = 1 / np.sqrt(max(matrix[i, i], _DAMPING[i]))
        pivot, pivot_inverse = matrix[i], inverse[i]
        for j in range(DOFS):
            pivot[j] *= scale
            pivot_inverse[j] *= scale
        for below in range(i + 1, DOFS):
            factor, line, line_inverse = pivot[below], matrix[below], inverse[below]
            for j in range(DOFS):
                line[j] -= factor * pivot[j]
                line_inverse[j] -= factor * pivot_inverse[j]
        for j in range(DOFS):
            pivot[j] = pivot_inverse[j]


@kernel
def _factorise(band: Array, border: Array) -> None:
    """Leaves L's blocks in `band`, the diagonal ones inverted, and L⁻¹ times the `border` in that."""
    for t in range(len(band)):
        for i in range(DOFS):
            band[t, 0, i, i] += _ROUNDING * band[t, 0, i, i] + _DAMPING[i]
    for t in range(len(band)):
        _invert_cholesky(band[t, 0])
        np.dot(band[t, 0], border[t].copy(), border[t])
        for k in range(1, min(3, len(band) - t)):
            np.dot(band[t, k].copy(), band[t, 0].T, band[t, k])
            _subtract(border[t + k], np.dot(band[t, k], border[t]))
            for j in range(1, k + 1):
                _subtract(band[t + j, k - j], np.dot(band[t, k], band[t, j].T))


@kernel
def _substitute_back(band: Array, right: Array) -> Array:
    solution = np.zeros(right.shape)
    for t in range(len(band) - 1, -1, -1):
        for k in range(1, min(3, len(band) - t)):
            for i in range(DOFS):
                for j in range(DOFS):
                    right[t, j] -= band[t, k, i, j] * solution[t + k, i]
        for i in range(DOFS):
            for j in range(DOFS):
                solution[t, j] += band[t, 0, i, j] * right[t, i]
    return solution


def _pose_covariances(band: Array) -> Array:
    """The diagonal blocks of the inverse, by Takahashi's recurrence. `ahead` is that of the next two frames."""
    covariances, ahead = np.empty((len(band), DOFS, DOFS), single), np.zeros((2 * DOFS, 2 * DOFS))
    for t in reversed(range(len(band))):
        gain = band[t, 1:].reshape(2 * DOFS, DOFS) @ band[t, 0]
        shared = -ahead @ gain
        own = band[t, 0].T @ band[t, 0] - gain.T @ shared
        covariances[t] = own = (own + own.T) / 2  # any asymmetry from rounding would grow with every frame
        ahead[DOFS:, DOFS:], ahead[:DOFS, :DOFS] = ahead[:DOFS, :DOFS].copy(), own
        ahead[DOFS:, :DOFS], ahead[:DOFS, DOFS:] = shared[:DOFS], shared[:DOFS].T
    return covariances
