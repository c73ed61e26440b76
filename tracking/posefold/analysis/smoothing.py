"""Removing jitter without lag."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posefold.arrays import Array


def smoothed(joints: Array, window: int) -> Array:
    """A parabola through about `window` frames round each frame (Savitzky and Golay), which keeps peaks.

    Gaps stay gaps and do not spread. This is scipy.signal.savgol_filter, which takes longer to import than a short
    clip takes to track.
    """
    half = window // 2
    if half < 2:
        return joints.copy()
    powers = np.vander(np.arange(-half, half + 1.0), 3)
    fitted_from_seen = powers @ np.linalg.pinv(powers)
    result = joints.reshape(len(joints), -1).copy()
    whole = np.isfinite(result).all(axis=1)
    for stretch in np.split(result, np.flatnonzero(np.diff(whole)) + 1):
        if len(stretch) > 2 * half:
            windows = sliding_window_view(stretch, 2 * half + 1, axis=0)
            head, tail = fitted_from_seen[:half] @ windows[0].T, fitted_from_seen[-half:] @ windows[-1].T
            stretch[:] = np.concatenate([head, windows @ fitted_from_seen[half], tail])
    return result.reshape(joints.shape)
