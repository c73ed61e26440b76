"""How far each fitted point is likely to be from the truth."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import SHOWN_POINTS
from posefold.fitting.jacobians import XYZ
from posefold.fitting.normal_equations import NormalEquations

_FEATURES = (4 * np.arange(len(SHOWN_POINTS))[:, None] + XYZ).ravel()
# The fit's covariance takes observations as independent, and knows nothing of where a joint lies under the skin.
_LEAST_ERROR_MM, _PER_DEVIATION = 10.0, 3.0
_HALF_CONFIDENCE_MM = 50.0


def expected_errors(equations: NormalEquations) -> Array:
    """(frames, SHOWN_POINTS), in millimetres, from the factorised equations of the fitted poses."""
    variances = equations.variances(_FEATURES).reshape(-1, len(SHOWN_POINTS), 3).sum(axis=2)
    return np.sqrt(_LEAST_ERROR_MM**2 + _PER_DEVIATION**2 * variances.clip(0))


def confidence_of(expected_error_mm: Array) -> Array:
    """0 in a gap."""
    return np.nan_to_num(1 / (1 + (expected_error_mm / _HALF_CONFIDENCE_MM) ** 2))
