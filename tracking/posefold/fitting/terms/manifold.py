"""The limbs point as they do at this place on the action's manifold, in this person's style."""

import numpy as np

from posefold.body.skeleton import BONE_ENDS, Bone
from posefold.fitting.jacobians import XYZ, Residuals, fading
from posefold.fitting.window import Window

_REACH = 4  # in spreads
_LIMB_ENDS = BONE_ENDS[Bone.LEFT_THIGH :]


def manifold_residuals(window: Window) -> Residuals:
    """Each limb bone's far end from where it is expected, given its near one."""
    assert window.expected_limbs is not None
    frames, bones = np.nonzero(np.isfinite(window.expected_limbs[..., 0]))
    expected, ends, markers = window.expected_limbs[frames, bones], _LIMB_ENDS[bones], window.body.markers
    misses = markers[frames, ends[:, 1], :3] - markers[frames, ends[:, 0], :3] - expected[:, :3]
    spreads = expected[:, 3]
    weights = window.settings.manifold_weight * fading(np.linalg.norm(misses, axis=1), _REACH * spreads) / spreads
    features = (4 * ends[:, None] + XYZ[:, None]).reshape(-1, 2)
    gradients = np.tile([-1.0, 1.0], (len(features), 1))
    return Residuals(frames.repeat(3), misses.ravel(), weights.repeat(3), features, gradients, np.zeros(2, int))
