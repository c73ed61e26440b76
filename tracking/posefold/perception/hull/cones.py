"""The visual hull of one frame, by bounding edges (Cheung, Baker and Kanade; the thesis, section 3.5.2.1).

A bounding edge is the stretch of a ray through one silhouette's outline that lies inside all the other silhouettes.
The person touches every such edge somewhere. The solid within the edges is not cut into voxels: a point is tested
against the silhouettes' cones, which is exact and cheaper.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from posefold.arrays import Array, inner_kernel, kernel, single
from posefold.geometry.camera import Camera, nearest_point
from posefold.geometry.vectors import Vector, along, clamp, dot, minus, perpendiculars, put, row, unit
from posefold.perception.hull.surface import NO_SURFACE, ColourView, Surface, coloured_surface
from posefold.perception.segmentation.silhouette import Silhouette

_RAYS = 384
_FEWEST_EDGES = 40
_STEP_MM = 16.0
# No part of a person is further than this from their middle.
_LONGEST_REACH_MM = 1500.0
_MOST_STEPS = int(2 * _LONGEST_REACH_MM / _STEP_MM) + 1
# A silhouette whose middle is further than this from where the others put it is of something else.
_STRAY_MM = 600.0
_MARGIN_PX = 6
_RING = 24.0 * np.column_stack([f(np.arange(16) * np.pi / 8) for f in (np.cos, np.sin)])
_NO_MAP: Any = None  # OpenCV's second map, which its type hints wrongly require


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
    surface: Surface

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
    colours: ColourView | None


class ConeMaker:
    def __init__(self, camera: Camera, cameras_in_rig: int, rays: int = _RAYS) -> None:
        self._camera = camera
        self._apex = camera.centre
        self._ray_count = rays // cameras_in_rig
        self._pinhole = camera.pinhole(margin_px=_MARGIN_PX)
        self._projection = self._pinhole.pixel_from_world
        self._source_pixels, _ = cv2.convertMaps(
            camera.source_pixels(self._pinhole), _NO_MAP, cv2.CV_16SC2, nninterpolation=True
        )
        self._canvas = np.zeros(camera.known_size[::-1], np.uint8)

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
        in_picture = self._canvas[y : y + height, x : x + width]
        in_picture[:] = silhouette.mask
        mask = cv2.remap(self._canvas, sources, _NO_MAP, cv2.INTER_NEAREST, borderValue=255)
        in_picture[:] = 0
        projection = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ self._projection
        middle = outline_rays.sum(axis=0)
        colours = None
        if silhouette.colours is not None:
            colours = ColourView(self._apex, projection, sources, silhouette.colours, silhouette.mask, (x, y))
        return Cone(self._apex, middle / np.sqrt(middle @ middle), outline_rays, projection, mask, colours)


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
    edges, owners = _bounding_edges(apexes, rays, middle, solid)
    if len(edges) < _FEWEST_EDGES:
        return None
    views = [cone.colours for cone in cones if cone.colours]
    surface = coloured_surface(edges, _inwards(edges, owners, solid), views) if views else NO_SURFACE
    return Hull(np.rint(edges).astype(np.int32), solid, surface)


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


@inner_kernel
def look_up(cones: Cones, camera: int, points: Array, count: int, values: Array) -> None:
    """One mask's value at the first `count` of `points` (3, N) of float32, into `values` of int32."""
    p = cones.projections[camera]
    ux, uy, uz, u0 = single(p[0, 0]), single(p[0, 1]), single(p[0, 2]), single(p[0, 3])
    vx, vy, vz, v0 = single(p[1, 0]), single(p[1, 1]), single(p[1, 2]), single(p[1, 3])
    wx, wy, wz, w0 = single(p[2, 0]), single(p[2, 1]), single(p[2, 2]), single(p[2, 3])
    last_column, last_row = single(cones.sizes[camera, 0] - 1), single(cones.sizes[camera, 1] - 1)
    row_length, half = single(cones.masks.shape[2]), single(0.5)
    for k in range(count):
        x, y, z = points[0, k], points[1, k], points[2, k]
        scale = single(1) / (wx * x + wy * y + wz * z + w0)
        u = clamp((ux * x + uy * y + uz * z + u0) * scale + half, single(0), last_column)
        v = clamp((vx * x + vy * y + vz * z + v0) * scale + half, single(0), last_row)
        values[k] = np.int32(np.floor(v) * row_length + np.floor(u))
    mask = cones.masks[camera].reshape(-1)
    last_pixel = np.uint32(len(mask) - 1)
    for k in range(count):
        values[k] = mask[min(np.uint32(values[k]), last_pixel)]


