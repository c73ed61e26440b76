"""Finding people with no pose to go on: from keypoints, or else from the hull."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.body.person import HEIGHT_RANGE_MM
from posefold.body.proportions import average_lengths, height_of, standing_pose
from posefold.body.shape import Body
from posefold.body.skeleton import LEFT_ANKLE, LEFT_KNEE, MIRROR_JOINT, PELVIS, RIGHT_ANKLE, RIGHT_KNEE, bone_lengths
from posefold.fitting.window import Scene
from posefold.geometry.camera import middle_of
from posefold.manifolds.action import Action
from posefold.perception.hull.score import HullScore
from posefold.perception.keypoints.triangulation import places_of_people, triangulate
from posefold.trackers.auto.frame_source import Moment
from posefold.trackers.auto.observer import Asked, Observer
from posefold.trackers.search import Search
from posefold.trackers.thesis.recovery import SURE_PRESENCE, find_again, presence

_USUAL_HEIGHT_MM = 1720
_LOWER_LEGS = [LEFT_KNEE, LEFT_ANKLE, RIGHT_KNEE, RIGHT_ANKLE]
_LOOK_EVERY_S, _LOOKS_BETWEEN_HARD_LOOKS = 0.08, 12
_MOST_PLACES = 3
# No two people's pelvises are nearer.
APART_MM = 250
_AGREEING_MISS_MM = 90
_POINTER_STEP_MM, _POINTER_MISS_MM = 600, 280


class Found(NamedTuple):
    pose: Array
    height_mm: float
    asked: Asked
    facing_is_known: bool = True


def effort_when_alone(absent_frames: int, fps: float) -> int | None:
    """How hard to look in this frame while nobody is followed; None for not at all."""
    looks, frames_since = divmod(absent_frames, max(1, round(_LOOK_EVERY_S * fps)))
    return None if frames_since else 0 if looks % _LOOKS_BETWEEN_HARD_LOOKS else 2


def people_in(observer: Observer, moment: Moment, scene: Scene, actions: list[Action], effort: int) -> Iterator[Found]:
    """Besides the observer's `others`."""
    has_keypoints = bool(observer.source.keypoint_sources)
    if has_keypoints:
        yield from people_by_keypoints(observer, moment, scene.up, effort)
    # The network may not know this person for one, as in a mask or a costume.
    if (effort or not has_keypoints) and not observer.others:
        yield from people_by_hull(observer, moment, scene.up, actions, scene.fps)


def people_by_keypoints(
    observer: Observer, moment: Moment, up: Array, effort: int, hints: list[list[Array]] | None = None
) -> Iterator[Found]:
    """The best seen and most central first. `hints` are each camera's rays to where someone may be.

    The caller may add each to the observer's `others`. It looks no harder once it has.
    """
    centres, middle = (
        np.array([camera.centre for camera in observer.source.cameras]),
        middle_of(observer.source.cameras),
    )
    rays, known = hints or [[] for _ in centres], len(observer.others)
    for level in range(effort + 1):
        rays = [old + new for old, new in zip(rays, observer.rays_to_people(moment, up, level), strict=True)]
        failures = 0
        for place in places_of_people(centres, rays, middle):
            if _is_taken(observer, place):
                continue
            standing = standing_pose(average_lengths(_USUAL_HEIGHT_MM), place, up)
            rough = person_near(observer, moment, standing, 2 * _AGREEING_MISS_MM)
            # The first crops only guessed the person's size and lean.
            if rough and (found := person_near(observer, moment, rough.pose)):
                yield found
            elif (failures := failures + 1) == _MOST_PLACES:
                break
        if len(observer.others) > known:
            return


def _is_taken(observer: Observer, pelvis: Array) -> bool:
    return any(np.linalg.norm(other.joints()[PELVIS] - pelvis) < APART_MM for other in observer.others)


def people_pointed_at(
    observer: Observer, moment: Moment, found_anyway: Iterator[Found], *, up: Array, apex: Array, ray: Array
) -> Iterator[Found]:
    """Those on a reviewer's ray. If the usual search misses them, places along the ray are tried."""

    def along_the_ray() -> Iterator[Found]:
        furthest = max(np.linalg.norm(camera.centre - apex) for camera in observer.source.cameras)
        for depth in np.arange(1000, 1.2 * furthest, _POINTER_STEP_MM):
            standing = standing_pose(average_lengths(_USUAL_HEIGHT_MM), apex + depth * ray, up)
            if (rough := person_near(observer, moment, standing, 2 * _AGREEING_MISS_MM)) and (
                found := person_near(observer, moment, rough.pose)
            ):
                yield found

    for found in chain(found_anyway, along_the_ray() if observer.source.keypoint_sources else ()):
        if np.linalg.norm(np.cross(found.pose - apex, ray), axis=1).min() < _POINTER_MISS_MM:
            yield found


def person_near(
    observer: Observer, moment: Moment, pose: Array, most_miss_mm: float = _AGREEING_MISS_MM
) -> Found | None:
    """Triangulated from every camera's keypoints round a pose, if they agree on someone of human size."""
    observer.forget(moment.frame)
    observer.request(moment, observer.source.keypoint_sources, pose)
    sightings = [sighting for sighting in observer.sightings(moment).values() if sighting]
    if len(sightings) < 2:
        return None
    pose, sightings = triangulate(sightings)
    second_best_miss = sorted(s.mean_miss(pose) for s in sightings)[1]
    height = height_of(bone_lengths(pose[None]))
    is_someone = second_best_miss < most_miss_mm and _is_human(height) and not _is_taken(observer, pose[PELVIS])
    return Found(pose, height, observer.asked_about(moment)) if is_someone else None


def people_by_hull(observer: Observer, moment: Moment, up: Array, actions: list[Action], fps: float) -> Iterator[Found]:
    """Someone upright, in a pose of one of the actions. They may be facing backwards."""
    hull = observer.source.hull(moment)
    if hull is None:
        return
    middles = hull.edges.mean(axis=1)
    low, high = np.percentile(middles @ up, [1, 99])
    height = 1.02 * (high - low)
    if not _is_human(height):
        return
    body = Body.average(average_lengths(height))
    centre = hull.centre + up * (low + 0.56 * height - hull.centre @ up)
    upright, score = standing_pose(body.lengths, centre, up), HullScore(hull, body, contact_weight=0.85)
    searches = []
    for action in [action for action in actions if action.cyclic] or actions:
        searches.append(Search(body, actions, fps, np.random.default_rng(0), score, upright + 1e4, [upright], action))
        find_again(searches[-1], upright, centre)
    best = max(searches, key=lambda search: search.value)
    if presence(best) > SURE_PRESENCE and not _is_taken(observer, best.pose[PELVIS]):
        yield Found(best.pose, height, {}, facing_is_known=False)


def with_legs_like(pose: Array, other: Array) -> Array:
    """With the legs exchanged if they then lie nearer to another pose's. One frame's keypoints may confuse them."""
    exchanged = pose.copy()
    exchanged[_LOWER_LEGS] = pose[MIRROR_JOINT[_LOWER_LEGS]]
    return min(pose, exchanged, key=lambda own: np.linalg.norm(own - other, axis=1).sum())


def _is_human(height_mm: float) -> bool:
    return HEIGHT_RANGE_MM[0] < height_mm < HEIGHT_RANGE_MM[1]
