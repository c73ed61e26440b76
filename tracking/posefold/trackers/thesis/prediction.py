"""Stages that say what to expect of a frame before it is looked at."""

import math
from dataclasses import dataclass

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.kinematics import BONES, directions_of, with_lengths
from posefold.body.skeleton import Bone
from posefold.manifolds.action import PLACES, Action
from posefold.manifolds.hierarchy import WHOLE_BODY
from posefold.trackers.search import Search

_STYLE_MEMORY_S, _PROGRESS_S = 1.5, 0.1
# Nobody follows the manifold more closely than this many radians, however alike the training subjects were.
_LEAST_SPREAD = 0.03
# Silhouettes say little of the head's angle, and skeletons differ on its centre, so it is held near the start pose's.
_NECK_SPREAD = 0.1
_FREE_SPREAD = 1.0


@dataclass(frozen=True)
class Extrapolate:
    """Start from the last pose, moved on by a share of its last step. With none, this is the thesis's equation 5.6."""

    momentum: float

    def __call__(self, search: Search) -> None:
        last, before = search.past[-1], search.past[-2:][0]
        search.adopt(with_lengths((last + self.momentum * (last - before))[None], search.body.lengths)[0])


def project_on_manifold(search: Search) -> None:
    """Find the last pose's place on the whole-body manifold (equation 4.12), and go on by one frame's worth."""
    search.places = {WHOLE_BODY.name: expected_place(search, search.action)}


def expected_place(search: Search, action: Action) -> int:
    place = action.whole_body.place_of(directions_of(search.past[-1][None])[0])
    return int(action.wrap(np.array(place + round(PLACES / action.seconds / search.fps))))


class FollowStyle:
    """Learn how this person departs from the action on average, and expect them to go on doing so.

    TLE suppresses style, so this is added back to every pose taken from a manifold. A pose also pays a small
    penalty for departing from the expected one, which decides only where the images do not.
    """

    def __init__(self, weight: float) -> None:
        self._weight = weight
        self._styles: dict[str, Array] = {}
        self._neck = np.zeros(3)
        self._places: list[int] = []

    def __call__(self, search: Search) -> None:
        manifold = search.action.whole_body
        last = directions_of(search.past[-1][None])[0]
        place = manifold.place_of(last)
        departure = last - manifold.directions[place]
        if not self._styles:
            self._neck = last[Bone.NECK]
        # An action that is entered later is entered by a transition, which says nothing of its style.
        style = self._styles.setdefault(search.action.name, 0 * departure if self._styles else departure)
        expected = manifold.directions[search.places[WHOLE_BODY.name]]
        spread = search.action.spread + _LEAST_SPREAD
        if search.action_fits and self._is_under_way(search, place):
            style += (departure - style) / max(1, _STYLE_MEMORY_S * search.fps)
        else:
            spread[Bone.LEFT_THIGH :] = _FREE_SPREAD
        style[Bone.NECK], spread[Bone.NECK] = self._neck - expected[Bone.NECK], _NECK_SPREAD

        expected = expected + style
        expected /= np.sqrt((expected * expected).sum(axis=1, keepdims=True))
        search.style, search.expectation = style, (expected, spread)
        search.penalty = lambda poses: _surprise(poses, expected, spread, self._weight)
        search.adopt(search.pose)

    def _is_under_way(self, search: Search, place: int) -> bool:
        """A cycle whose place has lately gone backwards is not being performed, as when someone sets off."""
        self._places = [*self._places[-max(round(_PROGRESS_S * search.fps), 1) :], place]
        return not search.action.cyclic or (place - self._places[0]) % PLACES <= PLACES // 2


@kernel
def _surprise(poses: Array, expected: Array, spread: Array, weight: float) -> Array:
    """A Cauchy loss on each bone's direction, so that a limb which really does something else is let go."""
    directions = directions_of(poses)
    penalties = np.empty(len(poses))
    for n in range(len(poses)):
        product = 1.0
        for bone in range(1, BONES):
            squared = 0.0
            for axis in range(3):
                squared += (directions[n, bone, axis] - expected[bone, axis]) ** 2
            product *= 1 + squared / spread[bone] ** 2
        penalties[n] = weight * math.log(product)
    return penalties
