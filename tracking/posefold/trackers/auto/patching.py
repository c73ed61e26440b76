"""Fitting the corrected frames of a run, and putting them into a copy of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from posefold.analysis.floor import floor_of
from posefold.arrays import Array
from posefold.body.segments import ORIENTATION
from posefold.body.skeleton import JOINTS
from posefold.data.confidence import confidence_of
from posefold.data.jointed import JointedMotion
from posefold.data.motion import Motion
from posefold.data.notices import NoticeCode
from posefold.data.record import notices_of, with_notices
from posefold.data.stretches import stretches
from posefold.data.track import Track
from posefold.fitting.recording import Recording, fit_recording_poses
from posefold.fitting.settings import FitSettings
from posefold.geometry.rotations import nearest_equivalent
from posefold.manifolds.action import Action
from posefold.trackers.auto.guidance import Guidance
from posefold.trackers.fitted_body import points_of, shape_of, shape_record
from posefold.trackers.methods import Auto
from posefold.trackers.reading import naming_of

_FADING_S, _NAMING_CONTEXT_S = 0.15, 3.0
_SAME_PLACE_MM = 200.0


def patched(
    parent: Track,
    rough: Recording,
    changed: Array,
    swapped: Array,
    guidance: Guidance,
    actions: list[Action],
    check: Callable[[], None],
) -> Track:
    """`rough` has poses in the `changed` frames alone, of which some were `swapped`.

    The copy has only its parent's landmarks.
    """
    poses, errors_mm = fit_recording_poses(replace(rough, edit=guidance.applied), FitSettings(), check)
    motion, shape, joints = parent.motion, rough.constants.shape, slice(0, len(JOINTS))
    points, confidences = points_of(poses, shape), confidence_of(errors_mm)
    old_shares = _old_shares(motion, points[:, joints], changed, guidance)
    old_shares[swapped] = 0  # a blend of both sides is neither

    def merged(old: Array, new: Array) -> Array:
        """In a column that the parent lacks, so does the copy."""
        share, result = old_shares[changed].reshape(-1, *[1] * (old.ndim - 1)), old.copy()
        result[changed] = np.where(share > 0, new[changed] + share * (old[changed] - new[changed]), new[changed])
        return np.where(np.isnan(old).all(axis=0), np.nan, result)

    def merged_if_known(old: Array | None, new: Array) -> Array | None:
        return None if old is None else merged(old, new)

    landmarks = merged_if_known(motion.landmarks, points[:, len(JOINTS) :])
    motion, names = (
        replace(motion, joints=merged(motion.joints, points[:, joints]), landmarks=landmarks),
        [*parent.actions],
    )
    is_depth = len(rough.scene.cameras) == 1
    method = Auto().on_depth() if is_depth else Auto()
    up, context = floor_of(parent).up, round(_NAMING_CONTEXT_S * motion.fps)
    for frames in stretches(changed):
        start, stop = max(frames.start - context, 0), frames.stop + context
        around = naming_of(Motion(motion.joints[start:stop], motion.fps), up, method, actions, one_sided=is_depth).names
        names[frames] = around[frames.start - start : frames.stop - start]
    redone = [[motion.first_frame + each.start, motion.first_frame + each.stop] for each in stretches(changed)]
    record = parent.record | {"retracked_frames": redone}
    if "body" not in record or not np.array_equal(shape, shape_of(parent)):
        record["body"] = shape_record(shape)
    jointed = None
    if parent.jointed:
        poses[:, ORIENTATION] = nearest_equivalent(poses[:, ORIENTATION], parent.jointed.poses[:, ORIENTATION])
        jointed = JointedMotion(merged(parent.jointed.poses, poses), rough.observations)
    return Track(
        motion,
        names,
        merged(parent.confidence, confidence_of(errors_mm[:, joints].mean(axis=1))),
        with_notices(record, [each for each in notices_of(record) if each.code is not NoticeCode.GAPS]),
        joint_confidence=merged_if_known(parent.joint_confidence, confidences[:, joints]),
        landmark_confidence=merged_if_known(parent.landmark_confidence, confidences[:, len(JOINTS) :]),
        jointed=jointed,
    )


def _old_shares(old: Motion, joints: Array, changed: Array, guidance: Guidance) -> Array:
    """Where a corrected stretch has rejoined the old poses, its last frames fade into them."""
    shares, count = np.zeros(len(changed)), max(1, round(_FADING_S * old.fps))
    is_near = np.linalg.norm(joints - old.joints, axis=2).max(axis=1) < _SAME_PLACE_MM
    for frames in stretches(changed):
        for inward in (np.arange(frames.start, frames.stop), np.arange(frames.stop - 1, frames.start - 1, -1)):
            end, fading = inward[0], inward[: min(count, len(inward) // 2)]
            is_pinned = any(len(guidance.pinned_points(old.first_frame + at)) for at in fading)
            if 0 < end < len(changed) - 1 and is_near[fading].all() and not is_pinned:
                shares[fading] = np.linspace(1, 0, len(fading) + 2)[1:-1]
    return shares
