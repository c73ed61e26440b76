"""Silhouettes and the coloured hull of a few frames, for showing over the proxies."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.export.proxy import proxy_cameras
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera
from posefold.observe.background import Background
from posefold.observe.hull import ConeMaker
from posefold.observe.silhouette import Silhouette
from posefold.observe.stream import hull_from, silhouettes, working_camera

# Far more than tracking needs, so that the points look like a surface.
_RAYS = 2000
_OUTLINE_TOLERANCE_PX = 0.6


def layers(sequence: Sequence, start: int, backgrounds: list[Background | None]) -> Iterator[dict[str, Any]]:
    """For each frame: each camera's outlines as flat x and y in its proxy, and the hull's flat points and colours."""
    cameras, proxies = [working_camera(view) for view in sequence.views], proxy_cameras(sequence)
    makers = [ConeMaker(camera, len(cameras), _RAYS) for camera in cameras]
    sources = [
        silhouettes(view, start=start, colour=True, background=background, even_grey=True)
        for view, background in zip(sequence.views, backgrounds, strict=True)
    ]
    for seen in zip(*sources, strict=False):
        hull = hull_from(makers, list(seen)) if sequence.calibrated else None
        yield {
            "outlines": [_outlines(*each) for each in zip(seen, cameras, proxies, strict=True)],
            "points": hull.surface.points.ravel().tolist() if hull else [],
            "colours": hull.surface.colours[:, ::-1].tobytes().hex() if hull else "",
        }


def _outlines(silhouette: Silhouette | None, camera: Camera, proxy: Camera) -> list[list[float]]:
    if silhouette is None:
        return []
    contours, _ = cv2.findContours(silhouette.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=silhouette.corner)
    corners: list[Array] = [cv2.approxPolyDP(contour, _OUTLINE_TOLERANCE_PX, closed=True)[:, 0] for contour in contours]
    return [np.round(camera.pixels_in(proxy, each), 1).ravel().tolist() for each in corners]