@inner_kernel
def _passing(apex: Vector, ray: Vector, point: Array) -> tuple[float, float]:
    """How far along a ray it comes nearest to a point, and the square of the miss."""
    offset = minus((point[0], point[1], point[2]), apex)
    depth = dot(offset, ray)
    return depth, dot(offset, offset) - depth * depth


@kernel
def _bounding_edges(apexes: Array, rays: Array, middle: Array, cones: Cones) -> tuple[Array, Array]:
    """The edges, and the camera that each comes from.

    Every outline ray touches the person. So where no stretch of one lies in all the other silhouettes, one of
    them has a hole, and the edge is the stretch that lies in all but that one (or but a quarter, of many).
    """
    cameras = len(apexes)
    most_dissent = (cameras + 1) // 4
    edges = np.empty((cameras * rays.shape[1], 2, 3))
    owners = np.empty(len(edges), np.int64)
    count = 0
    points = np.empty((3, _MOST_STEPS), single)
    values, dissent = np.empty(_MOST_STEPS, np.int32), np.empty(_MOST_STEPS, np.int32)
    # Only a sphere round the middle is searched, a little wider than any camera sees the person.
    squared_reach = 0.0
    for own in range(cameras):
        for index in range(rays.shape[1]):
            squared_reach = max(squared_reach, 1.25 * _passing(row(apexes, own), row(rays[own], index), middle)[1])
    squared_reach = min(squared_reach, _LONGEST_REACH_MM**2)
    for own in range(cameras):
        apex = row(apexes, own)
        for index in range(rays.shape[1]):
            ray = row(rays[own], index)
            depth, squared_miss = _passing(apex, ray, middle)
            half_chord = np.sqrt(max(squared_reach - squared_miss, 0.0))
            start = along(apex, ray, depth - half_chord)
            steps = int(2 * half_chord / _STEP_MM)
            for axis in range(3):
                for step in range(steps):
                    points[axis, step] = single(start[axis]) + single(ray[axis] * _STEP_MM) * single(np.int32(step))
            dissent[:] = 0
            for other in range(cameras):
                if other != own:
                    look_up(cones, other, points, steps, values)
                    for step in range(steps):
                        dissent[step] += values[step] == 0
            least, first, last = most_dissent + 1, 0, 0
            for step in range(steps):
                if dissent[step] < least:
                    least, first = dissent[step], step
                if dissent[step] == least:
                    last = step
            if least <= most_dissent:
                put(edges[count], 0, along(start, ray, (first - 0.5) * _STEP_MM))
                put(edges[count], 1, along(start, ray, (last + 0.5) * _STEP_MM))
                owners[count] = own
                count += 1
    return edges[:count], owners[:count]


@kernel
def _inwards(edges: Array, owners: Array, cones: Cones) -> Array:
    """The way into each edge's own silhouette: the mean of those points on a ring round the edge that lie in it."""
    inwards = np.empty((len(edges), 3))
    points, values = np.empty((3, len(_RING)), single), np.empty(len(_RING), np.int32)
    for edge in range(len(edges)):
        start = row(edges[edge], 0)
        across, other_across = perpendiculars(unit(minus(row(edges[edge], 1), start)))
        for k in range(len(_RING)):
            points[0, k], points[1, k], points[2, k] = along(
                along(start, across, _RING[k, 0]), other_across, _RING[k, 1]
            )
        look_up(cones, owners[edge], points, len(_RING), values)
        inward = (0.0, 0.0, 0.0)
        for k in range(len(_RING)):
            inward = along(along(inward, across, _RING[k, 0] * values[k]), other_across, _RING[k, 1] * values[k])
        put(inwards, edge, unit(inward))
    return inwards
