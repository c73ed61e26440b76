"""The best path over a coarse torus through a whole pass (Viterbi), which no filter can know as it goes.

It settles front against back, left leg against right, and both velocities.
"""

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.manifolds.action import PLACES
from posefold.manifolds.torus import TABLE_VIEWS

_VIEWS, _PHASES = 36, 32
_LOOKS_PER_CYCLE = 10
_PHASE_STEPS = np.arange(8)
# A person's pace lies within about this factor of the action's, unless they stand, which costs more if they travel.
_PACE_SPREAD, _STANDING_COST, _GLIDING_COST = 0.3, 0.8, 4.0
_PACE_CHANGE_COST, _TURN_COST = 0.5, 0.5
_FASTEST_TURN = 3
_LOOKS_AT_ONCE = 256
# A silhouette's cost is this many times the logarithm of its squared miss, as for noise of unknown size.
SHAPE_WEIGHT = 6.0
TRAVEL_WEIGHT = 8.0


def survey(features: Array, travel: Array, table: Array, frames_per_cycle: float) -> Array:
    """View and phase in each frame, in turns and not wrapped. `table` is that of one elevation."""
    count = max(2, round((len(features) - 1) / frames_per_cycle * _LOOKS_PER_CYCLE) + 1)
    times = np.linspace(0, len(features) - 1, count)
    looks = np.rint(times).astype(int)
    paces = _PHASE_STEPS / _PHASES * frames_per_cycle / (times[1] - times[0])
    step_costs = np.empty((count, len(paces)), np.float32)
    step_costs[:, 0] = _STANDING_COST + _GLIDING_COST * np.vecdot(travel[looks], travel[looks])
    step_costs[:, 1:] = 0.25 * (np.log(paces[1:]) / _PACE_SPREAD) ** 2
    totals = np.zeros((len(_PHASE_STEPS), _VIEWS, _PHASES), np.float32)
    choices = np.empty((count, *totals.shape), np.uint8)
    for first in range(0, count, _LOOKS_AT_ONCE):
        some = slice(first, first + _LOOKS_AT_ONCE)
        costs = coarse_costs(features[looks[some]], travel[looks[some]], table)
        _advance(totals, costs, step_costs[some], choices[some])
    path = _trace_back(totals, choices) / (_VIEWS, _PHASES)
    return np.column_stack([np.interp(np.arange(len(features)), times, turns) for turns in path.T])


def coarse_costs(features: Array, travel: Array, table: Array) -> Array:
    """(frames, views, phases)."""
    cells = table[:: TABLE_VIEWS // _VIEWS, :: PLACES // _PHASES].reshape(_VIEWS * _PHASES, -1)
    squared = np.vecdot(features, features)[:, None] + np.vecdot(cells, cells) - 2 * features @ cells.T
    views = 2 * np.pi * np.arange(_VIEWS) / _VIEWS
    agreement = (travel @ [np.cos(views), np.sin(views)]).astype(np.float32)
    shape_costs = SHAPE_WEIGHT * np.log(squared.clip(0) + 1).reshape(-1, _VIEWS, _PHASES)
    return shape_costs - TRAVEL_WEIGHT * agreement[..., None]


@kernel
def _advance(totals: Array, costs: Array, step_costs: Array, choices: Array) -> None:
    """A state is the step that the phase has just made, a view and a phase. Its choice packs the last step and turn."""
    steps, turns = len(totals), 2 * _FASTEST_TURN + 1
    paced, paced_from = np.empty((_VIEWS, _PHASES), np.float32), np.empty((_VIEWS, _PHASES), np.int32)
    best, best_from = np.empty(_PHASES, np.float32), np.empty(_PHASES, np.int32)
    for look in range(len(costs)):
        before = totals - totals.min()
        for step in range(steps):
            paced[:] = 1e30
            for last in range(max(step - 2, 0), min(step + 3, steps)):
                change = single(_PACE_CHANGE_COST * (step - last) ** 2)
                for view in range(_VIEWS):
                    _keep_least(before[last, view], change, last * turns, paced[view], paced_from[view])
            for view in range(_VIEWS):
                best[:] = 1e30
                for turn in range(turns):
                    turning = single(_TURN_COST * (turn - _FASTEST_TURN) ** 2)
                    _keep_least(paced[(view + _FASTEST_TURN - turn) % _VIEWS], turning, turn, best, best_from)
                for phase in range(_PHASES):
                    turn, reached = best_from[phase], (phase + step) % _PHASES
                    totals[step, view, reached] = best[phase] + step_costs[look, step] + costs[look, view, reached]
                    choices[look, step, view, reached] = (
                        paced_from[(view + _FASTEST_TURN - turn) % _VIEWS, phase] + turn
                    )


@inner_kernel
def _keep_least(totals: Array, extra: float, label: int, least: Array, labels: Array) -> None:
    for n in range(len(totals)):
        total = totals[n] + extra
        labels[n] += np.int32(total < least[n]) * (np.int32(label) - labels[n])
        least[n] = min(least[n], total)


@kernel
def _trace_back(totals: Array, choices: Array) -> Array:
    step, cell = divmod(totals.argmin(), _VIEWS * _PHASES)
    view, phase = divmod(cell, _PHASES)
    path = np.empty((len(choices), 2))
    for look in range(len(choices) - 1, -1, -1):
        path[look, 0], path[look, 1] = view, phase
        last, turn = divmod(np.int64(choices[look, step, view % _VIEWS, phase % _PHASES]), 2 * _FASTEST_TURN + 1)
        step, view, phase = last, view + _FASTEST_TURN - turn, phase - step
    return path
