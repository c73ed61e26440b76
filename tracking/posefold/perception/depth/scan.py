"""What a depth camera shows of the person in each frame (the thesis, section 3.5.3)."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.formats.video.depth import Depth, holds_depth
from posefold.formats.video.footage import size_within
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised
from posefold.perception.depth.background import DepthBackground
from posefold.perception.hull.surface import Surface
from posefold.perception.pictures import working_size
from posefold.perception.prefetch import side_by_side
from posefold.perception.segmentation.outline import outline_points

# At this size a pixel is about a centimetre of the person, which is the sensors' own noise.
_LONGEST_SIDE_PX = 320
_SAMPLES, _FRAMES_AHEAD = 9, 24
_CELL_MM, _OUTLINE_SPACING_MM = 48.0, 55.0
_MARGIN_PX = 24
_NO_COLOURS = np.empty((0, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Scan:
    """`points` (N, 3) are on the measured surface, and `outline` has rays packed for `match_rays`.

    `maps` (2, height, width) is a crop from `corner`: the millimetres from each pixel out to the outline, negative
    within it; and the depth up to which the space there is known to be empty.
    """

    camera: Camera
    points: Array
    colours: Array
    outline: Array
    maps: Array
    corner: tuple[int, int]
    picture: Array | None

    @cached_property
    def centre(self) -> Array:
        return self.points.mean(axis=0)

    @property
    def surface(self) -> Surface:
        return Surface(self.points[: len(self.colours)], self.colours)

    @cached_property
    def rays(self) -> Array:
        """The outline, then each point as a ray of no length, with the body behind it."""
        points = np.zeros((10, len(self.points)), np.float32)
        points[:3], points[7:] = self.points.T, normalised(self.points - self.camera.centre).T
        return np.ascontiguousarray(np.concatenate([self.outline, points], axis=1))

    @property
    def edges(self) -> Array:
        """The rays' ends, (N, 2, 3)."""
        return np.stack([self.rays[:3].T, (self.rays[:3] + self.rays[6] * self.rays[3:6]).T], axis=1)


class Scanner:
    def __init__(self, view: View) -> None:
        assert view.depth
        self._view, self._depth, self._size = view, view.depth, size_within(view.depth.size, _LONGEST_SIDE_PX)
        self.camera = view.camera.resized(self._size)
        empty = Depth.open(view.background.path) if view.background and holds_depth(view.background.path) else None
        samples = (empty or view.depth).sample_readings(self._size, _SAMPLES)
        self._background = DepthBackground(self.camera, samples, empty=empty is not None)

    def scans(self, start: int, *, colour: bool, cell_mm: float = _CELL_MM) -> Iterator[Scan | None]:
        """None where nobody is in view."""
        video = self._view.video if colour else None
        pictures = video.frames(working_size(self._view), start=start) if video else repeat(None)
        before = None
        for frame, picture in zip(range(start, self._depth.frame_count), pictures, strict=False):
            depth = self._depth.reading(frame, self._size)
            mask = self._background.person(depth, before)
            scan = None if mask is None else self._scan(depth, mask, picture, cell_mm)
            before = before if scan is None else self.camera.rotation @ scan.centre + self.camera.translation
            yield scan

    def _scan(self, depth: Array, whole_mask: Array, picture: Array | None, cell_mm: float) -> Scan | None:
        left, top, width, height = cv2.boundingRect(whole_mask)
        corner = (max(left - _MARGIN_PX, 0), max(top - _MARGIN_PX, 0))
        box = np.s_[corner[1] : top + height + _MARGIN_PX, corner[0] : left + width + _MARGIN_PX]
        depth, mask, camera = depth[box].astype(np.float32), whole_mask[box], self.camera
        rows, columns = np.nonzero(mask)
        points = self._background.plane[box][rows, columns] * depth[rows, columns, None]
        middle_mm = float(np.median(points[::7, 2]))
        mm_per_px = middle_mm / camera.matrix[0, 0]

        # One point for each cell of space, so that an arm which points at the camera keeps its share.
        _, first, cell, counts = np.unique(
            np.floor(points / cell_mm) @ (1.0, 1e3, 1e6), return_index=True, return_inverse=True, return_counts=True
        )
        kept = counts >= 0.12 * (cell_mm / mm_per_px) ** 2
        means = np.column_stack([np.bincount(cell, axis) for axis in points.T])[kept] / counts[kept, None]
        if len(means) < 20:
            return None
        colours = _NO_COLOURS
        if picture is not None:
            scale = picture.shape[1] / self._size[0]
            x, y = ((at[first[kept]] + by + 0.5) * scale for at, by in zip((columns, rows), corner, strict=True))
            colours = picture[np.minimum(y.astype(int), len(picture) - 1), x.astype(int)]

        # A sensor's shadows leave holes, and whatever stands in front may hide more of the person.
        square = np.ones((3, 3), np.uint8)
        filled = mask | (cv2.morphologyEx(mask, cv2.MORPH_CLOSE, square) & (depth == 0))
        in_front = ((depth > 0) & (depth < middle_mm - 400) & (mask == 0)).view(np.uint8)
        pixels, inwards = outline_points(255 * filled, cv2.dilate(in_front, square), _OUTLINE_SPACING_MM / mm_per_px)
        outline = _packed_rays(camera, pixels + corner, inwards, middle_mm)
        filled |= in_front
        outward, inward = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (1 - filled, filled))
        nearest = cv2.erode(np.where(mask, depth, np.float32(1e5)), square)
        maps = np.array([(outward - inward) * mm_per_px, np.where(nearest < 1e5, nearest, 0)], np.float32)
        return Scan(camera, (means - camera.translation) @ camera.rotation, colours, outline, maps, corner, picture)


def _packed_rays(camera: Camera, pixels: Array, inwards: Array, depth_mm: float) -> Array:
    """For `match_rays`, from well before a person at this depth to well behind them."""
    packed = np.full((10, len(pixels)), 2 * depth_mm, np.float32)
    if len(pixels):
        rays = camera.rays(pixels)
        packed[:3], packed[3:6] = (camera.centre + rays * depth_mm / 4).T, rays.T
        packed[7:] = (inwards @ camera.rotation[:2]).T
    return packed


def scans(view: View, *, start: int, stop: int | None, colour: bool) -> Generator[Scan | None]:
    """Made ahead of their reader."""

    def read(view: View) -> Iterator[Scan | None]:
        return Scanner(view).scans(start, colour=colour)

    with closing(side_by_side([view], read, count=stop and stop - start, depth=_FRAMES_AHEAD)) as frames:
        yield from (scan for (scan,) in frames)
