"""Mending keypoints whose left and right a network has confused."""

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import FIRST_KEYPOINT, FIRST_SPHERE, MARKERS
from posefold.body.skeleton import KEYPOINTS, other_side
from posefold.data.observations import Cue, joined
from posefold.fitting.terms.keypoints import ray_offsets
from posefold.fitting.window import Window

_OTHER_SIDE = np.arange(MARKERS)
_OTHER_SIDE[FIRST_KEYPOINT:FIRST_SPHERE] = [FIRST_KEYPOINT + KEYPOINTS.index(other_side(name)) for name in KEYPOINTS]
_IS_OF_LEG = np.zeros(MARKERS, int)
_IS_OF_LEG[FIRST_KEYPOINT:FIRST_SPHERE] = [name.endswith(("hip", "knee", "ankle", "heel", "toe")) for name in KEYPOINTS]
_CLEARLY_BETTER = 0.6


def with_sides_mended(window: Window, *, legs_only: bool = False) -> tuple[Window, float]:
    """In each picture the legs, and the rest, are exchanged if they then fit the poses clearly better.

    With `legs_only`, the rest stays: a trunk that has begun to turn round in its outline must not be agreed with.
    Also returns the share of the pictures in which any were.
    """
    is_keypoint = window.observations["cue"] == Cue.KEYPOINT
    if not is_keypoint.any():
        return window, 0.0
    keypoints = window.observations[is_keypoint]
    # Rays are sorted and sifted, so each takes its record's index along as its value.
    keypoints["value"] = np.arange(len(keypoints))
    rays = window.observing(keypoints).rays[Cue.KEYPOINT]
    pictures = rays.frames * len(window.scene.cameras) + rays.cameras
    groups = 2 * pictures + _IS_OF_LEG[rays.markers]

    def misses(markers: Array) -> Array:
        return np.bincount(groups, np.linalg.norm(ray_offsets(window, rays._replace(markers=markers))[1], axis=1))

    is_swapped = (misses(_OTHER_SIDE[rays.markers]) < _CLEARLY_BETTER * misses(rays.markers))[groups]
    is_swapped &= _IS_OF_LEG[rays.markers] >= legs_only
    if not is_swapped.any():
        return window, 0.0
    keypoints["marker"][rays.values[is_swapped].astype(int)] = _OTHER_SIDE[rays.markers[is_swapped]]
    keypoints["value"] = 0
    mended = window.observing(joined([window.observations[~is_keypoint], keypoints]))
    return mended, len(np.unique(pictures[is_swapped])) / len(np.unique(pictures))
