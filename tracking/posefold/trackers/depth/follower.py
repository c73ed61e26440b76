"""Following one person through a depth camera's scans."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.kinematics import with_lengths
from posefold.body.person import Person
from posefold.body.proportions import average_lengths, standing_pose
from posefold.body.shape import Body
from posefold.body.skeleton import MIRROR_JOINT, bone_lengths
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.manifolds.action import Action
from posefold.perception.depth.scan import Scan, scans
from posefold.perception.hull.body_fit import BodyFit
from posefold.perception.keypoints.sources import Sighting, keypoint_source
from posefold.rig.orientation import up_direction
from posefold.trackers.auto.fit import ContinuousFit
from posefold.trackers.auto.follower import SIZING_S
from posefold.trackers.auto.solver import estimate_of
from posefold.trackers.depth.evidence import DepthScore
from posefold.trackers.depth.limbs import FindLimbs
from posefold.trackers.depth.start import apparent_height, find_pose, plausibility
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import Estimate, Outcome, Report, StageTimer, StartElsewhere
from posefold.trackers.search import Search, Stage
from posefold.trackers.thesis.prediction import Extrapolate
from posefold.trackers.thesis.recovery import SURE_PRESENCE, presence

_FRAMES_AHEAD = 8
_JUMP_WEIGHT, _JUMP_MM_A_SECOND = 0.002, 3000.0
# When the score falls under this share of its usual one, a fresh start is tried. It must win clearly.
_POOR_SHARE, _CLEARLY_BETTER, _RETRY_S = 0.9, 1.03, 0.3
Seen = tuple[Scan, list[Sighting]]


def follow_in_depth(
    sequence: Sequence,
    method: Auto,
    actions: list[Action],
    start_pose: Array | None,
    person: Person,
    frames: range,
    report: Report,
) -> Outcome:
    (view,), up = sequence.views, up_direction(sequence.cameras)
    follower = _Follower(method, actions, sequence.fps, up, start_pose, person)
    has_keypoints = "keypoints" in method.cues and method.keypoint_rate > 0 and keypoint_source(view) is not None
    every = max(1, round(sequence.fps / method.keypoint_rate)) if has_keypoints else None
    with closing(_seen(view, frames, up, every, follower.timer)) as source:
        for seen in source:
            follower.step(seen)
            if report(follower.estimates):
                break
    follower.redo_the_opening()
    cues: list[str] = [cue for cue in method.cues if cue != "colour" and (cue != "keypoints" or has_keypoints)]
    return Outcome(follower.estimates, follower.search, follower.timer, cues)


def _seen(view: View, frames: range, up: Array, every: int | None, timer: StageTimer) -> Generator[Seen | None]:
    """With keypoints in `every` so many frames. The scan says where to look, so the network can run ahead."""
    source = keypoint_source(view)
    waiting: deque[tuple[Scan | None, Future[Sighting | None] | None]] = deque()

    def oldest() -> Seen | None:
        scan, asked = waiting.popleft()
        sighting = asked.result() if asked else None
        sightings = [replace(sighting, mask=None)] if sighting else []
        return (replace(scan, picture=None), sightings) if scan else None

    colour = bool(every) and not view.keypoints
    with (
        ThreadPoolExecutor(1) as pool,
        closing(scans(view, start=frames.start, stop=frames.stop, colour=colour)) as read,
    ):
        for frame, scan in zip(frames, read, strict=False):
            asked = None
            if scan and source and every and (frame - frames.start) % every == 0:
                rough = standing_pose(average_lengths(max(apparent_height(scan, up), 1400)), scan.centre, up)
                asked = pool.submit(source.sight, frame, np.empty(0) if scan.picture is None else scan.picture, rough)
                timer.network_calls += colour
            waiting.append((scan, asked))
            if len(waiting) > _FRAMES_AHEAD:
                yield oldest()
        while waiting:
            yield oldest()


class _Follower:
    def __init__(
        self, method: Auto, actions: list[Action], fps: float, up: Array, start_pose: Array | None, person: Person
    ) -> None:
        self.estimates: list[Estimate | None] = []
        self.timer = StageTimer()
        self.search: Search | None = None
        self._method, self._actions, self._fps, self._up = method, actions, fps, up
        self._start_pose, self._person = start_pose, person
        self._find_limbs, self._stages = FindLimbs(actions), method.stages()
        self._usual, self._next_retry = 0.0, 0
        # What was seen since the person was first found, while their body is being sized.
        self._opening: list[Seen] | None = [] if start_pose is None else None

    def step(self, seen: Seen | None) -> None:
        if seen is None:
            self.redo_the_opening()
            self.estimates.append(None)
            return
        search = self.search or self._begin(seen)
        if self._start_pose is not None and not any(self.estimates):
            self._run(self._stages[0])
        else:
            if not self.estimates or self.estimates[-1] is None:
                self._start_afresh(seen)
                search.past = [search.pose]
            self._solve(seen, sizing=self._opening is not None)
            self._mend(seen)
        self.estimates.append(self._estimate())
        if self._opening is not None:
            self._opening.append(seen)
            if len(self._opening) >= SIZING_S * self._fps:
                self.redo_the_opening()

    def redo_the_opening(self) -> None:
        """Backwards, now that the body is known. Without keypoints, also as someone who faces the other way."""
        if not (self._opening and self.search):
            return
        opening, self._opening, search = self._opening, None, self.search
        fit, estimates = self._backwards(opening, search.pose, self.estimates[::-1])
        if not any(sightings for _, sightings in opening):
            turned_fit, turned = self._backwards(opening, search.pose[MIRROR_JOINT], [None] * len(opening))
            if turned_fit > fit:
                estimates, search.past, self._stages = turned, [turned[-1].pose], self._method.stages()
        self.estimates[-len(opening) :] = estimates

    def _backwards(
        self, opening: list[Seen], pose: Array, rivals: list[Estimate | None]
    ) -> tuple[float, list[Estimate]]:
        """How well it fits, and the estimates in the frames' own order."""
        forwards, stages, estimates, fits = self.search, self._stages, [], []
        assert forwards
        self.search, self._stages = replace(forwards, past=[pose]), self._method.stages()
        for seen, rival in zip(reversed(opening), rivals, strict=False):
            self._solve(seen, rival=rival.pose if rival else None)
            estimates.append(self._estimate())
            fits.append(plausibility(self._look_at(seen), seen[0]))
        forwards.evaluations = self.search.evaluations
        self.search, self._stages = forwards, stages
        return float(np.mean(fits)), estimates[::-1]

    def _begin(self, seen: Seen) -> Search:
        scan, pose, person = seen[0], self._start_pose, self._person
        if pose is None:
            body = Body.of(person, average_lengths(person.height_mm or apparent_height(scan, self._up)))
            pose = standing_pose(body.lengths, scan.centre, self._up)
        else:
            sizes = BodyFit(Body.of(person, bone_lengths(pose[None])))
            pose = with_lengths(pose[None], sizes.body.lengths)[0]
            sizes.add(pose, scan.edges)
            body = sizes.body
        self._fit = ContinuousFit(body, length_doubt=1e-3 if person.lengths_mm else 1.0)
        score, rng = DepthScore(*seen, body, self._method.cues), np.random.default_rng(0)
        self.search = Search(body, self._actions, self._fps, rng, score, pose, [pose], self._actions[0])
        if self._start_pose is not None and presence(self.search) < SURE_PRESENCE:
            raise StartElsewhere(len(self.estimates), pose, scan.centre)
        return self.search

    def _look_at(self, seen: Seen, *, sided: bool = True) -> Search:
        search, (scan, sightings) = self.search, seen
        assert search
        sightings = [sighting.sided_like(search.pose) for sighting in sightings] if sided else sightings
        search.score, search.penalty = DepthScore(scan, sightings, search.body, self._method.cues), None
        search.adopt(search.pose)
        return search

    def _start_afresh(self, seen: Seen) -> None:
        search = self._look_at(seen, sided=False)
        search.expectation, body = None, search.body

        def settle(search: Search) -> None:
            search.body = body
            self._fit.refine(search, (120, 60), predicted=None)
            self._find_limbs(search)
            self._fit.refine(search, (35, 20), predicted=None)

        self.timer.run(lambda search: find_pose(search, seen[0], self._up, settle), search, "start")

    def _solve(self, seen: Seen, *, sizing: bool = False, rival: Array | None = None) -> None:
        assert self.search
        Extrapolate(self._method.momentum)(self.search)
        search = self._look_at(seen)
        predicted, last = search.pose, search.past[-1]
        self._run(partial(self._fit.refine, reaches_mm=(70, 35), predicted=predicted), "fit")
        for stage in self._stages:
            self._run(stage)
        surprise, jump_mm = search.penalty, _JUMP_MM_A_SECOND / self._fps
        search.penalty = lambda poses: _jumps(poses, last, jump_mm) + (surprise(poses) if surprise else 0)
        search.adopt(search.pose)
        self._run(self._find_limbs)
        if rival is not None:
            search.consider(with_lengths(rival[None], search.body.lengths))
        self._run(partial(self._fit.refine, reaches_mm=(30, 20), predicted=search.pose, sizing=sizing), "fit")
        assert isinstance(search.score, DepthScore)
        misses = np.abs(search.score.shape.gaps(search.pose).min(axis=0))
        self._fit.notice_misses(misses)
        search.past = [last, search.pose]

    def _mend(self, seen: Seen) -> None:
        search = self._look_at(seen, sided=False)
        assert isinstance(search.score, DepthScore)
        fitted, value, body, quality = (
            search.pose,
            search.value,
            search.body,
            search.score.shape.total(search.pose[None])[0],
        )
        self._usual += (quality - self._usual) * (0.3 if quality > self._usual else 0.02)
        if quality < _POOR_SHARE * self._usual and len(self.estimates) >= self._next_retry:
            self._next_retry = len(self.estimates) + round(_RETRY_S * self._fps)
            self._start_afresh(seen)
            if search.value > _CLEARLY_BETTER * value:
                search.past = [search.pose]
            else:
                search.body = body
                search.adopt(fitted)

    def _run(self, stage: Stage, label: str | None = None) -> None:
        assert self.search
        self.timer.run(stage, self.search, label)

    def _estimate(self) -> Estimate:
        """A joint that is hidden is held by nothing but the prediction, which shows in its confidence."""
        assert self.search
        return estimate_of(self.search, self._fit)


@kernel
def _jumps(poses: Array, last: Array, usual_mm: float) -> Array:
    """What it costs to move the joints that far in a frame."""
    costs = np.zeros(len(poses))
    for n in range(len(poses)):
        for joint in range(len(last)):
            squared = 0.0
            for axis in range(3):
                squared += (poses[n, joint, axis] - last[joint, axis]) ** 2
            costs[n] += _JUMP_WEIGHT * np.log(1 + squared / usual_mm**2)
    return costs
