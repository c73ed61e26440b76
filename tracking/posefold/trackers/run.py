"""Tracking a sequence: the one function behind the command and the web worker."""

from contextlib import closing
from pathlib import Path
from time import perf_counter

import numpy as np

from posefold import __version__
from posefold.analysis.smoothing import smoothed
from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.motion_files import read_start_pose
from posefold.formats.sequence import Sequence
from posefold.formats.track import Track
from posefold.manifolds.action import Action, load_action
from posefold.observe.hull_store import HullStore
from posefold.observe.stream import hulls
from posefold.progress import Progress, ignore_progress
from posefold.trackers.action_choice import check_actions, default_actions
from posefold.trackers.method import Method
from posefold.trackers.tracker import Tracker

_POOR_FIT = 0.45


def track(
    sequence: Sequence,
    method: Method,
    *,
    start_pose: Path,
    actions: list[Action] | None = None,
    frames: slice = slice(None),
    seed: int = 0,
    hull_cache: Path | None = None,
    progress: Progress = ignore_progress,
) -> Track:
    """Follow the person from a motion file's pose in the first frame. Frames without a person are gaps.

    Hulls that are stored in `hull_cache` are used; otherwise they are built on the way, with the same result.
    """
    actions = actions or [load_action(name) for name in default_actions(method)]
    check_actions(method, [action.name for action in actions])
    first = frames.start or 0
    expected = min(frames.stop or sequence.frame_count, sequence.frame_count) - first
    if expected <= 0:
        raise InputError(f"{sequence.path}: has {sequence.frame_count} frames, none in the range. Choose another.")
    pose = read_start_pose(start_pose, first / sequence.fps)
    store = HullStore(hull_cache, sequence) if hull_cache else None
    if store and store.is_built:
        source = store.read(first, frames.stop)
    else:
        source = hulls(sequence, start=first, stop=frames.stop, colour="colour" in method.cues)

    started = perf_counter()
    tracker: Tracker | None = None
    poses, names, confidences = [], [], []
    found = False
    with closing(source):
        for index, hull in enumerate(source):
            progress(index, max(expected, index + 1))
            if hull is None:
                found = False
            else:
                tracker = tracker or Tracker(method, actions, pose, hull, sequence.fps, seed)
                found = tracker.step(hull, after_gap=not found) if index else tracker.begin(hull)
                if not found and index == 0:
                    raise InputError(
                        f"{start_pose}: the start pose is not on the person: it is at {_rounded(pose.mean(0))} mm, "
                        f"and the cameras see someone at {_rounded(hull.centre)} mm. Give the pose of frame {first}, "
                        "in the calibration's axes."
                    )
            search = tracker.search if tracker and found else None
            poses.append(search.pose if search else np.full_like(pose, np.nan))
            names.append(tracker.action_name if tracker and found else "")
            confidences.append(search.score.total(search.pose[None])[0] if search else 0.0)
    if tracker is None or not any(names):
        raise InputError(
            f"{sequence.path}: nobody was found in two cameras at once. Check that the calibration belongs to these "
            "videos, and add a clip of the empty scene in background/ if the person stays in one place."
        )

    joints = smoothed(np.array(poses), round(method.smoothing_s * sequence.fps))
    seen = np.isfinite(joints[:, 0, 0])
    body = tracker.search.body
    joints[seen] = with_lengths(joints[seen], body.lengths)
    progress(len(poses), len(poses))
    seconds = {"observe": perf_counter() - started - sum(tracker.seconds.values()), **tracker.seconds}
    record = {
        "method": method.name,
        "parameters": method.model_dump(mode="json"),
        "actions": [] if method.uses_actions == "none" else [action.name for action in actions],
        "cues": tracker.cues,
        "cameras": [camera.name for camera in sequence.cameras],
        "start_pose": start_pose.name,
        "seed": seed,
        "version": __version__,
        "seconds": {stage: round(time, 4) for stage, time in seconds.items()},
        "evaluations_per_frame": round(tracker.search.evaluations / int(seen.sum()), 1),
        "evaluations_by_stage": {stage: round(n / int(seen.sum()), 1) for stage, n in tracker.evaluations.items() if n},
        "searched_pct_by_level": {
            str(level): round(100 * tracker.search.searched[level] / offered, 1)
            for level, offered in sorted(tracker.search.offered.items())
        },
        "body": {"lengths_mm": body.lengths.round(1).tolist(), "sizes_mm": body.sizes.round(1).tolist()},
        "warnings": sequence.warnings + _warnings(np.array(confidences), seen, expected),
    }
    return Track(Motion(joints, sequence.fps, first), names, np.array(confidences), record)


def _warnings(confidences: Array, seen: Array, expected: int) -> list[str]:
    warnings = []
    if len(seen) < expected:
        warnings.append(f"The footage promises {expected} frames, and {len(seen)} could be decoded.")
    if not seen.all():
        warnings.append(f"Nobody was found in {np.count_nonzero(~seen)} of {len(seen)} frames; they are gaps.")
    if np.median(confidences[seen]) < _POOR_FIT:
        warnings.append("The body fits the silhouettes poorly. Check the calibration, the background and the action.")
    return warnings


def _rounded(point: Array) -> tuple[int, ...]:
    return tuple(round(value) for value in point)
