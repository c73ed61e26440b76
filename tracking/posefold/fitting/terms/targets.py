"""The body's points lie at given places: a start pose, a triangulation, or another method's result."""

import numpy as np

from posefold.fitting.jacobians import Residuals
from posefold.fitting.window import Window

_NOISE_MM = 5.0


def target_residuals(window: Window) -> Residuals:
    targets = np.empty((len(window.frames), 0, 3)) if window.targets is None else window.targets
    frames, markers, axes = np.nonzero(np.isfinite(targets))
    values = window.body.markers[frames, markers, axes] - targets[frames, markers, axes]
    weights, ones = np.full(len(values), 1 / _NOISE_MM), np.ones((len(values), 1))
    return Residuals(frames, values, weights, (4 * markers + axes)[:, None], ones, np.zeros(1, int))
