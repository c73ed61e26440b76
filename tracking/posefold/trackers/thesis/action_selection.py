"""Recognising the action in each frame (HMS-MA; the thesis, section 6.3)."""

from collections import deque

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES, directions_of, with_directions
from posefold.body.skeleton import Bone
from posefold.manifolds.hierarchy import WHOLE_BODY
from posefold.trackers.search import Search
from posefold.trackers.thesis.prediction import expected_place, project_on_manifold

_OFFSETS = np.array([-8, -4, 0, 4, 8])
# The limbs tell actions apart; the trunk and the head stay as they were tracked.
_LIMBS = np.arange(BONES) >= Bone.LEFT_THIGH


class SelectAction:
    """Search every action's whole-body manifold, and take the best mean score over the last `memory` frames.

    An image score cannot tell a limb that misses by a little from one that misses by a lot, so `likeness_weight`
    also takes off each action's angle from the tracked limbs. Where that angle stays over `other_radians`, no
    action fits. To save time, it may look only at `every` so many frames.
    """

    def __init__(self, memory: int, *, likeness_weight: float, other_radians: float, every: int = 1) -> None:
        self._recent: deque[Array] = deque(maxlen=round(memory / every))
        self._every, self._frame = every, -1
        self._likeness_weight = likeness_weight
        self._other_radians = other_radians

    def __call__(self, search: Search) -> None:
        if len(search.past) == 1:
            self._recent.clear()
            self._frame = -1
        self._frame += 1
        if self._frame % self._every:
            project_on_manifold(search)
            return
        actions = search.actions
        places = np.array([action.wrap(expected_place(search, action) + _OFFSETS) for action in actions])
        directions = np.concatenate([a.whole_body.directions[at] for a, at in zip(actions, places, strict=True)])
        scores = search.evaluate(with_directions(search.pose, search.body.lengths, _LIMBS, directions))
        cosines = (directions * directions_of(search.pose[None]))[:, _LIMBS].sum(axis=2)
        angles = np.arccos(cosines.clip(-1, 1)).mean(axis=1)
        values = (scores - self._likeness_weight * angles).reshape(places.shape)
        self._recent.append(np.array([values.max(axis=1), angles.reshape(places.shape).min(axis=1)]))

        mean_values, mean_angles = np.mean(self._recent, axis=0)
        best = mean_values.argmax()
        search.action, search.action_fits = actions[best], mean_angles.min() <= self._other_radians
        search.places = {WHOLE_BODY.name: places[best, values[best].argmax()]}
