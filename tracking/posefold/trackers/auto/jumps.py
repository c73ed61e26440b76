"""Settling the frames on either side of a jump in the rough track.

A limb jumps when keypoints bring it back, so it was probably lost for a while before; or else the keypoints were
wrong. Each side of the jump is therefore carried on over the other, and kept for as far as it fits better.
"""

from dataclasses import replace

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.fitting.recording import Recording
from posefold.fitting.solver import robust_cost
from posefold.fitting.window import Window
from posefold.trackers.auto.frame_fit import ROUGH, FrameFit
from posefold.trackers.auto.replay import ReplayTracker
from posefold.trackers.fitted_body import points_of
from posefold.trackers.loop import State

_JUMP_MM, _REJOINED_MM, _LONGEST_S = 120.0, 40.0, 2.0
_HOPELESS = 60.0  # a carried pose is given up once its cost is this much over the best that it reached


def with_jumps_settled(recording: Recording, restarts: list[int], momentum: float) -> Recording:
    """`restarts` are the frames in which the rough fit began anew."""
    recording = replace(recording, poses=recording.poses.copy())
    for at in (frame - recording.first_frame for frame in restarts):
        if 0 < at < len(recording.poses) and _distance(recording, *recording.poses[at - 1 : at + 1]) > _JUMP_MM:
            for start, step in ((at, -1), (at - 1, 1)):
                if _carry(recording, start, step, momentum):
                    break
    return recording


def _distance(recording: Recording, first: Array, second: Array) -> float:
    """Of the joint that differs most; NaN beside a gap."""
    joints = points_of(np.array([first, second]), recording.constants.shape)[:, : len(JOINTS)]
    return float(np.linalg.norm(joints[0] - joints[1], axis=1).max())


def _carry(recording: Recording, start: int, step: int, momentum: float) -> bool:
    """Whether the pose at `start` did better than the poses beyond it, which it then replaces."""
    scene, poses, store = recording.scene, recording.poses, recording.observations
    fit = FrameFit(scene, recording.constants, momentum)
    fit.past, fit.heeds_keypoints = [poses[start]], False
    replay = ReplayTracker(fit, lambda frames: store.of(frames.tolist()), step)
    carried, gains = [], [0.0]
    for at in range(start + step, len(poses) if step > 0 else -1, step)[: round(_LONGEST_S * scene.fps)]:
        if np.isnan(poses[at, 0]) or gains[-1] < max(gains) - _HOPELESS:
            break
        pose, _ = replay.follow(frame := recording.first_frame + at, State.FOLLOWING)
        if _distance(recording, pose, poses[at]) < _REJOINED_MM:
            break
        # With the network's own sides, which are right in most looks.
        window = Window(np.array([frame]), poses[at][None], store.of([frame]), scene, fit.window.constants, ROUGH)
        gains.append(gains[-1] + robust_cost(window) - robust_cost(window.moved(pose[None])))
        carried.append(pose)
    count = int(np.argmax(gains))
    poses[start + step * np.arange(1, count + 1)] = np.reshape(carried[:count], (count, poses.shape[1]))
    return count > 0
