"""The error of a motion against a reference (the thesis, equation 3.5). Gaps in either are left out."""

from collections import Counter
from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np

from posefold.analysis.alignment import find_alignment
from posefold.analysis.true_trajectory import true_trajectory
from posefold.arrays import Array
from posefold.body.heading import Z_UP, body_axes, body_centred, usual_up
from posefold.body.skeleton import JOINTS, PELVIS, THORAX
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.humaneva import with_crown
from posefold.formats.labels import OTHER_ACTION, Label

_LOWER_BODY = np.array([name.endswith(("pelvis", "hip", "knee", "ankle")) for name in JOINTS])


def evaluate(
    result: Track | Motion,
    reference: Motion,
    *,
    labels: list[Label] | None = None,
    frames: slice = slice(None),
    align: bool = True,
) -> dict[str, Any]:
    """Mean joint errors in millimetres, ready for JSON. The reference is read at the result's times.

    With `align`, one that is plainly in other axes or from another moment is first lined up, and the report says how.

    `frames` and `labels` count the sequence's frames. Errors by action go by the labels or, without any, by the
    recognised actions. A run of the torus has no place in the room, so all its errors are body-centred.
    """
    motion = result.motion if isinstance(result, Track) else result
    reference, alignment = lined_up(result, reference) if align else (reference, "")
    if reference.is_humaneva:
        motion = replace(motion, joints=with_crown(motion.joints))
    numbers = motion.first_frame + np.arange(len(motion.joints))
    chosen = (numbers >= (frames.start or 0)) & (numbers < (frames.stop or np.inf))
    found, truth, numbers = motion.joints[chosen], reference.at(motion.times[chosen]), numbers[chosen]
    on_torus = {}
    if isinstance(result, Track) and result.trajectory:
        on_torus = _torus_errors(result, truth, np.flatnonzero(chosen))
        found, truth = _both_centred(found, truth, Z_UP, usual_up(truth))
    errors = np.linalg.norm(found - truth, axis=2)
    if np.isnan(errors).all():
        raise InputError("The motion and the reference have no frame in common. Check that they are of the same take.")
    named = np.array(result.actions, object)[chosen] if isinstance(result, Track) else np.full(len(found), "", object)
    labelled = np.full(len(found), "", object)
    for label in labels or []:
        labelled[(numbers >= label.first) & (numbers <= label.last)] = label.action.casefold()
    groups = labelled if labels else named

    up, compared = usual_up(truth), np.isfinite(errors).sum(axis=1)
    by_frame = listed((np.nansum(errors, axis=1) / np.where(compared, compared, np.nan)).round(2))
    report = {
        "first_frame": int(numbers[0]),
        "frames": len(errors),
        "alignment": alignment,
        "frames_compared": sum(error is not None for error in by_frame),
        "mean_mm": _mean(errors),
        "worst_frame_mm": max(error for error in by_frame if error is not None),
        "no_offset_mm": _error_without_offsets(found, truth),
        "body_centred_mm": _mean(np.linalg.norm(np.subtract(*_both_centred(found, truth, up, up)), axis=2)),
        "by_half_mm": {"upper": _mean(errors[:, ~_LOWER_BODY]), "lower": _mean(errors[:, _LOWER_BODY])},
        "by_joint_mm": {name: _mean(joint) for name, joint in zip(JOINTS, errors.T, strict=True)},
        "by_action_mm": {action: _mean(errors[groups == action]) for action in sorted(set(groups) - {""})},
        "by_frame_mm": by_frame,
        **on_torus,
    }
    if isinstance(result, Track):
        report["evaluations_per_frame"] = result.record.get("evaluations_per_frame")
        report |= _recognition(named, labelled) if labels else {}
    return report


def lined_up(result: Track | Motion, reference: Motion) -> tuple[Motion, str]:
    """The reference as it is compared, and what was done to it, if anything."""
    if isinstance(result, Track) and result.trajectory:
        return reference, ""
    motion = result.motion if isinstance(result, Track) else result
    alignment = find_alignment(motion, reference, any_axes=isinstance(result, Track))
    return alignment.applied_to(reference), str(alignment)


def _mean(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return round(float(known.mean()), 2) if known.size else None


def _error_without_offsets(found: Array, truth: Array) -> float | None:
    """Two systems rarely define a joint's centre alike, so each one's constant miss in the trunk's axes is removed."""
    misses = (found - truth) @ body_axes(truth, truth[:, THORAX] - truth[:, PELVIS])
    offsets = np.nansum(misses, axis=0) / np.maximum(np.isfinite(misses).sum(axis=0), 1)
    return _mean(np.linalg.norm(misses - offsets, axis=2))


def _both_centred(found: Array, truth: Array, found_up: Array, true_up: Array) -> tuple[Array, Array]:
    """With each pose's own position and heading removed."""
    gaps = 0 * (found + truth)  # so that both are centred on the same joints
    return body_centred(found + gaps, found_up), body_centred(truth + gaps, true_up)


def _torus_errors(result: Track, truth: Array, frames: Array) -> dict[str, Any]:
    """The view needs the camera's place, and is left out without a calibration."""
    assert result.trajectory
    recorded = result.record.get("camera_centre_mm")
    centre = np.array(recorded) if recorded else None
    view, phase = true_trajectory(truth, result.trajectory, frames, result.motion.fps, centre)
    phase_errors = np.abs((result.trajectory.phase[frames] - phase + 0.5) % 1 - 0.5) * 100
    view_errors = np.abs((result.trajectory.view_deg[frames] - view + 180) % 360 - 180)
    report = {"phase_pct": _mean(phase_errors), "by_frame_phase_pct": listed(phase_errors), "true_phase": listed(phase)}
    if centre is None:
        return report
    return report | {
        "view_deg": _mean(view_errors),
        "by_frame_view_deg": listed(view_errors),
        "true_view_deg": listed(view),
    }


def listed(values: Array) -> list[float | None]:
    """For JSON, which has no NaN."""
    return [None if isnan(value) else value for value in values.round(4).tolist()]


def _recognition(named: Array, labelled: Array) -> dict[str, Any]:
    """Frames labelled `other` are in the confusion matrix, but not in the accuracy."""
    pairs = Counter((true, said.casefold() or "gap") for true, said in zip(labelled, named, strict=True) if true)
    confusion: dict[str, dict[str, int]] = {}
    for (true, said), count in sorted(pairs.items()):
        confusion.setdefault(true, {})[said] = count
    judged = sum(count for (true, _), count in pairs.items() if true != OTHER_ACTION)
    right = sum(count for (true, said), count in pairs.items() if true == said != OTHER_ACTION)
    return {"action_pct": round(100 * right / judged, 2) if judged else None, "confusion": confusion}
