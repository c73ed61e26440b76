"""Judging whether the body is still on its person."""

from itertools import islice

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import PELVIS, THORAX
from posefold.data.observations import Cue
from posefold.fitting.terms.keypoints import ray_offsets
from posefold.fitting.terms.surface import surface_residuals
from posefold.fitting.window import Window

_OUTLINE_HEIGHTS = 3.0  # a whole outline is about this many heights long
_TOUCH_MM, _NEAR_MM = 21.0, 80.0
_LEAST_SUPPORT, _LEAST_TOUCHING_SHARE = 0.4, 0.55
_SAME_PERSON_MM = 200
_CHECK_VIEW_EVERY = 4


class TrackMonitor:
    """`support` is the outline that the body touches, in whole outlines, over all cameras. `unseen_frames` counts the
    frames in a row that lack two witnesses, and `silent_calls` the looks in a row that did not find the body."""

    def __init__(self, cameras: int, outline_spacing_mm: float) -> None:
        self._spacing_mm = outline_spacing_mm
        self._misses: list[list[float]] = [[] for _ in range(cameras)]
        self.reset()

    def reset(self) -> None:
        self.support = 0.0
        self.unseen_frames = self.silent_calls = 0
        self._in_view = True
        self._supports = np.zeros(len(self._misses))
        self._frames_since_seen = np.zeros(len(self._misses), int)

    def judge(self, window: Window, height_mm: float, asked: list[int]) -> None:
        """A fitted frame, for which these cameras were asked for keypoints."""
        count, rays = len(self._misses), window.rays[Cue.KEYPOINT]
        misses = np.full(count, np.inf)
        if len(rays.frames):
            distances = rays.weights * np.linalg.norm(ray_offsets(window, rays)[1], axis=1)
            weights = np.bincount(rays.cameras, rays.weights, count)
            np.divide(np.bincount(rays.cameras, distances, count), weights, out=misses, where=weights > 0)
        for camera in asked:
            self._misses[camera].append(min(misses[camera], _SAME_PERSON_MM))
        is_sighted = misses < _SAME_PERSON_MM
        self.silent_calls = 0 if is_sighted.any() else self.silent_calls + len(asked)

        outlines = surface_residuals(window, Cue.OUTLINE)
        touching, near = (outlines.cameras[np.abs(outlines.values) < mm] for mm in (_TOUCH_MM, _NEAR_MM))
        supports = np.bincount(touching, minlength=count) * self._spacing_mm / (_OUTLINE_HEIGHTS * height_mm)
        is_outlined = (supports > _LEAST_SUPPORT) & (len(touching) > _LEAST_TOUCHING_SHARE * len(near))
        # Cameras may take turns, so each counts with the better of its last two frames.
        self.support = float(np.maximum(supports, self._supports).sum()) * len(touching) / max(len(near), 1)
        self._supports = supports

        if window.frames[0] % _CHECK_VIEW_EVERY == 0:
            self._in_view = _is_in_two_views(window, window.body.markers[0, [PELVIS, THORAX], :3])
        # One camera is not enough: it bears out a body anywhere along its line of sight.
        self._frames_since_seen = np.where((is_sighted | is_outlined) & self._in_view, 0, self._frames_since_seen + 1)
        self.unseen_frames = int(np.sort(self._frames_since_seen)[1])

    def disagreement_mm(self) -> float | None:
        """How far the worst camera's keypoints usually were from the body."""
        return max((float(np.median(misses)) for misses in self._misses if misses), default=None)


def _is_in_two_views(window: Window, points: Array) -> bool:
    seeing = (camera for camera in window.scene.cameras if any(map(camera.sees, points)))
    return len(list(islice(seeing, 2))) == 2
