"""Carrying a reviewer's corrections through a finished run, only as far as they change it."""

import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from time import perf_counter

import numpy as np

from posefold import __version__
from posefold.analysis.smoothing import smoothed
from posefold.arrays import Array
from posefold.body.kinematics import with_lengths
from posefold.body.person import ANYONE, Person
from posefold.body.skeleton import ANKLE_OF_FOOT, JOINTS, MIRROR_JOINT
from posefold.data.corrections import BlindSpot, Correction, Pin, Pointer, Swap
from posefold.data.notices import NoticeCode
from posefold.data.record import (
    notices_of,
    with_notices,
)
from posefold.data.stretches import stretches
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action
from posefold.progress import Progress, ignore_progress
from posefold.trackers.auto.feet import feet_as_landmarks, feet_confidence
from posefold.trackers.auto.follower import follow_person
from posefold.trackers.auto.guidance import Guidance, cone_of
from posefold.trackers.fitted_body import body_of, body_record
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import Estimate

# The new poses have rejoined the old once the corrected joints stay this near them for this long. Where the old
# run is rough all over, the rest of the body's distance sets the measure, up to a limit.
_REJOINED_MM, _ROUGHLY_REJOINED_MM, _REJOINED_S = 45.0, 80.0, 0.2
# A blind spot matters to a body that comes this near it.
_NEAR_A_SPOT_MM = 200.0
_ALL = np.ones(len(JOINTS), bool)
_SWAPPED = {
    "arms": np.array([name.endswith(("elbow", "wrist")) for name in JOINTS]),
    "legs": np.array([name.endswith(("knee", "ankle")) for name in JOINTS]),
    "body": _ALL,
}


def retrack(
    sequence: Sequence,
    parent: Track,
    corrections: Collection[Correction],
    *,
    actions: list[Action],
    honoured: Collection[Correction] = (),
    progress: Progress = ignore_progress,
) -> Track:
    """A corrected copy of `parent`, of whatever method, by `auto`'s fit. It heeds those already `honoured`, too."""
    started = perf_counter()
    corrections = [each for each in corrections if not isinstance(each, Pin) or each.joint in JOINTS]
    fresh = [each for each in corrections if each not in honoured]
    repair = _Repair(sequence, parent, Guidance.of(corrections, sequence.cameras), actions, progress)
    names = [camera.name for camera in sequence.cameras]
    usable = [each for each in fresh if isinstance(each, Swap) or each.camera in names]
    # First who it is, then what to look past, and only then the limbs.
    for pointer in (each for each in usable if isinstance(each, Pointer)):
        repair.follow(pointer)
    for spot in (each for each in usable if isinstance(each, BlindSpot)):
        repair.look_past(spot)
    for swap in (each for each in usable if isinstance(each, Swap)):
        repair.swap(swap)
    for frame in sorted({each.frame for each in usable if isinstance(each, Pin)}):
        repair.pin(frame)
    if not repair.changed.any():
        raise InputError("The new corrections touch no pose of this run. Check their frames and their cameras.")
    return repair.result(perf_counter() - started)


