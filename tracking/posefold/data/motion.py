"""Motion as the 15 joints over time, with any landmarks."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import (
    FEET,
    JOINTS,
    LANDMARKS,
    LEFT_HIP,
    LEFT_SHOULDER,
    PELVIS,
    RIGHT_HIP,
    RIGHT_SHOULDER,
    SHOWN_LANDMARKS,
    THORAX,
)
from posefold.data.columns import known_columns, stacked_columns


@dataclass(frozen=True, eq=False)
class Motion:
    """`joints` is (frames, 15, 3), in millimetres. NaN marks a gap. A motion may start after its sequence does.

    `landmarks` is (frames, len(LANDMARKS), 3); one that is not known is NaN throughout. `uneven_times` is for a video
    of variable rate. With `is_humaneva`, the joints are that data set's own.
    """

    joints: Array
    fps: float
    first_frame: int = 0
    landmarks: Array | None = None
    uneven_times: Array | None = None
    is_humaneva: bool = False

    @property
    def times(self) -> Array:
        even = (self.first_frame + np.arange(len(self.joints))) / self.fps
        return even if self.uneven_times is None else self.uneven_times

    @property
    def points(self) -> dict[str, Array]:
        """The joints and the known landmarks, each (frames, 3)."""
        return dict(zip(JOINTS, self.joints.swapaxes(0, 1), strict=True)) | known_columns(self.landmarks, LANDMARKS)

    @property
    def feet(self) -> Array | None:
        """(frames, 4, 3), if all the FEET are known."""
        points = self.points
        return stacked_columns(points, FEET) if points.keys() >= set(FEET) else None

    @property
    def shown_landmarks(self) -> Array | None:
        """(frames, len(SHOWN_LANDMARKS), 3), if any of those is known."""
        return stacked_columns(self.points, SHOWN_LANDMARKS)

    def at(self, times: Array) -> Array:
        """Poses at other times, interpolated; NaN outside the motion."""
        return self._interpolated(self.joints, times)

    def even(self) -> Self:
        """At a constant rate, for formats and measures that have no other."""
        if self.uneven_times is None:
            return self
        first, last = int(np.ceil(self.times[0] * self.fps - 1e-3)), int(self.times[-1] * self.fps + 1e-3)
        times = np.arange(first, max(first, last) + 1) / self.fps
        return replace(self.resampled(times), first_frame=first)

    def resampled(self, times: Array) -> Self:
        """With a frame for each of these times, numbered from 0 and at an even rate until it is `timed`."""
        landmarks = None if self.landmarks is None else self._interpolated(self.landmarks, times)
        return replace(self, joints=self.at(times), first_frame=0, landmarks=landmarks, uneven_times=None)

    def timed(self, times: Array) -> Motion:
        """With its frames taken at these times, if there is one for each and they differ from the even ones."""
        is_even = len(times) != len(self.joints) or np.allclose(times, self.times, atol=0.1 / self.fps)
        return self if is_even else replace(self, uneven_times=times)

    def moved(self, rotation: Array, shift: Array | float = 0.0) -> Self:
        landmarks = None if self.landmarks is None else self.landmarks @ rotation.T + shift
        return replace(self, joints=self.joints @ rotation.T + shift, landmarks=landmarks)

    def _interpolated(self, points: Array, times: Array) -> Array:
        own, step = self.times, 1 / self.fps
        frames = np.interp(times, [own[0] - step, *own, own[-1] + step], np.arange(-1, len(own) + 1))
        frames = np.where(np.abs(frames - np.rint(frames)) < 1e-3, np.rint(frames), frames)
        before, after = (points[f(frames).astype(int).clip(0, len(own) - 1)] for f in (np.floor, np.ceil))
        poses = before + (frames % 1)[:, None, None] * (after - before)
        poses[(frames < 0) | (frames > len(own) - 1)] = np.nan
        return poses


def with_midpoints(joints: Array) -> Array:
    joints[:, PELVIS] = (joints[:, LEFT_HIP] + joints[:, RIGHT_HIP]) / 2
    joints[:, THORAX] = (joints[:, LEFT_SHOULDER] + joints[:, RIGHT_SHOULDER]) / 2
    return joints
