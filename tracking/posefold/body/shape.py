"""The body's volume: tapered capsules between spheres that ride on the bones.

The capsules group into the thesis's ten parts: the trunk, the head and the eight limb segments. A part is named by
its bone, and the trunk by the spine. Hands and feet belong to the forearms and shanks.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel
from posefold.body.kinematics import HIPS, SHOULDERS, bone_direction
from posefold.body.person import Person
from posefold.body.skeleton import BONE_ENDS, SIDES, Bone, leg_length
from posefold.geometry.vectors import along, axes_about, from_axes, minus, put, row

_AVERAGE_LEG_MM = 830.0


class _Sphere(NamedTuple):
    """`size` is the offset (forward, outward, along the bone) and the radius; `spread` is how people differ in each."""

    bone: str
    share_of_bone: float
    share_of_shoulder_turn: float
    size: tuple[float, float, float, float]
    spread: tuple[float, float, float, float]
    paired: bool = True


_SPHERES = {
    "seat": _Sphere("spine", 0.05, 0.0, (22, 53, 0, 118), (25, 15, 0, 20)),
    "waist": _Sphere("spine", 0.42, 0.5, (25, 36, 0, 104), (25, 15, 0, 25)),
    "chest": _Sphere("spine", 0.80, 1.0, (20, 52, -3, 120), (25, 15, 10, 20)),
    "collar": _Sphere("spine", 1.0, 1.0, (-22, 0, 62, 68), (15, 0, 15, 10), paired=False),
    "chin": _Sphere("neck", 1.0, 1.0, (28, 0, -50, 66), (30, 0, 20, 8), paired=False),
    "crown": _Sphere("neck", 1.0, 1.0, (-15, 0, 26, 96), (35, 0, 25, 8), paired=False),
    "hip": _Sphere("thigh", 0.1, 0.0, (32, -5, 0, 96), (10, 15, 0, 12)),
    "knee": _Sphere("thigh", 1.0, 0.0, (0, 0, 0, 61), (5, 0, 0, 10)),
    "calf": _Sphere("shank", 0.2, 0.0, (-17, 0, 0, 66), (5, 0, 0, 10)),
    "ankle": _Sphere("shank", 1.0, 0.0, (2, 0, 0, 45), (3, 0, 0, 10)),
    "heel": _Sphere("shank", 1.0, 0.0, (-10, 0, 38, 40), (5, 0, 12, 6)),
    "toe": _Sphere("shank", 1.0, 0.0, (150, 8, 48, 40), (15, 5, 12, 6)),
    "shoulder": _Sphere("upper_arm", 0.0, 1.0, (-6, -10, -3, 63), (5, 8, 8, 10)),
    "elbow": _Sphere("upper_arm", 1.0, 1.0, (0, 0, 0, 41), (0, 0, 0, 8)),
    "wrist": _Sphere("forearm", 1.0, 1.0, (0, 0, 0, 29), (0, 0, 0, 6)),
    "fingers": _Sphere("forearm", 1.0, 1.0, (0, 0, 110, 36), (0, 0, 20, 6)),
}
# The trunk comes first, because what one capsule explains of an observation is taken from those after it.
_CAPSULES = (
    ("spine", "seat", "waist"), ("spine", "waist", "chest"), ("spine", "collar", "shoulder"),
    ("neck", "collar", "chin"), ("neck", "chin", "crown"),
    ("thigh", "hip", "knee"), ("shank", "calf", "ankle"), ("shank", "heel", "toe"),
    ("upper_arm", "shoulder", "elbow"), ("forearm", "elbow", "wrist"), ("forearm", "wrist", "fingers"),
)  # fmt: skip


def _bone(name: str, side: str) -> Bone:
    return Bone.__members__.get(f"{side}_{name}".upper()) or Bone[name.upper()]


def _sides(sphere: str) -> tuple[str, ...]:
    return SIDES if _SPHERES[sphere].paired else SIDES[:1]


_PLACED = [(name, side) for name in _SPHERES for side in _sides(name)]
_SPHERE_KIND = np.array([list(_SPHERES).index(name) for name, _ in _PLACED])
_SPHERE_BONE = np.array([_bone(_SPHERES[name].bone, side) for name, side in _PLACED])
_SPHERE_OUTWARD = np.array([1.0 if side == "left" else -1.0 for _, side in _PLACED])
_SPHERE_SHARES = np.array(
    [(_SPHERES[name].share_of_bone, _SPHERES[name].share_of_shoulder_turn) for name, _ in _PLACED]
)
# Limbs hang down, so their forward is found from the bone reversed.
_SPHERE_UPWARD = np.where(np.isin(_SPHERE_BONE, (Bone.SPINE, Bone.NECK)), 1.0, -1.0)

_SIDED_CAPSULES = [(part, start, end, side) for part, start, end in _CAPSULES for side in _sides(end)]
CAPSULE_ENDS = np.array([
    [_PLACED.index((name, side if _SPHERES[name].paired else "left")) for name in (start, end)]
    for _, start, end, side in _SIDED_CAPSULES
])  # fmt: skip
CAPSULE_PART = np.array([_bone(part, side) for part, _, _, side in _SIDED_CAPSULES])
CAPSULE_NAMES = tuple(end for _, _, end, _ in _SIDED_CAPSULES)
CAPSULES, SPHERES = len(CAPSULE_ENDS), len(_PLACED)
SIZE_SPREAD = np.array([sphere.spread for sphere in _SPHERES.values()], float)
FREE_SIZES = np.argwhere(SIZE_SPREAD > 0)
_IS_RADIUS = FREE_SIZES[:, 1] == 3
_IS_TRUNK_RADIUS = _IS_RADIUS & np.isin(np.array(list(_SPHERES))[FREE_SIZES[:, 0]], ("seat", "waist", "chest", "hip"))
# Loose clothes widen every part at once, and weight widens the trunk.
SHARED_SIZE_COVARIANCE = (
    np.outer(_IS_RADIUS, _IS_RADIUS) * 8.0**2 + np.outer(_IS_TRUNK_RADIUS, _IS_TRUNK_RADIUS) * 15.0**2
)

# The bends, in millimetres of travel: the waist forward and left, then two for each foot and two for each hand.
BEND_SPREAD_MM = np.array([12, 8, *[45, 30] * 2, *[25, 25] * 2], float)
BENDS = len(BEND_SPREAD_MM)
_SWING_LEVER_MM = 130.0
_SPHERE_BOW = np.array([{"waist": 1.0, "chest": 0.5}.get(name, 0.0) for name, _ in _PLACED])
_FIRST_SWING = {"heel": 2, "toe": 2, "fingers": 6}
_SPHERE_SWING = np.array([_FIRST_SWING[n] + 2 * SIDES.index(side) if n in _FIRST_SWING else 0 for n, side in _PLACED])
FOOT_SPHERES = [_PLACED.index((name, side)) for side in SIDES for name in ("heel", "toe")]
_SPHERE_IS_FOOT = np.array([name in ("heel", "toe") for name, _ in _PLACED])


@dataclass(frozen=True, eq=False)
class Body:
    """One person: a length for each bone, and the offset and radius of each kind of sphere. Both sides are alike.

    `bends` are the spine's, the hands' and the feet's in one frame, which the 15 joints do not show.
    """

    lengths: Array
    sizes: Array
    bends: Array = field(default_factory=lambda: np.zeros(BENDS))

    @classmethod
    def average(cls, lengths: Array) -> Self:
        """An average build on the given bones."""
        scale = (leg_length(lengths) / _AVERAGE_LEG_MM) ** 0.7  # girth grows more slowly than length
        return cls(lengths, np.array([sphere.size for sphere in _SPHERES.values()]) * scale)

    @classmethod
    def of(cls, person: Person, lengths: Array) -> Self:
        """The person's own body if it is known, or else an average build on these bones."""
        if person.lengths_mm is None:
            return cls.average(lengths)
        return cls(np.array(person.lengths_mm, float), np.array(person.sizes_mm, float))

    @cached_property
    def bent_sizes(self) -> Array:
        return bent(self.sizes, self.bends)

    def spheres(self, pose: Array) -> Array:
        """Centre and radius of each sphere, (SPHERES, 4). CAPSULE_ENDS indexes them."""
        spheres = np.empty((SPHERES, 4))
        place_spheres(pose, self.bent_sizes, spheres)
        return spheres


