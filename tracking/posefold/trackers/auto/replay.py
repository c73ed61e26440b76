"""Following a person through observations that are stored already, with no video."""

from collections.abc import Callable

import numpy as np

from posefold.arrays import Array
from posefold.data.observations import Cue
from posefold.trackers.auto.frame_fit import FrameFit
from posefold.trackers.loop import State


class ReplayTracker:
    """A PersonTracker of pose vectors, whose frames are their numbers. It can only go on from a known pose.

    `observations` gives those of some frames.
    """

    sizing_frames = patience = tolerance = 0

    def __init__(self, fit: FrameFit, observations: Callable[[Array], Array], step: int) -> None:
        self.fit, self._observations, self._step = fit, observations, step

    def find(self, frame: int, state: State) -> None:
        return None

    def follow(self, frame: int, state: State) -> tuple[Array, int]:
        last = frame - self._step
        seen = self._observations(np.array([frame, last]))
        seen = seen[seen["frame"] == np.where(seen["cue"] == Cue.FLOW, min(frame, last), frame)]
        return self.fit.fit(frame, self._step, seen), 0

    def size(self, poses: list[Array]) -> list[Array]:
        return poses
