"""Which of the people in a recording it is a recording of."""

import numpy as np

from posefold.arrays import Array
from posefold.body.prominence import prominence_of
from posefold.body.skeleton import BONE_ENDS, PELVIS
from posefold.data.corrections import Pointer
from posefold.fitting.window import Scene
from posefold.geometry.camera import middle_of

# Prominence is halved this far from where the cameras look, and is least for someone whose joints are this slow.
_MIDDLE_MM, _BRISK_MM_S = 1500.0, 500.0
_MOTION_OVER_S = 0.2  # so that a rough pose's jitter is not taken for motion
_ON_THE_BODY_MM = 220.0


def prominence(joints: Array, scene: Scene) -> float:
    """Of someone's joints by frame, with NaN in gaps."""
    is_seen, span = np.isfinite(joints[:, PELVIS, 0]), max(1, round(_MOTION_OVER_S * scene.fps))
    offsets = joints[is_seen, PELVIS] - middle_of(scene.cameras)
    distances_mm = np.linalg.norm(offsets - np.outer(offsets @ scene.up, scene.up), axis=1)
    speeds = np.linalg.norm(joints[span:] - joints[:-span], axis=2).mean(axis=1) * scene.fps / span
    activity = np.tanh(speeds[np.isfinite(speeds)] / _BRISK_MM_S).sum() / max(is_seen.sum(), 1)
    return prominence_of(distances_mm / _MIDDLE_MM, activity)


def miss_mm(pointer: Pointer, scene: Scene, joints: Array) -> float:
    """Of the pointer's ray from the nearest bone; infinite in a gap."""
    camera = next(each for each in scene.cameras if each.name == pointer.camera)
    ray, (starts, ends) = camera.rays(np.array([pointer.point]))[0], joints[BONE_ENDS.T]
    points = np.linspace(starts, ends, 6).reshape(-1, 3)
    return float(np.nan_to_num(np.linalg.norm(np.cross(points - camera.centre, ray), axis=1).min(), nan=np.inf))


def is_on(pointer: Pointer, scene: Scene, joints: Array) -> bool:
    return miss_mm(pointer, scene, joints) < _ON_THE_BODY_MM
