"""A model of the empty scene, and the pixels of a picture that depart from it."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from posefold.arrays import Array, kernel, single

Box = tuple[int, int, int, int]  # left, top, right, bottom

# Compression leaves an empty clip with almost no noise, though the footage has some near a moving person.
_NOISE_FLOOR, _NOISE_CEILING = 2.0, 8.0
# Compression also errs in step with a colour's strength, and with the contrast around a pixel.
_NOISE_PER_CHROMA, _NOISE_PER_CONTRAST = 0.015, 0.03
_COLOUR_NOISES, _BRIGHTNESS_NOISES = 3.0, 6.0
# The least share of its brightness that a shadow keeps. On a grey floor, grey trousers look like a shadow; on a
# strongly coloured one, little else has the floor's colour, so darker pixels can be passed over.
_SHADOW_ON_GREY, _SHADOW_ON_COLOUR = 0.75, 0.4
# Keeps the ratio of brightnesses steady in the dark.
_BLACK_LEVEL = 12.0
_NOISE_STEPS = 16
_GAIN_GRID = 16
NO_GAIN = np.ones(3)


@dataclass(frozen=True, eq=False)
class Background:
    """`planes` is (5, height, width) of uint8: each pixel's blue, green and red, its noise, and its darkest shadow."""

    planes: Array

    @classmethod
    def from_samples(cls, pictures: list[Array]) -> Self:
        """The median of each pixel, so the person may be in the pictures if they do not stay in one place."""
        ranked = _sorted_per_pixel(pictures)
        middle, quarter = len(ranked) // 2, len(ranked) // 4
        colours = cv2.split(ranked[middle])
        brightest, dimmest = np.maximum.reduce(colours), np.minimum.reduce(colours)
        chroma = (brightest - dimmest).astype(np.float32)
        # A passer-by widens one side of the median, and noise both.
        spread = np.minimum(ranked[middle] - ranked[quarter], ranked[-1 - quarter] - ranked[middle])
        flicker = cv2.blur(cv2.cvtColor(spread, cv2.COLOR_BGR2GRAY), (3, 3)).astype(np.float32)
        contrast = cv2.morphologyEx(dimmest, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).astype(np.float32)
        noise = flicker.clip(_NOISE_FLOOR, _NOISE_CEILING) + _NOISE_PER_CHROMA * chroma + _NOISE_PER_CONTRAST * contrast
        colourfulness = (2.5 * chroma / (brightest + np.float32(4 * _BLACK_LEVEL)) - 0.4).clip(0, 1)
        shadow = _SHADOW_ON_GREY + (_SHADOW_ON_COLOUR - _SHADOW_ON_GREY) * colourfulness
        packed = cv2.convertScaleAbs(noise, alpha=_NOISE_STEPS), cv2.convertScaleAbs(shadow, alpha=255)
        return cls(np.stack([*colours, *packed]))

    def thinned(self, step: int) -> Self:
        """The model of every `step`-th pixel."""
        return type(self)(np.ascontiguousarray(self.planes[:, ::step, ::step]))

    def gain_of(self, picture: Array) -> Array:
        """How many times as bright as the model's each of the picture's channels is."""
        usual = self.planes[:3, ::_GAIN_GRID, ::_GAIN_GRID].reshape(3, -1)
        seen = picture[::_GAIN_GRID, ::_GAIN_GRID].reshape(-1, 3).T
        ratios = (seen + np.float32(2)) / (usual + np.float32(2))
        return np.partition(ratios, ratios.shape[1] // 2, axis=1)[:, ratios.shape[1] // 2].astype(float)

    def foreground(self, picture: Array, box: Box, gain: Array = NO_GAIN) -> Array:
        """A mask of 0 and 255 for a box in a picture whose channels are `gain` times as bright as the model's.

        A pixel that is darker but keeps the scene's colour is a shadow (Horprasert, Harwood and Davis's model).
        """
        left, top, right, bottom = box
        crop = np.ascontiguousarray(picture[top:bottom, left:right])
        return _foreground(crop.reshape(len(crop), -1), self.planes, left, top, gain)


def _sorted_per_pixel(pictures: list[Array]) -> list[Array]:
    """An insertion sort of whole pictures at a time, many times faster than np.sort across a stack of them."""
    ranked: list[Array] = []
    for picture in pictures:
        for rank, held in enumerate(ranked):
            ranked[rank], picture = np.minimum(held, picture), np.maximum(held, picture)
        ranked.append(picture)
    return ranked


@kernel
def _foreground(rows: Array, planes: Array, left: int, top: int, gain: Array) -> Array:
    height, width = len(rows), rows.shape[1] // 3
    mask = np.empty((height, width), np.uint8)
    black, blue, green, red = single(_BLACK_LEVEL), single(1 / gain[0]), single(1 / gain[1]), single(1 / gain[2])
    colour_limit = single(3 * (_COLOUR_NOISES / _NOISE_STEPS) ** 2)
    brightness_limit = single(3 * (_BRIGHTNESS_NOISES / _NOISE_STEPS) ** 2)
    for v in range(height):
        y = top + v
        bgr = rows[v]
        usual_blue, usual_green, usual_red = planes[0, y, left:], planes[1, y, left:], planes[2, y, left:]
        noise, darkest_shadow = planes[3, y, left:], planes[4, y, left:]
        for u in range(width):
            b, g = single(bgr[3 * u]) * blue + black, single(bgr[3 * u + 1]) * green + black
            r = single(bgr[3 * u + 2]) * red + black
            b0, g0, r0 = single(usual_blue[u]) + black, single(usual_green[u]) + black, single(usual_red[u]) + black
            variance = single(noise[u]) * single(noise[u])
            usual_squared = b0 * b0 + g0 * g0 + r0 * r0
            ratio = (b * b0 + g * g0 + r * r0) / usual_squared
            off_b, off_g, off_r, change = b - ratio * b0, g - ratio * g0, r - ratio * r0, ratio - single(1)
            recoloured = off_b * off_b + off_g * off_g + off_r * off_r > colour_limit * variance
            relit = change * change * usual_squared > brightness_limit * variance
            shaded = (change < single(0)) & (ratio * single(255) > single(darkest_shadow[u]))
            mask[v, u] = 255 if recoloured | (relit & (not shaded)) else 0
    return mask
