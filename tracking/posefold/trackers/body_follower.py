"""Measuring the body in the room from calibrated cameras, from a sequence to a Track."""

import math
import sys
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from posefold.analysis.floor import find_floor
from posefold.analysis.smoothing import smoothed
from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.body.person import Person
from posefold.body.skeleton import ANKLE_OF_FOOT, FEET, JOINTS
from posefold.data.motion import Motion
from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import (
    RunRecord,
    with_notices,
)
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.motion.files import read_start_pose
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action, load_action
from posefold.manifolds.naming import name_actions
from posefold.perception.depth.scan import scans
from posefold.perception.hull.store import HullStore
from posefold.perception.hull.stream import hulls
from posefold.progress import Progress
from posefold.trackers.action_choice import default_actions
from posefold.trackers.auto.feet import feet_as_landmarks, feet_confidence
from posefold.trackers.auto.follower import SIZING_S, follow_person
from posefold.trackers.depth.follower import follow_in_depth
from posefold.trackers.fitted_body import body_record
from posefold.trackers.method import BodyMethod, HullMethod
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import Estimate, Outcome, StartElsewhere
from posefold.trackers.thesis.hull_follower import Observation, follow_hulls

_POOR_FIT = 0.45
_BESIDE_MM = 400
# On a sound rig, keypoints miss by under this, a hull's score is over this, and few frames are gaps.
_DISAGREEING_MM, _DOUBTFUL_SCORE, _MOST_GAPS = 70.0, 0.6, 0.3


class NotFound(InputError):
    """The person is not where the rig says that they could be."""


def follow_body(
    sequence: Sequence,
    method: BodyMethod,
    actions: list[Action],
    start_pose: Path | None,
    person: Person,
    frames: slice,
    seed: int,
    hull_cache: Path | None,
    progress: Progress,
) -> tuple[Track, bool]:
    """Also says whether the result gives cause to doubt the rig."""
    pose = read_start_pose(start_pose, float(sequence.times[frames.start])) if start_pose else None
    expected = len(range(sequence.frame_count)[frames])

    def report(estimates: list[Estimate | None]) -> bool:
        progress(len(estimates), max(expected, len(estimates)))
        return False

    started = perf_counter()
    skipped = 0
    try:
        if isinstance(method, Auto):
            outcome = _auto_for(sequence)(sequence, method, actions, pose, person, _open_ended(frames), report)
        else:
            assert isinstance(method, HullMethod)
            skipped, pose = (0, pose) if pose is not None else _own_start(sequence, person, frames, progress)
            rest = slice(frames.start + skipped, frames.stop)
            with closing(_hulls(sequence, rest, hull_cache, colour="colour" in method.cues)) as source:
                outcome = follow_hulls(source, method, actions, pose, person, sequence.fps, seed, report)
            outcome.estimates[:0] = [None] * skipped
    except StartElsewhere as error:
        raise _not_on_the_person(sequence, start_pose, error, frames.start + skipped + error.frame) from error
    if not any(outcome.estimates):
        raise _nobody(sequence, person)
    result = _as_track(outcome, sequence, method, frames.start)
    if sequence.is_depth and isinstance(method, Auto):
        # From one side, an action's pose often fits the scan badly although the action is right.
        result = replace(result, actions=name_actions(result.motion, actions))
    observing = perf_counter() - started - sum(outcome.timer.seconds.values())
    result.record["seconds"] = {"observe": observing, **outcome.timer.seconds}
    if outcome.disagreement_mm is not None:
        return result, outcome.disagreement_mm > _DISAGREEING_MM or np.mean(result.confidence == 0) > _MOST_GAPS
    return result, bool(np.median(result.confidence) < _DOUBTFUL_SCORE)


def _auto_for(sequence: Sequence) -> Callable[..., Outcome]:
    return follow_in_depth if sequence.is_depth else follow_person


def _open_ended(frames: slice) -> range:
    """A few more frames may decode than the footage promises."""
    return range(frames.start, frames.stop or sys.maxsize)


def _hulls(sequence: Sequence, frames: slice, cache: Path | None, *, colour: bool) -> Generator[Observation | None]:
    if sequence.is_depth:
        return scans(sequence.views[0], start=frames.start, stop=frames.stop, colour=colour)
    if cache and (store := HullStore(cache, sequence)).is_built:
        return store.read(frames.start, frames.stop)
    return hulls(sequence, start=frames.start, stop=frames.stop, colour=colour)


