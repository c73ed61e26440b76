"""Strides of walking and jogging, and what they measure."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from posefold.analysis.angles import joint_angles
from posefold.analysis.floor import floor_of, seen_legs
from posefold.analysis.smoothing import smoothed
from posefold.arrays import Array
from posefold.body.heading import body_axes
from posefold.body.skeleton import JOINTS, PELVIS, SIDES, bone_lengths, leg_length
from posefold.data.motion import Motion
from posefold.data.notices import Notice, NoticeCode
from posefold.data.stretches import stretches
from posefold.data.track import Track
from posefold.formats.labels import OTHER_ACTION

CYCLE_PCT = np.arange(0, 101, 2)
_STRIDE_S, _LEAST_SWEEP_LEGS, _SMOOTHING_S = (0.4, 2.5), 0.25, 0.15
# A foot is down while it goes back under the pelvis at this share of its usual pace, which holds on a treadmill too.
# A runner's foot turns back well before it lands, and goes on after it leaves.
_DOWN_SHARE = {"walk": 0.15, "jog": 0.68}
_LONGEST_JOGGING_STRIDE_S = 0.88
_LONGEST_STRIDE_S = {"walk": _STRIDE_S[1], "jog": 1.2}  # that anyone really takes
_BELT_SHARE = 0.5  # of a planted foot's pace under the pelvis, if it moves over the ground too
_UNSEEN_SHARE = 0.1
# For runs from before their record listed its cycles.
_ONE_OFFS = ("guard", "kick_left", "kick_right", "punch_left", "punch_right")


@dataclass(frozen=True)
class _Stride:
    """Times are in frames, from one strike of a foot to its next."""

    side: str
    action: str
    strike: float
    toe_off: float
    end: float
    length_mm: float


def gait_of(motion: Motion, up: Array, actions: list[str] | None = None) -> dict[str, dict[str, Any]]:
    """For JSON, by action, with the most strides first. Without `actions`, walking is told from jogging by its pace."""
    even = motion.even()
    if actions is not None:
        actions = [actions[frame] for frame in np.searchsorted(motion.times, even.times).clip(0, len(actions) - 1)]
    found = [
        stride
        for frames in stretches(np.isfinite(even.joints.sum(axis=(1, 2))))
        if frames.stop - frames.start >= 2 * _STRIDE_S[0] * even.fps
        for stride in _strides(even, frames, up, actions and actions[frames])
    ]
    left, right = ([stride for stride in found if stride.side == side] for side in SIDES)
    strides = _paired(left, right) + _paired(right, left)
    angles = joint_angles(even, up) if strides else {}
    return {
        action: _summary([stride for stride in strides if stride.action == action], even, angles)
        for action, count in Counter(stride.action for stride in strides).most_common()
        if count >= 2
    }


def _paired(own: list[_Stride], others: list[_Stride]) -> list[_Stride]:
    """Those that start within a stride's time of one of the other foot's."""
    strikes = [-np.inf, *(other.strike for other in others), np.inf]
    return [s for s in own if strikes[bisect(strikes, 2 * s.strike - s.end)] < s.end]


def _strides(motion: Motion, frames: slice, up: Array, actions: list[str] | None) -> list[_Stride]:
    """Of both feet, in frames without a gap. The `actions` are those frames'."""
    found = []
    for side, (ankles, pace, sweeps) in zip(SIDES, _sweeps(motion, frames, up), strict=True):
        on_floor = np.cross(ankles, up)
        for sweep, following in pairwise(sweeps):
            seconds, span = (following.start - sweep.start) / motion.fps, slice(sweep.start, following.start)
            kind = "jog" if seconds < _LONGEST_JOGGING_STRIDE_S else "walk"
            action = Counter(actions[span]).most_common(1)[0][0] if actions else kind
            if action == OTHER_ACTION or not _STRIDE_S[0] < seconds < _LONGEST_STRIDE_S.get(action, _STRIDE_S[1]):
                continue
            usual_pace = np.sort(pace[sweep])[3 * (sweep.stop - sweep.start - 1) // 4]
            level = _DOWN_SHARE.get(action, _DOWN_SHARE[kind]) * usual_pace
            (strike, toe_off), (end, _) = (_crossings(pace, each, level) for each in (sweep, following))
            # The same moment of each stance, just after the foot has settled.
            settled = [min(round(at + 0.25 * (toe_off - strike)), len(pace) - 1) for at in (strike, end)]
            # A treadmill's belt carries the planted foot back, and that is ground covered too.
            stance = on_floor[round(0.75 * strike + 0.25 * toe_off) : round(0.5 * (strike + toe_off)) + 2]
            belt = (stance[-1] - stance[0]) / max(len(stance) - 1, 1)
            belt *= np.linalg.norm(belt) > _BELT_SHARE * usual_pace
            length_mm = float(np.linalg.norm(on_floor[settled[1]] - on_floor[settled[0]] - belt * np.ptp(settled)))
            found.append(
                _Stride(side, action, frames.start + strike, frames.start + toe_off, frames.start + end, length_mm)
            )
    return found


def _sweeps(motion: Motion, frames: slice, up: Array) -> Iterator[tuple[Array, Array, list[slice]]]:
    """For each side: the ankle, its pace backwards under the pelvis, and each stretch in which it sweeps back."""
    poses = smoothed(motion.joints[frames], round(_SMOOTHING_S * motion.fps))
    forward, least_mm = body_axes(poses, up, steady=True)[..., 0], _LEAST_SWEEP_LEGS * leg_length(bone_lengths(poses))
    for side in SIDES:
        ankles = poses[:, JOINTS.index(f"{side}_ankle")]
        pace = -np.gradient(np.vecdot(ankles - poses[:, PELVIS], forward))
        sweeps = stretches(pace > 0, bridging=round(0.05 * motion.fps))
        yield ankles, pace, [sweep for sweep in sweeps if sweep.start and pace[sweep].sum() > least_mm]


def _crossings(pace: Array, sweep: slice, level: float) -> tuple[float, float]:
    """Between frames: where the pace first rises past the level, and last falls under it."""
    over = sweep.start + np.flatnonzero(pace[sweep] >= min(level, pace[sweep].max()))
    first, last, after = over[0], over[-1], min(over[-1] + 1, len(pace) - 1)
    return float(np.interp(level, pace[[first - 1, first]], [first - 1, first])), float(
        np.interp(level, pace[[after, last]], [after, last])
    )


def _summary(strides: list[_Stride], motion: Motion, angles: dict[str, Array]) -> dict[str, Any]:
    by_side = {side: [stride for stride in strides if stride.side == side] for side in SIDES}
    sides: dict[str, dict[str, Any]] = {
        side: _measures(own, motion.fps) | _events(own, motion) for side, own in by_side.items() if own
    }
    stances = [side["stance_pct"] * side["stride_s"] for side in sides.values()]
    curves = {}
    for name, values in angles.items():
        if own := by_side["right" if name.startswith("right") else "left"]:
            strikes, ends = np.array([(s.strike, s.end) for s in own]).T[..., None]
            cycles = np.interp(strikes + CYCLE_PCT / 100 * (ends - strikes), np.arange(len(values)), values)
            if np.isfinite(cycles).all():
                curves[name] = {
                    "mean": np.mean(cycles, axis=0).round(1).tolist(),
                    "sd": np.std(cycles, axis=0).round(1).tolist(),
                }
    symmetry = round(100 * min(stances) / max(stances), 1) if len(stances) == 2 else None
    return _measures(strides, motion.fps) | {"symmetry_pct": symmetry, "sides": sides, "angles": curves}


def _measures(strides: list[_Stride], fps: float) -> dict[str, Any]:
    seconds, length_mm = fmean((s.end - s.strike) / fps for s in strides), fmean(s.length_mm for s in strides)
    return {
        "strides": len(strides),
        "cadence_steps_per_min": round(120 / seconds, 1),
        "speed_m_per_s": round(length_mm / 1000 / seconds, 2),
        "stride_s": round(seconds, 3),
        "stride_length_mm": round(length_mm),
        "stance_pct": round(100 * fmean((s.toe_off - s.strike) / (s.end - s.strike) for s in strides), 1),
    }


def _events(strides: list[_Stride], motion: Motion) -> dict[str, list[float]]:
    def seconds(frames: set[float]) -> list[float]:
        ordered = np.array(sorted(frames))
        return (
            ((motion.first_frame + ordered[np.diff(ordered, prepend=-np.inf) > 0.1 * motion.fps]) / motion.fps)
            .round(3)
            .tolist()
        )

    return {
        "foot_strikes_s": seconds({at for stride in strides for at in (stride.strike, stride.end)}),
        "toe_offs_s": seconds({stride.toe_off for stride in strides}),
    }


def gait_of_run(result: Track) -> dict[str, dict[str, Any]]:
    """Of the frames in which a cycle is named and the legs were seen. The torus measures no joints, and has none."""
    if result.trajectory:
        return {}
    motion = replace(result.motion, joints=np.where(seen_legs(result)[:, None, None], result.motion.joints, np.nan))
    return gait_of(motion, floor_of(result).up, _cycle_names(result))


def _cycle_names(result: Track) -> list[str] | None:
    """With `other` for every action that is no cycle; None for a run that names nothing."""
    if not result.record.get("actions"):
        return None
    cycles = result.record.get("cycles", [name for name in result.record["actions"] if name not in _ONE_OFFS])
    return [name if name in cycles else OTHER_ACTION for name in result.actions]


def gait_notices(result: Track) -> list[Notice]:
    """Why a run has less gait than one would expect."""
    names, motion = np.array(_cycle_names(result) or [OTHER_ACTION] * len(result.actions)), result.motion
    unseen = (result.confidence > 0) & ~seen_legs(result)
    notices = []
    if unseen.sum() > _UNSEEN_SHARE * np.count_nonzero(result.confidence):
        text = f"The legs are hidden or out of view in {unseen.sum()} of {len(unseen)} frames, which give no gait."
        notices.append(Notice(NoticeCode.UNSEEN_LEGS, text))
    for action, longest_s in _LONGEST_STRIDE_S.items():
        seconds = [
            (following.start - sweep.start) / motion.fps
            for frames in stretches((names == action) & ~unseen)
            if frames.stop - frames.start >= longest_s * motion.fps
            for _, _, sweeps in _sweeps(motion, frames, floor_of(result).up)
            for sweep, following in pairwise(sweeps)
        ]
        if seconds and (usual_s := np.median(seconds)) > longest_s:
            text = (
                f"A stride of this {action} takes {usual_s:.1f} s at {motion.fps:g} frames/s, which is too slow to be "
                "real. If the video is slow motion, give the rate that it was recorded at, as in --fps 120."
            )
            notices.append(Notice(NoticeCode.SLOW_MOTION, text))
    return notices
