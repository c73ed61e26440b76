"""Knowing a person again, by their height and their clothes."""

from dataclasses import dataclass

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import LEFT_HIP, LEFT_KNEE, PELVIS, RIGHT_HIP, RIGHT_KNEE, THORAX
from posefold.geometry.camera import Camera
from posefold.trackers.auto.frame_source import Moment

_OTHER_CLOTHES, _OTHER_HEIGHT_SHARE = 40, 0.2


@dataclass
class Appearance:
    """`clothes` are the colours of the trunk and the thighs, (2, 3). Either may not be known yet."""

    cameras: list[Camera]
    height_mm: float | None
    clothes: Array | None = None

    def learn_clothes(self, moment: Moment, joints: Array) -> None:
        if (seen := self._clothes_at(moment, joints)) is not None:
            self.clothes = seen if self.clothes is None else 0.8 * self.clothes + 0.2 * seen

    def matches(self, moment: Moment, joints: Array, height_mm: float) -> bool:
        return self.difference(moment, joints, height_mm) < 1

    def difference(self, moment: Moment, joints: Array, height_mm: float) -> float:
        """In height or in clothes, whichever is more. From 1 on, it is someone else."""
        seen = None if self.clothes is None else self._clothes_at(moment, joints)
        in_clothes = 0 if seen is None else np.abs(seen - self.clothes).mean(axis=1).max() / _OTHER_CLOTHES
        return float(max(in_clothes, height_difference(height_mm, self.height_mm)))

    def _clothes_at(self, moment: Moment, joints: Array) -> Array | None:
        """Over the cameras that see them."""
        parts = [
            np.linspace(joints[PELVIS], joints[THORAX], 8)[2:],
            np.linspace(joints[[LEFT_HIP, RIGHT_HIP]], joints[[LEFT_KNEE, RIGHT_KNEE]], 5)[1:4].reshape(-1, 3),
        ]
        colours = []
        for camera, (picture, _) in zip(self.cameras, moment.shots[0], strict=True):
            if picture is not None and camera.sees(joints[PELVIS]):
                pixels = camera.project(np.array(parts)).clip(0, np.subtract(camera.known_size, 1)).astype(int)
                colours.append(picture[pixels[..., 1], pixels[..., 0]])
        return np.median(colours, axis=(0, 2)) if colours else None


def height_difference(height_mm: float, known_mm: float | None) -> float:
    """From 1 on, it is someone else's."""
    return abs(height_mm / known_mm - 1) / _OTHER_HEIGHT_SHARE if known_mm else 0
