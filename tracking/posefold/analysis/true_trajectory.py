"""Where a reference motion lies on a run's torus."""

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_centred, usual_up, view_angles
from posefold.data.stretches import stretches
from posefold.data.trajectory import Trajectory

# The phase is taken to move by no more than this many cycles a second, forward, and a quarter of that backward.
_FASTEST = 4.0


def true_trajectory(
    truth: Array, trajectory: Trajectory, frames: Array, fps: float, camera_centre: Array | None
) -> tuple[Array, Array]:
    """View in degrees and phase for true poses at the run's `frames`. The view is NaN without the camera's place."""
    up = usual_up(truth)
    centred, phase = body_centred(truth, up).reshape(len(truth), -1), np.full(len(truth), np.nan)
    cycles = np.array([body_centred(cycle).reshape(len(cycle), -1) for cycle in trajectory.cycles])
    misses = np.vecdot(cycles, cycles)[:, None] - 2 * centred @ cycles.swapaxes(1, 2)
    misses = misses[trajectory.cycle_of_frame[frames], np.arange(len(truth))]
    for whole in stretches(np.isfinite(centred.sum(axis=1))):
        phase[whole] = _nearest_without_jumps(misses[whole], fps)
    if camera_centre is None:
        return np.full(len(truth), np.nan), phase
    return np.degrees(view_angles(truth, camera_centre, up)), phase


def _nearest_without_jumps(misses: Array, fps: float) -> Array:
    """`misses` is (frames, places). Where the legs cross, the nearest pose alone could be half a cycle away."""
    places = np.arange(misses.shape[1])
    reach = int(np.ceil(min(_FASTEST / fps, 0.4) * len(places)))
    sources = (places[:, None] - np.arange(-reach // 4, reach + 1)) % len(places)
    totals, came_from = np.zeros(len(places)), np.empty(misses.shape, np.int16)
    for frame, miss in enumerate(misses):
        came_from[frame] = sources[places, totals[sources].argmin(axis=1)]
        totals = totals[came_from[frame]] + miss
    path = [totals.argmin()]
    for links in came_from[:0:-1]:
        path.append(links[path[-1]])
    return np.array(path[::-1]) / len(places)
