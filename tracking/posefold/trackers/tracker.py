"""Following one person from hull to hull with a method's stages."""

import re
from collections import defaultdict
from time import perf_counter

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.body.skeleton import bone_lengths
from posefold.manifolds.action import Action
from posefold.observe.body_fit import BodyFit
from posefold.observe.hull import Hull
from posefold.observe.hull_score import HullScore
from posefold.trackers.method import Method
from posefold.trackers.recovery import find_again, is_on_person
from posefold.trackers.search import Search, Stage

# The girths are refined on a few more frames early on. These count for less, as their poses are only estimates.
_SIZING_FRAMES = range(6, 120, 6)
_SIZING_WEIGHT = 0.15


class Tracker:
    """`seconds` adds up the time in each kind of stage."""

    def __init__(
        self, method: Method, actions: list[Action], start_pose: Array, hull: Hull, fps: float, seed: int
    ) -> None:
        self._method = method
        self._stages = [(_label(stage), stage) for stage in method.stages()]
        self._fit = BodyFit(bone_lengths(start_pose[None]))
        self._start_pose = pose = with_lengths(start_pose[None], self._fit.body.lengths)[0]
        self._frame = 0
        self.seconds: dict[str, float] = defaultdict(float)
        rng = np.random.default_rng(seed)
        self.search = Search(self._fit.body, actions, fps, rng, self._score(hull), pose, [pose], actions[0])

    def begin(self, hull: Hull) -> bool:
        """Size the body on the start pose's own frame. False if the pose is not where the person is."""
        if not is_on_person(self.search):
            return False
        self._resize(hull, 1.0)
        self.search.score = self._score(hull)
        return True

    def step(self, hull: Hull, *, after_gap: bool) -> bool:
        """Bring `search.pose` to the next frame. False if no person fits the hull."""
        search = self.search
        search.score = self._score(hull)
        if not after_gap:
            self._run_stages()
        if after_gap or not is_on_person(search):
            started = perf_counter()
            find_again(search, self._start_pose, hull.centre)
            self.seconds["find_again"] += perf_counter() - started
            return is_on_person(search)
        search.past = [search.past[-1], search.pose]
        self._frame += 1
        if self._frame in _SIZING_FRAMES:
            self._resize(hull, _SIZING_WEIGHT)
        return True

    def _run_stages(self) -> None:
        self.search.adopt(self.search.past[-1])
        for label, stage in self._stages:
            started = perf_counter()
            stage(self.search)
            self.seconds[label] += perf_counter() - started

    def _score(self, hull: Hull) -> HullScore:
        return HullScore(hull, self._fit.body, contact_weight=self._method.contact_weight)

    def _resize(self, hull: Hull, weight: float) -> None:
        self._fit.add(self.search.pose, hull, weight=weight)
        self.search.body = self._fit.body


def _label(stage: Stage) -> str:
    name = getattr(stage, "__name__", type(stage).__name__)
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
