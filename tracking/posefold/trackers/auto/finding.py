"""Finding people with no pose to go on: from keypoints, or else from the hull."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.body.person import HEIGHT_RANGE_MM
from posefold.body.proportions import average_lengths, height_of, standing_pose
from posefold.body.shape import Body
from posefold.body.skeleton import LEFT_ANKLE, LEFT_KNEE, MIRROR_JOINT, RIGHT_ANKLE, RIGHT_KNEE, bone_lengths
from posefold.geometry.camera import nearest_point
from posefold.manifolds.action import Action
from posefold.perception.hull.score import HullScore
from posefold.perception.keypoints.triangulation import places_of_people, triangulate
from posefold.trackers.auto.frame_source import Moment
from posefold.trackers.auto.observer import Observer
from posefold.trackers.search import Search
from posefold.trackers.thesis.recovery import SURE_PRESENCE, find_again, presence

_USUAL_HEIGHT_MM = 1720
_LOWER_LEGS = [LEFT_KNEE, LEFT_ANKLE, RIGHT_KNEE, RIGHT_ANKLE]
_MOST_PLACES = 3
_AGREEING_MISS_MM = 90
_POINTER_STEP_MM, _POINTER_MISS_MM = 600, 280


class Found(NamedTuple):
    pose: Array
    height_mm: float
    facing_is_known: bool = True


def people_by_keypoints(observer: Observer, moment: Moment, up: Array, effort: int) -> Iterator[Found]:
    """The best seen and most central first. Each leaves its sightings with the observer."""
    centres = np.array([camera.centre for camera in observer.source.cameras])
    middle = nearest_point(centres, np.array([camera.rotation[2] for camera in observer.source.cameras]))
    rays: list[list[Array]] = [[] for _ in centres]
    for level in range(effort + 1):
        rays = [old + new for old, new in zip(rays, observer.rays_to_people(moment, up, level), strict=True)]
        for place in places_of_people(centres, rays, middle)[:_MOST_PLACES]:
            rough = person_near(
                observer, moment, standing_pose(average_lengths(_USUAL_HEIGHT_MM), place, up), 2 * _AGREEING_MISS_MM
            )
            # The first crops only guessed the person's size and lean.
            if rough and (found := person_near(observer, moment, rough.pose)):
                yield found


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
    observer.request(moment, observer.source.keypoint_sources, pose)
    sightings = [sighting for sighting in observer.sightings(moment).values() if sighting]
    if len(sightings) < 2:
        return None
    pose, sightings = triangulate(sightings)
    second_best_miss = sorted(s.mean_miss(pose) for s in sightings)[1]
    height = height_of(bone_lengths(pose[None]))
    return Found(pose, height) if second_best_miss < most_miss_mm and _is_human(height) else None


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
    if presence(best) > SURE_PRESENCE:
        yield Found(best.pose, height, facing_is_known=False)


def with_legs_like(pose: Array, other: Array) -> Array:
    """With the legs exchanged if they then lie nearer to another pose's. One frame's keypoints may confuse them."""
    exchanged = pose.copy()
    exchanged[_LOWER_LEGS] = pose[MIRROR_JOINT[_LOWER_LEGS]]
    return min(pose, exchanged, key=lambda own: np.linalg.norm(own - other, axis=1).sum())


def _is_human(height_mm: float) -> bool:
    return HEIGHT_RANGE_MM[0] < height_mm < HEIGHT_RANGE_MM[1]
