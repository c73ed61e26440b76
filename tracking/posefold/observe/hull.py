"""The visual hull of one frame, by bounding edges (Cheung, Baker and Kanade; the thesis, section 3.5.2.1).

A bounding edge is the stretch of a ray through one silhouette's outline that lies inside all the other silhouettes.
The person touches every such edge somewhere. The solid within the edges is not cut into voxels: a point is tested
against the silhouettes' cones, which is exact and cheaper.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from posefold.arrays import Array, kernel
from posefold.geometry.camera import Camera, nearest_point
from posefold.geometry.vectors import Vector, along, dot, minus, put, row
from posefold.observe.silhouette import Silhouette

_RAYS = 512
_FEWEST_EDGES = 40
_STEP_MM = 12.0
# No part of a person is further than this from their middle.
_REACH_MM = 1320.0
# A silhouette whose middle is further than this from where the others put it is of something else.
_STRAY_MM = 600.0
_MARGIN_PX = 6


class Cones(NamedTuple):
    """Silhouettes without distortion, each cropped to `sizes` (width, height) in a layer of `masks`.

    `projections` (cameras, 3, 4) lead from the world to a crop's pixels. What is beyond a crop is like its border:
    empty, or full where the person leaves the picture, so that a camera has no say in what it cannot see.
    """

    projections: Array
    sizes: Array
    masks: Array


@dataclass(frozen=True, eq=False)
class Hull:
    """`edges` is (N, 2, 3): the two ends of each bounding edge, in whole millimetres."""

    edges: Array
    cones: Cones

    @property
    def centre(self) -> Array:
        return np.median(self.edges.mean(axis=1), axis=0)


@dataclass(frozen=True, eq=False)
class Cone:
    """What one camera adds to a hull."""

    apex: Array
    middle_ray: Array
    outline_rays: Array
    projection: Array
    mask: Array


class ConeMaker:
    def __init__(self, camera: Camera, cameras_in_rig: int) -> None:
        self._camera = camera
        self._apex = camera.centre
        self._ray_count = _RAYS // cameras_in_rig
        self._pinhole = camera.pinhole(margin_px=_MARGIN_PX)
        self._projection = self._pinhole.pixel_from_world
        self._source_pixels, _ = cv2.convertMaps(
            camera.source_pixels(self._pinhole), None, cv2.CV_16SC2, nninterpolation=True
        )

    def cone(self, silhouette: Silhouette) -> Cone | None:
        outline = silhouette.outline
        if len(outline) < _FEWEST_EDGES:
            return None
        (x, y), (height, width) = silhouette.corner, silhouette.mask.shape
        corners = [(x + across * width / 2, y + down * height / 2) for across in range(3) for down in range(3)]
        chosen = np.arange(self._ray_count) * len(outline) // self._ray_count
        rays = self._camera.rays(np.concatenate([outline[chosen], corners]))
        outline_rays, corner_rays = rays[: self._ray_count], rays[self._ray_count :]

        undistorted = corner_rays @ self._projection[:, :3].T
        undistorted = undistorted[:, :2] / undistorted[:, 2:]
        left, top = np.maximum(undistorted.min(axis=0) - _MARGIN_PX, 0).astype(int)
        right, bottom = np.maximum(undistorted.max(axis=0) + _MARGIN_PX, 0).astype(int)
        sources = self._source_pixels[top:bottom, left:right]
        if not sources.size:
            return None
        mask = _undistorted(
            silhouette.mask, x, y, self._source_pixels, left, top, sources.shape[:2], self._camera.known_size
        )
        projection = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ self._projection
        middle = outline_rays.sum(axis=0)
        return Cone(self._apex, middle / np.sqrt(middle @ middle), outline_rays, projection, mask)


@kernel
def _undistorted(
    mask: Array, x: int, y: int, sources: Array, left: int, top: int, shape: tuple[int, int], size: tuple[int, int]
) -> Array:
    """A crop of the pinhole picture. Pixels outside the camera's own picture are full."""
    crop = np.zeros(shape, np.uint8)
    for v in range(shape[0]):
        sources_in_row = sources[top + v, left:]
        for u in range(shape[1]):
            across, down = sources_in_row[u, 0], sources_in_row[u, 1]
            if 0 <= across - x < mask.shape[1] and 0 <= down - y < mask.shape[0]:
                crop[v, u] = mask[np.uint64(down - y), np.uint64(across - x)]
            elif not (0 <= across < size[0] and 0 <= down < size[1]):
                crop[v, u] = 255
    return crop


