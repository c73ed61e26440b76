"""Naming the action in each frame of a finished motion.

A hidden Markov model has a state for each moment of each action, and one for `other`. A path must go through an
action's moments in order, at any pace within wide limits, so a pose that merely resembles a stride is no walk.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel
from posefold.body.heading import Z_UP
from posefold.data.motion import Motion
from posefold.data.stretches import stretches
from posefold.formats.labels import OTHER_ACTION
from posefold.manifolds.action import PLACES, Action
from posefold.manifolds.traits import TRAIT_BONES, traits_of

_HZ = 30
# At an action's usual pace a path goes on by 2.5 states a step. Any from 1 to 6 are free: 0.4 to 2.4 times that pace.
_USUAL_STEP, _LONGEST_STEP, _STATES_RANGE = 2.5, 6, (12, 300)


def _by_trait(spine: object, legs: object, arms: object, airborne: object, stepping: object) -> Array:
    return np.array([spine, *[legs] * 4, *[arms] * 4, airborne, stepping])


_VOTES = _by_trait(1, 2, 2, 3, 3)
_TOTAL_VOTES, _TAILS = int(_VOTES.sum()), 4
# Nobody is expected to follow an action more closely than this, least of all in how far they turn their legs out.
_LEAST_SPREADS = _by_trait([0.2] * 3, [0.07, 0.28, 0.07], [0.16] * 3, [0.14] * 3, [0.15] * 3)
_OWN_SPREAD_SHARE = 0.65  # heavy tails allow for the rest
# `other` is any motion at all, so an action wins only where it says more than this does.
_ANY_LEG, _ANY_ARM = [[0.2, 0, -0.8], [-0.2, 0, -0.8]], [[0, 0, -0.7], [0.4, 0, -0.3]]
_ANYTHING = np.array([[0, 0, 0.9], *_ANY_LEG * 2, *_ANY_ARM * 2, [0, 0, 0.1], [0, 0, 0.6]])
_ANY_SPREADS = _by_trait(0.35, 0.45, 0.57, 0.3, 0.5)[:, None].repeat(3, axis=1)
# Costs are negative log likelihoods: of a step of `other`, of a step without progress, of a one-off action that the
# recording cuts off, and of feet that stay down where an action flies, or stay put where a cycle steps.
_OTHER_COST, _CYCLE_PAUSE_COST, _PAUSE_COST, _CUT_COST, _IDLE_FEET_COST = -0.55, 2.0, 0.5, 24.0, 20.0
_ENDS_SHARE = 0.2  # a one-off action is entered within this share of its start, and left within this of its end
_AIRBORNE, _STEPPING = len(TRAIT_BONES), len(TRAIT_BONES) + 1


class Naming(NamedTuple):
    """By frame: the action, which is "" in a gap, and the place on its manifold."""

    names: list[str]
    places: Array


class _Model(NamedTuple):
    """By state, with `other` last. Each style of each action has the states from its `starts` to the next's."""

    means: Array
    precisions: Array
    constants: Array
    starts: Array
    is_cyclic: Array


