"""Someone who stands still has nearly straight knees, unless they are clearly bent.

Cameras in front of a person barely see how far the knees are ahead of the hips. This settles it as a lab's static
trial does, and the body's shape carries that into the rest of the recording. Views from the side outweigh it.
"""

import numpy as np

from posefold.body.segments import dofs_of
from posefold.body.skeleton import JOINTS, LEFT_HIP
from posefold.fitting.jacobians import FIRST_DOF, Residuals, cauchy
from posefold.fitting.window import Window

_KNEES = np.array(dofs_of("left_shank", "right_shank"))
_STILL_MM_S, _CLEARLY_BENT_RAD = 100.0, np.radians(15)


def standing_residuals(window: Window) -> Residuals:
    """Each knee's flexion."""
    flexions = window.poses[:, _KNEES]
    speeds = np.linalg.norm(window.velocities[:, LEFT_HIP : len(JOINTS)], axis=2).max(axis=1, keepdims=True)
    weights = (cauchy(speeds, _STILL_MM_S) * cauchy(flexions, _CLEARLY_BENT_RAD)) ** 2
    return Residuals(
        np.arange(len(flexions)).repeat(2),
        flexions.ravel(),
        weights.ravel() / window.settings.standing_knee_rad,
        np.tile(FIRST_DOF + _KNEES, len(flexions))[:, None],
        np.ones((flexions.size, 1)),
        np.zeros(1, int),
    )
