"""The error of a motion against a reference (the thesis, equation 3.5). Gaps in either are left out."""

from collections import Counter
from typing import Any

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, LEFT_HIP, PELVIS, RIGHT_HIP, THORAX
from posefold.errors import InputError
from posefold.formats.labels import OTHER_ACTION, Label
from posefold.formats.motion import Motion
from posefold.formats.track import Track
from posefold.geometry.rotations import nearest_axis, normalised

_LOWER_BODY = np.array([name.endswith(("pelvis", "hip", "knee", "ankle")) for name in JOINTS])


def evaluate(
    result: Track | Motion, reference: Motion, *, labels: list[Label] | None = None, frames: slice = slice(None)
) -> dict[str, Any]:
    """Mean joint errors in millimetres, ready for JSON. The reference is read at the result's times.

    `frames` and `labels` count the sequence's frames. Errors by action go by the labels or, without any, by the
    recognised actions.
    """
    motion = result.motion if isinstance(result, Track) else result
    numbers = motion.first_frame + np.arange(len(motion.joints))
    chosen = (numbers >= (frames.start or 0)) & (numbers < (frames.stop or np.inf))
    found, truth, numbers = motion.joints[chosen], reference.at(motion.times[chosen]), numbers[chosen]
    errors = np.linalg.norm(found - truth, axis=2)
    if np.isnan(errors).all():
        raise InputError("The motion and the reference have no frame in common. Check that they are of the same take.")
    named = np.array(result.actions, object)[chosen] if isinstance(result, Track) else np.full(len(found), "", object)
    labelled = np.full(len(found), "", object)
    for label in labels or []:
        labelled[(numbers >= label.first) & (numbers <= label.last)] = label.action.casefold()
    groups = labelled if labels else named

    by_frame = [_mean(frame) for frame in errors]
    report = {
        "first_frame": int(numbers[0]),
        "frames": len(errors),
        "frames_compared": sum(error is not None for error in by_frame),
        "mean_mm": _mean(errors),
        "worst_frame_mm": max(error for error in by_frame if error is not None),
        "no_offset_mm": _error_without_offsets(found, truth),
        "body_centred_mm": _body_centred_error(found, truth),
        "by_half_mm": {"upper": _mean(errors[:, ~_LOWER_BODY]), "lower": _mean(errors[:, _LOWER_BODY])},
        "by_joint_mm": {name: _mean(joint) for name, joint in zip(JOINTS, errors.T, strict=True)},
        "by_action_mm": {action: _mean(errors[groups == action]) for action in sorted(set(groups) - {""})},
        "by_frame_mm": by_frame,
    }
    if isinstance(result, Track):
        report["evaluations_per_frame"] = result.record.get("evaluations_per_frame")
        report |= _recognition(named, labelled) if labels else {}
    return report


def _mean(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return round(float(known.mean()), 2) if known.size else None


def _in_body_axes(vectors: Array, poses: Array, up: Array) -> Array:
    """Each frame's vectors as (forward, left, up), facing as that frame's hips do."""
    up = np.broadcast_to(normalised(up), poses[:, 0].shape)
    forward = normalised(np.cross(poses[:, LEFT_HIP] - poses[:, RIGHT_HIP], up))
    return vectors @ np.stack([forward, np.cross(up, forward), up], axis=2)


def _known_mean(values: Array, axis: int) -> Array:
    return np.nansum(values, axis, keepdims=True) / np.maximum(np.isfinite(values).sum(axis, keepdims=True), 1)


def _error_without_offsets(found: Array, truth: Array) -> float | None:
    """Two systems rarely define a joint's centre alike, so each one's constant miss in the trunk's axes is removed."""
    misses = _in_body_axes(found - truth, truth, truth[:, THORAX] - truth[:, PELVIS])
    return _mean(np.linalg.norm(misses - _known_mean(misses, 0), axis=2))


def _body_centred_error(found: Array, truth: Array) -> float | None:
    """With each pose's own position and heading removed."""
    up = nearest_axis(np.nansum(truth[:, THORAX] - truth[:, PELVIS], axis=0))
    gaps = 0 * (found + truth)  # so that both are centred on the same joints
    centred = [_in_body_axes(poses - _known_mean(poses + gaps, 1), poses, up) for poses in (found, truth)]
    return _mean(np.linalg.norm(centred[0] - centred[1], axis=2))


def _recognition(named: Array, labelled: Array) -> dict[str, Any]:
    """Frames labelled `other` are in the confusion matrix, but not in the accuracy."""
    pairs = Counter((true, said.casefold() or "gap") for true, said in zip(labelled, named, strict=True) if true)
    confusion: dict[str, dict[str, int]] = {}
    for (true, said), count in sorted(pairs.items()):
        confusion.setdefault(true, {})[said] = count
    judged = sum(count for (true, _), count in pairs.items() if true != OTHER_ACTION)
    right = sum(count for (true, said), count in pairs.items() if true == said != OTHER_ACTION)
    return {"action_pct": round(100 * right / judged, 2) if judged else None, "confusion": confusion}
