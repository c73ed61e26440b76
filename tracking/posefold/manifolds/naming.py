"""Naming the action in each frame of a finished motion, by how its limbs point and how they turn."""

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import directions_of
from posefold.body.skeleton import Bone
from posefold.data.motion import Motion
from posefold.data.stretches import cheapest_choices, stretches
from posefold.formats.labels import OTHER_ACTION
from posefold.manifolds.action import Action

_LIMBS, _PLACES_APART = slice(Bone.LEFT_THIGH, None), 4
# In radians, and radians a second: nobody is expected to follow an action more closely.
_LEAST_SPREAD, _LEAST_TURN_SPREAD = 0.2, 1.5
_ANY_TURN_SPREAD, _TURN_WEIGHT = 2.0, 0.8
_OTHER_LIKELIHOOD = -0.55


def name_actions(motion: Motion, actions: list[Action], change_cost: float) -> list[str]:
    """Each action is held to its own spread, so a loose one such as a punch needs no close match. A gap has no name.

    `change_cost` is the log likelihood, summed over frames, that a change of action must gain.
    """
    names, known = [""] * len(motion.joints), [*(action.name for action in actions), OTHER_ACTION]
    for frames in stretches(np.isfinite(motion.joints.sum(axis=(1, 2)))):
        directions = directions_of(motion.joints[frames])[:, _LIMBS]
        turns = np.gradient(directions, axis=0) * motion.fps if len(directions) > 1 else 0 * directions
        columns = [_likelihoods(action, directions, turns) for action in actions]
        likelihoods = np.column_stack([*columns, np.full(len(directions), _OTHER_LIKELIHOOD)])
        names[frames] = [known[index] for index in cheapest_choices(-likelihoods, change_cost)]
    return names


def _likelihoods(action: Action, directions: Array, turns: Array) -> Array:
    """At the best place for each frame."""
    table = action.whole_body.directions[::_PLACES_APART, _LIMBS]
    table_turns = np.gradient(table, axis=0) * len(table) / action.seconds
    spread = np.hypot(action.spread[_LIMBS], _LEAST_SPREAD)
    turn_spread = np.hypot(0.7 * np.sqrt((table_turns**2).sum(axis=2).mean(axis=0)), _LEAST_TURN_SPREAD)
    by_place = [
        _log_density(directions - pointing, spread) + _TURN_WEIGHT * _log_density(turns - turning, turn_spread)
        for pointing, turning in zip(table, table_turns, strict=True)
    ]
    return np.max(by_place, axis=0) - _TURN_WEIGHT * _log_density(turns, _ANY_TURN_SPREAD)


def _log_density(misses: Array, spread: Array | float) -> Array:
    """The mean over the bones, with heavy tails."""
    return -2 * np.log(spread + np.vecdot(misses, misses) / spread).mean(axis=1)
