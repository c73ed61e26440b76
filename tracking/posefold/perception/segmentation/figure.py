"""A silhouette without its place and size: a small signed distance image."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.data.trajectory import FIGURE_SHAPE

# A standing person is about this many of the image's pixels tall.
HEIGHT_PX = 40
_FINER = 2
_REACH_PX = 2.5
# A person's height is about this many standard deviations of their silhouette's rows.
_HEIGHT_IN_SPREADS = 3.9
# The legs reach further from the centre than the head does.
_CENTRE = np.array(FIGURE_SHAPE[::-1]) * (0.5, 0.45) * _FINER - 0.5


@dataclass(frozen=True, eq=False)
class Figure:
    """`distances` is FIGURE_SHAPE of int8, positive inside. The rest places it in its picture, in pixels.

    The centre and the height come from the silhouette's moments, which a shadow or a lost head moves less than they
    move its box. `roll` is how far clockwise the person's up is from the picture's.
    """

    distances: Array
    centre: Array
    height: float
    roll: float = 0.0

    @classmethod
    def of(cls, mask: Array, corner: tuple[int, int] = (0, 0), roll: float = 0.0) -> Self:
        moments = cv2.moments(mask, binaryImage=True)
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        x, y = np.sin(roll), -np.cos(roll)
        variance = (x * x * moments["mu20"] + 2 * x * y * moments["mu11"] + y * y * moments["mu02"]) / moments["m00"]
        height = _HEIGHT_IN_SPREADS * float(np.sqrt(max(variance, 1)))
        axes = _turn(roll) * height / (HEIGHT_PX * _FINER)
        fine = cv2.warpAffine(
            mask,
            np.column_stack([axes, centre - axes @ _CENTRE]),
            (FIGURE_SHAPE[1] * _FINER, FIGURE_SHAPE[0] * _FINER),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        inside = cv2.compare(fine, 127, cv2.CMP_GT)  # type: ignore[call-overload]
        signed = cv2.distanceTransform(inside, cv2.DIST_L2, 3) - cv2.distanceTransform(~inside, cv2.DIST_L2, 3)
        near = signed.clip(-_REACH_PX * _FINER, _REACH_PX * _FINER) * np.float32(127 / (_REACH_PX * _FINER))
        distances = cv2.resize(near, FIGURE_SHAPE[::-1], interpolation=cv2.INTER_AREA).astype(np.int8)
        return cls(distances, centre + corner, height, roll)

    def offsets_of(self, pixels: Array) -> Array:
        """Right and down from the centre, in heights."""
        return (pixels - self.centre) @ _turn(self.roll) / self.height

    def pixels_of(self, offsets: Array) -> Array:
        return self.centre + offsets @ _turn(self.roll).T * self.height


def _turn(roll: float) -> Array:
    return np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
