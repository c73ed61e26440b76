"""What is read off a finished motion, whichever method made it: the floor, and the actions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from posefold.analysis.floor import Floor, find_floor, seen_legs
from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised
from posefold.manifolds.action import Action
from posefold.manifolds.naming import Naming, name_actions
from posefold.trackers.method import BodyMethod
from posefold.trackers.methods import Auto

_CHANGE_COST_PER_FRAME = 0.45
_ONE_SIDED_LEEWAY = 1.4  # a depth camera sees one side, and so gives rougher limbs


def floor_under(motion: Motion, method: BodyMethod, cameras: Collection[Camera], is_seen: Array | None = None) -> Floor:
    """What the method was told of it stands."""
    up = None if method.up is None else normalised(np.array(method.up))
    floor = find_floor(motion, cameras, is_seen=is_seen, up=up)
    return floor if method.floor_mm is None else floor._replace(height_mm=method.floor_mm)


def naming_of(
    motion: Motion, up: Array, method: BodyMethod, actions: list[Action], *, one_sided: bool = False
) -> Naming:
    """A method without `auto`'s parameters for it has their defaults."""
    memory, degrees = (getattr(method, name, getattr(Auto(), name)) for name in ("memory", "other_degrees"))
    leeway = degrees / Auto().other_degrees * (_ONE_SIDED_LEEWAY if one_sided else 1)
    return name_actions(motion, up, actions, _CHANGE_COST_PER_FRAME * memory, leeway)


def with_floor_and_actions(
    result: Track, method: BodyMethod, actions: list[Action], cameras: Collection[Camera], *, one_sided: bool
) -> Track:
    """The thesis's own settings keep its own names, which are decided frame by frame."""
    up, floor_mm = floor_under(result.motion, method, cameras, seen_legs(result))
    result = replace(result, record=result.record | {"up": up.round(5).tolist(), "floor_mm": round(floor_mm)})
    if method.uses_actions != "several" or getattr(method, "preset", "") == "thesis":
        return result
    return replace(result, actions=naming_of(result.motion, up, method, actions, one_sided=one_sided).names)
