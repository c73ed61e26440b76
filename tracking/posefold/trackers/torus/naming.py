"""Which of the cycles a person is doing in each frame, if any."""

import numpy as np

from posefold.arrays import Array
from posefold.data.stretches import cheapest_choices, stretches
from posefold.manifolds.action import Action
from posefold.trackers.torus.fusion import Explanation
from posefold.trackers.torus.passes import LONGEST_LAPSE_S
from posefold.trackers.torus.travel import slope

_PACE_WEIGHT = 1.5
# A change of action must gain as much as a miss that is smaller by 1 for this long.
_SWITCH_S = 0.4
# Slower than this share of the action's pace, or less alike than this over a cycle, the motion is another.
_SLOWEST_PACE, _LEAST_LIKENESS = 0.4, 0.47


def choose_cycles(explanations: list[Explanation], actions: list[Action], fps: float) -> tuple[Array, Array, Array]:
    """For each frame, the index of the nearest action, whether that fits, and its likeness; 0 in a gap."""
    count = len(explanations[0].phase)
    chosen, fits, likeness = np.zeros(count, int), np.zeros(count, bool), np.zeros(count)
    is_seen = np.isfinite(explanations[0].phase)
    for stretch in stretches(is_seen, bridging=round(LONGEST_LAPSE_S * fps)):
        frames = stretch.start + np.flatnonzero(is_seen[stretch])
        costs, paces, likenesses = [], [], []
        for explanation, action in zip(explanations, actions, strict=True):
            cycle = action.seconds * fps
            paces.append(slope(np.unwrap(explanation.phase[frames], period=1), 0.25 * cycle) * cycle)
            costs.append(np.nanmean(explanation.miss[frames], axis=1) + _PACE_WEIGHT * np.log(paces[-1].clip(0.5)) ** 2)
            likenesses.append(_likeness(explanation, frames, 0.5 * cycle))
        telling = np.max(likenesses, axis=0) > _LEAST_LIKENESS
        chosen[frames] = cheapest_choices((costs * telling).T, _SWITCH_S * fps)
        best = chosen[frames], np.arange(len(costs[0]))
        likeness[frames] = np.array(likenesses)[best]
        fits[frames] = (np.array(paces)[best] > _SLOWEST_PACE) & (likeness[frames] > _LEAST_LIKENESS)
    return chosen, fits, likeness


def _likeness(explanation: Explanation, frames: Array, spread: float) -> Array:
    """From 0 to 1. Most upright people overlap a walker well, so the two must also change alike."""
    overlap, both, observed, synthesised = (
        slope(np.cumsum(np.nanmean(values[frames], axis=1)), spread).clip(0)
        for values in (explanation.overlap, *np.moveaxis(explanation.changes, 2, 0))
    )
    return ((2 * overlap + both / np.sqrt(observed * synthesised + 1)) / 3).clip(0, 1)
