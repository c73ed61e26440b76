"""A reviewer's corrections, as rays in the room."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.data.corrections import BlindSpot, Correction, Pin, Pointer
from posefold.geometry.camera import Camera, nearest_point
from posefold.perception.keypoints.sources import Sighting

# A pin counts as this many of the network's keypoints.
_PIN_WEIGHT = 400.0


@dataclass(frozen=True, eq=False)
class Guidance:
    """Cameras go by their index. `pins` is by frame, then camera. A blind spot is a cone, given by its sides' normals.

    With `pointer`, a camera and a ray, the person on that ray is the one to find first. With `is_resuming`, the
    start pose and the body are another run's, and are trusted.
    """

    pins: dict[int, dict[int, Sighting]] = field(default_factory=dict)
    blind_spots: list[tuple[int, range, Array]] = field(default_factory=list)
    pointer: tuple[int, Array] | None = None
    is_resuming: bool = False

    @classmethod
    def of(cls, corrections: Collection[Correction], cameras: list[Camera]) -> Self:
        """Those on other cameras are passed over."""
        index = {camera.name: number for number, camera in enumerate(cameras)}
        pins: dict[int, dict[int, Sighting]] = defaultdict(dict)
        blind_spots = []
        for each in corrections:
            if isinstance(each, Pin) and each.camera in index:
                camera, joint = cameras[index[each.camera]], JOINTS.index(each.joint)
                ray = camera.rays(np.array([each.point]))
                unpinned = Sighting(camera.centre, ray.repeat(len(JOINTS), axis=0), np.zeros(len(JOINTS)), pinned=True)
                sighting = pins[each.frame].setdefault(index[each.camera], unpinned)
                sighting.rays[joint], sighting.weights[joint] = ray[0], _PIN_WEIGHT
            elif isinstance(each, BlindSpot) and each.camera in index:
                frames, camera = range(each.first, each.last + 1), cameras[index[each.camera]]
                blind_spots.append((index[each.camera], frames, cone_of(camera, each)))
        return cls(dict(pins), blind_spots)

    def pointing(self, pointer: Pointer, cameras: list[Camera]) -> Self:
        index = [camera.name for camera in cameras].index(pointer.camera)
        return replace(self, pointer=(index, cameras[index].rays(np.array([pointer.point]))[0]))

    def is_clear(self, frame: int, camera: int, rays: Array) -> Array:
        """Whether each of a camera's rays (N, 3) is outside its blind spots."""
        clear = np.ones(len(rays), bool)
        for own, frames, normals in self.blind_spots:
            if own == camera and frame in frames:
                clear &= (rays @ normals.T).min(axis=1) < 0
        return clear

    def pinned_joints(self, frame: int) -> Array:
        return sum((sighting.weights for sighting in self.pins.get(frame, {}).values()), np.zeros(len(JOINTS))) > 0

    def moved_to_pins(self, frame: int, pose: Array) -> Array:
        """Two views fix a joint; with one, it goes to the nearest point of that ray."""
        moved = pose.copy()
        for joint in np.flatnonzero(self.pinned_joints(frame)):
            own = [sighting for sighting in self.pins[frame].values() if sighting.weights[joint]]
            origins = [*(sighting.apex for sighting in own), pose[joint]]
            directions = [*(sighting.rays[joint] for sighting in own), np.zeros(3)]
            moved[joint] = nearest_point(np.array(origins), np.array(directions), np.array([1.0] * len(own) + [1e-3]))
        return moved


def cone_of(camera: Camera, spot: BlindSpot) -> Array:
    """The normals of its sides, pointing inward."""
    corners = camera.rays(np.array(spot.corners))
    normals = np.cross(corners, np.roll(corners, -1, axis=0))
    return normals * np.sign(normals @ corners.mean(axis=0))[:, None]


UNGUIDED = Guidance()
