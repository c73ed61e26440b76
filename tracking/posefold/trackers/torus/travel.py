"""Where a figure's travel and change of size say that it faces. Its outline looks alike from front and back."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import LEFT_ANKLE, RIGHT_ANKLE
from posefold.perception.segmentation.figure import Figure

# Slower than this many heights a second, travel says little: the person may be on a treadmill.
_CLEAR_SPEED = 0.3
_FOCAL_GUESSES = np.geomspace(0.4, 6, 41)
_SPEED_SPREAD, _FOCAL_SPREAD = 0.15, 0.8


def stride_mm(cycle: Array) -> float:
    """How far a cycle carries the body, from how fast the lower foot moves back under it."""
    ankles = cycle[:, [LEFT_ANKLE, RIGHT_ANKLE]]
    backward = (ankles - np.roll(ankles, -1, axis=0))[np.arange(len(cycle)), ankles[..., 2].argmin(axis=1), 0]
    return float(np.median(backward)) * len(cycle)


def travel_cue(
    figures: list[Figure], heights_mm: Array, speeds_mm: Array, fps: float, seconds: float, focal_px: float
) -> Array:
    """For each frame, a vector whose angle is the view of someone going forward, and whose length is up to 1.

    `heights_mm` and `speeds_mm` are what the action expects; `focal_px` is a first guess, which the speed corrects.
    """
    mm_per_px = heights_mm / np.array([figure.height for figure in figures])
    rolls = np.array([figure.roll for figure in figures])
    steps = np.diff([figure.centre for figure in figures], axis=0, prepend=[figures[0].centre])
    rightward = np.cumsum((steps[:, 0] * np.cos(rolls) + steps[:, 1] * np.sin(rolls)) * mm_per_px)
    # The distance is focal_px times mm_per_px. Sway and bobbing cancel over one cycle.
    across, nearing = (slope(values, 0.35 * seconds * fps) * fps for values in (rightward, -mm_per_px))
    speeds = np.hypot(across, focal_px * _FOCAL_GUESSES[:, None] * nearing)
    misses = np.log((speeds + 100) / (np.abs(speeds_mm) + 100)) / _SPEED_SPREAD
    doubts = 2 * np.log1p(misses**2).mean(axis=1) + (np.log(_FOCAL_GUESSES) / _FOCAL_SPREAD) ** 2
    velocity = np.column_stack([focal_px * _FOCAL_GUESSES[doubts.argmin()] * nearing, across])
    velocity *= np.sign(np.median(speeds_mm)) / heights_mm[:, None]  # an action may go backward
    return velocity / np.hypot(np.linalg.norm(velocity, axis=1), _CLEAR_SPEED)[:, None]


def slope(values: Array, spread: float) -> Array:
    """Of a line through the values near each one, with Gaussian weights. It holds at the ends, too."""
    reach = int(3 * spread) + 1
    offsets = np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * (offsets / max(spread, 0.5)) ** 2)

    def sums(terms: Array, power: int) -> Array:
        return np.correlate(np.pad(terms, reach), weights * offsets**power)

    count, first, second = (sums(np.ones(len(values)), power) for power in range(3))
    return (count * sums(values, 1) - first * sums(values, 0)) / (count * second - first**2 + 1e-12)
