"""The thesis's s2 (equations 5.15 and 5.16): whether the surface on each lower limb has the hue that it first had."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.body.contact import capsule_gaps, pack_segments
from posefold.body.kinematics import BONES
from posefold.body.shape import CAPSULE_ENDS, CAPSULE_PART, SPHERES, Body, place_spheres
from posefold.body.skeleton import Bone
from posefold.geometry.vectors import clamp
from posefold.perception.hull.surface import Surface

_LOWER_SEGMENTS = (Bone.LEFT_FOREARM, Bone.RIGHT_FOREARM, Bone.LEFT_SHANK, Bone.RIGHT_SHANK)
_CAPSULES = np.flatnonzero(np.isin(CAPSULE_PART, _LOWER_SEGMENTS))
# A point belongs to a capsule fully within half of this from its skin, and not at all beyond it.
_ON_CAPSULE_MM = 30.0
# Under this difference between its brightest and dimmest channels, a colour is grey and has no hue.
_LEAST_CHROMA = 20


@dataclass(frozen=True, eq=False)
class LimbHues:
    """The mean hue, in turns, of each forearm, hand, shin and foot; NaN for one that is grey, black or white."""

    hues: Array

    @classmethod
    def learn(cls, surface: Surface, body: Body, pose: Array) -> Self | None:
        """None if no limb has a hue, as on grey footage."""
        if not len(surface.points):
            return None
        hues, has_hue = _hues(surface)
        gaps, spheres, points = np.empty((len(_CAPSULES), len(hues)), single), body.spheres(pose), _packed(surface)
        for (first, second), capsule_row in zip(CAPSULE_ENDS[_CAPSULES], gaps, strict=True):
            capsule_gaps(points, spheres, first, second, capsule_row)
        on_capsule = np.abs(gaps) < _ON_CAPSULE_MM
        # Hue is an angle, so it is averaged on the circle.
        mean = on_capsule @ (has_hue * np.exp(2j * np.pi * hues)) / np.maximum(on_capsule.sum(axis=1), 1)
        learned = np.where(np.abs(mean) > 0.5, np.angle(mean) / (2 * np.pi), np.nan)
        return None if np.isnan(learned).all() else cls(learned)


class ColourScore:
    """`tolerance` is the thesis's a, in turns. A limb without a hue matches the points without one."""

    def __init__(self, surface: Surface, body: Body, limbs: LimbHues, *, tolerance: float) -> None:
        hues, has_hue = _hues(surface)
        turn = hues - limbs.hues[:, None]
        alike = np.where(np.isnan(turn), ~has_hue, has_hue & (np.abs(turn - np.rint(turn)) <= tolerance))
        self._alike, self._points, self._sizes = alike.astype(single), _packed(surface), body.bent_sizes

    def total(self, poses: Array) -> Array:
        return _shares_alike(poses, self._sizes, self._points, self._alike).mean(axis=1)

    def by_part(self, pose: Array) -> Array:
        shares = _shares_alike(pose[None], self._sizes, self._points, self._alike)[0]
        with np.errstate(invalid="ignore"):
            return np.bincount(CAPSULE_PART[_CAPSULES], shares, BONES) / np.bincount(
                CAPSULE_PART[_CAPSULES], None, BONES
            )


def _hues(surface: Surface) -> tuple[Array, Array]:
    hues = cv2.cvtColor(surface.colours[None], cv2.COLOR_BGR2HSV_FULL)[0, :, 0] / 256
    return hues, np.ptp(surface.colours, axis=1) >= _LEAST_CHROMA


def _packed(surface: Surface) -> Array:
    return pack_segments(np.stack([surface.points, surface.points], axis=1))


@kernel
def _shares_alike(poses: Array, sizes: Array, points: Array, alike: Array) -> Array:
    shares = np.empty((len(poses), len(_CAPSULES)))
    spheres, gaps = np.empty((SPHERES, 4)), np.empty(points.shape[1], single)
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        for index in range(len(_CAPSULES)):
            capsule_gaps(points, spheres, CAPSULE_ENDS[_CAPSULES[index], 0], CAPSULE_ENDS[_CAPSULES[index], 1], gaps)
            # Starting from one point that differs keeps a limb with hardly any points from scoring well.
            matched, held = single(0), single(1)
            for point in range(len(gaps)):
                belonging = clamp(single(2) - abs(gaps[point]) * single(2 / _ON_CAPSULE_MM), single(0), single(1))
                matched += belonging * alike[index, point]
                held += belonging
            shares[n, index] = matched / held
    return shares