def name_actions(motion: Motion, up: Array, actions: list[Action], change_cost: float, leeway: float = 1.0) -> Naming:
    """`change_cost` is the log likelihood that a change of action must gain. With more `leeway`, less is `other`."""
    owners, styles = zip(*((action, style) for action in actions for style in _styles(action)), strict=True)
    counts = np.clip([round(action.seconds * _HZ * _USUAL_STEP) for action in owners], *_STATES_RANGE)
    places = [np.arange(count) * PLACES // count for count in counts]
    model, states = _model(owners, styles, places, leeway), np.full(len(motion.joints), -1)
    for frames in stretches(np.isfinite(motion.joints.sum(axis=(1, 2)))):
        times = motion.times[frames]
        steps = np.rint((times - times[0]) * _HZ).astype(int)
        poses = motion.at(np.minimum(times[0] + np.arange(steps[-1] + 1) / _HZ, times[-1]))
        states[frames] = _likeliest_path(traits_of(poses, up, _HZ), model, change_cost)[steps]
    names = np.array([action.name for action in owners] + [OTHER_ACTION], object).repeat([*counts, 1])
    return Naming(np.where(states < 0, "", names[states]).tolist(), np.concatenate([*places, [0]])[states])


def _model(actions: Sequence[Action], styles: Sequence[Array], places: list[Array], leeway: float) -> _Model:
    means, spreads = np.concatenate([style[:, at] for style, at in zip(styles, places, strict=True)], axis=1)
    means = np.append(means, [_ANYTHING], axis=0)
    spreads = np.append(np.hypot(_OWN_SPREAD_SHARE * spreads, _LEAST_SPREADS), [_ANY_SPREADS], axis=0)
    # A direction has two degrees of freedom, and the feet's traits one each.
    logs = np.log(spreads)
    constants = np.hstack([2 * logs[:, :_AIRBORNE].mean(axis=2), logs[:, _AIRBORNE:, 2]]) @ _VOTES / _TOTAL_VOTES
    constants[-1] += _OTHER_COST + 2 * np.log(leeway)
    starts, is_cyclic = np.cumsum([0, *map(len, places)]), np.array([action.cyclic for action in actions])
    return _Model(means, spreads**-2 / _TAILS, constants, starts, is_cyclic)


def _styles(action: Action) -> Array:
    """An action file from before there were any has its mean poses, and does not know what the feet do."""
    if action.traits is not None:
        return action.traits
    means = traits_of(action.poses, Z_UP, PLACES / action.seconds)
    means[:, _AIRBORNE:] = _ANYTHING[_AIRBORNE:]
    spreads = np.append(action.spread[TRAIT_BONES] / np.sqrt(3), _ANY_SPREADS[_AIRBORNE:, 0])
    return np.array([[means, np.broadcast_to(spreads[:, None], means.shape)]])


@kernel
def _likeliest_path(traits: Array, model: _Model, change_cost: float) -> Array:
    """Viterbi's, as a state for each step."""
    starts, is_cyclic, other = model.starts, model.is_cyclic, len(model.means) - 1
    done = np.full(other + 1, -1.0)  # the share of a one-off action that lies before each of its states
    for action in range(len(is_cyclic)):
        for state in range(starts[action], starts[action] if is_cyclic[action] else starts[action + 1]):
            done[state] = (state - starts[action]) / (starts[action + 1] - starts[action] - 1)
    # How many states back each came from; or -1 for a change, from that step's `exits`.
    moves, exits = np.empty((len(traits), other + 1), np.int8), np.empty(len(traits), np.int64)
    totals = _CUT_COST * np.maximum(done, 0)
    for step in range(len(traits)):
        before, exits[step] = totals.copy(), other
        for state in range(other):
            if before[state] < before[exits[step]] and (done[state] < 0 or done[state] >= 1 - _ENDS_SHARE):
                exits[step] = state
        changed = before[exits[step]] + change_cost
        totals[other], moves[step, other] = min(before[other], changed), -int(changed < before[other])
        for action in range(len(is_cyclic)):
            first, count, cyclic = starts[action], starts[action + 1] - starts[action], is_cyclic[action]
            for state in range(first, first + count):
                least, move = before[state] + (_CYCLE_PAUSE_COST if cyclic else _PAUSE_COST), 0
                for back in range(1, (_LONGEST_STEP if cyclic else min(_LONGEST_STEP, state - first)) + 1):
                    total = before[state - back + (count if state - back < first else 0)]
                    if total < least:
                        least, move = total, back
                if changed < least and done[state] <= _ENDS_SHARE:
                    least, move = changed, -1
                unstepped = max(model.means[state, _STEPPING, 2] - traits[step, _STEPPING, 2] - 0.6, 0.0) * cyclic
                totals[state], moves[step, state] = least + _IDLE_FEET_COST * unstepped**2, move
        for state in range(other + 1):
            totals[state] += _cost(traits[step], model, state)
    path, state = np.empty(len(traits), np.int64), int(np.argmin(totals + _CUT_COST * (done >= 0) * (1 - done)))
    for step in range(len(traits) - 1, -1, -1):
        path[step], move = state, moves[step, state]
        if move < 0:
            state = exits[step]
        elif move:
            action = int(np.sum(starts <= state)) - 1
            state = starts[action] + (state - starts[action] - move) % (starts[action + 1] - starts[action])
    return path


@inner_kernel
def _cost(seen: Array, model: _Model, state: int) -> float:
    """Each trait follows Student's t, whose heavy tails let one limb do something else."""
    product = 1.0
    for trait in range(len(seen)):
        term = 1.0
        for axis in range(3):
            term += (seen[trait, axis] - model.means[state, trait, axis]) ** 2 * model.precisions[state, trait, axis]
        for _ in range(_VOTES[trait]):
            product *= term
    unflown = max(model.means[state, _AIRBORNE, 2] - seen[_AIRBORNE, 2] - 0.3, 0.0)
    return model.constants[state] + (_TAILS + 2) / 2 * np.log(product) / _TOTAL_VOTES + _IDLE_FEET_COST * unflown**2
