"""Time warping: the phase, from 0 to 1, of every training frame in one typical repetition of the action.

Warping every fragment against every other, as TLE was first described, takes time that grows with the square of the
frames. Here each trial is warped against a template, and the template is then averaged from the warped trials.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d, uniform_filter1d

from posefold.arrays import Array, kernel
from posefold.manifolds.rbf import squared_distances

_TEMPLATE_STATES = 192
_ROUNDS = 4
# A pose alone does not say which way a limb swings, so its change over this many frames is compared too.
_VELOCITY_FRAMES = 5.0
_SHORTEST_CYCLE, _LONGEST_CYCLE = 18, 360
# A repeat is this much closer than the frames half a cycle away, in squared distance.
_REPEAT_SHARE = 0.3
_MOMENT_FRAMES = 15
_SEARCHED_FRAMES = 3000
_REST_SHARE = 0.35
# A cycle may stall. A one-off may not, or a trial that is unlike the rest would pile up at one phase.
_CYCLE_PACE_COST, _ONE_OFF_PACE_COST = 0.05, 0.6
_STALLED_PACE = 0.4


def motion_features(poses: Array) -> Array:
    """Each frame's pose (frames, D) with its velocity."""
    velocity = gaussian_filter1d(np.gradient(poses, axis=0), 2.0, axis=0, mode="nearest")
    return np.column_stack([poses, _VELOCITY_FRAMES * velocity])


def find_cycle(features: Array) -> Array | None:
    """A typical cycle of a trial that repeats itself, though it may also turn or stand. Exactly one cycle counts."""
    features = features[:_SEARCHED_FRAMES]
    lags = min(len(features), _LONGEST_CYCLE)
    if lags <= _SHORTEST_CYCLE:
        return None
    # How unlike the moments round each frame are to those a lag later; infinite past the trial's end.
    mismatch = np.full((len(features), lags + 1), np.inf)
    for lag in range(1, lags):
        differences = ((features[lag:] - features[:-lag]) ** 2).sum(axis=1)
        mismatch[:-lag, lag] = uniform_filter1d(differences, _MOMENT_FRAMES, mode="nearest")
    furthest = np.maximum.accumulate(np.nan_to_num(mismatch, posinf=0), axis=1)
    # While someone stands, every lag is a repeat, so the pose must first have gone somewhere.
    has_moved = furthest > 0.3 * np.percentile(furthest[:, -1], 90)
    share = np.where(has_moved, mismatch / (furthest + 1e-12), np.inf)
    lowest_nearby = share == minimum_filter1d(share, _MOMENT_FRAMES, axis=1)
    # Where the trial ends before the mismatch can rise again, only a near copy shows that the cycle has closed.
    limit = np.where(np.isinf(np.roll(mismatch, -1, axis=1)), _REPEAT_SHARE / 2, _REPEAT_SHARE)
    repeats = lowest_nearby & (share < limit) & (np.arange(lags + 1) >= _SHORTEST_CYCLE)
    starts = np.flatnonzero(repeats.any(axis=1))
    if not len(starts):
        return None
    periods = repeats[starts].argmax(axis=1)
    period = np.sort(periods)[(len(periods) - 1) // 2]
    agreeing = np.abs(periods - period) <= 0.2 * period
    if agreeing.sum() < 0.25 * has_moved[: len(features) - period, period].sum():
        return None
    typical = starts[periods == period]
    start = typical[share[typical, period].argmin()]
    return features[start : start + period]


def rests_at_ends(features: Array) -> bool:
    speeds = np.linalg.norm(features[:, features.shape[1] // 2 :], axis=1)
    return bool((speeds[:3].mean() + speeds[-3:].mean()) / 2 < _REST_SHARE * np.percentile(speeds, 90))


def align(trials: list[Array], repetition: Array, *, cyclic: bool) -> list[Array]:
    """Phases for each trial's features. `repetition` is a typical cycle; a one-off starts from the trials' mean.

    Where a cycle stalls, as when a walker stands, the phase is NaN: those poses are not part of the action.
    """
    # Without each trial's own mean, a person's posture would count as a difference in phase.
    trials = [trial - trial.mean(axis=0) for trial in trials]
    sources = [repetition - repetition.mean(axis=0)] if cyclic else trials
    template = np.mean([_resampled(source, _TEMPLATE_STATES) for source in sources], axis=0)
    for _ in range(_ROUNDS):
        phases = []
        for trial in trials:
            pace = _TEMPLATE_STATES / (len(repetition) if cyclic else len(trial))
            scale = template.var(axis=0).sum() + trial.var(axis=0).sum() + 1e-12
            path = _cheapest_path(squared_distances(trial, template) * 2 / scale, pace, cyclic)
            phase = _smoothed(path) / _TEMPLATE_STATES
            stalled = gaussian_filter1d(np.gradient(path), 5.0, mode="nearest") < _STALLED_PACE * pace
            phases.append(np.where(stalled, np.nan, phase % 1) if cyclic else phase.clip(0, 1))
        all_phases = np.concatenate(phases)
        moving = np.isfinite(all_phases)
        template = mean_by_phase(np.concatenate(trials)[moving], all_phases[moving], _TEMPLATE_STATES, cyclic=cyclic)
    return phases


def mean_by_phase(values: Array, phases: Array, count: int, *, cyclic: bool) -> Array:
    """Local means of `values` (frames, D) at `count` evenly spaced phases."""
    offsets = np.linspace(0, 1, count, endpoint=not cyclic)[:, None] - phases
    if cyclic:
        offsets -= np.rint(offsets)
    weights = np.exp(-0.5 * (offsets / max(0.01, 0.7 / len(phases))) ** 2) + 1e-30
    return weights @ values / weights.sum(axis=1, keepdims=True)


def _resampled(values: Array, count: int) -> Array:
    times = np.linspace(0, len(values) - 1, count)
    return np.column_stack([np.interp(times, np.arange(len(values)), column) for column in values.T])


def _smoothed(path: Array) -> Array:
    trend = np.linspace(path[0], path[-1], len(path))
    return trend + gaussian_filter1d(path - trend, 2.0, mode="nearest")


@kernel
def _cheapest_path(costs: Array, pace: float, cyclic: bool) -> Array:
    """The template's state in each frame, never going back. It counts on past the end of a cycle.

    A one-off action runs from the first state to the last; a cycle is entered and left anywhere.
    """
    frames, states = costs.shape
    longest_step = min(int(3 * pace) + 1, states - 1)
    pace_cost = _CYCLE_PACE_COST if cyclic else _ONE_OFF_PACE_COST
    totals = costs[0].copy()
    if not cyclic:
        totals[1:] = 1e30
    steps = np.zeros((frames, states), np.int16)
    for frame in range(1, frames):
        before = totals.copy()
        for state in range(states):
            totals[state] = 1e31
            for step in range((longest_step if cyclic else min(longest_step, state)) + 1):
                total = before[state - step] + pace_cost * (step / pace - 1) ** 2 + costs[frame, state]
                if total < totals[state]:
                    totals[state], steps[frame, state] = total, step
    path = np.empty(frames)
    state = int(totals.argmin()) if cyclic else states - 1
    for frame in range(frames - 1, -1, -1):
        path[frame] = state
        state -= steps[frame, state % states]
    return path
