"""The unknowns of the fit, and a window of frames as the terms see it."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.posing import PosedBody, pose_body
from posefold.data.observations import Cue
from posefold.fitting.settings import FitSettings
from posefold.geometry.camera import Camera
from posefold.geometry.vectors import along, cross, dot, from_axes, put, row, unit

# By Cue, in millimetres: the noise that is assumed until it has been measured, and the least that is believed.
_USUAL_NOISE_MM = np.array([8.0, 12.0, 16.0, 2.5, 12.0, 1.0])
LEAST_NOISE_MM = np.array([4.0, 6.0, 6.0, 0.5, 6.0, 1.0])


@dataclass(frozen=True, eq=False)
class Scene:
    """What is given of a recording. `times` are its frames' seconds, which may be uneven. `up` is rough.

    `other_cameras` are known by a reviewer's pins alone. Observations and constants number them after the `cameras`.
    """

    cameras: list[Camera]
    fps: float
    times: Array
    up: Array
    other_cameras: tuple[Camera, ...] = ()

    @property
    def all_cameras(self) -> list[Camera]:
        return [*self.cameras, *self.other_cameras]

    def seconds(self, frames: Array) -> Array:
        """A few more frames may decode than the footage promised."""
        promised = frames.clip(0, len(self.times) - 1)
        return self.times[promised] + (frames - promised) / self.fps

    @cached_property
    def rotations(self) -> Array:
        return np.array([camera.rotation for camera in self.all_cameras])

    @cached_property
    def centres(self) -> Array:
        return np.array([camera.centre for camera in self.all_cameras])


@dataclass(frozen=True, eq=False)
class Constants:
    """The unknowns that hold for a whole recording.

    `corrections` has a row for each camera: the radians by which its rays are turned about its own x and y, and the
    seconds by which its pictures are later than they seem. `noise_mm` is by Cue and camera.
    """

    shape: Array
    corrections: Array
    noise_mm: Array

    @classmethod
    def starting(cls, shape: Array, cameras: int) -> Self:
        return cls(shape, np.zeros((cameras, 3)), np.repeat(_USUAL_NOISE_MM[:, None], cameras, axis=1))


class Rays(NamedTuple):
    """One cue's observations in the world, in the order of their `frames`, which index the window's.

    `across` is the observation's direction, at right angles to the ray. `turn_axes` (N, 2, 3) are its camera's.
    """

    frames: Array
    cameras: Array
    markers: Array
    weights: Array
    values: Array
    lags_s: Array
    origins: Array
    directions: Array
    across: Array
    turn_axes: Array


@dataclass(frozen=True, eq=False)
class Window:
    """Some `frames` in rising order, with their poses and observations. Only neighbouring frames are coupled.

    Frames that are `held` do not move. `targets` (frames, points, 3) are places for the first of the body's POINTS,
    and `expected_limbs` are from the manifolds; NaN marks none.
    """

    frames: Array
    poses: Array
    observations: Array
    scene: Scene
    constants: Constants
    settings: FitSettings = field(default_factory=FitSettings)
    held: Array | None = None
    targets: Array | None = None
    expected_limbs: Array | None = None

    def moved(self, poses: Array, constants: Constants | None = None) -> Self:
        moved = replace(self, poses=poses, constants=constants or self.constants)
        if "rays" in vars(self) and moved.constants.corrections is self.constants.corrections:
            vars(moved)["rays"] = self.rays
        return moved

    def observing(self, observations: Array) -> Self:
        changed = copy(self)
        vars(changed).update(observations=observations)
        vars(changed).pop("rays", None)
        return changed

    def using(self, settings: FitSettings) -> Self:
        changed = copy(self)  # with all that has been worked out
        vars(changed)["settings"] = settings
        return changed

    @cached_property
    def body(self) -> PosedBody:
        return pose_body(self.poses, self.constants.shape)

    @cached_property
    def seconds(self) -> Array:
        return self.scene.seconds(self.frames)

    def runs(self, length: int) -> Array:
        """The indices at which this many frames follow one another."""
        return np.flatnonzero(self.frames[length - 1 :] - self.frames[: max(len(self.frames) - length + 1, 0)] < length)

    @cached_property
    def velocities(self) -> Array:
        """Of the markers, in millimetres a second."""
        indices, follows = np.arange(len(self.frames)), np.diff(self.frames) == 1
        before, after = indices - np.append(False, follows), indices + np.append(follows, False)
        markers = self.body.markers[..., :3]
        return (markers[after] - markers[before]) * (1 / np.maximum(self.seconds[after] - self.seconds[before], 1e-6))[
            :, None, None
        ]

    @cached_property
    def rays(self) -> dict[Cue, Rays]:
        """Each observation belongs to the frame that is nearest to when it was really taken."""
        seen, corrections = self.observations, self.constants.corrections
        lags_s = seen["lag_s"] + corrections[seen["camera"], 2] * (seen["cue"] != Cue.PIN)  # a pin keeps its frame
        shifts = np.rint(lags_s * self.scene.fps).astype(int)
        indices = np.searchsorted(self.frames, seen["frame"] + shifts).clip(max=len(self.frames) - 1)
        kept = np.flatnonzero(self.frames[indices] == seen["frame"] + shifts)
        kept = kept[np.lexsort((indices[kept], seen["cue"][kept]))]
        seen, owners = seen[kept], seen["camera"][kept].astype(int)
        rotations = self.scene.rotations
        points, directions = seen["point"].astype(float), seen["direction"].astype(float)
        rays = Rays(
            indices[kept],
            owners,
            seen["marker"].astype(int),
            seen["weight"].astype(float),
            seen["value"].astype(float),
            (lags_s - shifts / self.scene.fps)[kept],
            self.scene.centres[owners],
            *_in_the_world(points, directions, owners, rotations, corrections),
            rotations[:, :2][owners],
        )
        ends = np.searchsorted(seen["cue"], np.arange(len(Cue) + 1))
        return {cue: Rays(*(column[ends[cue] : ends[cue + 1]] for column in rays)) for cue in Cue}


@kernel
def _in_the_world(
    points: Array, directions: Array, cameras: Array, rotations: Array, corrections: Array
) -> tuple[Array, Array]:
    rays, across = np.empty((len(points), 3)), np.empty((len(points), 3))
    for n in range(len(points)):
        rotation, turn = rotations[cameras[n]], (corrections[cameras[n], 0], corrections[cameras[n], 1], 0.0)
        axes, ray = (row(rotation, 0), row(rotation, 1), row(rotation, 2)), (points[n, 0], points[n, 1], 1.0)
        ray, aside = unit(along(ray, cross(turn, ray), 1.0)), (directions[n, 0], directions[n, 1], 0.0)
        put(rays, n, from_axes(axes, ray))
        put(across, n, from_axes(axes, unit(along(aside, ray, -dot(aside, ray)))))
    return rays, across
