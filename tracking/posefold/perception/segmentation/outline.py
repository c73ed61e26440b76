"""The person's outline in one camera, near where the body is expected."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.markers import CAPSULE_MARKERS, FIRST_SPHERE
from posefold.data.observations import NO_OBSERVATIONS, Cue, observed
from posefold.geometry.camera import Camera
from posefold.perception.keypoints.crops import Mask
from posefold.perception.segmentation.background import Background, Box
from posefold.perception.segmentation.edges import snap_to_edges
from posefold.perception.segmentation.live_background import LiveBackground
from posefold.perception.segmentation.silhouette import clean_contours, mask_level

_MARGIN_MM = 140.0
# What is surely not the person: this far from the body, where the network's mask covers the rest, or without one.
_CLEAR_WITH_MASK_MM, _CLEAR_MM = 25.0, 110.0
_ABSORB_EVERY, _FILL_EVERY, _LIGHT_EVERY = 30, 4, 5
_NORMAL_SPAN_PX, _EDGE_SPREAD_MM = 3, 12.0
# Where subtraction and the network's mask share less than this of their union, the mask is believed.
_LEAST_AGREEMENT = 0.82


class OutlineFinder:
    """For one camera. Without a `background`, it learns one as the person moves aside."""

    def __init__(self, camera: Camera, background: Background | None, spacing_mm: float) -> None:
        self._camera, self._spacing_mm = camera, spacing_mm
        self._first_background = background
        self._background: LiveBackground | None = None
        self._agreement = 1.0
        self._frame = -1

    def find(
        self,
        picture: Array | None,
        ready_mask: Array | None,
        markers: Array,
        network_mask: Mask | None,
        others: Sequence[Array] = (),
    ) -> Array:
        """Observations near the body's `markers`. Call it once a frame for each person, with the `others`' markers."""
        self._frame += 1
        camera = self._camera
        if not camera.faces(markers[FIRST_SPHERE, :3]):
            return NO_OBSERVATIONS
        discs, px_per_mm = self._discs(markers)
        left, top, right, bottom = box = _box(discs, _MARGIN_MM * px_per_mm, *camera.known_size)
        if min(right - left, bottom - top) < 8:
            return NO_OBSERVATIONS
        mask: Array | None
        if ready_mask is not None:
            crop = ready_mask[top:bottom, left:right]
            mask, unknown = cv2.threshold(crop, mask_level(ready_mask), 255, cv2.THRESH_BINARY)[1], None
        else:
            assert picture is not None
            theirs = [self._discs(each) for each in others if camera.faces(each[FIRST_SPHERE, :3])]
            mask, unknown = self._subtract(picture, box, discs, px_per_mm, network_mask, theirs)
        if mask is None:
            return NO_OBSERVATIONS
        doubt = None if network_mask else unknown
        pixels, inwards = outline_points(mask, doubt, self._spacing_mm * px_per_mm)
        if not len(pixels):
            return NO_OBSERVATIONS
        x, y = pixels.astype(int).T
        is_the_networks = np.zeros(len(x), bool) if unknown is None else unknown[y, x] > 0
        pixels, weights = pixels + np.array([left, top]), np.ones(len(x))
        if ready_mask is None and picture is not None:
            pixels, weights = snap_to_edges(picture, pixels, inwards, max(_EDGE_SPREAD_MM * px_per_mm, 1.0))
        found = observed(Cue.OUTLINE, camera.undistort(pixels)[:, :2], direction=inwards, weight=weights)
        found["cue"][is_the_networks] = Cue.NETWORK_OUTLINE
        return found

    def _discs(self, markers: Array) -> tuple[Array, float]:
        """The x, y and radius of each of a body's spheres, and the pixels in a millimetre there."""
        camera, spheres = self._camera, markers[FIRST_SPHERE:]
        px_per_mm = camera.matrix[0, 0] / math.dist(spheres[0, :3], camera.centre)
        return np.column_stack([camera.project(spheres[:, :3]), spheres[:, 3] * px_per_mm]), px_per_mm

    def _subtract(
        self,
        picture: Array,
        box: Box,
        discs: Array,
        px_per_mm: float,
        network_mask: Mask | None,
        others: list[tuple[Array, float]],
    ) -> tuple[Array | None, Array | None]:
        """The person's mask in the box, if the picture gives one, and where that is not the subtraction's."""
        background = self._background = self._background or LiveBackground(self._first_background, picture)
        if self._frame % _LIGHT_EVERY == 0:
            background.follow_light(picture)
        if not background.usable:
            return None, None
        left, top, right, bottom = box
        believed = network_mask.within(*box) if network_mask else None

        def with_the_others(margin_px: float) -> Array:
            return _drawn(picture.shape[:2], [(discs, margin_px), *((d, _MARGIN_MM * px) for d, px in others)])

        if background.unknown is not None and (believed is not None or self._frame % _FILL_EVERY == 0):
            clear_px = (_CLEAR_MM if believed is None else _CLEAR_WITH_MASK_MM) * px_per_mm
            person = with_the_others(clear_px)
            if believed is not None:
                person[top:bottom, left:right] |= cv2.dilate(
                    believed, np.ones((2 * round(clear_px) + 1,) * 2, np.uint8)
                )
            background.fill_unknown(picture, person)
        if self._frame % _ABSORB_EVERY == 0:
            background.absorb_changes(picture, with_the_others(_MARGIN_MM * px_per_mm))

        mask = background.foreground(picture, box)
        unknown = None if background.unknown is None else background.unknown[top:bottom, left:right]
        if unknown is not None:
            mask = mask | unknown if believed is None else np.where(unknown, believed, mask)
        if believed is not None:
            corner = np.array([left, top, 0])
            free = ~_drawn(mask.shape, [(theirs - corner, _CLEAR_MM * px) for theirs, px in others])
            either = max(1, int(np.count_nonzero((mask | believed) & free)))
            shared = float(np.count_nonzero(mask & believed & free) / either)
            self._agreement += 0.5 * (shared - self._agreement)
            if self._agreement < _LEAST_AGREEMENT:
                return believed, np.full_like(believed, 255)
        return mask, None if unknown is None else cv2.dilate(unknown, np.ones((5, 5), np.uint8))


