"""Runs of consecutive frames."""

import numpy as np

from posefold.arrays import Array


def stretches(chosen: Array, *, bridging: int = 0) -> list[slice]:
    """Where `chosen` is true, going on over gaps of up to `bridging` frames."""
    frames = np.flatnonzero(chosen)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > bridging + 1) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
