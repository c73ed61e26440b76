"""Hill climbing, with slopes and curvatures taken from probes. A move is a displacement of the joints, (15, 3)."""

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.kinematics import with_lengths
from posefold.trackers.search import Search

# In probe lengths. Where the score is not yet curving down, the climb goes this far.
_LONGEST_STEP = 3.0


def climb(search: Search, moves: Array) -> None:
    """One step, for two evaluations a move and two more."""
    pose, value, lengths = search.pose, search.value, search.body.lengths
    probe_values = search.consider(_probes(pose, lengths, moves))
    search.consider(_steps(pose, lengths, moves, value, probe_values))


@kernel
def _probes(pose: Array, lengths: Array, moves: Array) -> Array:
    probes = np.empty((2 * len(moves), len(pose), 3))
    for move in range(len(moves)):
        for joint in range(len(pose)):
            for axis in range(3):
                probes[2 * move, joint, axis] = pose[joint, axis] + moves[move, joint, axis]
                probes[2 * move + 1, joint, axis] = pose[joint, axis] - moves[move, joint, axis]
    return with_lengths(probes, lengths)


@kernel
def _steps(pose: Array, lengths: Array, moves: Array, value: float, probe_values: Array) -> Array:
    """To the top of each move's parabola, and halfway, since moves that help for the same reason overshoot together."""
    steps = np.empty((2, len(pose), 3))
    for joint in range(len(pose)):
        for axis in range(3):
            steps[0, joint, axis] = steps[1, joint, axis] = pose[joint, axis]
    for move in range(len(moves)):
        ahead, behind = probe_values[2 * move], probe_values[2 * move + 1]
        slope = (ahead - behind) / 2
        distance = slope / max(2 * value - ahead - behind, abs(slope) / _LONGEST_STEP, 1e-12)
        for joint in range(len(pose)):
            for axis in range(3):
                steps[0, joint, axis] += distance * moves[move, joint, axis]
                steps[1, joint, axis] += distance * moves[move, joint, axis] / 2
    return with_lengths(steps, lengths)
