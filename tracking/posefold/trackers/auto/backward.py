"""Following someone back from where they were found to where they first show."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from posefold.body.posing import pose_body
from posefold.data.observations import joined
from posefold.data.stretches import stretches
from posefold.fitting.recording import Recording
from posefold.perception.occlusion import Neighbour, own_observations
from posefold.trackers.auto.frame_source import FrameSource
from posefold.trackers.auto.video_tracker import VideoTracker
from posefold.trackers.loop import State, TrackingLoop


def follow_back(
    source: FrameSource,
    tracker: VideoTracker,
    recording: Recording,
    others: list[Recording],
    check: Callable[[], object],
) -> None:
    """It fills the recording's gaps, and takes what was this person's out of the `others`. `check` may raise."""
    poses, first = recording.poses, recording.first_frame
    for gap in stretches(~recording.is_seen):
        if gap.stop == len(poses):
            return
        tracker.resume([poses[gap.stop]], recording.constants)
        tracker.patience = tracker.tolerance  # beyond a lapse there may be someone else
        back = TrackingLoop(tracker, State.FOLLOWING)
        with closing(source.moments(range(first + gap.stop - 1, first + gap.start - 1, -1))) as moments:
            for moment in moments:
                tracker.observer.others = [body for each in others if (body := _body_at(each, moment.frame))]
                back.step(moment)
                check()
                if not back.is_following:
                    break
        back.end_stretch()
        for frame, pose in zip(range(first + gap.stop - 1, -1, -1), back.poses, strict=False):
            if pose is not None:
                poses[frame - first] = pose
                for other in others:
                    _disown(other, recording, frame)


def _body_at(recording: Recording, frame: int) -> Neighbour | None:
    """As it moves backwards."""
    at = frame - recording.first_frame
    pose, before = recording.poses[[at, max(at - 1, 0)]]
    if np.isnan(pose[0]):
        return None
    return Neighbour(pose_body(pose[None], recording.constants.shape).markers[0], np.nan_to_num(before - pose)[:3])


def _disown(recording: Recording, newcomer: Recording, frame: int) -> None:
    """They were observed before the newcomer was known to be there."""
    own, theirs = _body_at(recording, frame), _body_at(newcomer, frame)
    if own and theirs:
        seen, cameras = recording.observations.of([frame]), enumerate(recording.scene.cameras)
        kept = joined(own_observations(seen[seen["camera"] == n], each, own.markers, [theirs]) for n, each in cameras)
        recording.observations.discard([frame])
        recording.observations.add(kept)