def build_hull(cones: list[Cone]) -> Hull | None:
    """None where fewer than two cameras see the same thing."""
    cones, middle = _agreeing(cones)
    if len(cones) < 2:
        return None
    sizes = np.array([cone.mask.shape[::-1] for cone in cones])
    masks = np.zeros((len(cones), *sizes.max(axis=0)[::-1]), np.uint8)
    for layer, cone in zip(masks, cones, strict=True):
        layer[: cone.mask.shape[0], : cone.mask.shape[1]] = cone.mask
    solid = Cones(np.array([cone.projection for cone in cones]), sizes, masks)
    apexes, rays = np.array([cone.apex for cone in cones]), np.array([cone.outline_rays for cone in cones])
    edges = _bounding_edges(apexes, rays, middle, solid)
    return Hull(np.rint(edges).astype(np.int32), solid) if len(edges) >= _FEWEST_EDGES else None


def _agreeing(cones: list[Cone]) -> tuple[list[Cone], Array]:
    """The cones that point at one place, and that place."""
    cones = list(cones)
    while len(cones) >= 2:
        apexes, rays = np.array([cone.apex for cone in cones]), np.array([cone.middle_ray for cone in cones])
        middle = nearest_point(apexes, rays)
        offsets = middle - apexes
        squared_misses = (offsets**2).sum(axis=1) - (offsets * rays).sum(axis=1) ** 2
        if squared_misses.max() < _STRAY_MM**2:
            return cones, middle
        del cones[int(squared_misses.argmax())]
    return [], np.zeros(3)


@kernel
def mask_at(cones: Cones, camera: int, point: Vector) -> int:
    p = cones.projections
    x, y, z = point
    depth = p[camera, 2, 0] * x + p[camera, 2, 1] * y + p[camera, 2, 2] * z + p[camera, 2, 3]
    scale = 1.0 / (depth if abs(depth) > 1.0 else 1.0)
    u = (p[camera, 0, 0] * x + p[camera, 0, 1] * y + p[camera, 0, 2] * z + p[camera, 0, 3]) * scale
    v = (p[camera, 1, 0] * x + p[camera, 1, 1] * y + p[camera, 1, 2] * z + p[camera, 1, 3]) * scale
    column = min(max(int(u + 0.5), 0), cones.sizes[camera, 0] - 1)
    line = min(max(int(v + 0.5), 0), cones.sizes[camera, 1] - 1)
    return int(cones.masks[camera, np.uint64(line), np.uint64(column)])


@kernel
def _bounding_edges(apexes: Array, rays: Array, middle: Array, cones: Cones) -> Array:
    """Every outline ray touches the person. So where no stretch of one lies in all the other silhouettes, one of
    them has a hole, and the edge is the stretch that lies in all but that one (or but a quarter, of many)."""
    cameras = len(apexes)
    most_dissent = (cameras + 1) // 4
    edges = np.empty((cameras * rays.shape[1], 2, 3))
    count = 0
    for own in range(cameras):
        apex = row(apexes, own)
        for index in range(rays.shape[1]):
            ray = row(rays[own], index)
            start = along(apex, ray, dot(minus((middle[0], middle[1], middle[2]), apex), ray) - _REACH_MM)
            for allowed in range(most_dissent + 1):
                first, last = -1, -1
                for step in range(int(2 * _REACH_MM / _STEP_MM)):
                    point = along(start, ray, step * _STEP_MM)
                    dissent = 0
                    for other in range(cameras):
                        if other != own and mask_at(cones, other, point) == 0:
                            dissent += 1
                            if dissent > allowed:
                                break
                    if dissent <= allowed:
                        first, last = step if first < 0 else first, step
                if first >= 0:
                    put(edges[count], 0, along(start, ray, (first - 0.5) * _STEP_MM))
                    put(edges[count], 1, along(start, ray, (last + 0.5) * _STEP_MM))
                    count += 1
                    break
    return edges[:count]
