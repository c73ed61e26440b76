"""Measuring the body in the room from calibrated cameras, from a sequence to a Track."""

import math
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from posefold.arrays import Array
from posefold.body.person import Person
from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import notices_of, with_notices
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.fitting.terms.surface import CLEAN_OUTLINE_MM
from posefold.formats.motion.files import read_start_pose
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action, load_action
from posefold.perception.depth.scan import scans
from posefold.perception.hull.store import HullStore
from posefold.perception.hull.stream import hulls
from posefold.progress import Progress
from posefold.trackers.action_choice import default_actions
from posefold.trackers.auto.result import fitted_track
from posefold.trackers.auto.rough_track import RoughTrack, track_in_video
from posefold.trackers.depth.depth_tracker import track_in_depth
from posefold.trackers.loop import Report, TrackingLoop
from posefold.trackers.method import MOST_PEOPLE, BodyMethod, HullMethod
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import StartElsewhere
from posefold.trackers.reading import with_floor_and_actions
from posefold.trackers.thesis.hull_tracker import Observation, track_hulls

_POOR_FIT = 0.45
_BESIDE_MM, _OPENING_S = 400, 1.5
# On a sound rig, keypoints miss by under this, a hull's score is over this, and few frames are gaps.
_DISAGREEING_MM, _DOUBTFUL_SCORE, _MOST_GAPS = 70.0, 0.6, 0.3
_DISAGREEING_PAIR_MM = 30.0
_FAR_SHIFT_S = 0.07  # the fit finds a shift in time up to about this; a longer one takes a search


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
    """Its `people` are the others who were asked for. Also says whether it gives cause to doubt the rig."""
    pose = read_start_pose(start_pose, float(sequence.times[frames.start])) if start_pose else None
    expected = len(range(sequence.frame_count)[frames])

    def report(loop: TrackingLoop) -> bool:
        progress(len(loop.poses), max(expected, len(loop.poses)))
        return False

    started, results, is_anyone = perf_counter(), [], None
    try:
        if isinstance(method, Auto):
            roughs = _rough_tracks(sequence, method, actions, pose, person, frames, report)
            observed, is_anyone = perf_counter(), np.any([each.recording.is_seen for each in roughs], axis=0)
            check = partial(progress, len(is_anyone), max(expected, len(is_anyone)))
            for number, rough in enumerate(roughs[: MOST_PEOPLE if method.people == "all" else method.people or 1], 1):
                results.append(fitted_track(rough, sequence, method, actions, check, judges_rig=number == 1))
                results[-1].record.update({"person": number, "people_seen": len(roughs)})
            results[0].record["seconds"] = {"fit": perf_counter() - observed}
        else:
            assert isinstance(method, HullMethod)
            skipped, pose = (0, pose) if pose is not None else _own_start(sequence, method, person, frames, progress)
            rest = slice(frames.start + skipped, frames.stop)
            with closing(_hulls(sequence, rest, hull_cache, colour="colour" in method.cues)) as source:
                result = track_hulls(source, method, actions, pose, person, sequence.fps, seed, report, skipped)
            results += [result] if result else []
    except StartElsewhere as error:
        raise _not_on_the_person(sequence, start_pose, error, frames.start + error.frame) from error
    if not results:
        raise _nobody(sequence, person)
    stages = results[0].record["seconds"]
    results[0].record["seconds"] = {"observe": perf_counter() - started - sum(stages.values()), **stages}
    cameras, finished = sequence.cameras + sequence.unused_cameras, []
    for each in results:
        motion = replace(each.motion, first_frame=frames.start).timed(sequence.times[frames][: len(each.actions)])
        each = replace(each, motion=motion)
        finished.append(
            _with_verdict(with_floor_and_actions(each, method, actions, cameras, one_sided=sequence.is_depth))
        )
    main, gaps = finished[0], float(np.mean(finished[0].confidence == 0 if is_anyone is None else ~is_anyone))
    return replace(main, people=tuple(finished[1:])), _gives_cause_for_doubt(main, sequence, gaps)


def _rough_tracks(
    sequence: Sequence,
    method: Auto,
    actions: list[Action],
    start_pose: Array | None,
    person: Person,
    frames: slice,
    report: Report,
) -> list[RoughTrack]:
    given = sequence, method, actions, start_pose, person, _open_ended(frames), report
    roughs = [track_in_depth(*given)] if sequence.is_depth else track_in_video(*given)
    if not (roughs and roughs[0].recording.is_seen.any()):
        raise _nobody(sequence, person)
    return roughs


def _with_verdict(result: Track) -> Track:
    seen = np.isfinite(result.motion.joints[:, 0, 0])
    notices = notices_of(result.record)
    if np.median(result.confidence[seen]) < _POOR_FIT:
        text = "The body fits the footage poorly. Check the calibration, the background and the action."
        notices.append(Notice(NoticeCode.POOR_FIT, text))
    return replace(result, record=with_notices(result.record, notices))


def _gives_cause_for_doubt(result: Track, sequence: Sequence, gaps: float) -> bool:
    """`gaps` is the share of the frames in which nobody at all was found."""
    record = result.record
    if (disagreement_mm := record.get("disagreement_mm")) is None:
        return len(sequence.views) == 2 or bool(np.median(result.confidence) < _DOUBTFUL_SCORE)
    moved_s = max((abs(own - sequence.offsets_s[name]) for name, own in record.get("offsets_s", {}).items()), default=0)
    if moved_s > _FAR_SHIFT_S or gaps > _MOST_GAPS:
        return True
    if len(sequence.views) == 2:  # they agree on a wrong pose too easily, so they are held to more
        return disagreement_mm > _DISAGREEING_PAIR_MM
    # Where every camera's outlines lie on the one body, it is the network that errs.
    outline_noise_mm = max(record["noise_mm"].get("outline", {}).values(), default=math.inf)
    return disagreement_mm > _DISAGREEING_MM and outline_noise_mm > CLEAN_OUTLINE_MM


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


def _own_start(
    sequence: Sequence, asked: BodyMethod, person: Person, frames: slice, progress: Progress
) -> tuple[int, Array]:
    """The frames before the person appears, and their pose then, once `auto` has sized them."""

    def is_sized(loop: TrackingLoop) -> bool:
        progress(0, sequence.frame_count)
        latest = loop.poses[-round(_OPENING_S * sequence.fps) - 1 :]
        return len(loop.poses) > len(latest) and all(pose is not None for pose in latest)

    method = Auto().on_depth() if sequence.is_depth else Auto(person=asked.person)
    actions = [load_action(name) for name in default_actions(method)]
    rough = _rough_tracks(sequence, method, actions, None, person, frames, is_sized)[0]
    joints = fitted_track(rough, sequence, method, actions, lambda: None).motion.joints
    skipped = int(rough.recording.is_seen.argmax())
    return skipped, joints[skipped]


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
