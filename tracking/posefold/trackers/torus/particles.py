"""The particle filter on the torus (Lee and Elgammal, section 3), and smoothing its result backward."""

import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.trackers.torus.survey import SHAPE_WEIGHT, TRAVEL_WEIGHT

# One particle in this many is drawn afresh round the survey's path, so that a few bad masks cannot lose the person.
_FRESH_EVERY = 50
_FRESH_SPREAD = 0.03
_FRAMES_AT_ONCE = 256


def filter_particles(
    features: Array,
    travel: Array,
    table: Array,
    *,
    guide: Array,
    velocities: Array,
    drift: Array,
    weight: float,
    count: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The mean and the variance of view and phase in each frame, given the frames up to it.

    A particle moves by that frame's `velocities`, and at random by about `drift`. Each frame's evidence counts
    `weight` times, since at a high rate one frame's faults are much like the next one's.
    """
    means, variances = np.empty((2, len(features), 2))
    particles = guide[0] + _FRESH_SPREAD * rng.standard_normal((count, 2))
    fresh = slice(_FRESH_EVERY - 1, None, _FRESH_EVERY)
    for first in range(0, len(features), _FRAMES_AT_ONCE):
        some = slice(first, first + _FRAMES_AT_ONCE)
        noise = rng.standard_normal((len(features[some]), count, 2), np.float32)
        moves = velocities[some, None] + drift * noise
        moves[:, fresh] = guide[some, None] + _FRESH_SPREAD * noise[:, fresh]
        offsets = rng.random(len(moves))
        _filter(particles, moves, offsets, features[some], travel[some], table, weight, means[some], variances[some])
    return means, variances


@kernel
def _filter(
    particles: Array,
    moves: Array,
    offsets: Array,
    features: Array,
    travel: Array,
    table: Array,
    weight: float,
    means: Array,
    variances: Array,
) -> None:
    """For a fresh particle, `moves` has its new place instead."""
    count, views, phases = len(particles), table.shape[0], table.shape[1]
    moved, costs = np.empty((count, 2)), np.empty(count)
    for frame in range(len(moves)):
        seen = features[frame]
        for n in range(count):
            for axis in range(2):
                moved[n, axis] = moves[frame, n, axis] + ((n + 1) % _FRESH_EVERY > 0) * particles[n, axis]
            view, phase = moved[n, 0], moved[n, 1]
            expected = table[round(view * views) % views, round(phase * phases) % phases]
            squared = single(1)
            for k in range(len(seen)):
                squared += (seen[k] - expected[k]) * (seen[k] - expected[k])
            agreement = travel[frame, 0] * np.cos(2 * np.pi * view) + travel[frame, 1] * np.sin(2 * np.pi * view)
            costs[n] = weight * (SHAPE_WEIGHT * np.log(squared) - TRAVEL_WEIGHT * agreement)
        shares = np.exp(costs.min() - costs)
        shares /= shares.sum()
        for axis in range(2):
            means[frame, axis] = (shares * moved[:, axis]).sum()
            variances[frame, axis] = (shares * (moved[:, axis] - means[frame, axis]) ** 2).sum()
        source, reached = 0, shares[0]
        for n in range(count):
            while reached < (n + offsets[frame]) / count and source < count - 1:
                source += 1
                reached += shares[source]
            particles[n, 0], particles[n, 1] = moved[source, 0], moved[source, 1]


@kernel
def smooth_backward(means: Array, variances: Array, velocities: Array, drift: Array) -> tuple[Array, Array]:
    """The same, given all the frames (Rauch, Tung and Striebel)."""
    smooth, spread = means.copy(), variances.copy()
    for frame in range(len(means) - 2, -1, -1):
        for axis in range(2):
            predicted = variances[frame, axis] + drift[axis] ** 2
            gain = variances[frame, axis] / predicted
            smooth[frame, axis] += gain * (smooth[frame + 1, axis] - means[frame, axis] - velocities[frame + 1, axis])
            spread[frame, axis] += gain**2 * (spread[frame + 1, axis] - predicted)
    return smooth, spread
