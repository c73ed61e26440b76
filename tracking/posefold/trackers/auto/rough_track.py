"""The pass through the footage that gives the final fit its start and its observations."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from posefold.arrays import Array
from posefold.body.person import Person
from posefold.body.segments import DOFS
from posefold.data.record import RunRecord
from posefold.data.stretches import stretches
from posefold.fitting.recording import Recording
from posefold.fitting.shape_prior import ShapePrior
from posefold.fitting.window import Scene
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action
from posefold.rig.orientation import up_direction
from posefold.trackers.auto.frame_source import FrameSource
from posefold.trackers.auto.jumps import with_jumps_settled
from posefold.trackers.auto.video_tracker import VideoTracker
from posefold.trackers.loop import Report, State, TrackingLoop
from posefold.trackers.methods import Auto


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
) -> RoughTrack:
    """Forwards; and then backwards from wherever the person was found, to where they first show."""
    scene = scene_of(sequence)
    with FrameSource(sequence, method.cues) as source:
        tracker = VideoTracker(source, scene, method, actions, person, start_pose)
        loop = TrackingLoop(tracker)
        with closing(source.moments(frames)) as moments:
            loop.run(moments, report)
        poses, disagreement_mm = stacked_poses(loop.poses), tracker.monitor.disagreement_mm()
        for gap in stretches(np.isnan(poses[:, 0])):
            if gap.stop < len(poses):
                tracker.resume([poses[gap.stop]], tracker.fit.constants)
                tracker.patience = tracker.tolerance  # beyond a lapse there may be someone else
                back = TrackingLoop(tracker, State.FOLLOWING)
                with closing(source.moments(frames[gap][::-1])) as moments:
                    back.run(moments, partial(_is_lost, forward=partial(report, loop)))
                poses[gap][::-1][: len(back.poses)] = stacked_poses(back.poses)
    record: RunRecord = {
        "cues": [cue for cue in method.cues if cue != "depth" and (cue != "keypoints" or source.keypoint_sources)],
        "evaluations_per_frame": round(tracker.fit.steps / max(int(np.isfinite(poses[:, 0]).sum()), 1), 1),
        "network_calls_per_frame": round(tracker.observer.network_calls / max(len(poses), 1), 3),
        "disagreement_mm": disagreement_mm and round(disagreement_mm),
    }
    recording = Recording(scene, tracker.observations, frames.start, poses, tracker.fit.constants)
    return RoughTrack(with_jumps_settled(recording, tracker.fit.restarts, method.momentum), tracker.prior, record)


def _is_lost(loop: TrackingLoop, forward: Callable[[], bool]) -> bool:
    forward()  # its progress stands, and can still cancel
    return loop.state is State.LOST
