"""How far each fitted point is likely to be from the truth."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posefold.arrays import Array
from posefold.body.skeleton import SHOWN_POINTS, other_side
from posefold.fitting.jacobians import XYZ
from posefold.fitting.normal_equations import NormalEquations

_FEATURES = (4 * np.arange(len(SHOWN_POINTS))[:, None] + XYZ).ravel()
# The fit's covariance takes observations as independent, and knows nothing of where a joint lies under the skin.
_LEAST_ERROR_MM, _PER_DEVIATION = 10.0, 2.0
# A limb that has slipped off its evidence shows only as a deviation over its usual one, somewhere near in time.
_UNUSUAL_TIMES, _NEAR_S = 1.25, 0.2
_MIRROR = [SHOWN_POINTS.index(other_side(name)) for name in SHOWN_POINTS]
_HALF_CONFIDENCE_MM = 50.0


def deviations_of(equations: NormalEquations) -> Array:
    """(frames, SHOWN_POINTS), in millimetres, from the factorised equations of the fitted poses."""
    return np.sqrt(equations.variances(_FEATURES).reshape(-1, len(SHOWN_POINTS), 3).sum(axis=2).clip(0))


def expected_errors(deviations: Array, fps: float) -> Array:
    """In millimetres, from a recording's deviations. Gaps are NaN in both."""
    is_seen, reach = np.isfinite(deviations[:, 0]), round(_NEAR_S * fps)
    if not is_seen.any():
        return deviations
    usual = np.median(deviations[is_seen], axis=0)
    padded = np.pad(np.nan_to_num(deviations), [(reach, reach), (0, 0)])
    nearby = sliding_window_view(padded, 2 * reach + 1, axis=0).max(axis=2)
    unusual = np.maximum(nearby / (_UNUSUAL_TIMES * np.minimum(usual, usual[_MIRROR])), 1)
    return np.where(is_seen[:, None], np.hypot(_LEAST_ERROR_MM, _PER_DEVIATION * nearby * unusual**2), np.nan)


def confidence_of(expected_error_mm: Array) -> Array:
    """0 in a gap."""
    return np.nan_to_num(1 / (1 + (expected_error_mm / _HALF_CONFIDENCE_MM) ** 2))
