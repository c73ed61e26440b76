"""A rough pose from several cameras' keypoints."""

from itertools import combinations, product

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, LEFT_HIP, LEFT_SHOULDER, PELVIS, RIGHT_HIP, RIGHT_SHOULDER, THORAX
from posefold.geometry.camera import nearest_point
from posefold.perception.keypoints.sources import ARMS, LEGS, Sighting

_SAME_PERSON_MM = 250
_OUTLIER_MM = 60
_MOST_CAMERAS = 6
# A swap must save this much miss, so that the network's own sides stand where the cameras cannot tell.
_SWAP_COST_MM = 25


def places_of_people(apexes: Array, rays: list[list[Array]], middle: Array) -> list[Array]:
    """Where the cameras' rays to people meet: those that most cameras agree on first, then the nearest to `middle`."""
    seen = [(camera, ray) for camera, its_rays in enumerate(rays) for ray in its_rays]
    if not seen:
        return []
    cameras, directions = np.array([camera for camera, _ in seen]), np.array([ray for _, ray in seen])
    ranked = []
    for pair in map(list, combinations(range(len(seen)), 2)):
        point = nearest_point(apexes[cameras[pair]], directions[pair])
        near = np.linalg.norm(np.cross(point - apexes[cameras], directions), axis=1) < _SAME_PERSON_MM
        if cameras[pair[0]] != cameras[pair[1]] and near[pair].all():
            point = nearest_point(apexes[cameras[near]], directions[near])
            ranked.append((np.linalg.norm(point - middle) / 1000 - len(set(cameras[near])), point))
    places: list[Array] = []
    for _, point in sorted(ranked, key=lambda entry: entry[0]):
        if all(np.linalg.norm(point - place) > 2 * _SAME_PERSON_MM for place in places):
            places.append(point)
    return places


def triangulate(sightings: list[Sighting]) -> tuple[Array, list[Sighting]]:
    """The pose, and the sightings with their sides made to agree. Needs two or more."""
    voters = sorted(sightings, key=lambda sighting: -sighting.weights.sum())[:_MOST_CAMERAS]
    for limbs in (ARMS, LEGS):
        options = []
        for swaps in product((False, True), repeat=len(voters)):
            if 2 * sum(swaps) <= len(voters):
                sided = [s.swapped(limbs) if swap else s for s, swap in zip(voters, swaps, strict=True)]
                pose = _intersect(sided, rounds=1)
                miss = sum(np.minimum(s.misses(pose), 2 * _OUTLIER_MM)[limbs].sum() for s in sided)
                options.append((miss + _SWAP_COST_MM * sum(swaps), sided))
        voters = min(options, key=lambda option: option[0])[1]
    pose = _intersect(voters, rounds=4)
    return pose, [sighting.sided_like(pose) for sighting in sightings]


def _intersect(sightings: list[Sighting], *, rounds: int) -> Array:
    apexes, rays = np.array([s.apex for s in sightings]), np.array([s.rays[HEAD:] for s in sightings]).swapaxes(0, 1)
    seen = weights = np.array([s.weights[HEAD:] for s in sightings]).T + 0.02
    pose = np.zeros_like(sightings[0].rays)
    for _ in range(rounds):
        pose[HEAD:] = nearest_point(apexes, rays, weights)
        weights = seen / (1 + (np.array([s.misses(pose)[HEAD:] for s in sightings]).T / _OUTLIER_MM) ** 2)
    pose[PELVIS] = (pose[LEFT_HIP] + pose[RIGHT_HIP]) / 2
    pose[THORAX] = (pose[LEFT_SHOULDER] + pose[RIGHT_SHOULDER]) / 2
    return pose
