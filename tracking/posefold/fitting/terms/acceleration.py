"""The body accelerates little. The loss is robust, so that a landing or the top of a jump keeps its shape."""

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import sphere
from posefold.body.segments import DOFS, JOINT_ANGLES
from posefold.body.skeleton import JOINTS, POINTS, SIDES
from posefold.fitting.jacobians import FIRST_DOF, XYZ, Residuals, cauchy
from posefold.fitting.window import Window

_MARKERS = np.array([
    *range(1, len(JOINTS)), POINTS.index("sacrum"), POINTS.index("nose"),
    *(sphere(name, side) for name in ("toe", "fingers") for side in SIDES),
])  # fmt: skip
_STEPS = np.arange(3)
_REACH = 1.5  # in standard deviations


def acceleration_residuals(window: Window) -> Residuals:
    """The accelerations of markers all over the body."""
    markers, features = window.body.markers[:, _MARKERS, :3], 4 * _MARKERS[:, None] + XYZ
    return _accelerations(window, markers, features, window.settings.acceleration_mm_s2)


def angular_acceleration_residuals(window: Window) -> Residuals:
    """Those of the joint angles."""
    angles, features = window.poses[:, JOINT_ANGLES, None], FIRST_DOF + np.arange(DOFS)[JOINT_ANGLES]
    return _accelerations(window, angles, features, window.settings.angular_acceleration_rad_s2)


def _accelerations(window: Window, vectors: Array, features: Array, spread: float) -> Residuals:
    """Of vectors (frames, N, size), by divided differences, since a phone's frames may be unevenly spaced."""
    starts = window.runs(3)
    frames = starts[:, None] + _STEPS
    before, after = np.diff(window.seconds[frames]).T
    differences = 2 / np.column_stack([before * (before + after), -before * after, after * (before + after)])
    values = np.einsum("tk,tkns->tns", differences, vectors[frames])
    # With this root of Cauchy's weight the loss is like Huber's: a large acceleration costs in step with its size.
    weights = np.sqrt(cauchy(np.linalg.norm(values, axis=2), _REACH * spread)) / spread
    return Residuals(
        starts.repeat(features.size),
        values.ravel(),
        weights.repeat(vectors.shape[2]),
        np.tile(features.reshape(-1, 1), (len(starts), 3)),
        differences.repeat(features.size, axis=0),
        _STEPS,
    )
