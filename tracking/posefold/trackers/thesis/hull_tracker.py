"""Following one person with a method's stages, from hull to hull or from one depth scan to the next."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from posefold.analysis.smoothing import smoothed
from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.body.person import Person
from posefold.body.shape import Body
from posefold.body.skeleton import JOINTS, bone_lengths
from posefold.data.motion import Motion
from posefold.data.record import RunRecord
from posefold.data.track import Track
from posefold.formats.labels import OTHER_ACTION
from posefold.manifolds.action import Action
from posefold.perception.depth.scan import Scan
from posefold.perception.depth.score import ScanScore
from posefold.perception.hull.body_fit import BodyFit
from posefold.perception.hull.colour_score import ColourScore, LimbHues
from posefold.perception.hull.cones import Hull
from posefold.perception.hull.score import HullScore
from posefold.perception.score import Mixed, Score
from posefold.trackers.fitted_body import body_record
from posefold.trackers.loop import Report, State, TrackingLoop
from posefold.trackers.method import HullMethod
from posefold.trackers.outcome import StageTimer, StartElsewhere
from posefold.trackers.search import Search
from posefold.trackers.thesis.recovery import SURE_PRESENCE, find_again, presence

# The girths are refined on a few more frames early on. These count for less, as their poses are only estimates.
_SIZING_FRAMES = range(6, 120, 6)
_SIZING_WEIGHT = 0.15
# A body must be surely on the person to start. In doubt, fresh starts are tried; under the least, it is lost.
_LEAST_PRESENCE = 0.15
_RETRY_FRAMES = 15
Observation = Hull | Scan


class Estimate(NamedTuple):
    pose: Array
    action: str
    score: float


def track_hulls(
    hulls: Iterable[Observation | None],
    method: HullMethod,
    actions: list[Action],
    start_pose: Array,
    person: Person,
    fps: float,
    seed: int,
    report: Report,
    skipped: int = 0,
) -> Track | None:
    """From frame 0, with `skipped` gaps before the first hull. None if nobody is there."""
    tracker = HullTracker(method, actions, start_pose, person, fps, seed)
    loop = TrackingLoop(tracker)
    loop.run(chain([None] * skipped, hulls), report)
    seen, found = np.array([each is not None for each in loop.poses]), [each for each in loop.poses if each]
    if not found:
        return None
    search, evaluations = tracker.search, tracker.timer.evaluations
    joints, scores = np.full((len(seen), len(JOINTS), 3), np.nan), np.zeros(len(seen))
    joints[seen], scores[seen] = [each.pose for each in found], [each.score for each in found]
    joints = smoothed(joints, round(method.smoothing_s * fps))
    joints[seen] = with_lengths(joints[seen], search.body.lengths)
    record: RunRecord = {
        "cues": tracker.cues,
        "seconds": dict(tracker.timer.seconds),
        "evaluations_per_frame": round(search.evaluations / len(found), 1),
        "evaluations_by_stage": {stage: round(count / len(found), 1) for stage, count in evaluations.items() if count},
        "searched_pct_by_level": {
            str(level): round(100 * search.searched[level] / offered, 1)
            for level, offered in sorted(search.offered.items())
        },
        "network_calls_per_frame": 0.0,
        "body": body_record(search.body),
    }
    return Track(Motion(joints, fps), [each.action if each else "" for each in loop.poses], scores, record)


class HullTracker:
    """A PersonTracker of Estimates. It has a `search` once it has begun."""

    sizing_frames, patience, tolerance = _SIZING_FRAMES.stop, 0, 0

    def __init__(
        self, method: HullMethod, actions: list[Action], start_pose: Array, person: Person, fps: float, seed: int
    ) -> None:
        self._method, self._stages, self.timer = method, method.stages(), StageTimer()
        self._actions, self._fps, self._seed = actions, fps, seed
        self._fit, self._given_pose = BodyFit(Body.of(person, bone_lengths(start_pose[None]))), start_pose
        self._start_pose = with_lengths(start_pose[None], self._fit.body.lengths)[0]
        self._frame = self._next_retry = self._frames_before = 0
        self._hues: LimbHues | None = None

    def find(self, hull: Observation | None, state: State) -> Estimate | None:
        if hull is None:
            self._frames_before += 1
            return None
        if state is State.LOST:
            return self._step(hull, after_gap=True)
        pose, rng, self._first = self._start_pose, np.random.default_rng(self._seed), hull
        body, actions = self._fit.body, self._actions
        self.search = Search(body, actions, self._fps, rng, self._score(hull), pose, [pose], actions[0])
        if presence(self.search) < SURE_PRESENCE:
            raise StartElsewhere(self._frames_before, self._given_pose, hull.centre)
        self._begin(hull)
        return self._estimate()

    def follow(self, hull: Observation | None, state: State) -> tuple[Estimate | None, int]:
        estimate = self._step(hull, after_gap=False) if hull else None
        return estimate, int(estimate is None)

    def size(self, poses: list[Estimate]) -> list[Estimate]:
        """Its girths are refined on the way, and its poses stand."""
        return poses

    @property
    def cues(self) -> list[str]:
        """Those in use: colour switches itself off where the limbs have none."""
        has_depth = isinstance(self._first, Scan) and "depth" in self._method.cues
        return ["silhouette", *["colour"] * bool(self._hues), *["depth"] * has_depth]

    def _estimate(self) -> Estimate:
        search = self.search
        named = search.action_fits and self._method.uses_actions != "none"
        return Estimate(
            search.pose, search.action.name if named else OTHER_ACTION, search.score.total(search.pose[None])[0]
        )

    def _begin(self, hull: Observation) -> None:
        """Size the body on the start pose's own frame."""
        self._resize(hull, 1.0)
        if "colour" in self._method.cues:
            self._hues = LimbHues.learn(hull.surface, self._fit.body, self.search.pose)
        self._look_at(hull)
        if self._method.uses_actions == "several":
            self._run_stages()  # only to name the first frame's action
            self.search.adopt(self._start_pose)

    def _step(self, hull: Observation, *, after_gap: bool) -> Estimate | None:
        """Bring `search.pose` to the next frame. None if no person fits the hull."""
        search = self.search
        self._look_at(hull)
        if not after_gap:
            self._run_stages()
        self._frame += 1
        before = search.past
        if after_gap or (presence(search) < SURE_PRESENCE and self._frame >= self._next_retry):
            self._next_retry = self._frame + _RETRY_FRAMES
            self.timer.run(lambda search: find_again(search, self._start_pose, hull.centre), search, "find_again")
        if presence(search) < (SURE_PRESENCE if after_gap else _LEAST_PRESENCE):
            return None
        search.past = [search.pose] if after_gap or search.past is not before else [before[-1], search.pose]
        if self._frame in _SIZING_FRAMES:
            self._resize(hull, _SIZING_WEIGHT)
        return self._estimate()

    def _look_at(self, hull: Observation) -> None:
        self.search.score, self.search.penalty = self._score(hull), None
        self.search.adopt(self.search.past[-1])

    def _run_stages(self) -> None:
        for stage in self._stages:
            self.timer.run(stage, self.search)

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
