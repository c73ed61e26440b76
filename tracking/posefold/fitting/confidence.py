"""How far each fitted point is likely to be from the truth."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posefold.arrays import Array
from posefold.body.skeleton import SHOWN_POINTS, other_side
from posefold.fitting.jacobians import XYZ
from posefold.fitting.normal_equations import NormalEquations
from posefold.geometry.camera import Camera

_FEATURES = (4 * np.arange(len(SHOWN_POINTS))[:, None] + XYZ).ravel()
# The fit's covariance takes observations as independent, and knows nothing of where a joint lies under the skin.
_LEAST_ERROR_MM, _PER_DEVIATION = 10.0, 2.0
# A limb that has slipped off its evidence shows only as a deviation over its usual one, somewhere near in time.
_UNUSUAL_TIMES, _BRIEF_S, _NEAR_S = 1.25, 0.05, 0.25
_MIRROR = [SHOWN_POINTS.index(other_side(name)) for name in SHOWN_POINTS]
UNSEEN_MM = 100.0  # the least error to expect of a point that is out of view


def deviations_of(equations: NormalEquations) -> Array:
    """(frames, SHOWN_POINTS), in millimetres, from the factorised equations of the fitted poses."""
    return np.sqrt(equations.variances(_FEATURES).reshape(-1, len(SHOWN_POINTS), 3).sum(axis=2).clip(0))


def expected_errors(deviations: Array, fps: float) -> Array:
    """In millimetres, from a recording's deviations. Gaps are NaN in both."""
    is_seen = np.isfinite(deviations[:, 0])
    if not is_seen.any():
        return deviations
    usual = np.median(deviations[is_seen], axis=0)
    # At a stretch's ends the deviation peaks for a frame or two, for want of neighbours, and that says little.
    lasting = _around(np.nan_to_num(deviations, nan=np.inf), round(_BRIEF_S * fps), np.inf).min(axis=2)
    nearby = _around(np.where(is_seen[:, None], lasting, 0), round(_NEAR_S * fps), 0).max(axis=2)
    unusual = np.maximum(nearby / (_UNUSUAL_TIMES * np.minimum(usual, usual[_MIRROR])), 1)
    return np.where(is_seen[:, None], np.hypot(_LEAST_ERROR_MM, _PER_DEVIATION * nearby * unusual**2), np.nan)


def _around(values: Array, reach: int, beyond: float) -> Array:
    padded = np.pad(values, [(reach, reach), (0, 0)], constant_values=beyond)
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def out_of_view(points: Array, cameras: list[Camera]) -> Array:
    """For each of the `points` (..., 3): whether it is in fewer than two pictures, or not in a lone camera's."""
    views = np.zeros(points.shape[:-1], int)
    for camera in cameras:
        pixels = camera.project(np.nan_to_num(points))
        is_ahead = points @ camera.rotation[2] + camera.translation[2] > 0
        views += is_ahead & ((pixels >= 0) & (pixels < camera.known_size)).all(axis=-1)
    return views < min(len(cameras), 2)
