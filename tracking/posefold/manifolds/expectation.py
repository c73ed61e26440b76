"""Where a recognised action expects the limbs to be, in this person's own style."""

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_axes
from posefold.body.kinematics import directions_of
from posefold.body.skeleton import PELVIS, THORAX, Bone, bone_lengths
from posefold.data.motion import Motion
from posefold.geometry.rotations import normalised
from posefold.manifolds.action import Action
from posefold.manifolds.naming import Naming

_LIMBS = slice(Bone.LEFT_THIGH, None)
_FEWEST_FOR_A_STYLE, _LEAST_SPREAD, _NEARBY = 30, 0.03, np.arange(-5, 6)


def expected_limbs(motion: Motion, naming: Naming, actions: list[Action]) -> Array:
    """(frames, limb bones, 4): each bone's vector as the named action has it, and how closely this person follows that.

    Their mean departure from the action is their style, and is expected of them. NaN where no action is named.
    """
    expected, named = np.full((len(naming.names), len(Bone) - _LIMBS.start, 4), np.nan), np.array(naming.names)
    for action in actions:
        if len(frames := np.flatnonzero(named == action.name)) < _FEWEST_FOR_A_STYLE:
            continue
        joints, table = motion.joints[frames], action.whole_body.directions[:, _LIMBS]
        directions = directions_of(joints)[:, _LIMBS]
        typical, style = table[action.wrap(naming.places[frames, None] + _NEARBY)], np.zeros(table.shape[1:])
        for _ in range(2):
            nearest = np.linalg.norm(typical + style - directions[:, None], axis=3).sum(axis=2).argmin(axis=1)
            departures = directions - typical[np.arange(len(frames)), nearest]
            style = np.median(departures, axis=0)
        spread = np.median(np.linalg.norm(departures - style, axis=2), axis=0) + _LEAST_SPREAD
        lengths = bone_lengths(joints)[_LIMBS, None]
        axes = body_axes(joints, joints[:, THORAX] - joints[:, PELVIS], steady=True)
        expected[frames, :, :3] = lengths * normalised(directions - departures + style) @ axes.swapaxes(1, 2)
        expected[frames, :, 3] = lengths[:, 0] * spread
    return expected
