"""When to run the network, and on which camera."""

from itertools import cycle

import numpy as np

from posefold.arrays import Array
from posefold.perception.keypoints.sources import ReadyKeypoints
from posefold.trackers.auto.watch import Watch

# Support is the outline that the body touches, in whole outlines. From the first to the second, calls get rarer.
_SUPPORT_RANGE = (1.3, 2.4)
_MOST_CALLS_A_SECOND = 60
_CALLS_IN_ALARM = 4
_ALARM_REST_S = 0.15


class Asker:
    """One camera after another, as often as the outlines leave doubt; several at once in an alarm."""

    def __init__(self, watch: Watch, calls_a_second: float, fps: float) -> None:
        self._watch, self._calls_a_second, self._fps = watch, calls_a_second, fps
        self._free = [camera for camera, source in watch.sources.items() if isinstance(source, ReadyKeypoints)]
        self._turns = cycle([camera for camera in watch.sources if camera not in self._free] or [None])
        self._due, self._next_alarm = 0.0, 0.0

    def cover_the_lead(self, pose: Array) -> None:
        """Just after a start, nothing has been asked about the next frames."""
        for lead in range(1, self._watch.lead):
            self._watch.ask(self._cameras(1), pose, lead=lead)

    def ask(self, pose_ahead: Array, *, support: float, alarmed: bool, sizing: bool) -> None:
        if alarmed and self._watch.frame >= self._next_alarm:
            self._next_alarm = self._watch.frame + _ALARM_REST_S * self._fps + self._watch.lead
            self._due = _CALLS_IN_ALARM
        else:
            usual = self._calls_a_second * (2.5 if sizing else 1)
            self._due += (
                float(np.interp(support, _SUPPORT_RANGE, (max(usual, _MOST_CALLS_A_SECOND), usual))) / self._fps
            )
        calls, self._due = divmod(self._due, 1)
        self._watch.ask(self._cameras(int(calls)), pose_ahead, lead=self._watch.lead)

    def _cameras(self, calls: int) -> list[int]:
        in_turn = {next(self._turns) for _ in range(calls)}
        return sorted([*self._free, *(camera for camera in in_turn if camera is not None)])
