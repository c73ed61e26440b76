"""Which way is up, for a rig and for each of its pictures."""

import numpy as np

from posefold.arrays import Array
from posefold.geometry.camera import Camera, nearest_point
from posefold.geometry.rotations import nearest_axis, normalised, rotation_about

_LEVEL_ENOUGH = np.radians(15)


def up_direction(cameras: list[Camera]) -> Array:
    """Level cameras agree on it. For rolled ones, it is the axis along which they all stand clear of the scene."""
    centres = np.array([camera.centre for camera in cameras])
    rights, downs, forwards = np.array([_upright_rotation(camera) for camera in cameras]).swapaxes(0, 1)
    up = normalised(-downs.mean(axis=0))
    # Cameras that all lie on their sides agree too, but on a direction along which they are spread out.
    is_flat = np.ptp(centres @ up) <= 0.7 * np.linalg.norm(centres - centres[:, None], axis=2).max()
    if is_flat and np.abs(rights @ up).max() < np.sin(2 * _LEVEL_ENOUGH) and (downs @ up < -0.4).all():
        return nearest_axis(up) if np.abs(up).max() > 0.9 else up
    heights = centres - nearest_point(centres, forwards)
    return nearest_axis(heights.mean(axis=0) / (heights.std(axis=0) + 1))


def _upright_rotation(camera: Camera) -> Array:
    return rotation_about(np.array([0, 0, 1]), camera.turns_to_upright * np.pi / 2) @ camera.rotation


def upright_pinhole(camera: Camera, up: Array) -> Camera:
    """The camera without its distortion, rolled so that a person in the middle of its picture stands upright."""
    roll = _roll_to_upright(camera, up)
    quarter_turns = np.rint(roll / (np.pi / 2)) * np.pi / 2
    return camera.pinhole(roll=float(quarter_turns if abs(roll - quarter_turns) < _LEVEL_ENOUGH else roll))


def turns_to_upright(camera: Camera, up: Array) -> int:
    return round(_roll_to_upright(camera, up) / (np.pi / 2)) % 4


def _roll_to_upright(camera: Camera, up: Array) -> float:
    x, y, _ = camera.rotation @ up
    return float(-np.arctan2(x, -y))
