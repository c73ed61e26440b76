"""Finding limbs that have moved too far for the continuous fit. From one side, that happens all the time."""

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.kinematics import BONES, with_directions, with_lengths
from posefold.body.shape import CAPSULE_PART
from posefold.body.skeleton import BONE_ENDS, LEFT_ARM, LEFT_LEG, MIRROR_JOINT, RIGHT_ARM, RIGHT_LEG
from posefold.geometry.vectors import along, clamp, dot, minus, put, row, unit
from posefold.manifolds.action import Action
from posefold.trackers.depth.score import DepthScore
from posefold.trackers.search import Search

_LIMBS = (LEFT_LEG, RIGHT_LEG, LEFT_ARM, RIGHT_ARM)
_UNEXPLAINED_MM, _FEWEST_UNEXPLAINED = 45.0, 3
_WELL_PLACED = 0.9
_AIMED = 48
# Each round shakes the best few so far by this much.
_SHAKES_MM, _PARENTS, _CHILDREN = (60.0, 35.0, 20.0), 4, 24
_PLACES_APART = 16


class FindLimbs:
    """Where measured points are left over or a limb stands in empty space, try it as in each action, reaching for
    those points, and along its keypoints' rays; then close in on the best."""

    def __init__(self, actions: list[Action]) -> None:
        self._known = np.concatenate([action.whole_body.directions[8::_PLACES_APART] for action in actions])

    def __call__(self, search: Search) -> None:
        score = search.score
        assert isinstance(score, DepthScore)
        for left, right in (_LIMBS[:2], _LIMBS[2:]):
            exchanged, joints = search.pose.copy(), BONE_ENDS[[*left, *right], 1]
            exchanged[joints] = exchanged[MIRROR_JOINT[joints]]
            search.consider(with_lengths(exchanged[None], search.body.lengths))
        for upper, lower in _LIMBS:
            pose, lengths, joints = search.pose, search.body.lengths, np.array([*BONE_ENDS[upper], BONE_ENDS[lower, 1]])
            gaps = score.shape.gaps(pose)[:, -len(score.scan.points) :]
            points = score.scan.points
            reachable = ((points - pose[joints[0]]) ** 2).sum(axis=1) < (lengths[upper] + lengths[lower] + 180) ** 2
            if (
                np.count_nonzero(reachable & (gaps.min(axis=0) > _UNEXPLAINED_MM)) < _FEWEST_UNEXPLAINED
                and score.shape.by_part(pose)[[upper, lower]].min() > _WELL_PLACED
            ):
                continue
            others = (upper != CAPSULE_PART) & (lower != CAPSULE_PART)
            own = points[reachable & (gaps[others].min(axis=0) > _UNEXPLAINED_MM)]
            turned = np.zeros(BONES, bool)
            turned[[upper, lower]] = True
            poses = [pose[None], with_directions(pose, lengths, turned, self._known)]
            if len(own):
                targets = own[search.rng.integers(len(own), size=_AIMED)] + 35 * score.scan.camera.rotation[2]
                poses.append(_reaching(pose, lengths, joints, targets, search.rng.normal(size=(_AIMED, 4))))
            poses += [_along_rays(pose, lengths, joints, s.apex, s.rays) for s in score.sightings]
            self._close_in(search, np.concatenate(poses), joints[1:])

    @staticmethod
    def _close_in(search: Search, poses: Array, joints: Array) -> None:
        values = search.consider(poses)
        for shake_mm in _SHAKES_MM:
            best = np.argpartition(values, -_PARENTS)[-_PARENTS:]
            children = np.repeat(poses[best], _CHILDREN // _PARENTS, axis=0)
            children[:, joints] += search.rng.normal(0, shake_mm, (_CHILDREN, 2, 3))
            children = with_lengths(children, search.body.lengths)
            poses, values = np.concatenate([poses[best], children]), np.append(values[best], search.consider(children))


@kernel
def _reaching(pose: Array, lengths: Array, joints: Array, targets: Array, noise: Array) -> Array:
    """With the limb's end, or its hand or foot, at each target, and its middle joint swung anywhere near its own."""
    poses = np.empty((len(targets), len(pose), 3))
    root, middle, end = row(pose, joints[0]), row(pose, joints[1]), row(pose, joints[2])
    upper = np.sqrt(dot(minus(middle, root), minus(middle, root)))
    lower = np.sqrt(dot(minus(end, middle), minus(end, middle)))
    for n in range(len(targets)):
        for joint in range(len(pose)):
            put(poses[n], joint, row(pose, joint))
        span, reach = minus(row(targets, n), root), lower + 70 * clamp(1 + noise[n, 3], 0.0, 2.0)
        distance, towards = np.sqrt(dot(span, span)), unit(span)
        ahead = clamp((upper**2 - reach**2 + distance**2) / (2 * distance + 1), -upper, upper)
        swing = along(minus(middle, root), row(noise, n), 0.6 * upper)
        aside = unit(along(swing, towards, -dot(swing, towards)))
        put(poses[n], joints[1], along(along(root, towards, ahead), aside, np.sqrt(abs(upper**2 - ahead**2))))
        put(poses[n], joints[2], row(targets, n))
    return with_lengths(poses, lengths)


def _along_rays(pose: Array, lengths: Array, joints: Array, apex: Array, rays: Array) -> Array:
    """Each joint's ray meets the sphere round its parent twice, which gives four limbs."""
    poses = np.repeat(pose[None], 4, axis=0)
    for parent, joint, sides in zip(joints, joints[1:], ([-1, -1, 1, 1], [-1, 1, -1, 1]), strict=False):
        offsets, squared_length = poses[:, parent] - apex, ((pose[joint] - pose[parent]) ** 2).sum()
        nearest = offsets @ rays[joint]
        half_chord = np.sqrt(np.maximum(squared_length - (offsets**2).sum(axis=1) + nearest**2, 0))
        poses[:, joint] = apex + np.outer(nearest + sides * half_chord, rays[joint])
    return with_lengths(poses, lengths)
