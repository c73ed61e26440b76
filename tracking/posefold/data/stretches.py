"""Runs of consecutive frames."""

import numpy as np

from posefold.arrays import Array


def stretches(chosen: Array, *, bridging: int = 0) -> list[slice]:
    """Where `chosen` is true, going on over gaps of up to `bridging` frames."""
    frames = np.flatnonzero(chosen)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > bridging + 1) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def cheapest_choices(costs: Array, switch_cost: float) -> list[int]:
    """One of the columns of `costs` for each frame, where each change costs extra (Viterbi)."""
    totals = costs.copy()
    for frame in range(1, len(costs)):
        totals[frame] += np.minimum(totals[frame - 1], totals[frame - 1].min() + switch_cost)
    choices = [int(totals[-1].argmin())]
    for before in totals[-2::-1]:
        choices.append(choices[-1] if before[choices[-1]] <= before.min() + switch_cost else int(before.argmin()))
    return choices[::-1]
