"""The pass through the footage that gives the final fit its start and its observations."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from posefold.arrays import Array
from posefold.body.person import ANYONE, Person
from posefold.body.segments import DOFS
from posefold.body.skeleton import JOINTS
from posefold.data.corrections import Pointer
from posefold.data.record import RunRecord
from posefold.errors import InputError
from posefold.fitting.recording import Recording
from posefold.fitting.shape_prior import ShapePrior, shape_prior
from posefold.fitting.window import Scene
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action
from posefold.rig.orientation import up_direction
from posefold.trackers.auto.appearance import height_difference
from posefold.trackers.auto.backward import follow_back
from posefold.trackers.auto.choosing import is_on, miss_mm, prominence
from posefold.trackers.auto.crowd import Crowd
from posefold.trackers.auto.frame_source import FrameSource
from posefold.trackers.auto.jumps import with_jumps_settled
from posefold.trackers.auto.video_tracker import VideoTracker
from posefold.trackers.fitted_body import points_of
from posefold.trackers.loop import Report
from posefold.trackers.method import BodyMethod
from posefold.trackers.methods import Auto

_GLIMPSE_S = 0.3


@dataclass(frozen=True, eq=False)
class RoughTrack:
    """`record` has what the pass adds to run.json."""

    recording: Recording
    prior: ShapePrior
    record: RunRecord


def scene_of(sequence: Sequence) -> Scene:
    return Scene(sequence.cameras, sequence.fps, sequence.times, up_direction(sequence.cameras))


def stacked_poses(poses: list[Array | None]) -> Array:
    gap = np.full(DOFS, np.nan)
    return np.array([gap if pose is None else pose for pose in poses]).reshape(-1, DOFS)


def track_in_video(
    sequence: Sequence,
    method: Auto,
    actions: list[Action],
    start_pose: Array | None,
    person: Person,
    frames: range,
    report: Report,
) -> list[RoughTrack]:
    """Everyone's, the main person's first; or none, if the person is not among them.

    It goes forwards; and then backwards from wherever someone was found, to where they first show.
    """
    scene, pointer = scene_of(sequence), _pointer_in(sequence, method, frames)
    with FrameSource(sequence, method.cues) as source:
        crowd = Crowd(source, scene, method, actions, person, start_pose)
        with closing(source.moments(frames)) as moments:
            for moment in moments:
                crowd.step(moment, pointer if pointer and pointer.frame == moment.frame else None)
                loop = next((each.loop for each in crowd.members if each.loop.is_following), crowd.members[0].loop)
                if report(loop) and not (pointer and pointer.frame > moment.frame):
                    break
        recordings, disagreements_mm = {}, {}
        for member in crowd.members:
            member.loop.end_stretch()
            tracker, poses = member.tracker, stacked_poses(member.loop.poses)
            if np.isfinite(poses).any():
                recordings[tracker] = Recording(scene, tracker.observations, frames.start, poses, tracker.fit.constants)
                disagreements_mm[tracker] = tracker.monitor.disagreement_mm()
        recordings = _without_glimpses(recordings)
        for tracker, recording in recordings.items():
            others = [each for each in recordings.values() if each is not recording]
            follow_back(source, tracker, recording, others, partial(report, loop))
    trackers = _main_first(recordings, person, pointer, crowd.members[0].tracker if start_pose is not None else None)
    calls = crowd.lookout.observer.network_calls + sum(each.tracker.observer.network_calls for each in crowd.members)
    tracks = []
    for tracker in trackers:
        recording, disagreement_mm = recordings[tracker], disagreements_mm[tracker]
        record: RunRecord = {
            "cues": [cue for cue in method.cues if cue != "depth" and (cue != "keypoints" or source.keypoint_sources)],
            "evaluations_per_frame": round(tracker.fit.steps / int(recording.is_seen.sum()), 1),
            "network_calls_per_frame": round(calls / len(recording.poses), 3),
            "disagreement_mm": disagreement_mm and round(disagreement_mm),
        }
        if tracker is trackers[0] or method.people:
            recording = with_jumps_settled(recording, tracker.fit.restarts, method.momentum)
        # What is known of the person went to whoever was found first, who may not be the main one.
        is_misplaced = person != ANYONE and (tracker is trackers[0]) != (tracker is crowd.members[0].tracker)
        known = person if tracker is trackers[0] else Person(tracker.appearance.height_mm)
        tracks.append(RoughTrack(recording, shape_prior(known) if is_misplaced else tracker.prior, record))
    return tracks


def _pointer_in(sequence: Sequence, method: BodyMethod, frames: range) -> Pointer | None:
    if (pointer := method.pointer) is None:
        return None
    camera = next((each for each in sequence.cameras if each.name.casefold() == pointer.camera.casefold()), None)
    frame = frames.start if pointer.frame < 0 else pointer.frame
    if camera is None:
        known = ", ".join(each.name for each in sequence.cameras)
        raise InputError(f"{method.person}: this run has no camera named {pointer.camera}. Choose from {known}.")
    if frame not in frames or frame >= sequence.frame_count or any(np.greater(pointer.point, camera.known_size)):
        width, height = camera.known_size
        raise InputError(
            f"{method.person}: is outside the tracked frames, or the picture of {width} by {height} pixels."
        )
    return Pointer(frame, camera.name, pointer.point)


def _without_glimpses(recordings: dict[VideoTracker, Recording]) -> dict[VideoTracker, Recording]:
    """Beside someone who stays, a body that was let go at once was nobody."""
    counts = {tracker: each.is_seen.sum() for tracker, each in recordings.items()}
    return {
        tracker: each
        for tracker, each in recordings.items()
        if counts[tracker] >= min(_GLIMPSE_S * each.scene.fps, max(counts.values()) / 4)
    }


def _main_first(
    recordings: dict[VideoTracker, Recording], person: Person, pointer: Pointer | None, started: VideoTracker | None
) -> list[VideoTracker]:
    """The one pointed at, or `started` on, or else the most prominent of those who have the stated height."""
    if not recordings:
        return []
    scene, first = next((each.scene, each.first_frame) for each in recordings.values())
    joints = {t: points_of(each.poses, each.constants.shape)[:, : len(JOINTS)] for t, each in recordings.items()}
    ranked = sorted(recordings, key=lambda tracker: -prominence(joints[tracker], scene))
    if pointer:
        then = {t: own[min(pointer.frame - first, len(own) - 1)] for t, own in joints.items()}
        main = [
            t for t in sorted(ranked, key=lambda t: miss_mm(pointer, scene, then[t])) if is_on(pointer, scene, then[t])
        ]
        if not main:
            x, y = pointer.point
            raise InputError(
                f"Nobody was found at {x:g},{y:g} in frame {pointer.frame} of {pointer.camera}. Point at their body, "
                "in the video's own pixels, in a frame where two cameras see them whole."
            )
    elif started:
        main = [started] * (started in ranked)
    else:
        main = [t for t in ranked if height_difference(t.appearance.height_mm or 0, person.height_mm) < 1]
    return main and [main[0], *(tracker for tracker in ranked if tracker is not main[0])]
