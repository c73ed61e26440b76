"""The joints keep within their limits, and near poses that people are known to take."""

import numpy as np

from posefold.body.segments import DOFS, JOINT_ANGLES, JOINT_LIMITS
from posefold.fitting.jacobians import FIRST_DOF, Residuals
from posefold.fitting.window import Window
from posefold.manifolds.pose_prior import built_in_prior

_FEATURES = FIRST_DOF + np.arange(DOFS)[JOINT_ANGLES]


def limit_residuals(window: Window) -> Residuals:
    """By how much each joint angle that is out of its range is so."""
    angles = window.poses[:, JOINT_ANGLES]
    excess = angles - angles.clip(*JOINT_LIMITS.T)
    frames, dofs = np.nonzero(excess)
    weights, ones = np.full(len(frames), 1 / window.settings.limit_rad), np.ones((len(frames), 1))
    return Residuals(frames, excess[frames, dofs], weights, _FEATURES[dofs, None], ones, np.zeros(1, int))


def pose_prior_residuals(window: Window) -> Residuals:
    """The joint angles' departure from the likely ones, whitened."""
    angles = window.poses[:, JOINT_ANGLES]
    mean, whitening = built_in_prior()
    values = ((angles - mean) @ whitening.T).ravel()
    return Residuals(
        np.arange(len(angles)).repeat(len(_FEATURES)),
        values,
        np.full(len(values), window.settings.pose_prior_weight),
        np.tile(_FEATURES, (len(values), 1)),
        np.tile(whitening, (len(angles), 1)),
        np.zeros(len(_FEATURES), int),
    )