def outline_points(mask: Array, doubt: Array | None, spacing_px: float) -> tuple[Array, Array]:
    """Evenly spaced pixels of a mask's outline, and the way in at each. None is on its border, or in `doubt`."""
    contours = clean_contours(mask)
    if not contours:
        return np.empty((0, 2)), np.empty((0, 2))
    ends = np.cumsum([len(contour) for contour in contours])
    return _sample(np.concatenate(contours)[:, 0], ends, spacing_px, np.zeros_like(mask) if doubt is None else doubt)


def _drawn(shape: tuple[int, ...], bodies: list[tuple[Array, float]]) -> Array:
    """As a mask. Each body has its spheres' x, y and radius, and a margin, in pixels."""
    mask = np.zeros(shape, np.uint8)
    for discs, margin_px in bodies:
        for ends in discs.clip(-1e4, 1e4)[CAPSULE_MARKERS - FIRST_SPHERE]:
            start, end = ends[:, :2].astype(int).tolist()
            cv2.line(mask, start, end, 255, max(1, round(2 * (ends[:, 2].max() + margin_px))))
    return mask


@kernel
def _box(discs: Array, margin_px: float, width: int, height: int) -> Box:
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for x, y, radius in discs:
        left, top = min(left, x - radius - margin_px), min(top, y - radius - margin_px)
        right, bottom = max(right, x + radius + margin_px), max(bottom, y + radius + margin_px)
    return int(max(left, 0)), int(max(top, 0)), int(min(right, width)), int(min(bottom, height))


@kernel
def _sample(points: Array, ends: Array, spacing_px: float, doubt: Array) -> tuple[Array, Array]:
    pixels, inwards = np.empty((len(points), 2)), np.empty((len(points), 2))
    count, start = 0, 0
    for end in ends:
        length = end - start
        for place in np.arange(0, length, max(spacing_px, 1.0)):
            x, y = points[start + int(place), 0], points[start + int(place), 1]
            if not (0 < x < doubt.shape[1] - 1 and 0 < y < doubt.shape[0] - 1) or doubt[y, x]:
                continue
            before, after = (
                start + (int(place) - _NORMAL_SPAN_PX) % length,
                start + (int(place) + _NORMAL_SPAN_PX) % length,
            )
            across, down = points[after, 1] - points[before, 1], points[before, 0] - points[after, 0]
            size = np.hypot(across, down)
            if size > 0:
                pixels[count, 0], pixels[count, 1], inwards[count, 0], inwards[count, 1] = (
                    x,
                    y,
                    across / size,
                    down / size,
                )
                count += 1
        start = end
    return pixels[:count], inwards[:count]