@inner_kernel
def _turned(x: float, y: float, radians: float) -> tuple[float, float]:
    return x * np.cos(radians) - y * np.sin(radians), x * np.sin(radians) + y * np.cos(radians)


@kernel
def bent(sizes: Array, bends: Array) -> Array:
    """The size of every sphere on both sides, (SPHERES, 4), with its offset bent."""
    own = np.empty((SPHERES, 4))
    for sphere in range(SPHERES):
        for column in range(4):
            own[sphere, column] = sizes[_SPHERE_KIND[sphere], column]
        forward, outward, lengthwise = row(own, sphere)
        if _SPHERE_BOW[sphere]:
            own[sphere, 0] += _SPHERE_BOW[sphere] * bends[0]
            own[sphere, 1] += _SPHERE_BOW[sphere] * bends[1] * _SPHERE_OUTWARD[sphere]
        elif _SPHERE_SWING[sphere]:
            first = _SPHERE_SWING[sphere]
            pitch, yaw = bends[first] / _SWING_LEVER_MM, bends[first + 1] / _SWING_LEVER_MM
            forward, lengthwise = _turned(forward, lengthwise, pitch)
            # A foot points forward from its shank, and a hand along its forearm.
            if _SPHERE_IS_FOOT[sphere]:
                forward, outward = _turned(forward, outward, yaw)
            else:
                lengthwise, outward = _turned(lengthwise, outward, yaw)
            put(own, sphere, (forward, outward, lengthwise))
    return own


@inner_kernel
def place_spheres(pose: Array, sizes: Array, spheres: Array) -> None:
    """`sizes` come from `bent`."""
    hips = bone_direction(pose, HIPS)
    shoulder_turn = minus(bone_direction(pose, SHOULDERS), hips)
    for sphere in range(SPHERES):
        bone, upward = _SPHERE_BONE[sphere], _SPHERE_UPWARD[sphere]
        start, end = row(pose, BONE_ENDS[bone, 0]), row(pose, BONE_ENDS[bone, 1])
        up = along((0.0, 0.0, 0.0), bone_direction(pose, bone), upward)
        axes = axes_about(up, along(hips, shoulder_turn, _SPHERE_SHARES[sphere, 1]))
        offset = (sizes[sphere, 0], sizes[sphere, 1] * _SPHERE_OUTWARD[sphere], sizes[sphere, 2] * upward)
        on_bone = along(start, minus(end, start), _SPHERE_SHARES[sphere, 0])
        put(spheres, sphere, along(on_bone, from_axes(axes, offset), 1.0))
        spheres[sphere, 3] = sizes[sphere, 3]
