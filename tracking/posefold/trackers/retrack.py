"""Carrying a reviewer's corrections through a finished run, only as far as they change it.

From a pin or a mark the rough fit goes both ways until it rejoins the old poses; a swap stays within its range. Those
frames are then fitted together, with the pins, as a whole recording is. A run of `auto` has its observations; any
other's footage is read.
"""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np

from posefold import __version__
from posefold.arrays import Array
from posefold.body.person import ANYONE
from posefold.body.skeleton import ANKLE_OF_FOOT, HEAD, JOINTS
from posefold.data.corrections import BlindSpot, Correction, Pin, Pointer, Swap
from posefold.data.observations import ObservationStore
from posefold.data.stretches import stretches
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.fitting.inverse_kinematics import poses_through
from posefold.fitting.recording import Recording
from posefold.fitting.window import Scene
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera
from posefold.manifolds.action import Action
from posefold.perception.depth.scan import Scanner
from posefold.progress import Progress, ignore_progress
from posefold.trackers.auto.finding import people_pointed_at
from posefold.trackers.auto.frame_fit import FrameFit
from posefold.trackers.auto.frame_source import FrameSource
from posefold.trackers.auto.guidance import Guidance, cone_of
from posefold.trackers.auto.patching import patched
from posefold.trackers.auto.replay import ReplayTracker
from posefold.trackers.auto.rough_track import scene_of, stacked_poses
from posefold.trackers.auto.video_tracker import VideoTracker
from posefold.trackers.depth.observations import scan_observations
from posefold.trackers.fitted_body import constants_of, points_of
from posefold.trackers.loop import State, TrackingLoop
from posefold.trackers.methods import Auto
from posefold.trackers.swapping import SWAPPED_JOINTS, exchanged, without_margins

# The new poses have rejoined the old once the corrected joints stay this near them for this long. Where the old
# run is rough all over, the rest of the body's distance sets the measure, up to a limit.
_REJOINED_MM, _ROUGHLY_REJOINED_MM, _REJOINED_S = 45.0, 80.0, 0.2
# A blind spot matters to a body that comes this near it.
_NEAR_A_SPOT_MM = 200.0
_ALL = np.ones(len(JOINTS), bool)
_JOINT_OF_POINT = np.array([*range(len(JOINTS)), *ANKLE_OF_FOOT, HEAD])


def retrack(
    sequence: Sequence,
    parent: Track,
    corrections: Collection[Correction],
    *,
    actions: list[Action],
    honoured: Collection[Correction] = (),
    other_cameras: Collection[Camera] = (),
    progress: Progress = ignore_progress,
) -> Track:
    """A corrected copy of `parent`, of whatever method, by `auto`'s fit.

    It heeds the pins and marks that are already `honoured`, too. A swap is always made, so a second undoes the first.
    Pins and pointers may be in `other_cameras`, whose footage the parent did not use.
    """
    started, scene = perf_counter(), replace(scene_of(sequence), other_cameras=tuple(other_cameras))
    used, known = ({camera.name: camera for camera in each} for each in (scene.cameras, scene.all_cameras))
    fresh = [each for each in corrections if not isinstance(each, Swap) and each not in honoured]
    guidance = Guidance(corrections, scene.all_cameras)
    with ExitStack() as stack:
        repair = _Repair(sequence, scene, parent, guidance, actions, progress, stack)
        # First who it is, then what to look past, and only then the limbs.
        for pointer in (each for each in fresh if isinstance(each, Pointer) and each.camera in known):
            repair.follow(pointer, known[pointer.camera])
        for spot in (each for each in fresh if isinstance(each, BlindSpot) and each.camera in used):
            repair.look_past(spot, used[spot.camera])
        for swap in (each for each in corrections if isinstance(each, Swap)):
            repair.swap(swap)
        for frame in sorted({each.frame for each in fresh if isinstance(each, Pin) and each.camera in known}):
            repair.pin(frame)
    if not repair.changed.any():
        raise InputError(
            "The new corrections touch no pose of this run. Check their frames, and that an ignored region is in a "
            f"camera that the run used ({', '.join(used)})."
        )
    child = patched(parent, repair.recording, repair.changed, repair.swapped, guidance, actions, lambda: progress(1, 1))
    child.record.update({"version": __version__, "seconds": {"retrack": round(perf_counter() - started, 4)}})
    return child


