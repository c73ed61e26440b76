"""Linking triangulated poses into people, and ranking those, at whatever scale the rig has."""

import numpy as np

from posefold.arrays import Array
from posefold.body.prominence import prominence_of
from posefold.body.skeleton import HEAD, LEFT_HIP, RIGHT_HIP
from posefold.geometry.camera import middle_of
from posefold.geometry.rotations import normalised
from posefold.perception.keypoints.matching import cheapest_matches
from posefold.perception.keypoints.tracks import GRID_HZ
from posefold.rig.bundle import Bundle

# Lengths are in spans: the diagonal of the box round a person's joints, about 1.5 m.
_REACH, _REACH_A_SECOND = 0.25, 1.2
_FEWEST_ROWS, _MOST_PEOPLE = 8, 6
_LEAST_SHARE_OF_CAMERAS = 0.6
# Prominence is halved this far from where the cameras look, and is least for someone much slower than this.
_MIDDLE, _BRISK_A_SECOND = 1.0, 0.33
_MOTION_OVER_ROWS = 3  # so that jitter is not taken for motion


def identities(bundle: Bundle) -> tuple[Array, Array]:
    """The bundle's rows to use, person by person, and whose each is. Person 0 is the main one.

    Those who are seen briefly, or by far fewer cameras than someone else, are left out.
    """
    points, ticks, camera_counts = bundle.triangulated(), bundle.ticks, (bundle.slots >= 0).sum(axis=0)
    rows = np.flatnonzero(np.isfinite(points[:, HEAD:, 0]).mean(axis=1) > 0.5)
    points, seconds = points[rows], ticks[rows] / GRID_HZ
    if len(rows) < _FEWEST_ROWS:
        return np.arange(len(ticks)), np.zeros(len(ticks), int)
    poses = points[:, HEAD:] - middle_of(bundle.cameras)
    poses /= np.median(np.linalg.norm(np.nanmax(poses, axis=1) - np.nanmin(poses, axis=1), axis=1))
    places = np.nanmedian(poses, axis=1)
    people = [own for own in _linked(places, seconds) if len(own) >= _FEWEST_ROWS]
    if 2 * sum(map(len, people)) < len(rows):  # the cameras disagree too much to follow anyone
        return np.arange(len(ticks)), np.zeros(len(ticks), int)
    cameras = [camera_counts[rows[own]].mean() for own in people]
    people = [
        own for own, count in zip(people, cameras, strict=True) if count >= _LEAST_SHARE_OF_CAMERAS * max(cameras)
    ]
    spines = np.nan_to_num(points[:, HEAD] - points[:, [LEFT_HIP, RIGHT_HIP]].mean(axis=1))
    off_middle = np.linalg.norm(np.cross(places, normalised(spines.sum(axis=0) + 1e-9)), axis=1)
    people = sorted(people, key=lambda own: -_prominence(poses[own], seconds[own], off_middle[own]))[:_MOST_PEOPLE]
    return rows[np.concatenate(people)], np.repeat(np.arange(len(people)), [len(own) for own in people])


def _prominence(poses: Array, seconds: Array, off_middle: Array) -> float:
    step = _MOTION_OVER_ROWS
    speeds = np.linalg.norm(poses[step:] - poses[:-step], axis=2) / (seconds[step:] - seconds[:-step])[:, None]
    activity = np.tanh(np.nan_to_num(speeds).mean(axis=1) / _BRISK_A_SECOND).mean()
    return prominence_of(off_middle / _MIDDLE, activity)


def _linked(places: Array, seconds: Array) -> list[list[int]]:
    """Each person's rows. A row goes to the nearest person who can have come there, those seen lately first."""
    people: list[list[int]] = []
    for now in np.unique(seconds):
        rows, last = np.flatnonzero(seconds == now), [own[-1] for own in people]
        distances, gaps_s = np.linalg.norm(places[rows, None] - places[last], axis=2), now - seconds[last]
        costs = np.where(
            distances < _REACH + _REACH_A_SECOND * gaps_s, distances + _REACH * np.minimum(gaps_s, 1), np.inf
        )
        person_of = {row: person for row, person, cost in zip(*cheapest_matches(costs), strict=True) if cost < np.inf}
        for index, row in enumerate(rows.tolist()):
            if index in person_of:
                people[person_of[index]].append(row)
            else:
                people.append([row])
    return people
