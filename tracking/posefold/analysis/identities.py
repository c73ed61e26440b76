"""Correcting who is who in a result with several people.

A correction is given as origins, (people, frames): for each person of the corrected result and each frame, the index
of the present person whose pose they take. People are numbered from 1, and frames are the sequence's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posefold.analysis.matching import ELSEWHERE_MM, distances_mm
from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.errors import InputError

# Two parts of one person's track may overlap for this long, while one of them is drifting off.
_OVERLAP_S = 0.5


@dataclass(frozen=True)
class Regrouping:
    """`kept` has the index of the present person whom each of the new ones goes on being."""

    kept: list[int]
    origins: Array


def exchange(people: Sequence[Motion], person: int, other: int, frame: int) -> Regrouping:
    """From `frame` on, each of the two is the other."""
    pair, origins, first = _indices(people, person, other), _unchanged(people), people[0].first_frame
    if not first < frame < first + origins.shape[1]:
        raise InputError(f"Choose a frame from {first + 1} to {first + origins.shape[1] - 1} to exchange them from.")
    if not any(_is_seen(people[each])[frame - first :].any() for each in pair):
        raise InputError(f"Neither of them is in view from frame {frame} on. Choose an earlier frame.")
    origins[pair, frame - first :] = origins[pair[::-1], frame - first :]
    seen = np.take_along_axis(np.array([_is_seen(each) for each in people]), origins, axis=0)
    kept = np.flatnonzero(seen.any(axis=1))  # one who only came later may be left with nothing
    return Regrouping(kept.tolist(), origins[kept])


def join(people: Sequence[Motion], person: int, other: int) -> Regrouping:
    """The two are one, who keeps the lower number. The other's poses fill that one's gaps."""
    (kept, gone), origins = sorted(_indices(people, person, other)), _unchanged(people)
    apart = np.flatnonzero(distances_mm(people[kept], people[gone]) > ELSEWHERE_MM) + people[0].first_frame
    if len(apart) > _OVERLAP_S * people[0].fps:
        raise InputError(
            f"Persons {person} and {other} are in different places in {len(apart)} frames from {apart[0]} to "
            f"{apart[-1]}, so they are not one. Exchange them from the frame where they are mixed up, or drop one."
        )
    origins[kept, _is_seen(people[gone]) & ~_is_seen(people[kept])] = gone
    return _without(origins, gone)


def drop(people: Sequence[Motion], person: int) -> Regrouping:
    """Those after them move up a number."""
    (gone,) = _indices(people, person)
    if len(people) == 1:
        raise InputError("The only person of a result cannot be dropped.")
    return _without(_unchanged(people), gone)


def _indices(people: Sequence[Motion], *numbers: int) -> list[int]:
    if unknown := [number for number in numbers if not 1 <= number <= len(people)]:
        raise InputError(f"There is no person {unknown[0]}. Choose from 1 to {len(people)}.")
    if len(set(numbers)) < len(numbers):
        raise InputError("That takes two different people. Choose another.")
    return [number - 1 for number in numbers]


def _unchanged(people: Sequence[Motion]) -> Array:
    return np.repeat(np.arange(len(people))[:, None], len(people[0].joints), axis=1)


def _without(origins: Array, gone: int) -> Regrouping:
    kept = [index for index in range(len(origins)) if index != gone]
    return Regrouping(kept, origins[kept])


def _is_seen(motion: Motion) -> Array:
    return np.isfinite(motion.joints[:, 0, 0])
