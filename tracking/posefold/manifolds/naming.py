"""Naming the action in each frame of a finished motion.

A hidden Markov model has a state for each moment of each action, and one for `other`. A path must go through an
action's moments in order, at any pace within wide limits, so a pose that merely resembles a stride is no walk.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posefold.arrays import Array, inner_kernel, kernel
from posefold.body.heading import Z_UP, body_axes
from posefold.body.kinematics import directions_of
from posefold.body.skeleton import Bone, bone_vectors
from posefold.data.motion import Motion
from posefold.data.stretches import stretches
from posefold.formats.labels import OTHER_ACTION
from posefold.geometry.rotations import normalised
from posefold.manifolds.action import PLACES, Action, lowest_ankles

_HZ = 30
# At an action's usual pace a path goes on by 2.5 states a step. Any from 1 to 6 are free: 0.4 to 2.4 times that pace.
_USUAL_STEP, _LONGEST_STEP, _STATES_RANGE = 2.5, 6, (12, 300)
# The legs and the spine are held against the vertical, and the arms against the trunk, so leaning changes little.
_UPRIGHT = [Bone.SPINE, Bone.LEFT_THIGH, Bone.LEFT_SHANK, Bone.RIGHT_THIGH, Bone.RIGHT_SHANK]
_ARMS = list(range(Bone.LEFT_UPPER_ARM, len(Bone)))
# For those bones, and then for the feet's lift. Nobody is expected to follow an action more closely than the spreads.
_WEIGHTS = np.array([0.5, *[1.0] * 4, *[0.5] * 4, 1.0]) / 7.5
_LEAST_SPREADS = np.array([0.3, *[0.15] * 4, *[0.3] * 4, 0.1])
_GROUND_WITHIN_S = 1.0
# Costs are negative log likelihoods of one step.
_OTHER_COST, _CYCLE_PAUSE_COST, _PAUSE_COST = -0.9, 2.0, 0.0
_ENDS_SHARE = 0.2  # a one-off action is entered within this share of its start, and left within this of its end


class Naming(NamedTuple):
    """By frame: the action, which is "" in a gap, and the place on its manifold."""

    names: list[str]
    places: Array


def name_actions(motion: Motion, up: Array, actions: list[Action], change_cost: float) -> Naming:
    """`change_cost` is what a change of action must gain, as the log likelihood of so many steps."""
    counts = np.clip([round(action.seconds * _HZ * _USUAL_STEP) for action in actions], *_STATES_RANGE)
    places = [np.arange(count) * PLACES // count for count in counts]
    means = [_features(action.poses, Z_UP, action.lifts)[at] for action, at in zip(actions, places, strict=True)]
    spreads = [np.hypot([*action.spread[_UPRIGHT + _ARMS], 0], _LEAST_SPREADS) for action in actions]
    model = np.concatenate(means), np.array(spreads), np.cumsum([0, *counts]), np.array([a.cyclic for a in actions])
    name_of_state = np.array([action.name for action in actions] + [OTHER_ACTION], object).repeat([*counts, 1])
    states = np.full(len(motion.joints), -1)
    for frames in stretches(np.isfinite(motion.joints.sum(axis=(1, 2)))):
        times = motion.times[frames]
        steps = np.rint((times - times[0]) * _HZ).astype(int)
        poses = motion.at(np.minimum(times[0] + np.arange(steps[-1] + 1) / _HZ, times[-1]))
        features = _features(poses, up, _lifts(poses, up))
        states[frames] = _likeliest_path(features, *model, change_cost)[steps]
    return Naming(np.where(states < 0, "", name_of_state[states]).tolist(), np.concatenate([*places, [0]])[states])


def _lifts(poses: Array, up: Array) -> Array:
    """Over the lowest that an ankle gets at about that time, which also serves on a step or a slope."""
    heights, reach = lowest_ankles(poses, up), round(_GROUND_WITHIN_S * _HZ)
    return heights - sliding_window_view(np.pad(heights, reach, "edge"), 2 * reach + 1).min(axis=1)


def _features(poses: Array, up: Array, lifts: Array) -> Array:
    """(poses, 10, 3), whatever the person's build, place and heading."""
    upright = normalised(bone_vectors(poses)[:, _UPRIGHT]) @ body_axes(poses, up, steady=True)
    return np.concatenate([upright, directions_of(poses)[:, _ARMS], lifts[:, None, None] * Z_UP], axis=1)


@kernel
def _likeliest_path(
    features: Array, means: Array, spreads: Array, starts: Array, is_cyclic: Array, change_cost: float
) -> Array:
    """Viterbi's. Each action's states run from its `starts` to the next's, and the last state is `other`."""
    other = len(means)
    # How many states back each came from; or -1 for a change, from that step's `best_exit`.
    moves, best_exit = np.empty((len(features), other + 1), np.int8), np.empty(len(features), np.int64)
    is_exit, totals = np.ones(other + 1, np.bool_), np.zeros(other + 1)
    for step in range(len(features)):
        before = totals.copy()
        best_exit[step] = np.argmin(np.where(is_exit, before, 1e18))
        changed = before[best_exit[step]] + change_cost
        for action in range(len(is_cyclic)):
            first, count, cyclic = starts[action], starts[action + 1] - starts[action], is_cyclic[action]
            for place in range(count):
                least, move = before[first + place] + (_CYCLE_PAUSE_COST if cyclic else _PAUSE_COST), 0
                for back in range(1, (_LONGEST_STEP if cyclic else min(_LONGEST_STEP, place)) + 1):
                    if before[first + (place - back) % count] < least:
                        least, move = before[first + (place - back) % count], back
                if changed < least and (cyclic or place <= _ENDS_SHARE * count):
                    least, move = changed, -1
                totals[first + place] = least + _cost(features[step], means[first + place], spreads[action])
                moves[step, first + place] = move
                is_exit[first + place] = cyclic or place >= (1 - _ENDS_SHARE) * (count - 1)
        totals[other], moves[step, other] = min(before[other], changed) + _OTHER_COST, -int(changed < before[other])
    path = np.full(len(features), np.argmin(totals))
    for step in range(len(features) - 1, 0, -1):
        state, move = path[step], moves[step, path[step]]
        if move <= 0:
            path[step - 1] = best_exit[step] if move else state
        else:
            action = np.searchsorted(starts, state, side="right") - 1
            path[step - 1] = starts[action] + (state - starts[action] - move) % (starts[action + 1] - starts[action])
    return path


@inner_kernel
def _cost(seen: Array, mean: Array, spreads: Array) -> float:
    """With heavy tails, so that one limb may do something else."""
    total = 0.0
    for n in range(len(spreads)):
        squared = (seen[n, 0] - mean[n, 0]) ** 2 + (seen[n, 1] - mean[n, 1]) ** 2 + (seen[n, 2] - mean[n, 2]) ** 2
        total += 2 * _WEIGHTS[n] * np.log(spreads[n] + squared / spreads[n])
    return total
