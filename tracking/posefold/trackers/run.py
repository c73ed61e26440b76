"""Tracking a sequence: the one function behind the command, the Python API and the web worker."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold import __version__
from posefold.body.person import ANYONE, HEIGHT_RANGE_MM, Person
from posefold.errors import InputError
from posefold.formats.sequence import Sequence
from posefold.formats.track import Track
from posefold.manifolds.action import Action, load_action
from posefold.progress import Progress, ignore_progress
from posefold.trackers.action_choice import check_actions, default_actions
from posefold.trackers.body_follower import follow_body
from posefold.trackers.method import BodyMethod, Method
from posefold.trackers.methods import TorusMethod, method_for
from posefold.trackers.torus.follower import follow_cycles


def track(
    sequence: Sequence,
    method: Method,
    *,
    start_pose: Path | None = None,
    actions: list[Action] | None = None,
    person: Person = ANYONE,
    frames: slice = slice(None),
    seed: int = 0,
    hull_cache: Path | None = None,
    progress: Progress = ignore_progress,
) -> Track:
    """Follow one person. Frames without them are gaps. Without a `start_pose`, every method starts as `auto` does.

    With one camera and no depth, `auto` is the torus, on those of the actions that are cycles.
    Hulls that are stored in `hull_cache` are used; otherwise they are built on the way, with the same result.
    """
    if person.height_mm is not None and not HEIGHT_RANGE_MM[0] <= person.height_mm <= HEIGHT_RANGE_MM[1]:
        raise InputError(f"{person.height_mm:g} mm is not a person's height. Give it in millimetres, as in 1750.")
    asked = method
    method = method_for(asked, len(sequence.views), calibrated=sequence.calibrated, depth=sequence.is_depth)
    actions = actions or [load_action(name) for name in default_actions(method)]
    if method.name != asked.name:
        actions = [action for action in actions if action.cyclic] or actions
    check_actions(method, [action.name for action in actions])
    frames = slice(frames.start or 0, frames.stop)
    promised = range(sequence.frame_count)[frames]
    if not promised:
        raise InputError(f"{sequence.path}: has {sequence.frame_count} frames, none in the range. Choose another.")

    if isinstance(method, BodyMethod):
        result = follow_body(sequence, method, actions, start_pose, person, frames, seed, hull_cache, progress)
    else:
        assert isinstance(method, TorusMethod)
        result = follow_cycles(sequence, method, actions, person, promised, seed, progress)
        result.record["warnings"] += ["The torus needs no start pose, and it was not used."] * bool(start_pose)
    settings = {
        "method": method.name,
        "parameters": method.model_dump(mode="json"),
        "actions": [] if method.uses_actions == "none" else [action.name for action in actions],
        "cameras": [camera.name for camera in sequence.cameras],
        "start_pose": start_pose and start_pose.name,
        "height_mm": person.height_mm,
        "seed": seed,
        "version": __version__,
    }
    tidied = {
        "seconds": {stage: round(time, 4) for stage, time in result.record["seconds"].items()},
        "warnings": sequence.warnings + result.record["warnings"] + _missing_frames(result, len(promised)),
    }
    return replace(result, record=settings | result.record | tidied)


def _missing_frames(result: Track, expected: int) -> list[str]:
    warnings, count = [], len(result.actions)
    if count < expected:
        warnings.append(f"The footage promises {expected} frames, and {count} could be decoded.")
    if gaps := np.count_nonzero(np.isnan(result.motion.joints[:, 0, 0])):
        warnings.append(f"Nobody was found in {gaps} of {count} frames; they are gaps.")
    return warnings
