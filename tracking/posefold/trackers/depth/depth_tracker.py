"""Following one person through a depth camera's scans."""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.kinematics import with_lengths
from posefold.body.markers import BONE_LENGTHS
from posefold.body.person import HEIGHT_RANGE_MM, Person
from posefold.body.proportions import average_lengths, height_of, standing_pose
from posefold.body.shape import Body
from posefold.body.skeleton import JOINTS, MIRROR_JOINT, bone_lengths
from posefold.data.observations import ObservationStore
from posefold.data.record import RunRecord
from posefold.fitting.inverse_kinematics import poses_through
from posefold.fitting.recording import Recording
from posefold.fitting.settings import FitSettings
from posefold.fitting.shape_prior import ShapePrior, shape_prior
from posefold.fitting.solver import fit_constants
from posefold.fitting.window import Constants
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.manifolds.action import Action
from posefold.perception.depth.scan import Scan, scans
from posefold.perception.hull.body_fit import BodyFit
from posefold.perception.keypoints.sources import Sighting, keypoint_source
from posefold.trackers.auto.rough_track import RoughTrack, scene_of
from posefold.trackers.depth.fit import ContinuousFit
from posefold.trackers.depth.limbs import FindLimbs
from posefold.trackers.depth.observations import scan_observations
from posefold.trackers.depth.score import DepthScore
from posefold.trackers.depth.start import apparent_height, find_pose, plausibility
from posefold.trackers.loop import Report, State, TrackingLoop
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import StageTimer, StartElsewhere
from posefold.trackers.search import Search, Stage
from posefold.trackers.thesis.prediction import Extrapolate
from posefold.trackers.thesis.recovery import SURE_PRESENCE, presence

_FRAMES_AHEAD, _SIZING_S = 8, 1.5
_JUMP_WEIGHT, _JUMP_MM_A_SECOND = 0.002, 3000.0
# When the score falls under this share of its usual one, a fresh start is tried. It must win clearly.
_POOR_SHARE, _CLEARLY_BETTER, _RETRY_S = 0.9, 1.03, 0.3
Seen = tuple[Scan, list[Sighting]]


def track_in_depth(
    sequence: Sequence,
    method: Auto,
    actions: list[Action],
    start_pose: Array | None,
    person: Person,
    frames: range,
    report: Report,
) -> RoughTrack:
    (view,), scene = sequence.views, scene_of(sequence)
    tracker = DepthTracker(method, actions, sequence.fps, scene.up, start_pose, person)
    has_keypoints = "keypoints" in method.cues and method.keypoint_rate > 0 and keypoint_source(view) is not None
    every = max(1, round(sequence.fps / method.keypoint_rate)) if has_keypoints else None
    loop, observations = TrackingLoop(tracker), ObservationStore()

    def stored(source: Iterable[Seen | None]) -> Iterator[Seen | None]:
        for frame, seen in zip(frames, source, strict=False):
            if seen:
                observations.add(scan_observations(frame, *seen, method.cues))
            yield seen

    with closing(_seen(view, frames, scene.up, every, tracker.timer)) as source:
        loop.run(stored(source), report)
    joints = np.array([np.full((len(JOINTS), 3), np.nan) if pose is None else pose for pose in loop.poses])
    search, found = tracker.search, max(sum(pose is not None for pose in loop.poses), 1)
    if search and start_pose is None:
        person = replace(person, height_mm=float(np.clip(height_of(search.body.lengths), *HEIGHT_RANGE_MM)))
    prior = shape_prior(person, start_pose)
    constants = Constants.starting(prior.mean, 1)
    record: RunRecord = {
        "cues": [cue for cue in method.cues if cue != "colour" and (cue != "keypoints" or has_keypoints)],
        "evaluations_per_frame": round(search.evaluations / found, 1) if search else 0,
        "network_calls_per_frame": round(tracker.timer.network_calls / max(len(joints), 1), 3),
    }
    poses = poses_through(joints, scene, constants)
    recording = Recording(scene, observations, frames.start, poses, constants)
    if start_pose is not None and search:
        prior = _laid_round(start_pose, recording, prior)
        recording = replace(recording, constants=replace(constants, shape=prior.mean))
    return RoughTrack(recording, prior, record)


