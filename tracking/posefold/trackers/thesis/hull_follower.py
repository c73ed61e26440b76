"""Following one person with a method's stages, from hull to hull or from one depth scan to the next."""

from collections.abc import Iterable

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.body.person import Person
from posefold.body.shape import Body
from posefold.body.skeleton import bone_lengths
from posefold.formats.labels import OTHER_ACTION
from posefold.manifolds.action import Action
from posefold.perception.depth.scan import Scan
from posefold.perception.depth.score import ScanScore
from posefold.perception.hull.body_fit import BodyFit
from posefold.perception.hull.colour_score import ColourScore, LimbHues
from posefold.perception.hull.cones import Hull
from posefold.perception.hull.score import HullScore
from posefold.perception.score import Mixed, Score
from posefold.trackers.method import HullMethod
from posefold.trackers.outcome import Estimate, Outcome, Report, StageTimer, StartElsewhere
from posefold.trackers.search import Search
from posefold.trackers.thesis.recovery import SURE_PRESENCE, find_again, presence

# The girths are refined on a few more frames early on. These count for less, as their poses are only estimates.
_SIZING_FRAMES = range(6, 120, 6)
_SIZING_WEIGHT = 0.15
# A body must be surely on the person to start. In doubt, fresh starts are tried; under the least, it is lost.
_LEAST_PRESENCE = 0.15
_RETRY_FRAMES = 15
Observation = Hull | Scan


def follow_hulls(
    hulls: Iterable[Observation | None],
    method: HullMethod,
    actions: list[Action],
    start_pose: Array,
    person: Person,
    fps: float,
    seed: int,
    report: Report,
) -> Outcome:
    timer, follower, body = StageTimer(), None, Body.of(person, bone_lengths(start_pose[None]))
    estimates: list[Estimate | None] = []
    for hull in hulls:
        found = False
        if hull and follower:
            found = follower.step(hull, after_gap=estimates[-1] is None)
        elif hull:
            follower = _Follower(method, actions, start_pose, body, hull, fps, seed, timer)
            found = follower.begin(hull)
            if not found:
                raise StartElsewhere(len(estimates), start_pose, hull.centre)
        estimates.append(follower.estimate() if follower and found else None)
        report(estimates)
    return Outcome(estimates, follower.search if follower else None, timer, follower.cues if follower else [])


class _Follower:
    def __init__(
        self,
        method: HullMethod,
        actions: list[Action],
        start_pose: Array,
        body: Body,
        hull: Observation,
        fps: float,
        seed: int,
        timer: StageTimer,
    ) -> None:
        self._method, self._stages, self._timer = method, method.stages(), timer
        self._fit, self._first = BodyFit(body), hull
        self._start_pose = pose = with_lengths(start_pose[None], self._fit.body.lengths)[0]
        self._frame = self._next_retry = 0
        self._hues: LimbHues | None = None
        rng = np.random.default_rng(seed)
        self.search = Search(self._fit.body, actions, fps, rng, self._score(hull), pose, [pose], actions[0])

    @property
    def cues(self) -> list[str]:
        """Those in use: colour switches itself off where the limbs have none."""
        has_depth = isinstance(self._first, Scan) and "depth" in self._method.cues
        return ["silhouette", *["colour"] * bool(self._hues), *["depth"] * has_depth]

    def estimate(self) -> Estimate:
        search = self.search
        named = search.action_fits and self._method.uses_actions != "none"
        return Estimate(
            search.pose, search.action.name if named else OTHER_ACTION, search.score.total(search.pose[None])[0]
        )

    def begin(self, hull: Observation) -> bool:
        """Size the body on the start pose's own frame. False if the pose is not where the person is."""
        if presence(self.search) < SURE_PRESENCE:
            return False
        self._resize(hull, 1.0)
        if "colour" in self._method.cues:
            self._hues = LimbHues.learn(hull.surface, self._fit.body, self.search.pose)
        self._look_at(hull)
        if self._method.uses_actions == "several":
            self._run_stages()  # only to name the first frame's action
            self.search.adopt(self._start_pose)
        return True

    def step(self, hull: Observation, *, after_gap: bool) -> bool:
        """Bring `search.pose` to the next frame. False if no person fits the hull."""
        search = self.search
        self._look_at(hull)
        if not after_gap:
            self._run_stages()
        self._frame += 1
        before = search.past
        if after_gap or (presence(search) < SURE_PRESENCE and self._frame >= self._next_retry):
            self._next_retry = self._frame + _RETRY_FRAMES
            self._timer.run(lambda search: find_again(search, self._start_pose, hull.centre), search, "find_again")
        if presence(search) < (SURE_PRESENCE if after_gap else _LEAST_PRESENCE):
            return False
        search.past = [search.pose] if after_gap or search.past is not before else [before[-1], search.pose]
        if self._frame in _SIZING_FRAMES:
            self._resize(hull, _SIZING_WEIGHT)
        return True

    def _look_at(self, hull: Observation) -> None:
        self.search.score, self.search.penalty = self._score(hull), None
        self.search.adopt(self.search.past[-1])

    def _run_stages(self) -> None:
        for stage in self._stages:
            self._timer.run(stage, self.search)

    def _score(self, hull: Observation) -> Score:
        method, body = self._method, self._fit.body
        shape: Score
        if isinstance(hull, Scan):
            depth_weight = method.depth_weight * ("depth" in method.cues)
            shape = ScanScore(hull, body, contact_weight=method.contact_weight, depth_weight=depth_weight)
        else:
            shape = HullScore(hull, body, contact_weight=method.contact_weight)
        if self._hues is None or not len(hull.surface.points):
            return shape
        return Mixed(
            shape, ColourScore(hull.surface, body, self._hues, tolerance=method.hue_tolerance), method.colour_weight
        )

    def _resize(self, hull: Observation, weight: float) -> None:
        self._fit.add(self.search.pose, hull.edges, weight=weight)
        self.search.body = self._fit.body
