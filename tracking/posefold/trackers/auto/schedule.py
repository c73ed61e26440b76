"""How often the network is asked for keypoints."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS

# From the first support to the second, in whole outlines, calls go from the most to the usual rate.
_SUPPORT_RANGE = (1.4, 2.6)
MOST_CALLS_A_SECOND, _MOST_OF_A_CAMERA, _MOST_CALLS_A_FRAME = 32, 11, 0.8
# A network errs alike in pictures that are alike, so under this speed calls get rarer, down to this share.
_BRISK_MM_S, _SHARE_WHEN_STILL = 600.0, 0.5
_AVERAGE_S = 0.2  # of velocities, so that the rough pose's jitter is not taken for motion
_CALLS_IN_ALARM, _ALARM_REST_S = 4, 0.25


class KeypointSchedule:
    """As often as the outlines leave doubt, and from several cameras at once in an alarm."""

    def __init__(self, usual_calls_a_second: float, cameras: int, fps: float) -> None:
        self._usual, self._fps = usual_calls_a_second, fps
        self._most = min(MOST_CALLS_A_SECOND, _MOST_OF_A_CAMERA * cameras)
        self.reset()

    def reset(self) -> None:
        self._velocities, self._frames_since_alarm = np.full((len(JOINTS), 3), _BRISK_MM_S), 0

    def calls_a_second(self, *, support: float, steps_mm: Array, is_alarmed: bool) -> float:
        """Call it once a frame. `steps_mm` are how the joints moved in it."""
        self._velocities += (steps_mm * self._fps - self._velocities) / max(_AVERAGE_S * self._fps, 1)
        speed_mm_s = np.linalg.norm(self._velocities, axis=1).max()
        self._frames_since_alarm += 1
        if is_alarmed and self._frames_since_alarm > _ALARM_REST_S * self._fps:
            self._frames_since_alarm = 0
            return _CALLS_IN_ALARM * self._fps
        most = self._most * min(max(speed_mm_s / _BRISK_MM_S, _SHARE_WHEN_STILL), 1)
        most = max(min(most, _MOST_CALLS_A_FRAME * self._fps), self._usual)
        return float(np.interp(support, _SUPPORT_RANGE, (most, self._usual)))
