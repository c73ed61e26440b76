"""A heel or a toe that is low, and nearly still, stays where it is. On a treadmill none is, and nothing is held."""

import numpy as np

from posefold.body.skeleton import FEET, POINTS
from posefold.fitting.jacobians import XYZ, Residuals, cauchy
from posefold.fitting.window import Window

_SOLES = np.array([POINTS.index(name) for name in FEET])
_FEATURES = (4 * _SOLES[:, None] + XYZ).ravel()
_STEPS = np.arange(2)
_LOW_MM, _STILL_MM_S, _OVER_S = 80.0, 100.0, 0.04


def planted_residuals(window: Window) -> Residuals:
    """The steps of the soles' ends from one frame to the next."""
    starts, soles = window.runs(2), window.body.markers[:, _SOLES, :3]
    reach = max(round(_OVER_S * window.scene.fps), 1) - 1
    before, after = np.maximum(starts - reach, 0), np.minimum(starts + 1 + reach, len(soles) - 1)
    seconds = window.seconds[after] - window.seconds[before]
    speeds = np.linalg.norm(soles[after] - soles[before], axis=2) / seconds[:, None]
    heights = soles[starts] @ window.scene.up
    is_planted = (cauchy(speeds, _STILL_MM_S) * cauchy(heights - heights.min(axis=1, keepdims=True), _LOW_MM)) ** 2
    steps = (soles[starts + 1] - soles[starts]).ravel()
    return Residuals(
        starts.repeat(len(_FEATURES)),
        steps,
        is_planted.repeat(3) * window.scene.fps / window.settings.planted_mm_s,
        np.tile(_FEATURES[:, None], (len(starts), 2)),
        np.tile([-1.0, 1.0], (len(steps), 1)),
        _STEPS,
    )