def _not_on_the_person(sequence: Sequence, start_pose: Path | None, error: StartElsewhere, frame: int) -> NotFound:
    given = error.pose.mean(axis=0)
    if start_pose is None or (error.seen is not None and math.dist(given, error.seen) < _BESIDE_MM):
        return NotFound(
            f"{sequence.path}: the silhouettes do not cover the person in frame {frame}. Add a clip of the empty "
            "scene in background/, check that any masks show the person in white, or use the method auto."
        )
    seen = "" if error.seen is None else f", and the cameras see someone at {tuple(map(round, error.seen))} mm"
    return NotFound(
        f"{start_pose}: the start pose is not on the person: it is at {tuple(map(round, given))} mm{seen}. "
        f"Give the pose of frame {frame} in the calibration's axes, or no start pose."
    )


def _own_start(sequence: Sequence, person: Person, frames: slice, progress: Progress) -> tuple[int, Array]:
    """The frames before the person appears, and their pose then, once `auto` has sized them."""

    def is_sized(estimates: list[Estimate | None]) -> bool:
        progress(0, sequence.frame_count)
        latest = estimates[-round(SIZING_S * sequence.fps) - 1 :]
        return len(estimates) > len(latest) and all(latest)

    method = Auto().on_depth() if sequence.is_depth else Auto()
    outcome = _auto_for(sequence)(
        sequence,
        method,
        [load_action(name) for name in default_actions(method)],
        None,
        person,
        _open_ended(frames),
        is_sized,
    )
    for skipped, estimate in enumerate(outcome.estimates):
        if estimate:
            return skipped, estimate.pose
    raise _nobody(sequence, person)


def _nobody(sequence: Sequence, person: Person) -> NotFound:
    tall = f" about {person.height_mm:.0f} mm tall" if person.height_mm else ""
    if sequence.is_depth:
        return NotFound(
            f"{sequence.path}: nothing of a person's size was found in the depth. Check that its unit is millimetres, "
            "that the focal length is the depth camera's, and that a whole person stands clear of the walls."
        )
    return NotFound(
        f"{sequence.path}: nobody{tall} was found in two cameras at once. Check that the calibration belongs to "
        "these videos, and that a whole person is in view. A clip of the empty scene in background/ helps."
    )


def _as_track(outcome: Outcome, sequence: Sequence, method: BodyMethod, first_frame: int) -> Track:
    estimates, search = outcome.estimates, outcome.search
    seen = np.array([estimate is not None for estimate in estimates])
    found = [estimate for estimate in estimates if estimate]
    assert search
    joints, confidence = np.full((len(seen), len(JOINTS), 3), np.nan), np.zeros(len(seen))
    joints[seen], confidence[seen] = [e.pose for e in found], [e.confidence for e in found]
    joints = smoothed(joints, round(method.smoothing_s * sequence.fps))
    joints[seen] = with_lengths(joints[seen], search.body.lengths)
    joint_confidence = feet = None
    if found[0].joint_confidence is not None:
        joint_confidence = np.zeros((len(seen), len(JOINTS)))
        joint_confidence[seen] = [estimate.joint_confidence for estimate in found]
        feet = np.full((len(seen), len(FEET), 3), np.nan)
        feet[seen] = [estimate.feet for estimate in found]
        feet = joints[:, ANKLE_OF_FOOT] + smoothed(feet, round(method.smoothing_s * sequence.fps))

    up, floor_mm = find_floor(joints[seen])
    evaluations = outcome.timer.evaluations
    record: RunRecord = {
        "cues": outcome.cues,
        "evaluations_per_frame": round(search.evaluations / len(found), 1),
        "evaluations_by_stage": {stage: round(count / len(found), 1) for stage, count in evaluations.items() if count},
        "searched_pct_by_level": {
            str(level): round(100 * search.searched[level] / offered, 1)
            for level, offered in sorted(search.offered.items())
        },
        "network_calls_per_frame": round(outcome.timer.network_calls / len(seen), 3),
        "disagreement_mm": outcome.disagreement_mm and round(outcome.disagreement_mm),
        "up": up.round(4).tolist(),
        "floor_mm": round(floor_mm),
        "body": body_record(search.body),
    }
    notices = list(outcome.notices)
    if np.median(confidence[seen]) < _POOR_FIT:
        text = "The body fits the footage poorly. Check the calibration, the background and the action."
        notices.append(Notice(NoticeCode.POOR_FIT, text))
    record = with_notices(record, notices)
    actions = [estimate.action if estimate else "" for estimate in estimates]
    motion = Motion(joints, sequence.fps, first_frame, feet_as_landmarks(feet))
    return Track(motion, actions, confidence, record, joint_confidence, None, feet_confidence(joint_confidence))
