"""Judging whether the body is still on its person."""

from itertools import islice

import numpy as np

from posefold.arrays import Array
from posefold.body.proportions import height_of
from posefold.body.skeleton import PELVIS, THORAX
from posefold.trackers.auto.solver import Solver
from posefold.trackers.auto.watch import Watch

# A whole outline is about this many heights long.
_OUTLINE_HEIGHTS = 3.0
_LEAST_SUPPORT = 0.4
_LEAST_TOUCHING_SHARE = 0.55
_SAME_PERSON_MM = 200
_CHECK_VIEW_EVERY, _CHECK_CLOTHES_EVERY = 4, 30
_OTHER_CLOTHES = 40
_OTHER_HEIGHT_SHARE = 0.2


class Vigil:
    """`support` is the outline that the body touches, in whole outlines. The counts are of things in a row:
    frames without two witnesses, network calls that did not find the body, and alarms that several cameras raised."""

    def __init__(self, watch: Watch, uses_colour: bool, height_mm: float | None) -> None:
        self._watch, self._uses_colour = watch, uses_colour
        self._clothes: Array | None = None
        self._height_mm = height_mm
        self._misses: list[list[float]] = [[] for _ in watch.cameras]
        self.reset()

    def reset(self) -> None:
        self.support = 0.0
        self.unseen_frames = self.silent_calls = self.alarms = 0
        self._in_view = True
        self._frames_since_seen = np.zeros(len(self._watch.cameras), int)

    def judge(self, solver: Solver) -> None:
        watch, pose = self._watch, solver.search.pose
        self._height_mm = height_of(solver.search.body.lengths)
        whole_outline = _OUTLINE_HEIGHTS * self._height_mm / watch.ray_spacing_mm
        supports = np.bincount(solver.touching, minlength=len(watch.cameras)) / whole_outline
        self.support = float(supports.sum())
        answers = watch.sightings()
        misses = {camera: s.mean_miss(pose) if s else np.inf for camera, s in answers.items()}
        sighted = [camera for camera, miss in misses.items() if miss < _SAME_PERSON_MM]
        for camera, miss in misses.items():
            self._misses[camera].append(min(miss, _SAME_PERSON_MM))
        self.silent_calls = 0 if sighted else self.silent_calls + len(answers)
        if len(answers) > 1:
            self.alarms = self.alarms + 1 if solver.alarmed else 0
        if watch.frame % _CHECK_VIEW_EVERY == 0:
            seeing = (camera for camera in watch.cameras if camera.sees(pose[PELVIS]) or camera.sees(pose[THORAX]))
            self._in_view = len(list(islice(seeing, 2))) == 2
        # One camera is not enough: it bears out a body anywhere along its line of sight.
        self._frames_since_seen += 1
        if self._in_view:
            self._frames_since_seen[sighted] = 0
            self._frames_since_seen[(supports > _LEAST_SUPPORT) & (solver.touching_share > _LEAST_TOUCHING_SHARE)] = 0
        self.unseen_frames = int(np.sort(self._frames_since_seen)[1])
        is_due = self._clothes is None or watch.frame % _CHECK_CLOTHES_EVERY == 0
        if self._uses_colour and is_due and not self.unseen_frames and (clothes := watch.clothes(pose)) is not None:
            self._clothes = clothes if self._clothes is None else 0.8 * self._clothes + 0.2 * clothes

    def disagreement_mm(self) -> float | None:
        return max((float(np.median(misses)) for misses in self._misses if misses), default=None)

    def could_be_our_person(self, pose: Array, height_mm: float) -> bool:
        """By their height and their clothes. As far as those are known yet."""
        if self._height_mm and abs(height_mm / self._height_mm - 1) > _OTHER_HEIGHT_SHARE:
            return False
        clothes = self._watch.clothes(pose)
        if clothes is None or self._clothes is None:
            return True
        return bool(np.abs(clothes - self._clothes).mean(axis=1).max() < _OTHER_CLOTHES)
