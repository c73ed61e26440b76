"""Naming the action in each frame of a finished motion, by how its limbs point and how they turn."""

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_axes
from posefold.body.kinematics import directions_of
from posefold.body.skeleton import PELVIS, THORAX, Bone, bone_lengths
from posefold.data.motion import Motion
from posefold.data.stretches import cheapest_choices, stretches
from posefold.formats.labels import OTHER_ACTION
from posefold.geometry.rotations import normalised
from posefold.manifolds.action import Action

_LIMBS, _PLACES_APART = slice(Bone.LEFT_THIGH, None), 4
# In radians, and radians a second: nobody is expected to follow an action more closely.
_LEAST_SPREAD, _LEAST_TURN_SPREAD = 0.2, 1.5
_ANY_TURN_SPREAD, _TURN_WEIGHT = 2.0, 0.8
_OTHER_LIKELIHOOD, _RESTING_COST, _LEAST_PACE = -0.55, 4.0, 0.2
_FEWEST_FOR_A_STYLE, _LEAST_STYLE_SPREAD, _NEARBY = 30, 0.03, np.arange(-5, 6)


def name_actions(motion: Motion, actions: list[Action], change_cost: float) -> list[str]:
    """Each action is held to its own spread, so a loose one such as a punch needs no close match. A gap has no name.

    `change_cost` is the log likelihood, summed over frames, that a change of action must gain.
    """
    names, known = [""] * len(motion.joints), [*(action.name for action in actions), OTHER_ACTION]
    for frames in stretches(np.isfinite(motion.joints.sum(axis=(1, 2)))):
        directions, turns = _limb_motion(motion.joints[frames], motion.fps)
        columns = [_likelihoods(action, directions, turns).max(axis=0) for action in actions]
        likelihoods = np.column_stack([*columns, np.full(len(directions), _OTHER_LIKELIHOOD)])
        names[frames] = [known[index] for index in cheapest_choices(-likelihoods, change_cost)]
    return names


def expected_limbs(motion: Motion, names: list[str], actions: list[Action]) -> Array:
    """(frames, limb bones, 4): each bone's vector as the named action has it, and how closely this person follows that.

    Their mean departure from the action is their style, and is expected of them. NaN where no action is named.
    """
    expected, named = np.full((len(names), len(Bone) - _LIMBS.start, 4), np.nan), np.array(names)
    for action in actions:
        if len(frames := np.flatnonzero(named == action.name)) < _FEWEST_FOR_A_STYLE:
            continue
        joints, table = motion.joints[frames], action.whole_body.directions[:, _LIMBS]
        directions, turns = _limb_motion(joints, motion.fps)
        nearby = action.wrap(_PLACES_APART * _likelihoods(action, directions, turns).argmax(axis=0)[:, None] + _NEARBY)
        typical, style = table[nearby], np.zeros(table.shape[1:])
        for _ in range(2):
            nearest = np.linalg.norm(typical + style - directions[:, None], axis=3).sum(axis=2).argmin(axis=1)
            departures = directions - typical[np.arange(len(frames)), nearest]
            style = np.median(departures, axis=0)
        spread = np.median(np.linalg.norm(departures - style, axis=2), axis=0) + _LEAST_STYLE_SPREAD
        lengths = bone_lengths(joints)[_LIMBS, None]
        axes = body_axes(joints, joints[:, THORAX] - joints[:, PELVIS], steady=True)
        expected[frames, :, :3] = lengths * normalised(directions - departures + style) @ axes.swapaxes(1, 2)
        expected[frames, :, 3] = lengths[:, 0] * spread
    return expected


def _limb_motion(joints: Array, fps: float) -> tuple[Array, Array]:
    directions = directions_of(joints)[:, _LIMBS]
    return directions, np.gradient(directions, axis=0) * fps if len(directions) > 1 else 0 * directions


def _likelihoods(action: Action, directions: Array, turns: Array) -> Array:
    """(places, frames), at every few places."""
    table = action.whole_body.directions[::_PLACES_APART, _LIMBS]
    table_turns = np.gradient(table, axis=0) * len(table) / action.seconds
    spread = np.hypot(action.spread[_LIMBS], _LEAST_SPREAD)
    turn_spread = np.hypot(0.7 * np.sqrt((table_turns**2).sum(axis=2).mean(axis=0)), _LEAST_TURN_SPREAD)
    by_place = [
        _log_density(directions - pointing, spread) + _TURN_WEIGHT * _log_density(turns - turning, turn_spread)
        for pointing, turning in zip(table, table_turns, strict=True)
    ]
    # Standing looks like the middle of a stride, but an action never rests.
    pace = np.linalg.norm(turns, axis=2).mean(axis=1) / np.linalg.norm(table_turns, axis=2).mean()
    resting = _RESTING_COST * np.maximum(1 - pace / _LEAST_PACE, 0)
    return np.array(by_place) - resting - _TURN_WEIGHT * _log_density(turns, _ANY_TURN_SPREAD)


def _log_density(misses: Array, spread: Array | float) -> Array:
    """The mean over the bones, with heavy tails."""
    return -2 * np.log(spread + np.vecdot(misses, misses) / spread).mean(axis=1)
