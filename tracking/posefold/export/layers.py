"""Silhouettes and the coloured hull or the point cloud of a few frames, for showing over the proxies."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.export.proxy import proxy_cameras
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera
from posefold.perception.depth.scan import Scanner
from posefold.perception.hull.cones import ConeMaker
from posefold.perception.hull.stream import hull_from, silhouettes
from posefold.perception.hull.surface import NO_SURFACE, Surface
from posefold.perception.pictures import working_camera
from posefold.perception.segmentation.background import Background

# Far more than tracking needs, so that the points look like a surface.
_RAYS, _CLOUD_CELL_MM = 2000, 22.0
_OUTLINE_TOLERANCE_PX = 0.6


def layers(sequence: Sequence, start: int, backgrounds: list[Background | None]) -> Iterator[dict[str, Any]]:
    """For each frame: each proxy's outlines as flat x and y, and the hull's or the scan's flat points and colours."""
    for outlines, surface in (
        _of_depth(sequence, start) if sequence.is_depth else _of_hulls(sequence, start, backgrounds)
    ):
        yield {
            "outlines": outlines,
            "points": np.rint(surface.points).astype(int).ravel().tolist(),
            "colours": surface.colours[:, ::-1].tobytes().hex(),
        }


def _of_hulls(sequence: Sequence, start: int, backgrounds: list[Background | None]) -> Iterator[tuple[Any, Surface]]:
    cameras, proxies = [working_camera(view) for view in sequence.views], proxy_cameras(sequence)
    makers = [ConeMaker(camera, len(cameras), _RAYS) for camera in cameras]
    sources = [
        silhouettes(view, start=start, colour=True, background=background, even_grey=True)
        for view, background in zip(sequence.views, backgrounds, strict=True)
    ]
    for seen in zip(*sources, strict=False):
        hull = hull_from(makers, list(seen)) if sequence.calibrated else None
        outlines = [
            _outlines(own.mask, own.corner, *both) if own else []
            for own, *both in zip(seen, cameras, proxies, strict=True)
        ]
        yield outlines, hull.surface if hull else NO_SURFACE


def _of_depth(sequence: Sequence, start: int) -> Iterator[tuple[Any, Surface]]:
    """Without a video, the points take the coloured depth's colours."""
    (view,), (proxy,) = sequence.views, proxy_cameras(sequence)
    scanner = Scanner(replace(view, video=view.footage))
    for scan in scanner.scans(start, colour=True, cell_mm=_CLOUD_CELL_MM):
        outlines = _outlines((scan.maps[0] < 0).view(np.uint8), scan.corner, scan.camera, proxy) if scan else []
        yield [outlines] * 2, scan.surface if scan else NO_SURFACE


def _outlines(mask: Array, corner: tuple[int, int], camera: Camera, proxy: Camera) -> list[list[float]]:
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=corner)
    corners: list[Array] = [cv2.approxPolyDP(contour, _OUTLINE_TOLERANCE_PX, closed=True)[:, 0] for contour in contours]
    return [np.round(camera.pixels_in(proxy, each), 1).ravel().tolist() for each in corners]
