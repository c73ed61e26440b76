"""Finding the person again after they were out of view, or the body slid off them."""

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES, with_directions
from posefold.body.skeleton import PELVIS, THORAX, Bone
from posefold.geometry.rotations import normalised, rotation_about
from posefold.manifolds.action import PLACES
from posefold.trackers.search import Search
from posefold.trackers.thesis.free_search import FreeLimbs, PlaceBody

# With this much `presence`, a body is surely on the person.
SURE_PRESENCE = 0.4
_HEADINGS = 8
_PHASES = 8
# A fresh start may face the wrong way, so it must win clearly.
_CLEARLY_BETTER = 1.15
_SETTLE = (PlaceBody((80, 40, 20)), FreeLimbs(40), PlaceBody((20,)), FreeLimbs(15))


def presence(search: Search) -> float:
    """How far the body lies in the hull. A shirt or trousers that one camera misses do not lower it."""
    parts = search.part_scores()
    return float(max(parts[Bone.SPINE], parts[Bone.LEFT_THIGH :].mean()))


def find_again(search: Search, upright_pose: Array, centre: Array) -> None:
    """Stand the action's poses at `centre`, facing every way, and take the one that settles best, if it is better."""
    search.penalty = None
    search.adopt(search.pose)
    held_value, held_pose = search.value, search.pose
    directions = search.action.whole_body.directions[:: PLACES // _PHASES] + search.style
    poses = with_directions(upright_pose, search.body.lengths, np.ones(BONES, bool), directions)
    poses -= poses.mean(axis=1, keepdims=True)
    up = normalised(upright_pose[THORAX] - upright_pose[PELVIS])
    settled = []
    for turn in rotation_about(up, np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS):
        candidates = poses @ turn.T + centre
        search.adopt(candidates[0])
        search.consider(candidates)
        for stage in _SETTLE:
            stage(search)
        settled.append((search.value, search.pose))
    value, pose = max(settled, key=lambda entry: entry[0])
    if value > _CLEARLY_BETTER * held_value:
        search.adopt(pose, value)
        search.past = [pose]
    else:
        search.adopt(held_pose, held_value)