class _Repair:
    """Its arrays go by the parent's frames, from 0, and its public methods by the sequence's."""

    def __init__(
        self, sequence: Sequence, parent: Track, guidance: Guidance, actions: list[Action], progress: Progress
    ) -> None:
        self._sequence, self._parent, self._guidance, self._progress = sequence, parent, guidance, progress
        self._known_actions, self._first = actions, parent.motion.first_frame
        self._joints, self._names = parent.motion.joints.copy(), list(parent.actions)
        self._confidence = parent.confidence.copy()
        self._feet = None if parent.motion.feet is None else parent.motion.feet - self._joints[:, ANKLE_OF_FOOT]
        by_joint = parent.joint_confidence
        self._by_joint = np.outer(parent.confidence, _ALL) if by_joint is None else by_joint.copy()
        self._body, self._thread, self._abandoned = body_of(parent), threading.get_ident(), False
        self.changed = np.zeros(len(self._joints), bool)

    def follow(self, pointer: Pointer) -> None:
        at = pointer.frame - self._first
        if 0 <= at < len(self._joints):
            self._go(at, 1, None, _ALL, guidance=self._guidance.pointing(pointer, self._sequence.cameras))
            self._go(at, -1, self._pose(at), _ALL)

    def look_past(self, spot: BlindSpot) -> None:
        camera = next(camera for camera in self._sequence.cameras if camera.name == spot.camera)
        normals = cone_of(camera, spot)
        inside_mm = ((self._joints - camera.centre) @ normals.T / np.linalg.norm(normals, axis=1)).min(axis=2)
        numbers = self._first + np.arange(len(self._joints))
        affected = ~(inside_mm.max(axis=1) < -_NEAR_A_SPOT_MM) & (numbers >= spot.first) & (numbers <= spot.last)
        for frames in stretches(affected, bridging=self._frames(1.0)):
            start = max(frames.start - 1, 0)
            # A body that is mostly in the spot from the start may be of whatever is there, and is looked for afresh.
            pose = None if np.median(inside_mm[start]) > 0 else self._pose(start)
            self._go(start, 1, pose, _ALL, at_least=frames.stop - start)

    def swap(self, swap: Swap) -> None:
        frames = np.arange(len(self._joints))[max(swap.first - self._first, 0) : max(swap.last + 1 - self._first, 0)]
        frames, limbs = frames[np.isfinite(self._joints[frames].sum(axis=(1, 2)))], _SWAPPED[swap.limbs]
        if len(frames):
            order = np.where(limbs, MIRROR_JOINT, np.arange(len(JOINTS)))
            self._joints[frames] = with_lengths(
                np.ascontiguousarray(self._joints[frames][:, order]), self._body.lengths
            )
            self._by_joint[frames], self.changed[frames] = self._by_joint[frames][:, order], True
            if self._feet is not None and limbs[ANKLE_OF_FOOT].all():
                self._feet[frames] = np.roll(self._feet[frames], 2, axis=1)
            self._go_both_ways(int(frames[0]), int(frames[-1]), limbs)

    def pin(self, frame: int) -> None:
        at = frame - self._first
        if 0 <= at < len(self._joints) and self._pose(at) is not None:
            self._go_both_ways(at, at, self._guidance.pinned_joints(frame))

    def result(self, seconds: float) -> Track:
        redone = [[self._first + frames.start, self._first + frames.stop] for frames in stretches(self.changed)]
        record = self._parent.record | {
            "version": __version__,
            "seconds": {"retrack": round(seconds, 4)},
            "retracked_frames": redone,
            "body": body_record(self._body),
        }
        record = with_notices(record, [each for each in notices_of(record) if each.code is not NoticeCode.GAPS])
        by_joint = None if self._parent.joint_confidence is None else self._by_joint
        feet = None if self._feet is None else self._feet + self._joints[:, ANKLE_OF_FOOT]
        return Track(
            replace(self._parent.motion, joints=self._joints, landmarks=feet_as_landmarks(feet)),
            self._names,
            self._confidence,
            record,
            by_joint,
            landmark_confidence=None if feet is None else feet_confidence(by_joint),
        )

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds * self._sequence.fps))

    def _pose(self, at: int) -> Array | None:
        return self._joints[at].copy() if np.isfinite(self._joints[at]).all() else None

    def _go_both_ways(self, first: int, last: int, watched: Array) -> None:
        """At once, since most of their time goes on decoding. They share no frame but where they start."""
        before, after = self._pose(first), self._pose(last)
        with ThreadPoolExecutor(1) as pool:
            backward = pool.submit(self._go, first, -1, before, watched)
            try:
                self._go(last, 1, after, watched)
                while not wait([backward], 0.1).done:
                    self._progress(1, 1)
            except BaseException:
                self._abandoned = True
                raise
        backward.result()

    def _go(
        self,
        start: int,
        step: int,
        pose: Array | None,
        watched: Array,
        *,
        at_least: int = 1,
        guidance: Guidance | None = None,
    ) -> None:
        """Track from `start` until the `watched` joints rejoin the old poses. Without a pose, the person is found."""
        frames = range(start, len(self._joints) if step > 0 else -1, step)
        overlap = self._frames(_REJOINED_S)

        def has_rejoined(estimates: list[Estimate | None]) -> bool:
            if threading.get_ident() == self._thread:
                self._progress(len(estimates), len(frames))
            if guidance and guidance.pointer and estimates == [None]:
                raise InputError(f"Nobody was found at the mark in frame {self._first + start}. Mark them in another.")
            latest = range(len(estimates) - overlap, len(estimates))
            agree = (self._agrees(estimates[n], frames[n], watched) for n in latest)
            return self._abandoned or (latest.start >= at_least and all(agree))

        body, numbers = self._body, range(self._first + frames.start, self._first + frames.stop, step)
        person = ANYONE if pose is None else Person(None, body.lengths.tolist(), body.sizes.tolist())
        guidance = replace(guidance or self._guidance, is_resuming=pose is not None)
        outcome = follow_person(
            self._sequence, Auto(), self._known_actions, pose, person, numbers, has_rejoined, guidance
        )
        rejoined = len(outcome.estimates) < len(frames)
        if outcome.search and pose is None and not rejoined:
            self._body = outcome.search.body
        # A backward pass starts from a frame that is settled already, or that the forward one is settling.
        skipped = int(step < 0)
        if len(outcome.estimates) > skipped:
            self._take(outcome.estimates, np.array(frames[: len(outcome.estimates)]), overlap * rejoined, skipped)

    def _agrees(self, estimate: Estimate | None, at: int, watched: Array) -> bool:
        old = self._pose(at)
        if estimate is None or old is None:
            return estimate is None and old is None and not watched.all()
        distances = np.linalg.norm(estimate.pose - old, axis=1)
        if watched.all():
            return bool(distances.mean() < 1.5 * _REJOINED_MM and distances.max() < 4 * _REJOINED_MM)
        near_mm = np.clip(1.5 * np.median(distances[~watched]), _REJOINED_MM, _ROUGHLY_REJOINED_MM)
        return bool(distances[watched].max() < near_mm)

    def _take(self, estimates: list[Estimate | None], frames: Array, fading: int, skipped: int) -> None:
        """The last `fading` frames go over to the old poses, so that there is no step."""
        gap = np.full((len(JOINTS), 3), np.nan)
        fitted = np.array([each.pose if each else gap for each in estimates])
        poses = smoothed(fitted, self._frames(Auto().smoothing_s))
        pinned = np.isin(self._first + frames, list(self._guidance.pins))
        poses[pinned] = fitted[pinned]
        if fading:
            share = np.linspace(0, 1, fading + 2)[1:-1, None, None]
            poses[-fading:] += share * (self._joints[frames[-fading:]] - poses[-fading:])
        seen = np.isfinite(poses.sum(axis=(1, 2)))
        poses[seen] = with_lengths(poses[seen], self._body.lengths)
        poses, frames, estimates = poses[skipped:], frames[skipped:], estimates[skipped:]
        self._joints[frames], self.changed[frames] = poses, True
        for frame, each in zip(frames, estimates, strict=True):
            self._names[frame], self._confidence[frame] = (each.action, each.confidence) if each else ("", 0)
            self._by_joint[frame] = each.joint_confidence if each else 0
            if self._feet is not None and each:
                self._feet[frame] = each.feet