class _Repair:
    """Rough poses for the `changed` frames. Arrays go by the parent's frames, and corrections by the sequence's."""

    def __init__(
        self,
        sequence: Sequence,
        scene: Scene,
        parent: Track,
        guidance: Guidance,
        actions: list[Action],
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        self._sequence, self._guidance, self._actions, self._progress = sequence, guidance, actions, progress
        self._stack, self._first, self._joints = stack, parent.motion.first_frame, parent.motion.joints.copy()
        self._is_observed = parent.jointed is not None
        self.recording = Recording(
            scene,
            parent.jointed.observations.copy() if parent.jointed else ObservationStore(),
            self._first,
            stacked_poses([None] * len(self._joints)),
            constants_of(parent, [camera.name for camera in scene.all_cameras]),
        )
        self.changed, self.swapped = np.zeros((2, len(self._joints)), bool)

    def follow(self, pointer: Pointer, camera: Camera) -> None:
        if self._sequence.is_depth:
            raise InputError("With a depth camera, the person cannot be chosen. Remove that mark.")
        at = pointer.frame - self._first
        if 0 <= at < len(self._joints):
            tracker, ray = self._video_tracker(), camera.rays(np.array([pointer.point]))[0]
            tracker.choose = partial(people_pointed_at, up=self.recording.scene.up, apex=camera.centre, ray=ray)
            if not self._go(at, 1, _ALL, tracker=tracker):  # it is someone else to the end, with a body of their own
                self.recording = replace(self.recording, constants=tracker.fit.constants)
            self._go(at - 1, -1, _ALL, starts={at - 1: self._joints[at]}, tracker=self._video_tracker())

    def look_past(self, spot: BlindSpot, camera: Camera) -> None:
        normals = cone_of(camera, spot)
        inside_mm = ((self._joints - camera.centre) @ normals.T / np.linalg.norm(normals, axis=1)).min(axis=2)
        numbers = self._first + np.arange(len(self._joints))
        affected = (inside_mm.max(axis=1) >= -_NEAR_A_SPOT_MM) & (numbers >= spot.first) & (numbers <= spot.last)
        for frames in stretches(affected, bridging=round(self._sequence.fps)):
            start = frames.start - (frames.start > 0 and self._has_pose(frames.start - 1))
            # A body that is mostly in the spot from the start may be of whatever is there, and is looked for afresh.
            if np.median(inside_mm[start]) > 0 and start == frames.start and not self._sequence.is_depth:
                self._go(start, 1, _ALL, at_least=frames.stop - start, tracker=self._video_tracker(), may_search=True)
            else:
                self._go(start, 1, _ALL, at_least=frames.stop - start, starts={start: self._joints[start]})

    def swap(self, swap: Swap) -> None:
        """It is not carried on: beyond the wrong frames, the fit would keep the sides exchanged to the end."""
        frames = range(len(self._joints))[max(swap.first - self._first, 0) : max(swap.last + 1 - self._first, 0)]
        limbs, chosen = SWAPPED_JOINTS[swap.limbs], np.zeros(len(self._joints), bool)
        chosen[without_margins(self._joints, frames, limbs, self._sequence.fps)] = True
        chosen &= np.isfinite(self._joints).all(axis=(1, 2))
        wanted = exchanged(self._joints, limbs)
        self.recording.poses[chosen] = np.nan
        for part in stretches(chosen):
            starts = dict(enumerate(wanted[part], part.start))
            self._go(part.start, 1, limbs, stop=part.stop, at_least=len(starts), starts=starts)
        # Where the footage did not bear the person out, the sides are exchanged all the same.
        lost = chosen & ~self.recording.is_seen
        self.recording.poses[lost] = poses_through(wanted[lost], self.recording.scene, self.recording.constants)
        self._joints[lost] = wanted[lost]
        self.changed |= chosen
        self.swapped |= chosen

    def pin(self, frame: int) -> None:
        at = frame - self._first
        if 0 <= at < len(self._joints) and self._has_pose(at):
            watched = np.isin(np.arange(len(JOINTS)), _JOINT_OF_POINT[self._guidance.pinned_points(frame)])
            self._go(at, 1, watched, starts={at: self._joints[at]})
            self._go_back_from(at, watched)

    def _has_pose(self, at: int) -> bool:
        return bool(np.isfinite(self._joints[at]).all())

    def _go_back_from(self, at: int, watched: Array) -> None:
        if at > 0 and self._has_pose(at):
            self._go(at - 1, -1, watched, starts={at - 1: self._joints[at]})

    @cached_property
    def _source(self) -> FrameSource:
        return self._stack.enter_context(FrameSource(self._sequence, Auto().cues))

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self._sequence.views[0])

    def _video_tracker(self) -> VideoTracker:
        tracker = VideoTracker(self._source, self.recording.scene, Auto(), self._actions, ANYONE)
        tracker.observations, tracker.edit = self.recording.observations, self._guidance.applied
        return tracker

    def _stored(self, frames: Array) -> Array:
        """A depth camera's observations depend on no pose, so those that the parent lacks are simply made."""
        store, frame = self.recording.observations, int(frames[0])
        is_lacking = not (self._is_observed or len(store.of([frame])))
        if is_lacking and (scan := next(self._scanner.scans(frame, colour=False), None)):
            store.add(scan_observations(frame, scan, [], Auto().cues))
        return self._guidance.applied(frames, store.of(frames.tolist()))

    def _go(
        self,
        start: int,
        step: int,
        watched: Array,
        *,
        stop: int | None = None,
        at_least: int = 1,
        starts: dict[int, Array] | None = None,
        tracker: VideoTracker | None = None,
        may_search: bool = False,
    ) -> bool:
        """Track from `start` until `stop`, or until the `watched` joints rejoin the old poses; say whether they did.

        In the frames of `starts` the fit begins anew from those joints. Without any, the person is looked for.
        """
        end = len(self._joints) if step > 0 else -1
        frames, starts = range(start, end if stop is None else stop, step), starts or {}
        numbers, constants = range(self._first + start, self._first + frames.stop, step), self.recording.constants
        if tracker is None and not (self._is_observed or self._sequence.is_depth):
            tracker = self._video_tracker()
        if tracker and starts:
            tracker.resume([], constants)
        person: Any = tracker or ReplayTracker(
            FrameFit(self.recording.scene, constants, Auto().momentum), self._stored, step
        )
        person.fit.heeds_keypoints = not starts  # a reviewer outranks them
        loop, agreeing = TrackingLoop(person, State.FOLLOWING if starts else State.SEARCHING), 0
        enough = max(1, round(_REJOINED_S * self._sequence.fps))

        def each_frame() -> Iterator[Any]:
            with closing(self._source.moments(numbers) if tracker else (number for number in numbers)) as source:
                for at, frame in zip(frames, source, strict=False):
                    if not (tracker or self._has_pose(at)):
                        return  # nothing was observed in a gap
                    if at in starts:
                        person.fit.restart_at(starts[at])
                    yield frame

        def has_rejoined(loop: TrackingLoop) -> bool:
            nonlocal agreeing
            done, pose = len(loop.poses), loop.poses[-1]
            self._progress(done, len(frames))
            if loop.state is State.SEARCHING and not may_search:
                raise InputError(f"Nobody was found at the mark in frame {numbers[0]}. Mark them in another.")
            joints = None if pose is None else points_of(pose[None], person.fit.constants.shape)[0, : len(JOINTS)]
            agreeing = agreeing + 1 if done > at_least and self._agrees(joints, frames[done - 1], watched) else 0
            return agreeing >= enough or (loop.state is State.LOST and not watched.all())

        loop.run(each_frame(), has_rejoined)
        redone, poses = np.array(frames[: len(loop.poses)], int), stacked_poses(loop.poses)
        if not watched.all():  # a limb's correction never costs a frame its pose
            redone, poses = redone[np.isfinite(poses[:, 0])], poses[np.isfinite(poses[:, 0])]
        self.recording.poses[redone], self.changed[redone] = poses, True
        self._joints[redone] = points_of(poses, person.fit.constants.shape)[:, : len(JOINTS)]
        return agreeing >= enough

    def _agrees(self, joints: Array | None, at: int, watched: Array) -> bool:
        if joints is None or not self._has_pose(at):
            return False
        distances = np.linalg.norm(joints - self._joints[at], axis=1)
        if watched.all():
            return bool(distances.mean() < 1.5 * _REJOINED_MM and distances.max() < 4 * _REJOINED_MM)
        near_mm = np.clip(1.5 * np.median(distances[~watched]), _REJOINED_MM, _ROUGHLY_REJOINED_MM)
        return bool(distances[watched].max() < near_mm)