def _laid_round(start_pose: Array, recording: Recording, prior: ShapePrior) -> ShapePrior:
    """The surface is fitted round the start pose and then kept, so that the joints stay where its system has them."""
    window = recording.window(np.flatnonzero(recording.is_seen)[:1], FitSettings())
    loose = prior.covariance.copy()
    loose[BONE_LENGTHS.stop :, BONE_LENGTHS.stop :] *= 5**2
    (window,) = fit_constants([replace(window, targets=start_pose[None])], ShapePrior(prior.mean, loose), 5)
    return ShapePrior(window.constants.shape, prior.covariance / 10**2)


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


class DepthTracker:
    """A PersonTracker of 15-point poses. From one side limbs must be searched for, which that body does fastest."""

    patience = tolerance = 0

    def __init__(
        self, method: Auto, actions: list[Action], fps: float, up: Array, start_pose: Array | None, person: Person
    ) -> None:
        self.timer = StageTimer()
        self.search: Search | None = None
        self.sizing_frames = math.ceil(_SIZING_S * fps) if start_pose is None else 0
        self._method, self._actions, self._fps, self._up = method, actions, fps, up
        self._start_pose, self._person = start_pose, person
        self._find_limbs, self._stages = FindLimbs(actions), method.stages()
        self._usual, self._frame, self._next_retry = 0.0, -1, 0
        self._opening: list[Seen] = []  # what was seen while the body is being sized

    def find(self, seen: Seen | None, state: State) -> Array | None:
        self._frame += 1
        if seen is None:
            return None
        search = self.search or self._begin(seen)
        if self._start_pose is not None and state is State.SEARCHING:
            self._run(self._stages[0])
            return search.pose
        self._start_afresh(seen)
        search.past = [search.pose]
        return self._step(seen, sizing=state is State.SEARCHING)

    def follow(self, seen: Seen | None, state: State) -> tuple[Array | None, int]:
        self._frame += 1
        return (None, 1) if seen is None else (self._step(seen, sizing=state is State.SIZING), 0)

    def size(self, poses: list[Array]) -> list[Array]:
        """Backwards, now that the body is known. Without keypoints, also as someone who faces the other way."""
        opening, self._opening, search = self._opening, [], self.search
        if not (opening and search):
            return poses
        fit, redone = self._backwards(opening, search.pose, poses[::-1])
        if not any(sightings for _, sightings in opening):
            turned_fit, turned = self._backwards(opening, search.pose[MIRROR_JOINT], [None] * len(opening))
            if turned_fit > fit:
                redone, search.past, self._stages = turned, [turned[-1]], self._method.stages()
        return poses[: len(poses) - len(redone)] + redone

    def _step(self, seen: Seen, *, sizing: bool) -> Array:
        assert self.search
        self._solve(seen, sizing=sizing)
        self._mend(seen)
        self._opening += [seen] * sizing
        return self.search.pose

    def _backwards(self, opening: list[Seen], pose: Array, rivals: Iterable[Array | None]) -> tuple[float, list[Array]]:
        """How well it fits, and the poses in the frames' own order."""
        forwards, stages, poses, fits = self.search, self._stages, [], []
        assert forwards
        self.search, self._stages = replace(forwards, past=[pose]), self._method.stages()
        for seen, rival in zip(reversed(opening), rivals, strict=False):
            self._solve(seen, rival=rival)
            poses.append(self.search.pose)
            fits.append(plausibility(self._look_at(seen), seen[0]))
        forwards.evaluations = self.search.evaluations
        self.search, self._stages = forwards, stages
        return float(np.mean(fits)), poses[::-1]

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
            raise StartElsewhere(self._frame, pose, scan.centre)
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
        if quality < _POOR_SHARE * self._usual and self._frame >= self._next_retry:
            self._next_retry = self._frame + round(_RETRY_S * self._fps)
            self._start_afresh(seen)
            if search.value > _CLEARLY_BETTER * value:
                search.past = [search.pose]
            else:
                search.body = body
                search.adopt(fitted)

    def _run(self, stage: Stage, label: str | None = None) -> None:
        assert self.search
        self.timer.run(stage, self.search, label)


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
