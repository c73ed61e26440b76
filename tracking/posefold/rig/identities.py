"""Linking triangulated poses into people, and ranking those, at whatever scale the rig has."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD
from posefold.perception.keypoints.matching import cheapest_matches
from posefold.perception.keypoints.tracks import GRID_HZ

# Lengths are in spans: the diagonal of the box round a person's joints, about 1.5 m.
_REACH, _REACH_A_SECOND = 0.25, 1.2
_FEWEST_ROWS, _MOST_PEOPLE = 8, 6
_LEAST_SHARE_OF_CAMERAS = 0.6
_STILL_SPEED = 0.2


def identities(points: Array, ticks: Array, camera_counts: Array) -> tuple[Array, Array]:
    """The rows of `points` (rows, 15, 3) to use, person by person, and whose each is. Person 0 is the main one.

    Those who are seen briefly, or by far fewer cameras than someone else, are left out.
    """
    rows = np.flatnonzero(np.isfinite(points[:, HEAD:, 0]).mean(axis=1) > 0.5)
    poses, seconds = points[rows, HEAD:], ticks[rows] / GRID_HZ
    if len(rows) < _FEWEST_ROWS:
        return np.arange(len(ticks)), np.zeros(len(ticks), int)
    poses = poses / np.median(np.linalg.norm(np.nanmax(poses, axis=1) - np.nanmin(poses, axis=1), axis=1))
    places = np.nanmedian(poses, axis=1)
    people = [own for own in _linked(places, seconds) if len(own) >= _FEWEST_ROWS]
    if 2 * sum(map(len, people)) < len(rows):  # the cameras disagree too much to follow anyone
        return np.arange(len(ticks)), np.zeros(len(ticks), int)
    cameras = [camera_counts[rows[own]].mean() for own in people]
    people = [
        own for own, count in zip(people, cameras, strict=True) if count >= _LEAST_SHARE_OF_CAMERAS * max(cameras)
    ]
    middle = places[np.concatenate(people)].mean(axis=0)

    def standing(own: list[int]) -> float:
        """Presence, nearness to the middle, and motion."""
        steps = np.linalg.norm(np.diff(poses[own], axis=0), axis=2) / np.diff(seconds[own])[:, None]
        nearness = 1 / (1 + np.linalg.norm(places[own] - middle, axis=1) ** 2)
        return float(nearness.sum() * np.sqrt(_STILL_SPEED + np.nanmedian(steps)))

    people = sorted(people, key=standing, reverse=True)[:_MOST_PEOPLE]
    return rows[np.concatenate(people)], np.repeat(np.arange(len(people)), [len(own) for own in people])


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
