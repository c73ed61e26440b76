"""The squares of a picture that networks are shown, and the masks that come back."""

from dataclasses import dataclass

import cv2
import numpy as np

from posefold.arrays import Array


@dataclass(frozen=True, eq=False)
class Square:
    """A square of a picture. `up` runs from its centre to the middle of the side that is to be the top."""

    centre: Array
    up: Array

    def picture_from_crop(self, side_px: int) -> Array:
        """The 2x3 affine map."""
        axes = np.array([[-self.up[1], -self.up[0]], [self.up[0], -self.up[1]]]) * 2 / side_px
        return np.column_stack([axes, self.centre - axes.sum(axis=1) * (side_px - 1) / 2])

    def crop(self, picture: Array, side_px: int) -> Array:
        """RGB from 0 to 1. Warping skips pixels, so a crop that shrinks much is made larger and then averaged."""
        picture_from_crop = self.picture_from_crop(side_px)
        finer = int(np.clip(round(np.linalg.norm(picture_from_crop[:, 0])), 1, 4))
        to_finer = np.array([[1, 0, (1 - finer) / 2], [0, 1, (1 - finer) / 2], [0, 0, finer]]) / finer
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(picture, picture_from_crop @ to_finer, (side_px * finer,) * 2, flags=flags)
        crop = cv2.resize(crop, (side_px, side_px), interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(crop, cv2.COLOR_BGR2RGB) * np.float32(1 / 255)


@dataclass(frozen=True, eq=False)
class Mask:
    """A network's logits for "person" in a crop."""

    logits: Array
    picture_from_crop: Array

    def within(self, left: int, top: int, right: int, bottom: int) -> Array:
        """As 0 and 255, in a box of the picture."""
        box_from_crop = self.picture_from_crop - [[0, 0, left], [0, 0, top]]
        logits = cv2.warpAffine(self.logits, box_from_crop, (right - left, bottom - top), borderValue=-10.0)
        return np.uint8(255) * (logits > 0)


def closer_squares(size: Array, up: Array) -> list[Square]:
    """Overlapping quarters of a picture, for someone too small to be detected in the whole."""
    return [Square(size * place, 0.6 * up) for place in ((0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.7))]
