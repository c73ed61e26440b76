"""How likely someone is to be the one whom a recording is of."""

from posefold.arrays import Array

_SHARE_WHEN_STILL = 0.25


def prominence_of(off_middle: Array, activity: float) -> float:
    """More for being there, for being central, and for moving.

    `off_middle` has a distance for each sighting, which counts half at 1. `activity` is from 0 (still) to 1.
    """
    return float((1 / (1 + off_middle**2)).sum() * (_SHARE_WHEN_STILL + activity))
