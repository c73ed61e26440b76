"""Tracking a sequence: the one function behind the command, the Python API and the web worker."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from posefold import __version__
from posefold.analysis.floor import find_floor
from posefold.analysis.smoothing import smoothed
from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.body.proportions import height_of
from posefold.body.skeleton import JOINTS
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.motion_files import read_start_pose
from posefold.formats.sequence import Sequence
from posefold.formats.track import Track
from posefold.manifolds.action import Action, load_action
from posefold.observe.hull import Hull
from posefold.observe.hull_store import HullStore
from posefold.observe.stream import hulls
from posefold.progress import Progress, ignore_progress
from posefold.trackers.action_choice import check_actions, default_actions
from posefold.trackers.auto.follower import SIZING_S, follow_person
from posefold.trackers.hull_follower import follow_hulls
from posefold.trackers.method import HullMethod, Method
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import Estimate, Outcome, StartElsewhere

_POOR_FIT = 0.45
_BESIDE_MM = 400


def track(
    sequence: Sequence,
    method: Method,
    *,
    start_pose: Path | None = None,
    actions: list[Action] | None = None,
    frames: slice = slice(None),
    seed: int = 0,
    hull_cache: Path | None = None,
    progress: Progress = ignore_progress,
) -> Track:
    """Follow one person. Frames without them are gaps. Without a `start_pose`, every method starts as `auto` does.

    Hulls that are stored in `hull_cache` are used; otherwise they are built on the way, with the same result.
    """
    actions = actions or [load_action(name) for name in default_actions(method)]
    check_actions(method, [action.name for action in actions])
    frames = slice(frames.start or 0, frames.stop)
    expected = min(frames.stop or sequence.frame_count, sequence.frame_count) - frames.start
    if expected <= 0:
        raise InputError(f"{sequence.path}: has {sequence.frame_count} frames, none in the range. Choose another.")
    pose = read_start_pose(start_pose, frames.start / sequence.fps) if start_pose else None

    def report(estimates: list[Estimate | None]) -> bool:
        progress(len(estimates), max(expected, len(estimates)))
        return False

    started = perf_counter()
    skipped = 0
    try:
        if isinstance(method, Auto):
            outcome = follow_person(sequence, method, actions, pose, frames, report)
        else:
            assert isinstance(method, HullMethod)
            skipped, pose = (0, pose) if pose is not None else _own_start(sequence, frames, progress)
            rest = slice(frames.start + skipped, frames.stop)
            with closing(_hulls(sequence, rest, hull_cache, colour="colour" in method.cues)) as source:
                outcome = follow_hulls(source, method, actions, pose, sequence.fps, seed, report)
            outcome.estimates[:0] = [None] * skipped
    except StartElsewhere as error:
        raise _not_on_the_person(sequence, start_pose, error, frames.start + skipped + error.frame) from error

    result = _as_track(outcome, sequence, method, frames.start, expected)
    seconds = {"observe": perf_counter() - started - sum(outcome.ledger.seconds.values()), **outcome.ledger.seconds}
    settings = {
        "method": method.name,
        "parameters": method.model_dump(mode="json"),
        "actions": [] if method.uses_actions == "none" else [action.name for action in actions],
        "cameras": [camera.name for camera in sequence.cameras],
        "start_pose": start_pose and start_pose.name,
        "seed": seed,
        "version": __version__,
        "seconds": {stage: round(time, 4) for stage, time in seconds.items()},
    }
    return replace(result, record=settings | result.record)


def _hulls(sequence: Sequence, frames: slice, cache: Path | None, *, colour: bool) -> Generator[Hull | None]:
    if cache and (store := HullStore(cache, sequence)).is_built:
        return store.read(frames.start, frames.stop)
    return hulls(sequence, start=frames.start, stop=frames.stop, colour=colour)


def _not_on_the_person(sequence: Sequence, start_pose: Path | None, error: StartElsewhere, frame: int) -> InputError:
    given = error.pose.mean(axis=0)
    if start_pose is None or (error.seen is not None and math.dist(given, error.seen) < _BESIDE_MM):
        return InputError(
            f"{sequence.path}: the silhouettes do not cover the person in frame {frame}. Add a clip of the empty "
            "scene in background/, check that any masks show the person in white, or use the method auto."
        )
    seen = "" if error.seen is None else f", and the cameras see someone at {tuple(map(round, error.seen))} mm"
    return InputError(
        f"{start_pose}: the start pose is not on the person: it is at {tuple(map(round, given))} mm{seen}. "
        f"Give the pose of frame {frame} in the calibration's axes, or no start pose."
    )


def _own_start(sequence: Sequence, frames: slice, progress: Progress) -> tuple[int, Array]:
    """The frames before the person appears, and their pose then, once `auto` has sized them."""

    def is_sized(estimates: list[Estimate | None]) -> bool:
        progress(0, sequence.frame_count)
        latest = estimates[-round(SIZING_S * sequence.fps) - 1 :]
        return len(estimates) > len(latest) and all(latest)

    method = Auto()
    outcome = follow_person(
        sequence, method, [load_action(name) for name in default_actions(method)], None, frames, is_sized
    )
    for skipped, estimate in enumerate(outcome.estimates):
        if estimate:
            return skipped, estimate.pose
    raise _nobody(sequence)


def _nobody(sequence: Sequence) -> InputError:
    return InputError(
        f"{sequence.path}: nobody was found in two cameras at once. Check that the calibration belongs to these "
        "videos, and that a whole person is in view. A clip of the empty scene in background/ helps."
    )


def _as_track(outcome: Outcome, sequence: Sequence, method: Method, first_frame: int, expected: int) -> Track:
    estimates, search = outcome.estimates, outcome.search
    seen = np.array([estimate is not None for estimate in estimates])
    found = [estimate for estimate in estimates if estimate]
    if search is None or not found:
        raise _nobody(sequence)
    joints, confidence = np.full((len(seen), len(JOINTS), 3), np.nan), np.zeros(len(seen))
    joints[seen], confidence[seen] = [e.pose for e in found], [e.confidence for e in found]
    joints = smoothed(joints, round(method.smoothing_s * sequence.fps))
    joints[seen] = with_lengths(joints[seen], search.body.lengths)
    joint_confidence = None
    if found[0].joint_confidence is not None:
        joint_confidence = np.zeros((len(seen), len(JOINTS)))
        joint_confidence[seen] = [estimate.joint_confidence for estimate in found]

    up, floor_mm = find_floor(joints[seen], height_of(search.body.lengths))
    evaluations = outcome.ledger.evaluations
    record: dict[str, Any] = {
        "cues": outcome.cues,
        "evaluations_per_frame": round(search.evaluations / len(found), 1),
        "evaluations_by_stage": {stage: round(count / len(found), 1) for stage, count in evaluations.items() if count},
        "searched_pct_by_level": {
            str(level): round(100 * search.searched[level] / offered, 1)
            for level, offered in sorted(search.offered.items())
        },
        "network_calls_per_frame": round(outcome.ledger.network_calls / len(seen), 3),
        "up": up.round(4).tolist(),
        "floor_mm": round(floor_mm),
        "body": {
            "height_mm": round(height_of(search.body.lengths)),
            "lengths_mm": search.body.lengths.round(1).tolist(),
            "sizes_mm": search.body.sizes.round(1).tolist(),
        },
        "warnings": sequence.warnings + outcome.warnings + _warnings(confidence, seen, expected),
    }
    actions = [estimate.action if estimate else "" for estimate in estimates]
    return Track(Motion(joints, sequence.fps, first_frame), actions, confidence, record, joint_confidence)


def _warnings(confidence: Array, seen: Array, expected: int) -> list[str]:
    warnings = []
    if len(seen) < expected:
        warnings.append(f"The footage promises {expected} frames, and {len(seen)} could be decoded.")
    if not seen.all():
        warnings.append(f"Nobody was found in {np.count_nonzero(~seen)} of {len(seen)} frames; they are gaps.")
    if np.median(confidence[seen]) < _POOR_FIT:
        warnings.append("The body fits the footage poorly. Check the calibration, the background and the action.")
    return warnings
