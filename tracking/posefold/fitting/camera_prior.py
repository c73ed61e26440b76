"""How firmly the fit holds each camera's turn and lag to its calibration."""

import numpy as np

from posefold.arrays import Array
from posefold.fitting.jacobians import cauchy
from posefold.fitting.window import Window

_HELD, _KNOCKED_SHARE, _LEAST_TRAVEL_MM = 1e18, 0.7, 500.0


def correction_information(windows: list[Window], halves: list[tuple[Array, Array]]) -> Array:
    """The prior's diagonal, given the information and the gradient that each half of the recording has of them.

    Turning every camera a little is nearly the same as moving the person, so turns are held tightly, unless one
    camera alone explains most of the disagreement in both halves: that one was knocked. A lag is let go as far as both
    halves bear it out, so that a camera which is out of sync is blamed rather than all the rest.
    """
    window = windows[0]
    corrections, settings = window.constants.corrections, window.settings
    if len(corrections) == 1 or not (settings.camera_turn_rad or settings.clock_lag_s):
        return np.full(corrections.shape, _HELD)
    stiffness = np.full(corrections.shape, settings.camera_turn_rad**-2)
    # A half in which nothing moves keeps the present lag.
    lags = np.array([corrections[:, 2] - g[2::3] / (np.diag(h)[2::3] + window.scene.fps**2) for h, g in halves])
    borne_out = (lags * np.sign(corrections[:, 2])).min(axis=0).clip(0)
    stiffness[:, 2] = (cauchy(borne_out, settings.clock_lag_s) / settings.clock_lag_s) ** 2
    if len(corrections) == 2:  # there is no majority, and the first keeps the clock
        stiffness[0, 2] = _HELD
        return stiffness
    if np.linalg.norm(np.ptp(np.concatenate([each.poses[:, :3] for each in windows]), axis=0)) < _LEAST_TRAVEL_MM:
        return stiffness  # on one spot, the body model errs alike in both halves, and just as a turn would
    blamed = {_knocked(corrections, stiffness, *half) for half in halves}
    if len(blamed) == 1 and None not in blamed:
        stiffness[blamed.pop(), :2] /= 100
    return stiffness


def _knocked(corrections: Array, stiffness: Array, information: Array, gradient: Array) -> int | None:
    turns = np.arange(corrections.size).reshape(-1, 3)[:, :2]
    pull, information = information @ corrections.ravel() - gradient, information + np.diag(stiffness.ravel()) / 200

    def explained(unknowns: Array) -> float:
        return pull[unknowns] @ np.linalg.solve(information[np.ix_(unknowns, unknowns)], pull[unknowns])

    by_camera = [explained(own) for own in turns]
    return int(np.argmax(by_camera)) if max(by_camera) > _KNOCKED_SHARE * explained(turns.ravel()) else None
