"""The person's outline in one picture, without specks, pinholes or far-off blobs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.perception.segmentation.background import NO_GAIN, Background, Box

# The person is found on a coarse grid first, so that only their surroundings are worked in full.
COARSE_STEP = 4
_SMALLEST_PERSON_PX = 300
# Shares of the person's area: smaller blobs are specks, and smaller holes are faults of the mask.
_SPECK_SHARE = 0.004
_PINHOLE_SHARE = 0.004
# A blob belongs to the person if it is within this share of the largest blob's size.
_REACH_SHARE = 0.35
_SQUARE = np.ones((3, 3), np.uint8)
_Foreground = Callable[[Array, Box], Array]


@dataclass(frozen=True, eq=False)
class Silhouette:
    """`mask` (0 or 255) is a crop with its top left at `corner`; `outline` is (N, 2), in the whole picture's pixels."""

    mask: Array
    corner: tuple[int, int]
    outline: Array
    colours: Array | None = None

    def coloured(self, picture: Array) -> Self:
        """With the picture's own crop."""
        (left, top), (height, width) = self.corner, self.mask.shape
        return replace(self, colours=picture[top : top + height, left : left + width].copy())


class BackgroundSubtractor:
    def __init__(self, background: Background) -> None:
        self._fine = background
        self._coarse = background.thinned(COARSE_STEP)

    def silhouette(self, picture: Array, gain: Array = NO_GAIN) -> Silhouette | None:
        return _find(picture, partial(self._coarse.foreground, gain=gain), partial(self._fine.foreground, gain=gain))


def mask_level(mask: Array) -> int:
    """The brighter half of a mask's range is the person, so masks of 0 and 1 work as well as lossy videos."""
    return int(mask.max()) // 2


def clean_contours(mask: Array) -> list[Array]:
    """Of the blobs and the holes in them, without specks and pinholes. The person is on each contour's left."""
    mask = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, _SQUARE)
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    areas = [cv2.contourArea(contour, oriented=True) for contour in contours]  # blobs are negative, holes positive
    person_area = -sum(areas)
    return [
        contour
        for contour, area in zip(contours, areas, strict=True)
        if person_area >= _SMALLEST_PERSON_PX and not -_SPECK_SHARE <= area / person_area <= _PINHOLE_SHARE
    ]


def silhouette_from_mask(mask: Array) -> Silhouette | None:
    level = mask_level(mask)

    def foreground(picture: Array, box: Box) -> Array:
        left, top, right, bottom = box
        return cv2.threshold(picture[top:bottom, left:right], level, 255, cv2.THRESH_BINARY)[1]

    return _find(mask, foreground, foreground)


def _find(picture: Array, coarse_foreground: _Foreground, foreground: _Foreground) -> Silhouette | None:
    height, width = picture.shape[:2]
    small = thinned(picture)
    coarse = _person_box(coarse_foreground(small, (0, 0, small.shape[1], small.shape[0])))
    if coarse is None:
        return None
    left, top = (max(0, (side - 3) * COARSE_STEP) for side in coarse[:2])
    right, bottom = min(width, (coarse[2] + 3) * COARSE_STEP), min(height, (coarse[3] + 3) * COARSE_STEP)
    mask = foreground(picture, (left, top, right, bottom))
    kept = clean_contours(mask)
    if not kept:
        return None
    cleaned = cv2.drawContours(np.zeros_like(mask), kept, -1, 255, cv2.FILLED)
    outline = np.concatenate(kept)[:, 0] + (left, top)
    # Where the picture's edge cuts the person, the contour is not theirs.
    x, y = outline.T
    return Silhouette(cleaned, (left, top), outline[(x > 0) & (y > 0) & (x < width - 1) & (y < height - 1)])


def _person_box(mask: Array) -> Box | None:
    """Round the largest blob, and the sizeable ones near it: a head or a shin is often cut off."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    blobs = sorted(((cv2.contourArea(c), cv2.boundingRect(c)) for c in contours if len(c) > 3), reverse=True)
    if not blobs:
        return None
    largest, (left, top, width, height) = blobs[0]
    right, bottom, reach = left + width, top + height, _REACH_SHARE * max(width, height)
    for area, (x, y, w, h) in blobs[1:]:
        if area > _SPECK_SHARE * largest and max(left - x - w, x - right, top - y - h, y - bottom) < reach:
            left, top, right, bottom = min(left, x), min(top, y), max(right, x + w), max(bottom, y + h)
    return left, top, right, bottom


def thinned(picture: Array) -> Array:
    """picture[::4, ::4], less any last partial step, in a tenth of numpy's time."""
    rows, columns = (max(1, side // COARSE_STEP) for side in picture.shape[:2])
    whole_steps = picture[: rows * COARSE_STEP, : columns * COARSE_STEP]
    return cv2.resize(whole_steps, (columns, rows), interpolation=cv2.INTER_NEAREST)
