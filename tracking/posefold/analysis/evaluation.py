"""The error of a motion against a reference (the thesis, equation 3.5). Gaps in either are left out."""

from typing import Any

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.errors import InputError
from posefold.formats.motion import Motion


def evaluate(found: Motion, reference: Motion) -> dict[str, Any]:
    """Mean joint errors in millimetres, ready for JSON. The reference is read at the found motion's times."""
    errors = np.linalg.norm(found.joints - reference.at(found.times), axis=2)
    if np.isnan(errors).all():
        raise InputError("The motion and the reference have no frame in common. Check that they are of the same take.")
    by_frame = _means(errors)
    return {
        "frames": len(errors),
        "frames_compared": sum(error is not None for error in by_frame),
        "mean_mm": _means(errors.reshape(1, -1))[0],
        "worst_frame_mm": max(error for error in by_frame if error is not None),
        "by_joint_mm": dict(zip(JOINTS, _means(errors.T), strict=True)),
        "by_frame_mm": by_frame,
    }


def _means(rows: Array) -> list[float | None]:
    """Of each row's known values; None where it has none."""
    totals, counts = np.nansum(rows, axis=1), np.isfinite(rows).sum(axis=1)
    return [round(float(total / count), 2) if count else None for total, count in zip(totals, counts, strict=True)]
